package argo

import (
	"cmp"
	"slices"

	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// fillControl says how the controller would act on a promote or an abort.
func (r *Rollout) fillControl(out *model.ControllerStatus, inputs model.Inputs) {
	out.Control.PromotesFully = r.Status.PromoteFull && r.Updating()
	out.Control.ClearsAbort = r.rollingBack(out, inputs.Read)
	switch {
	case inputs.Controller != nil && inputs.Controller.Ready.IsKnownZero():
		out.Control.Inactive = "Argo Rollouts has no ready pod"
	case out.Invalid:
		out.Control.Inactive = "Argo Rollouts rejects the spec (" + r.whyInvalid() + ")"
	}
	r.fillAbort(out, inputs)

	strategy := r.Spec.Strategy.Canary
	if strategy == nil {
		return
	}
	// With no router, traffic can only ever follow ready pods.
	out.Abort.Gradual = strategy.DynamicStableScale || strategy.TrafficRouting == nil
	out.ScalesFirst = model.ScalesFirst{Stable: out.Abort.Gradual, Canary: !strategy.hasFixedScale(out.Step)}
	switch threshold := strategy.ProgressThreshold; {
	case threshold == nil, threshold.Value < 0, strategy.TrafficRouting == nil:
	case threshold.Type == "Percent":
		out.ScalesFirst.Percent = model.Known(float64(threshold.Value))
	default:
		out.ScalesFirst.Pods = model.Known(threshold.Value)
	}
}

// whyInvalid prefers the condition, since the controller updates status.message only when that changes.
func (r *Rollout) whyInvalid() string {
	if message := r.Status.condition("InvalidSpec").Message; message != "" {
		return "InvalidSpec: " + message
	}
	return cmp.Or(r.Status.Message, "InvalidSpec")
}

// hasFixedScale reports whether a setCanaryScale step will be in force when the weight
// next changes after a step. The controller then moves traffic whatever the size.
func (c *CanaryStrategy) hasFixedScale(current int) bool {
	done := min(current, len(c.Steps))
	next := slices.IndexFunc(c.Steps[done:], func(s step) bool { return s.SetWeight != nil })
	if next < 0 {
		return false
	}
	for _, s := range slices.Backward(c.Steps[:done+next]) {
		if scale := s.SetCanaryScale; scale != nil {
			return scale.Replicas != nil || scale.Weight != nil
		}
	}
	return false
}

// SharesByPods reports whether there is no router, so that traffic divides by the number of ready pods.
func (r *Rollout) SharesByPods() bool {
	return r.Spec.Strategy.BlueGreen == nil && r.Spec.Strategy.Canary.TrafficRouting == nil
}

// Routing names what leads to the two sides of a Rollout. Any of it may be zero.
type Routing struct {
	// Stable and Canary are Services.
	Stable, Canary             model.Ref
	StableSubset, CanarySubset string
	// Repinned is the Service or DestinationRule that an abort points at the stable pods.
	Repinned model.Ref
}

// Routing names the Rollout's Services and subsets. It does not cover pingPong.
func (r *Rollout) Routing() Routing {
	if blueGreen := r.Spec.Strategy.BlueGreen; blueGreen != nil {
		active := r.service(blueGreen.ActiveService)
		return Routing{Stable: active, Repinned: active}
	}
	strategy := r.Spec.Strategy.Canary
	routing := Routing{Stable: r.service(strategy.StableService), Canary: r.service(strategy.CanaryService)}
	routing.Repinned = routing.Canary
	if traffic := strategy.TrafficRouting; traffic != nil && traffic.Istio != nil && traffic.Istio.DestinationRule != nil {
		rule := traffic.Istio.DestinationRule
		routing.StableSubset, routing.CanarySubset = rule.StableSubsetName, rule.CanarySubsetName
		routing.Repinned = r.Sibling(router.KindDestinationRule, rule.Name)
	}
	return routing
}

// StablePin is the label that only the stable revision's pods have.
func (r *Rollout) StablePin() model.Labels { return model.Labels{PinLabel: r.Status.StableRS} }
