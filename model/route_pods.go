package model

import "slices"

// addUnrouted shows how traffic divides where no router does it: a Service spreads
// it evenly over ready pods. It reports whether that division is known.
func (j *join) addUnrouted() bool {
	if j.entry == nil {
		return j.addPodRoute()
	}
	service := j.entry.service
	if service == nil {
		return j.entry.Problem != ""
	}
	route := newRoute(Rule{Object: &service.Meta, Writers: service.SelectorBy, Name: "selector"})
	route.Backends = []Backend{*j.entry}
	known := j.entry.Role != RoleOther || len(j.read.trail.gaps) == 0
	if len(j.entry.pools) > 1 && j.entry.Ready.IsPositive() {
		route.Backends = j.divide(*j.entry)
		known = route.Backends[0].Share.known
	}
	j.release.Routes = append(j.release.Routes, route)
	return known
}

// divide shares a Service's ready endpoints out among the workloads that they belong to.
func (j *join) divide(whole Backend) []Backend {
	var parts []Backend
	rest := whole.Ready
	for _, p := range whole.pools {
		part := p.backend()
		part.Ready = j.countIn(p, whole.endpoints)
		rest = rest.Plus(Count{-part.Ready.value, part.Ready.known})
		parts = append(parts, part)
	}
	if rest.IsPositive() {
		parts = append(parts, Backend{Name: "other pods", Object: whole.Object, Role: RoleOther, Readiness: Readiness{Ready: rest}})
	}
	j.byPods = true
	return shareByPods(parts)
}

func (j *join) countIn(p *pool, endpoints []string) Count {
	count := 0
	for _, group := range j.podGroups(j.read, p.Workload) {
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

// addPodRoute stands in for the route of a release that no Service selects, such
// as a queue's workers, whose work also goes by pod count.
func (j *join) addPodRoute() bool {
	route := newRoute(Rule{Object: &j.release.Meta, Name: "pods"})
	for _, p := range j.pools {
		route.Backends = append(route.Backends, p.backend())
	}
	if len(route.Backends) > 0 {
		j.byPods = true
		route.Backends = shareByPods(route.Backends)
		j.release.Routes = append(j.release.Routes, route)
	}
	return len(j.read.trail.gaps) == 0
}

func (p *pool) backend() Backend {
	return Backend{
		Name: p.Name, Object: p.Ref, Role: p.role, Groups: p.groups, pools: []*pool{p},
		Readiness: Readiness{Ready: p.Ready, Desired: p.Desired},
	}
}

// shareByPods gives each part the share of its ready pods. Such a share can never
// need more pods than it has.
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
