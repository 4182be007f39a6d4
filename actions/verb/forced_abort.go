package verb

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// forcedAbort is how a forced abort returns the traffic without the controller.
type forcedAbort struct {
	stages      []actions.Stage
	permissions []kube.Permission
	// refusal says why it cannot be done, or is nil.
	refusal *actions.Finding
}

// addForcedAbort adds a forced abort to a script, for a controller that is known to ignore the abort.
func (p planner) addForcedAbort(script *actions.Script, forced forcedAbort) {
	if forced.refusal != nil {
		p.Add(*forced.refusal)
	}
	script.Stages = append(script.Stages, forced.stages...)
	script.Permissions = append(script.Permissions, forced.permissions...)
}

// fallbackStages is for a controller that is not known to ignore the abort. It returns the
// forced abort's stages, which run only if wait times out. If no forced abort is possible it
// returns none, and the plan goes on, since the controller may still act.
func (p planner) fallbackStages(ctx context.Context, wait *actions.Stage, forced forcedAbort) ([]actions.Stage, error) {
	lacking, err := p.Cluster.MissingPermissions(ctx, forced.permissions...)
	if err != nil {
		return nil, err
	}
	if forced.refusal == nil && lacking != nil {
		forced.refusal = new(actions.Forbidden(lacking))
	}
	if forced.refusal != nil {
		p.Note("cannot-force", "if the controller does not act, signalbox cannot return the traffic for it: %s", forced.refusal.Message)
		return nil, nil
	}

	timedOut, await := false, wait.Run
	wait.Run = func(ctx context.Context, report actions.Reporter) error {
		err := await(ctx, report)
		if errors.Is(err, actions.ErrTimeout) {
			timedOut = true
			report.Detail("the controller has not acted, so signalbox returns the traffic itself")
			return nil
		}
		return err
	}
	stages := slices.Clone(forced.stages)
	for i, stage := range forced.stages {
		stages[i].Title += ", if the controller has not acted"
		stages[i].Run = func(ctx context.Context, report actions.Reporter) error {
			if !timedOut {
				report.Detail("not needed")
				return nil
			}
			return stage.Run(ctx, report)
		}
	}
	return stages, nil
}

// checkRouter says why signalbox cannot edit the release's routers, or returns nil.
func checkRouter(r *model.Release) *actions.Finding {
	for provider := range strings.SplitSeq(r.Provider, "+") {
		if family, _, _ := strings.Cut(provider, ":"); !slices.Contains(router.Writable(), family) {
			return actions.Refusal("unsupported-router", "", "signalbox can return traffic on %s, not on %s", strings.Join(router.Writable(), ", "), provider)
		}
	}
	return nil
}

func unknownRouter(r *model.Release) *actions.Finding {
	return &actions.Finding{Severity: actions.Unknown, Name: "unknown-router", Message: "the router cannot be read: " + r.Summary}
}

func routersToCanary(r *model.Release) []model.Ref {
	var refs []model.Ref
	for _, route := range r.Routes {
		if route.ReachesCanary() && !slices.Contains(refs, route.Object) {
			refs = append(refs, route.Object)
		}
	}
	return refs
}

// checkStablePods works out who would answer once a Service has all the traffic, with the labels
// of pin added to its selector. That must be the stable side's ready pods and no others, which
// no override changes.
func (p planner) checkStablePods(ctx context.Context, r *model.Release, ref model.Ref, pin model.Labels) (*actions.Finding, error) {
	if !r.Stable.Ready.IsPositive() {
		return actions.Refusal("not-ready", "", "the stable side has %s pods ready to take the traffic", r.Stable.Ready), nil
	}
	if ref.IsZero() || r.Stable.Workload.IsZero() {
		return nil, nil
	}
	service, err := find[*model.Service](ctx, p, ref)
	if err != nil {
		return nil, err
	}
	stable, err := find[*model.Workload](ctx, p, r.Stable.Workload)
	if err != nil {
		return nil, err
	}
	service.Selector = model.Labels(labels.Merge(labels.Set(service.Selector), labels.Set(pin)))
	query := ref.QueryInNamespace(model.KindPod, model.Tag{})
	query.Selector = service.Selector.String()
	pods, err := kube.FindAll[*model.Pod](ctx, p.Cluster, query)
	if err != nil {
		return nil, err
	}
	if verdict := model.GuardSelectsStable(r, service, stable, pods); verdict.Outcome != model.Safe {
		return actions.Refusal("wrong-pods", "Correct the Service, or the labels of the pods", "%s", verdict.Reason), nil
	}
	return nil, nil
}

// enforce turns what a check found in mid-run into an error, or nil.
func enforce(finding *actions.Finding, err error) error {
	switch {
	case err != nil, finding == nil:
		return err
	case finding.Severity == actions.Unknown:
		return actions.CannotTell("%s", finding.Message)
	default:
		return actions.Refuse("%s", finding.Message)
	}
}

// scale sets a workload's replicas, on condition that check passes on a later reading of the release.
func (p planner) scale(ctx context.Context, ref model.Ref, replicas int, check func(*model.Release) error) error {
	return actions.RetryConflicts(ctx, func(ctx context.Context) error {
		workload, err := find[*model.Workload](ctx, p, ref)
		if err != nil {
			return err
		}
		r, err := actions.Reread(ctx, p.Cluster, p.Shown.Ref)
		if err != nil {
			return err
		}
		if err := check(r); err != nil {
			return err
		}
		_, err = p.Cluster.Patch(ctx, &workload.Meta, kube.Set(replicas, "spec", "replicas"))
		return err
	})
}
