package model

import "slices"

// Route is one rule of a router, joined to what is ready behind it.
type Route struct {
	Object    Ref
	Rule      string
	Match     string
	Selective bool
	Backends  []Backend

	source Rule
}

// CanaryShare is the part of the route that the canary answers.
func (r Route) CanaryShare() Percent {
	share := Known(0.0)
	for _, backend := range r.Backends {
		if backend.Role == RoleCanary && !backend.Mirror {
			share = share.Plus(backend.Share)
		}
	}
	return share
}

func newRoute(rule Rule) Route {
	return Route{Object: rule.Object.Ref, Rule: rule.Name, Match: rule.Match, Selective: rule.Selective, source: rule}
}

// joinRoutes reads the release's routers and resolves every backend.
func (j *join) joinRoutes() {
	r := j.release
	if !j.claim.Entry.IsZero() {
		j.entry = new(j.backend(Target{Service: j.claim.Entry}, Known(100.0)))
	}
	complete := j.claim.UnknownRouter == nil
	if !complete {
		j.read.Unknown(*j.claim.UnknownRouter)
	}
	for _, router := range j.claim.Routers {
		complete = j.addRouter(router) && complete
	}
	if len(r.Routes) == 0 && complete {
		complete = j.addUnrouted()
	}
	if complete {
		r.Share, r.ShareOf = j.canaryShare()
	}
}

// addRouter adds one router's routes, and reports whether it knows them all.
func (j *join) addRouter(router Router) bool {
	split := router.Split(j.read)
	// Controllers create the router last, so at first its absence says nothing.
	if !split.Missing.IsZero() && j.claim.Lifecycle != Initializing {
		j.missingRouters = append(j.missingRouters, split.Missing)
		j.read.Unknown(Missing(split.Missing))
		return false
	}
	// A router object may serve other apps too. If none of its rules is this
	// release's, seeing all of them is the way to find out why.
	shared := slices.ContainsFunc(split.Rules, j.isOurs)
	for _, rule := range split.Rules {
		if shared && !j.isOurs(rule) {
			continue
		}
		route := newRoute(rule)
		for i, share := range rule.shares() {
			backend := j.backend(rule.Targets[i], share)
			// Nobody knows how many requests match or are copied, only that some may be.
			if (rule.Selective || backend.Mirror) && share.IsPositive() {
				backend.Needed = Known(1)
			}
			route.Backends = append(route.Backends, backend)
		}
		j.release.Routes = append(j.release.Routes, route)
	}
	return !split.Partial
}

func (j *join) isOurs(rule Rule) bool {
	return slices.ContainsFunc(rule.Targets, func(target Target) bool {
		return j.namedRole(target) != "" || target.Service == j.claim.Entry
	})
}

// canaryShare picks the one share that stands for the release: the highest among
// the routes that its strategy shifts.
func (j *join) canaryShare() (share Percent, of string) {
	share = Known(0.0)
	for _, route := range j.release.Routes {
		matched := j.claim.Strategy == StrategyAB || j.claim.ShiftsMatched
		if (route.Selective && !matched) || (len(route.Backends) == 1 && route.Backends[0].hasOnlyStablePods()) {
			continue
		}
		candidate := route.CanaryShare()
		if !candidate.known {
			return Percent{}, ""
		}
		if candidate.value > share.value {
			share, of = candidate, ""
			if route.Selective {
				of = route.Match
			}
		}
	}
	return share, of
}

// CanaryRouted reports whether any route sends or copies requests to the canary.
func (r *Release) CanaryRouted() bool {
	return slices.ContainsFunc(r.Routes, Route.ReachesCanary)
}

// ReachesCanary reports whether the route sends or copies requests to the canary.
func (r Route) ReachesCanary() bool {
	weighted := r.IsWeighted()
	return slices.ContainsFunc(r.Backends, func(b Backend) bool {
		// A user's own route or mirror keeps its backend when the canary's pods are no longer behind it.
		vacated := (b.Mirror || !weighted) && (b.hasOnlyStablePods() || (r.Selective && b.Desired.IsKnownZero()))
		return b.Role == RoleCanary && b.Share.IsPositive() && !vacated
	})
}

// IsWeighted reports whether the route has a stable backend, to which its weight can be returned.
func (r Route) IsWeighted() bool {
	return slices.ContainsFunc(r.Backends, func(b Backend) bool { return b.Role == RoleStable })
}

// hasOnlyStablePods is true of a Rollout's canary Service too, between releases.
func (b Backend) hasOnlyStablePods() bool {
	return len(b.pools) > 0 && !slices.ContainsFunc(b.pools, func(p *pool) bool { return p.role != RoleStable })
}
