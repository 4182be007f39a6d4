package model

import (
	"fmt"
	"math"
)

// driftTolerance is in percentage points. It covers Traefik reading an absent 0 as 1.
const driftTolerance = 1

// weightDrift finds a router that does not do what the controller says.
func weightDrift(e *evidence) []finding {
	status, share := &e.status, e.release.Share
	if status.Strategy != StrategyCanary || status.Lifecycle == Promoting || status.Lifecycle == Terminating ||
		!status.Weight.known || !share.known || math.Abs(status.Weight.value-share.value) <= driftTolerance {
		return nil
	}
	route, found := find(e.release.Routes, func(route Route) bool { return !route.Selective && route.CanaryShare() == share })
	if !found {
		return nil
	}
	f := finding{after: 2 * status.Interval, Hazard: Hazard{
		Code: WeightDrift, Severity: Warning, Object: route.Object,
		Message: fmt.Sprintf("%s sends the canary %s%%, and the controller says %s%%", route.Object, share, status.Weight),
		Brief:   fmt.Sprintf("router %s%%, controller %s%%", share, status.Weight),
		Cause:   "The weights were last set" + by(" by ", route.source.Writers),
		Remedy:  "Leave the weights to the controller, and see in its Events whether it can write them",
	}}
	if route.source.Writers.Latest() == "" {
		f.Cause = "The cluster does not say who set the weights"
	}
	f.Since = latestIfKnown(route.source.Object.Changed, status.Since)
	return []finding{f}
}
