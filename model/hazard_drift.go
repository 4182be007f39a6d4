package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// driftTolerance is in percentage points. It covers Traefik reading an absent 0 as 1.
const driftTolerance = 1

// weightDrift finds a router that does not do what the controller says.
func weightDrift(e *evidence) []finding {
	status, share := &e.status, e.weight
	if status.Strategy != StrategyCanary || status.Lifecycle == Promoting || status.Lifecycle == Terminating ||
		!status.Weight.known || !share.known || math.Abs(status.Weight.value-share.value) <= driftTolerance {
		return nil
	}
	route, found := find(e.release.Routes, func(route Route) bool {
		return !route.Selective && !route.isOutsideSplit() && route.canaryWeight() == share
	})
	if !found {
		return nil
	}
	f := finding{after: 2 * status.Interval, Hazard: Hazard{
		Code: WeightDrift, Severity: Warning, Object: route.Object,
		Message: fmt.Sprintf("%s sends the canary %s%%, and the controller says %s%%", route.Object, share, status.Weight),
		Brief:   fmt.Sprintf("router %s%%, controller %s%%", share, status.Weight),
		Cause:   "The weights were last set" + by(" by ", route.source.Writers),
		Remedy:  "Leave the weights to the controller, and see in its Events whether it can write them",
		Repair:  repairWeights(e, route, status.Weight.value),
	}}
	if route.source.Writers.Latest() == "" {
		f.Cause = "The cluster does not say who set the weights"
	}
	f.Since = latestIfKnown(route.source.Object.Changed, status.Since)
	return []finding{f}
}

// withheldShares finds a weight that the proxy does not follow. Nobody is harmed, but nothing is tested.
func withheldShares(e *evidence) (found []finding) {
	for _, route := range e.release.Routes {
		for i, b := range route.Backends {
			if !b.Weight.IsPositive() || !b.Share.IsKnownZero() || b.Mirror {
				continue
			}
			f := finding{Hazard: Hazard{
				Code: WeightDrift, Severity: Warning, Object: route.Object, Brief: fmt.Sprintf("weight %s%%, yet no requests", b.Weight),
				Message: fmt.Sprintf("%s gives %s %s%%, and the proxy sends it nothing", route.Object, b.Name, b.Weight),
			}}
			switch ignored := route.source.Targets[i].Ignored; {
			case route.Unreached != "":
				if b.Role != RoleCanary || !e.release.Share.IsKnownZero() || route.Selective {
					continue
				}
				f.Cause, f.Remedy = "No request reaches "+route.source.String()+": "+route.Unreached, "Remove the other rule, or narrow its match"
			case ignored.Cause != "":
				f.Cause, f.Remedy = ignored.Cause, ignored.Remedy
			default:
				f.Code, f.Object = EmptyBackend, b.Object
				f.Message += ", as it " + cmp.Or(b.Problem, "has no ready pods")
				f.Cause, f.Remedy = explainShortage(e, b)
				f.Repair = repairShortage(e, b)
			}
			found = append(found, f)
		}
	}
	return found
}

// lostMatchRoute finds a header or mirror route that the plan has set, and the router lacks.
func lostMatchRoute(e *evidence) []finding {
	r, name := e.release, e.status.MatchRoute
	isMatchRoute := func(route Route) bool {
		return route.Selective || route.Rule == name || slices.ContainsFunc(route.Backends, func(b Backend) bool { return b.Mirror })
	}
	if name == "" || !r.Share.known || len(r.Routes) == 0 || slices.ContainsFunc(r.Routes, isMatchRoute) {
		return nil
	}
	return []finding{{after: 2 * r.Interval, Hazard: Hazard{
		Code: WeightDrift, Severity: Warning, Object: r.Routes[0].Object, Brief: "route " + name + " is missing",
		Message: fmt.Sprintf("route %s, which an earlier step set, is missing from %s", name, r.Routes[0].Object),
		Cause:   "The controller removes it if the canary ever has no ready pod, and does not put it back",
		Remedy:  fmt.Sprintf("Run `signalbox abort %s -n %s` and then `signalbox retry`, to take the steps again", r.Name, r.Namespace),
	}}}
}
