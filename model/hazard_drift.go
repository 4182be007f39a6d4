package model

import (
	"fmt"
	"math"
	"slices"
)

// driftTolerance is in percentage points. It covers Traefik reading an absent 0 as 1.
const driftTolerance = 1

// weightDrift finds a router that does not do what the controller says.
func (j *join) weightDrift() []finding {
	claim, share := &j.claim, j.release.Share
	if claim.Strategy != StrategyCanary || claim.Lifecycle == Promoting || claim.Lifecycle == Terminating ||
		!claim.Weight.known || !share.known || math.Abs(claim.Weight.value-share.value) <= driftTolerance {
		return nil
	}
	at := slices.IndexFunc(j.release.Routes, func(route Route) bool { return !route.Selective && route.CanaryShare() == share })
	if at < 0 {
		return nil
	}
	route := j.release.Routes[at]
	f := finding{after: 2 * claim.Interval, Hazard: Hazard{
		Code: WeightDrift, Severity: Warning, Object: route.Object,
		Message: fmt.Sprintf("%s sends the canary %s%%, and the controller says %s%%", route.Object, share, claim.Weight),
		Brief:   fmt.Sprintf("router %s%%, controller %s%%", share, claim.Weight),
		Cause:   "The weights were last set" + by(" by ", route.source.Writers),
		Remedy:  "Leave the weights to the controller, and see in its Events whether it can write them",
	}}
	if route.source.Writers.Latest() == "" {
		f.Cause = "The cluster does not say who set the weights"
	}
	if changed := route.source.Object.Changed; !changed.IsZero() {
		f.Since = latest(changed, claim.Since)
	}
	return []finding{f}
}
