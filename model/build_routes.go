package model

import (
	"cmp"
	"slices"
)

// addRoutes reads the release's routers and resolves every backend.
func (b builder) addRoutes() {
	r := b.release
	if !b.status.AppService.IsZero() {
		b.appService = new(b.backend(Target{Service: b.status.AppService}, Known(100.0)))
		b.keepBackend(*b.appService)
	}
	complete := b.status.UnknownRouter == nil
	if !complete {
		b.read.NoteGap(*b.status.UnknownRouter)
	}
	complete = b.addRouters() && complete
	if len(r.Routes) == 0 && complete {
		if b.appService != nil {
			complete = b.addServiceRoute()
		} else {
			complete = b.addPodRoute()
		}
	}
	if complete {
		r.Share, r.ShareOf = b.canaryShare(r.Routes, Route.CanaryShare)
		b.weight, _ = b.canaryShare(slices.DeleteFunc(slices.Clone(r.Routes), Route.isOutsideSplit), Route.canaryWeight)
	}
	b.addPreview()
}

// addPreview finds a blue/green release's second Service, unless a route shows it already. It has
// no share, so nothing about it counts towards the release's state.
func (b builder) addPreview() {
	service := cmp.Or(cmp.Or(b.status.Previews...), b.status.Canary.Service)
	if b.status.Strategy != StrategyBlueGreen || service.IsZero() || b.status.Lifecycle == Initializing {
		return
	}
	for _, route := range b.release.Routes {
		if slices.ContainsFunc(route.Backends, func(backend Backend) bool { return backend.Object == service }) {
			return
		}
	}
	b.release.Preview = new(b.backend(Target{Service: service}, Known(0.0)))
}

func (b builder) keepBackend(backend Backend) {
	if backend.service != nil && backend.service.ExternalName == "" {
		b.backends = append(b.backends, backend)
	}
}

func (b builder) keepBackends(route Route) {
	for _, backend := range route.Backends {
		b.keepBackend(backend)
	}
}

// addRouters adds the routes of the release's routers and those around them. It reports whether it knows them all.
func (b builder) addRouters() (complete bool) {
	r, complete := b.release, true
	var splits []Split
	var rules []Rule
	for _, router := range b.status.Routers {
		split := router.Split(b.read)
		// Controllers create the router last, so at first its absence says nothing.
		if !split.Missing.IsZero() && b.status.Lifecycle != Initializing {
			b.missingRouters, split.Partial = append(b.missingRouters, split.Missing), true
			b.read.NoteGap(Missing(split.Missing))
		}
		complete = complete && !split.Partial
		splits, rules = append(splits, split), append(rules, b.ownRules(split.Rules)...)
	}
	// Until the controller has taken over, the app's old routes are the right ones.
	if len(rules) > 0 && b.status.Lifecycle != Initializing {
		r.Bypasses = b.routesAround(splits)
	}
	if !slices.ContainsFunc(rules, Rule.isReached) {
		r.Bypasses = slices.DeleteFunc(r.Bypasses, func(route Route) bool { return b.addInPlaceOf(rules, route.source) })
	}
	replaced := len(r.Routes) > 0
	for _, rule := range rules {
		route := b.route(rule)
		if rule.Shadowed != "" || replaced {
			route = b.routeWithShares(rule, slices.Repeat([]Percent{Known(0.0)}, len(rule.Targets)))
			route.Unreached = cmp.Or(rule.Shadowed, "nothing leads to it")
		}
		b.keepBackends(route)
		r.Routes, complete = append(r.Routes, route), complete && rule.Unsupported == ""
	}
	return complete
}

// ownRules leaves out the rules of other apps that share the router's object. They are kept if
// none is this release's, to help find out why.
func (b builder) ownRules(rules []Rule) []Rule {
	if !slices.ContainsFunc(rules, b.leadsToRelease) {
		return rules
	}
	return slices.DeleteFunc(slices.Clone(rules), func(rule Rule) bool { return !b.leadsToRelease(rule) })
}

func (r Route) isOutsideSplit() bool { return r.ReplacesSplit || r.source.Indirect }

func newRoute(rule Rule) Route {
	return Route{Object: rule.Object.Ref, Rule: rule.Name, Match: rule.Match, Selective: rule.Selective, Entries: rule.Entries, source: rule}
}

// addServiceRoute is for a release with no router, whose Service spreads traffic evenly
// over ready pods. It reports whether the shares are known.
func (b builder) addServiceRoute() bool {
	service := b.appService.service
	if service == nil {
		return b.appService.Problem != ""
	}
	route := newRoute(Rule{Object: &service.Meta, Writers: service.SelectorBy, Name: "selector"})
	route.Backends = []Backend{*b.appService}
	known := b.appService.Role != RoleOther || len(b.read.log.gaps) == 0
	if len(b.appService.workloads) > 1 && b.appService.Ready.IsPositive() {
		route.Backends, b.byPods = splitByWorkload(b.read, *b.appService), true
		known = route.Backends[0].Share.known
	}
	b.release.Routes = append(b.release.Routes, route)
	return known
}

// addPodRoute is for a release that no Service selects, such as a queue's workers, whose
// work also divides by pod count. It reports whether the shares are known.
func (b builder) addPodRoute() bool {
	route := newRoute(Rule{Object: &b.release.Meta, Name: "pods"})
	for _, w := range b.workloads {
		route.Backends = append(route.Backends, w.backend())
	}
	if len(route.Backends) > 0 {
		route.Backends, b.byPods = shareByPods(route.Backends), true
		b.release.Routes = append(b.release.Routes, route)
	}
	return len(b.read.log.gaps) == 0
}

// splitByWorkload divides a Service's ready endpoints among the workloads that they belong to.
func splitByWorkload(read Reader, whole Backend) []Backend {
	var parts []Backend
	rest := whole.Ready
	for _, w := range whole.workloads {
		part := w.backend()
		part.Ready = countPodsAmong(podGroups(read, w.Workload), whole.endpoints)
		rest = rest.Plus(Count{-part.Ready.value, part.Ready.known})
		parts = append(parts, part)
	}
	if rest.IsPositive() {
		parts = append(parts, Backend{Name: "other pods", Object: whole.Object, Role: RoleOther, Readiness: Readiness{Ready: rest}})
	}
	return shareByPods(parts)
}

func countPodsAmong(groups []PodGroup, endpoints []string) Count {
	count := 0
	for _, group := range groups {
		if !group.PodsKnown {
			return Count{}
		}
		for _, pod := range group.Pods {
			if _, listed := slices.BinarySearch(endpoints, pod.Name); listed {
				count++
			}
		}
	}
	return Known(count)
}

func (w *ownWorkload) backend() Backend {
	return Backend{Name: w.Name, Object: w.Ref, Role: w.role, Readiness: w.readiness(), Groups: w.groups, workloads: []*ownWorkload{w}}
}

// shareByPods gives each part the share of its ready pods. Such a share never needs
// more pods than it has.
func shareByPods(parts []Backend) []Backend {
	total := Known(0)
	for _, part := range parts {
		total = total.Plus(part.Ready)
	}
	for i := range parts {
		if part := &parts[i]; total.known {
			part.Share, part.Needed = Known(100*float64(part.Ready.value)/float64(max(1, total.value))), part.Ready
		}
	}
	return parts
}

// canaryShare is the highest share among the routes that the release's strategy shifts.
func (b builder) canaryShare(routes []Route, part func(Route) Percent) (share Percent, of string) {
	share = Known(0.0)
	weighsOnlyMatches := b.status.Strategy == StrategyAB || b.status.WeighsOnlyMatches
	for _, route := range routes {
		if (route.Selective && !weighsOnlyMatches) || (len(route.Backends) == 1 && route.Backends[0].hasOnlyStablePods()) {
			continue
		}
		candidate := part(route)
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
