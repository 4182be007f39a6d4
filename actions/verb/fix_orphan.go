package verb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// orphan is a Service that may still select the hash of a Rollout that is gone. It belongs to no release.
type orphan struct {
	cluster *kube.Cluster
	service model.Ref
}

// hazard has no repair if the Service is not known to be pinned that way.
func (o orphan) hazard(ctx context.Context) (model.Hazard, error) {
	snapshot, err := feed.Read(ctx, o.cluster, feed.Selection{Ref: model.Ref{Namespace: o.service.Namespace}})
	if err != nil {
		return model.Hazard{}, err
	}
	if at := slices.IndexFunc(snapshot.Hazards, func(h model.Hazard) bool { return h.Object == o.service }); at >= 0 {
		return snapshot.Hazards[at], nil
	}
	return model.Hazard{}, nil
}

// planOrphan is the fallback when no release has the name: it looks for a Service of that name. It returns
// noRelease unless a deleted Rollout left that Service pinned.
func planOrphan(ctx context.Context, cluster *kube.Cluster, request Request, noRelease error) (actions.Action, error) {
	o := orphan{cluster, request.Release.Sibling(model.KindService, request.Release.Name)}
	if request.Release.Kind != "" || request.Hazard != "" && request.Hazard != model.StalePin {
		return nil, noRelease
	}
	hazard, err := o.hazard(ctx)
	switch {
	case err != nil, hazard.Repair == nil:
		return nil, errors.Join(noRelease, err)
	case request.SuspendDelivery, request.Replicas != 0, request.Expected.Revision != "":
		return nil, actions.BadInput("%s belongs to no release, so --suspend-delivery, --replicas and --revision do not apply", o.service)
	}
	repair := hazard.Repair
	plan := actions.Plan{
		Verb: Fix.Title(), Subject: "Service " + o.service.Path(), Context: cluster.Context,
		Facts: []actions.Fact{{Label: "Hazard", Value: fmt.Sprintf("%s: %s", hazard.Code, hazard.Message)}},
	}
	if !repair.Helps() {
		plan.Findings = append(plan.Findings, *actions.Refusal("would-not-help", hazard.Remedy, "%s", repair.Futile))
		return actions.Sequence(plan), nil
	}
	verdict, err := whoWouldAnswer(ctx, cluster, repair)
	if err != nil {
		return nil, err
	}
	if plan.Findings, err = actions.CheckAccess(ctx, cluster, updatePermission(o.service)); err != nil {
		return nil, err
	}
	if verdict.Outcome != model.Safe {
		plan.Findings = append(plan.Findings, wrongPods(verdict))
	}
	if tool := model.GitOpsToolOf(repair.Writers.Latest()); tool != "" {
		plan.Findings = append(plan.Findings, actions.Finding{Name: "gitops", Message: string(tool) + " wrote the selector, and may put it back", Fix: "Make the same change at its source"})
	}
	if slices.ContainsFunc(plan.Findings, actions.Finding.Blocks) {
		return actions.Sequence(plan), nil
	}
	plan.Facts = append(plan.Facts, actions.Fact{Label: "Effect", Value: verdict.Reason})
	return actions.Sequence(plan, o.unpin(repair, request.Override), o.untilServing(repair)), nil
}

func (o orphan) unpin(planned *model.Repair, override actions.Override) actions.Stage {
	return actions.Stage{Title: fmt.Sprintf("Make %s select %s", o.service, planned.Selector), Run: func(ctx context.Context, report actions.Reporter) error {
		err := actions.RetryConflicts(ctx, func(ctx context.Context) error {
			hazard, err := o.hazard(ctx)
			if err != nil {
				return err
			}
			if !planned.Same(hazard.Repair) || !hazard.Repair.Helps() {
				return actions.Refuse("%s has changed since the plan was shown; nothing was written", o.service)
			}
			return writeSelector(context.WithoutCancel(ctx), o.cluster, hazard.Repair)
		})
		if err == nil {
			override.Record(ctx, o.cluster, planned.Object, report, "Repaired", "removed the hash of a deleted Rollout from the selector")
		}
		return err
	}}
}

func (o orphan) untilServing(repair *model.Repair) actions.Stage {
	ready := 0
	check := func(ctx context.Context) (bool, error) {
		service, err := kube.Find[*model.Service](ctx, o.cluster, o.service)
		if err != nil {
			return false, err
		}
		if service == nil || service.PinLabel != "" {
			return false, actions.Failed("%s has been deleted, or pinned again", o.service)
		}
		parts, err := kube.FindAll[*model.EndpointSlice](ctx, o.cluster, o.service.QueryInNamespace(model.KindEndpointSlice, model.EndpointsOf(o.service.Name)))
		ready = len(service.ReadyEndpoints(parts, nil))
		return ready > 0, err
	}
	return actions.Stage{
		Title: "Read the result from the cluster",
		Run: func(ctx context.Context, _ actions.Reporter) error {
			err := actions.Await(ctx, repairTimeout, check)
			if errors.Is(err, actions.ErrTimeout) {
				return actions.CannotTell("the hash is gone, and %s has no ready endpoint yet", o.service)
			}
			return err
		},
		Outcome: func() string {
			return fmt.Sprintf("%s selects %s, and has %d ready endpoints.", o.service, repair.Selector, ready)
		},
	}
}
