package model

import (
	"fmt"
	"slices"
)

// emptySiblings finds a backend with no traffic and no pods, in a router that
// then stops serving the healthy ones too.
func emptySiblings(e *evidence) []finding {
	if isFirstInstall(e) {
		return nil
	}
	var found []finding
	for _, route := range e.release.Routes {
		if !slices.ContainsFunc(route.Backends, func(b Backend) bool { return b.Share.IsPositive() && b.Ready.IsPositive() }) {
			continue
		}
		for _, required := range route.source.Required {
			// If it gets traffic, the empty-backend rule reports it.
			if hasTraffic(e, required) {
				continue
			}
			if b := requiredBackend(e, route, required); b.Ready.IsKnownZero() {
				found = append(found, emptySibling(e, route, b))
			}
		}
	}
	return found
}

// hasTraffic reports whether some route sends a Service requests that it must answer.
func hasTraffic(e *evidence, service Ref) bool {
	return slices.ContainsFunc(e.release.Routes, func(route Route) bool {
		return slices.ContainsFunc(route.Backends, func(b Backend) bool { return b.Object == service && b.Share.IsPositive() && !b.Mirror })
	})
}

func requiredBackend(e *evidence, route Route, service Ref) Backend {
	if b, found := find(route.Backends, func(b Backend) bool { return b.Object == service }); found {
		return b
	}
	return e.backend(Target{Service: service}, Known(0.0))
}

func emptySibling(e *evidence, route Route, b Backend) finding {
	cause, remedy := explainShortage(e, b)
	f := finding{Hazard: Hazard{
		Code: EmptySibling, Severity: Warning, Object: b.Object,
		Message: fmt.Sprintf("%s has no ready pods, which can take down every backend of %s", b.Name, route.Object),
		Brief:   "empty backend may break route",
		Cause:   cause, Remedy: remedy, Repair: repairShortage(e, b),
	}}
	if route.source.EmptyAlwaysFails {
		f.Severity, f.Brief = Critical, "empty backend breaks the route"
		f.Message = fmt.Sprintf("%s has no ready pods, so the proxy fails every request of %s, whatever the weights", b.Name, route.Object)
	} else if b.Role != RoleStable {
		f.Remedy = fmt.Sprintf("Take %s out of %s, or give it a ready pod", b.Name, route.Object)
		// Between runs Flagger lists no canary. Argo Rollouts needs its entry.
		if b.Role == RoleCanary && !b.Mirror && !e.status.OwnsReplicaSets && !e.status.Lifecycle.InFlight() {
			f.Repair = repairWeights(e, route, 0)
		}
	}
	f.Since = latestIfKnown(b.endpointsChanged, route.source.Object.Changed)
	// If the Service is also a mirror, this finding replaces its empty-backend warning.
	f.explains = []hazardID{{EmptyBackend, b.Object}}
	return f
}
