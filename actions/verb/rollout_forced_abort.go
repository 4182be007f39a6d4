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
	p.noteWrittenField(p.Shown.Ref, model.Field{Path: []string{"status", "abort"}})
	forced, err := p.forcedRolloutAbort(ctx, rollout)
	if err != nil {
		return err
	}
	if p.Shown.Control.IgnoresAbort != "" {
		p.addForcedAbort(script, forced)
		return nil
	}
	title := fmt.Sprintf("Give the controller %s to act", model.Duration(forceAfter))
	wait := p.WaitForController(title, forceAfter, func(_ context.Context, r *model.Release) (bool, error) {
		done, _ := p.trafficReturned(r)
		// A controller that returns traffic as the stable side grows would put its own weight back.
		return !r.Abort.Unacknowledged && (done || r.Abort.Gradual), p.checkStillAborted(r)
	})
	fallback, err := p.fallbackStages(ctx, &wait, forced)
	if fallback != nil {
		script.Stages = slices.Concat(script.Stages, []actions.Stage{wait}, fallback)
	}
	return err
}

func (p planner) forcedRolloutAbort(ctx context.Context, rollout *argo.Rollout) (forced forcedAbort, err error) {
	r, routing := p.Shown, rollout.Routing()
	if r.ScalesFirst.Stable {
		forced.stages = append(forced.stages, p.scaleStableUp())
		forced.permissions = append(forced.permissions, patchPermission(r.Stable.Workload))
	}
	forced.refusal = checkRouting(r, rollout)
	if forced.refusal == nil && r.CanaryRouted() && !r.ScalesFirst.Stable {
		forced.refusal, err = p.checkStable(ctx, r, rollout)
	}
	if !routing.Repinned.IsZero() {
		p.addReroute(&forced, rollout)
	}
	// Last, or the canary's Service would be left with no pods, and the abort would look finished.
	if rollout.SharesByPods() {
		forced.stages = append(forced.stages, p.scaleNewestDown(rollout))
	}
	return forced, err
}

func (p planner) addReroute(forced *forcedAbort, rollout *argo.Rollout) {
	r, routing := p.Shown, rollout.Routing()
	if routing.CanarySubset != "" {
		forced.permissions = append(forced.permissions, updatePermission(routing.Repinned))
	} else {
		forced.permissions = append(forced.permissions, patchPermission(routing.Repinned))
	}
	title := fmt.Sprintf("Point %s at the stable pods", routing.Repinned)
	for _, ref := range weightedToCanary(r) {
		title += fmt.Sprintf(", and return the weight in %s", ref)
		forced.permissions = append(forced.permissions, updatePermission(ref))
	}
	forced.stages = append(forced.stages, actions.Stage{Title: title, Run: func(ctx context.Context, _ actions.Reporter) error {
		return actions.RetryConflicts(ctx, func(ctx context.Context) error { return p.reroute(ctx, rollout) })
	}})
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
		return p.checkStablePods(ctx, r, routing.Stable, rollout.StablePin())
	case routing.CanarySubset != "" && slices.ContainsFunc(r.Routes, lacksStablePods):
		return actions.Refusal("not-ready", "Correct "+routing.Repinned.String(), "subset %s leads to no ready pod", routing.StableSubset), nil
	case routing.CanarySubset != "", rollout.SharesByPods():
		// A subset has the stable hash among its labels, and without a router no selector changes.
		return p.checkStablePods(ctx, r, model.Ref{}, nil)
	default:
		return p.checkStablePods(ctx, r, routing.Stable, nil)
	}
}

// lacksStablePods can be true of a subset while the stable pods are ready.
func lacksStablePods(route model.Route) bool {
	return slices.ContainsFunc(route.Backends, func(b model.Backend) bool { return b.Role == model.RoleStable && b.Ready.IsKnownZero() })
}

func weightedToCanary(r *model.Release) []model.Ref {
	weighted := *r
	weighted.Routes = slices.DeleteFunc(slices.Clone(r.Routes), func(route model.Route) bool {
		return !route.HasStableBackend() || route.Object.Kind == model.KindService || route.Object == r.Ref
	})
	return routersToCanary(&weighted)
}

// scaleStableUp follows the Rollout's size, which an autoscaler may change at any time.
func (p planner) scaleStableUp() actions.Stage {
	stable := p.Shown.Stable.Workload
	title := fmt.Sprintf("Scale %s to the Rollout's size (now %s), and wait until its pods are ready", stable, p.Shown.Size)
	stage := p.WaitUntil(title, scalingTimeout, func(ctx context.Context, r *model.Release) (bool, error) {
		size, known := r.Size.Get()
		if err := p.checkStillAborted(r); err != nil || !known {
			return false, err
		}
		if desired, _ := r.Stable.Desired.Get(); desired < size {
			return false, p.scale(ctx, stable, size, p.checkStillAborted)
		}
		ready, _ := r.Stable.Ready.Get()
		return ready >= size, nil
	})
	stage.StateIfStopped = "The canary still has its traffic. Run the same abort again to go on."
	return stage
}

func (p planner) scaleNewestDown(rollout *argo.Rollout) actions.Stage {
	newest := p.Shown.Canary.Workload
	return actions.Stage{Title: "Scale the canary down", Run: func(ctx context.Context, _ actions.Reporter) error {
		if newest.IsZero() {
			return nil
		}
		return p.scale(ctx, newest, 0, func(r *model.Release) error {
			return cmp.Or(p.checkStillAborted(r), enforce(p.checkStable(ctx, r, rollout)))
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
	if err := p.checkStillAborted(r); err != nil {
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
	stable := router.Destination{Service: routing.Stable, Subset: routing.StableSubset}
	canary := router.Destination{Service: routing.Canary, Subset: routing.CanarySubset}
	if routing.CanarySubset != "" {
		host := canaryHost(r)
		stable.Service, canary.Service = host, host
	}
	for _, ref := range weightedToCanary(r) {
		if err := p.edit(ctx, ref, func(object *unstructured.Unstructured) { router.ReturnWeight(object, stable, canary) }); err != nil {
			return err
		}
	}
	return nil
}

// canaryHost is the Service of which the canary is a subset.
func canaryHost(r *model.Release) model.Ref {
	for _, route := range r.Routes {
		if at := slices.IndexFunc(route.Backends, isCanary); at >= 0 {
			return route.Backends[at].Object
		}
	}
	return model.Ref{}
}

func isCanary(b model.Backend) bool { return b.Role == model.RoleCanary }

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
	_, err = p.Cluster.Patch(ctx, &service.Meta, kube.Set(hash, "spec", "selector", argo.PinLabel))
	return err
}
