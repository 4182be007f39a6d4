package argo

import (
	"slices"

	"github.com/signalbox-console/signalbox/model"
)

// claimControl says how the controller takes a person's orders.
func (r *Rollout) claimControl(claim *model.Claim) {
	claim.Stop = model.Stop{Asked: r.Status.Abort && r.Updating(), At: r.Status.AbortedAt.Time}
	strategy := r.Spec.Strategy.Canary
	if strategy == nil {
		return
	}
	// With no router, traffic can only ever follow ready pods.
	claim.Stop.Gradual = strategy.DynamicStableScale || strategy.TrafficRouting == nil
	claim.ScalesFirst = model.ScalesFirst{Stable: claim.Stop.Gradual, Canary: !strategy.sizedApart(claim.Step)}
}

// sizedApart reports whether a setCanaryScale step will be in force when the weight
// next changes after a step. The controller then moves traffic whatever the size.
func (c *CanaryStrategy) sizedApart(current int) bool {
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
