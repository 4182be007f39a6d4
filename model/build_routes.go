package model

import "slices"

// addRoutes reads the release's routers and resolves every backend.
func (b builder) addRoutes() {
	r := b.release
	if !b.status.Entry.IsZero() {
		b.entry = new(b.backend(Target{Service: b.status.Entry}, Known(100.0)))
		b.keepBackend(*b.entry)
	}
	complete := b.status.UnknownRouter == nil
	if !complete {
		b.read.NoteGap(*b.status.UnknownRouter)
	}
	for _, router := range b.status.Routers {
		complete = b.addRouter(router) && complete
	}
	if len(r.Routes) == 0 && complete {
		if b.entry != nil {
			complete = b.addServiceRoute()
		} else {
			complete = b.addPodRoute()
		}
	}
	if complete {
		r.Share, r.ShareOf = b.canaryShare()
	}
}

func (b builder) keepBackend(backend Backend) {
	if backend.service != nil && backend.service.ExternalName == "" {
		b.backends = append(b.backends, backend)
	}
}

// addRouter adds one router's routes, and reports whether it knows them all.
func (b builder) addRouter(router Router) bool {
	split := router.Split(b.read)
	// Controllers create the router last, so at first its absence says nothing.
	if !split.Missing.IsZero() && b.status.Lifecycle != Initializing {
		b.missingRouters = append(b.missingRouters, split.Missing)
		b.read.NoteGap(Missing(split.Missing))
		return false
	}
	// A router object may serve other apps too. Their rules are shown only if none is
	// this release's, to help find out why.
	hasOwnRule := slices.ContainsFunc(split.Rules, b.leadsToRelease)
	for _, rule := range split.Rules {
		if hasOwnRule && !b.leadsToRelease(rule) {
			continue
		}
		route := newRoute(rule)
		for i, share := range rule.shares() {
			backend := b.backend(rule.Targets[i], share)
			// The number of requests that match or are mirrored is unknown, so require only one ready pod.
			if (rule.Selective || backend.Mirror) && share.IsPositive() {
				backend.Needed = Known(1)
			}
			b.keepBackend(backend)
			route.Backends = append(route.Backends, backend)
		}
		b.release.Routes = append(b.release.Routes, route)
	}
	return !split.Partial
}

func newRoute(rule Rule) Route {
	return Route{Object: rule.Object.Ref, Rule: rule.Name, Match: rule.Match, Selective: rule.Selective, source: rule}
}

// addServiceRoute is for a release with no router, whose Service spreads traffic evenly
// over ready pods. It reports whether the shares are known.
func (b builder) addServiceRoute() bool {
	service := b.entry.service
	if service == nil {
		return b.entry.Problem != ""
	}
	route := newRoute(Rule{Object: &service.Meta, Writers: service.SelectorBy, Name: "selector"})
	route.Backends = []Backend{*b.entry}
	known := b.entry.Role != RoleOther || len(b.read.log.gaps) == 0
	if len(b.entry.workloads) > 1 && b.entry.Ready.IsPositive() {
		route.Backends, b.byPods = splitByWorkload(b.read, *b.entry), true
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
func (b builder) canaryShare() (share Percent, of string) {
	share = Known(0.0)
	shiftsMatched := b.status.Strategy == StrategyAB || b.status.ShiftsMatched
	for _, route := range b.release.Routes {
		if (route.Selective && !shiftsMatched) || (len(route.Backends) == 1 && route.Backends[0].hasOnlyStablePods()) {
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
