package verb

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// forceRolloutAbort adds the stages that return the traffic if Argo Rollouts does not. The
// controller need not be stopped: they write what it would, so it agrees when it comes back.
func (p planner) forceRolloutAbort(ctx context.Context, script *actions.Script, rollout *argo.Rollout) error {
	t, err := p.takeOverRollout(ctx, rollout)
	if err != nil {
		return err
	}
	if p.Shown.Control.IgnoresAbort != "" {
		p.require(script, t)
		return nil
	}
	title := fmt.Sprintf("Give the controller %s to act", model.Duration(takeoverAfter))
	wait := p.Confirm(title, takeoverAfter, func(_ context.Context, r *model.Release) (bool, error) {
		done, _ := p.returned(r)
		// A controller that returns traffic as the stable side grows would put its own weight back.
		return !r.Abort.Unacknowledged && (done || r.Abort.Gradual), p.stillAborted(r)
	})
	fallback, err := p.fallBack(ctx, &wait, t)
	if fallback != nil {
		script.Stages = slices.Concat(script.Stages, []actions.Stage{wait}, fallback)
	}
	return err
}

func (p planner) takeOverRollout(ctx context.Context, rollout *argo.Rollout) (t takeover, err error) {
	r, routing := p.Shown, rollout.Routing()
	if r.ScalesFirst.Stable {
		t.stages = append(t.stages, p.scaleStableUp(rollout.Replicas()))
		t.permissions = append(t.permissions, mayPatch(r.Stable.Workload))
	}
	t.obstacle = checkRouting(r, rollout)
	if t.obstacle == nil && r.CanaryRouted() && !r.ScalesFirst.Stable {
		t.obstacle, err = p.checkStable(ctx, r, rollout)
	}
	if rollout.SharesByPods() {
		t.stages = append(t.stages, p.scaleNewestDown(rollout))
	}
	if routing.Repinned.IsZero() {
		return t, err
	}
	if routing.CanarySubset != "" {
		t.permissions = append(t.permissions, mayUpdate(routing.Repinned))
	} else {
		t.permissions = append(t.permissions, mayPatch(routing.Repinned))
	}
	title := fmt.Sprintf("Point %s at the stable pods", routing.Repinned)
	for _, ref := range weightedToCanary(r) {
		title += fmt.Sprintf(", and return the weight in %s", ref)
		t.permissions = append(t.permissions, mayUpdate(ref))
	}
	t.stages = append(t.stages, actions.Stage{Title: title, Run: func(ctx context.Context, _ actions.ReportFunc) error {
		return actions.RetryConflicts(ctx, func(ctx context.Context) error { return p.reroute(ctx, rollout) })
	}})
	return t, err
}

// checkRouting says why signalbox cannot move this Rollout's traffic, or returns nil.
func checkRouting(r *model.Release, rollout *argo.Rollout) *actions.Finding {
	strategy := rollout.Spec.Strategy.Canary
	switch {
	case !r.Share.IsKnown():
		return unknownRouter(r)
	case strategy == nil, rollout.SharesByPods():
		return nil
	case strategy.PingPong != nil:
		return actions.Refusal("unsupported-router", "", "signalbox cannot return the traffic of a Rollout with pingPong")
	case r.Step > 0 && r.Steps[r.Step-1].Type == model.StepExperiment:
		return actions.Refusal("unsupported-router", "", "signalbox cannot end an experiment, whose pods may have traffic")
	default:
		return checkRouter(r)
	}
}

func (p planner) checkStable(ctx context.Context, r *model.Release, rollout *argo.Rollout) (*actions.Finding, error) {
	routing := rollout.Routing()
	switch {
	case routing.Repinned == routing.Stable && !routing.Stable.IsZero():
		return p.checkAnswering(ctx, r, routing.Stable, rollout.StablePin())
	case routing.CanarySubset != "", rollout.SharesByPods():
		// A subset has the stable hash among its labels, and without a router no selector changes.
		return p.checkAnswering(ctx, r, model.Ref{}, nil)
	default:
		return p.checkAnswering(ctx, r, routing.Stable, nil)
	}
}

func weightedToCanary(r *model.Release) []model.Ref {
	weighted := *r
	weighted.Routes = slices.DeleteFunc(slices.Clone(r.Routes), func(route model.Route) bool {
		return !route.IsWeighted() || route.Object.Kind == model.KindService || route.Object == r.Ref
	})
	return routersToCanary(&weighted)
}

func (p planner) scaleStableUp(replicas int) actions.Stage {
	stable := p.Shown.Stable.Workload
	ready := p.Watch("", scalingTimeout, func(_ context.Context, r *model.Release) (bool, error) {
		pods, _ := r.Stable.Ready.Get()
		return pods >= replicas, p.stillAborted(r)
	})
	return actions.Stage{
		Title: fmt.Sprintf("Scale %s to %d, and wait until its pods are ready", stable, replicas),
		Run: func(ctx context.Context, report actions.ReportFunc) error {
			if err := p.scale(ctx, stable, replicas, p.stillAborted); err != nil {
				return err
			}
			return ready.Run(ctx, report)
		},
		StateIfStopped: "The canary still has its traffic. Run the same abort again to go on.",
	}
}

func (p planner) scaleNewestDown(rollout *argo.Rollout) actions.Stage {
	newest := p.Shown.Canary.Workload
	return actions.Stage{Title: "Scale the canary down", Run: func(ctx context.Context, _ actions.ReportFunc) error {
		if newest.IsZero() {
			return nil
		}
		return p.scale(ctx, newest, 0, func(r *model.Release) error {
			return cmp.Or(p.stillAborted(r), enforce(p.checkStable(ctx, r, rollout)))
		})
	}}
}

// reroute changes the selector first. That also covers the routes which have no weight
// to return, and keeps Traefik from dropping a rule for the canary's lack of pods.
func (p planner) reroute(ctx context.Context, rollout *argo.Rollout) error {
	r, err := actions.Reread(ctx, p.Cluster, p.Shown.Ref)
	if err != nil {
		return err
	}
	if err := p.stillAborted(r); err != nil {
		return err
	}
	if r.CanaryRouted() {
		if err := enforce(p.checkStable(ctx, r, rollout)); err != nil {
			return err
		}
	}
	routing := rollout.Routing()
	if err := p.repin(ctx, routing, rollout.Status.StableRS); err != nil {
		return err
	}
	stable := router.Destination{Service: routing.Stable.Name, Subset: routing.StableSubset}
	canary := router.Destination{Service: routing.Canary.Name, Subset: routing.CanarySubset}
	for _, ref := range weightedToCanary(r) {
		if err := p.edit(ctx, ref, func(object *unstructured.Unstructured) { router.ReturnWeight(object, stable, canary) }); err != nil {
			return err
		}
	}
	return nil
}

func (p planner) repin(ctx context.Context, routing argo.Routing, hash string) error {
	if routing.CanarySubset != "" {
		return p.edit(ctx, routing.Repinned, func(rule *unstructured.Unstructured) {
			router.LabelSubset(rule, routing.CanarySubset, argo.PinLabel, hash)
		})
	}
	service, err := find[*model.Service](ctx, p, routing.Repinned)
	if err != nil {
		return err
	}
	_, err = p.Cluster.Change(ctx, &service.Meta, kube.Set(hash, "spec", "selector", argo.PinLabel))
	return err
}
