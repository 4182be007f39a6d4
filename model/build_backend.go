package model

import (
	"cmp"
	"maps"
	"slices"
)

// route resolves a rule's targets, each with the share that the proxy really gives it.
func (e *evidence) route(rule Rule) Route {
	if rule.Unsupported != "" {
		e.read.NoteGap(rule.unsupportedGap())
	}
	route := e.routeWithShares(rule, rule.shares())
	if kept, skips := route.withoutSkipped(); skips {
		return e.routeWithShares(rule, kept.shares())
	}
	return route
}

func (e *evidence) routeWithShares(rule Rule, shares []Percent) Route {
	route := newRoute(rule)
	for i, weight := range rule.shares() {
		b := e.backend(rule.Targets[i], shares[i])
		if weight != b.Share {
			b.Weight = weight
		}
		// The number of requests that match or are mirrored is unknown, so require only one ready pod.
		if (rule.Selective || b.Mirror) && b.Share.IsPositive() {
			b.Needed = Known(1)
		}
		route.Backends = append(route.Backends, b)
	}
	return route
}

// withoutSkipped is the route's rule with no weight on the targets that the proxy skips. It reports
// false if there are none, or no other target to take their share.
func (r Route) withoutSkipped() (Rule, bool) {
	var skipped, others []int
	for i, target := range r.source.Targets {
		switch b := r.Backends[i]; {
		case target.Mirror:
		case target.Ignored.Cause != "", target.SkipIfEmpty && b.Ready.IsKnownZero(), target.SkipIfMissing && b.Problem != "" && b.service == nil:
			skipped = append(skipped, i)
		default:
			others = append(others, i)
		}
	}
	rule := r.source
	if len(skipped) == 0 || len(others) == 0 {
		return rule, false
	}
	rule.Targets = slices.Clone(rule.Targets)
	for _, i := range skipped {
		rule.Targets[i].Weight = 0
	}
	if rule.hasOnlyZeroWeights() {
		for _, i := range others {
			rule.Targets[i].Weight = 1
		}
	}
	return rule, true
}

// backend resolves a router's target to its ready endpoints and the pods behind them.
func (e *evidence) backend(target Target, share Percent) Backend {
	b := Backend{Name: target.Service.Name, Object: target.Service, Share: share, Mirror: target.Mirror, subset: target.Subset, port: target.Port}
	if target.Subset != nil {
		b.Name += "/" + target.Subset.Name
	}
	b.Name = cmp.Or(target.Name, b.Name)
	b.Needed = Needed(share, e.release.Size)
	read := e.read
	if !share.IsPositive() {
		read = read.Optional()
	}
	switch {
	case target.WhyExternal != "":
		read.NoteGap(b.externalGap(target.WhyExternal))
	case target.Broken != "":
		b.Ready, b.Desired, b.Problem = Known(0), Known(0), target.Broken
	default:
		e.resolve(read, &b)
	}
	b.Role = cmp.Or(e.namedRole(target), e.selectedRole(b))
	return b
}

func (b Backend) externalGap(why string) Gap {
	return Gap{Source: b.Object.String(), Cause: CauseExternal, Detail: b.Name + " " + why}
}

// resolve fills in a backend from its Service.
func (e *evidence) resolve(read Reader, b *Backend) {
	service, known := Get[*Service](read, b.Object)
	if service == nil {
		if known {
			b.Ready, b.Desired, b.Problem = Known(0), Known(0), "does not exist"
		}
		return
	}
	b.service, b.selector = service, service.Selector
	if service.ExternalName != "" {
		read.NoteGap(b.externalGap("is an alias of " + service.ExternalName))
		return
	}
	if b.subset != nil && len(b.subset.Labels) > 0 {
		b.selector = maps.Clone(b.subset.Labels)
		maps.Copy(b.selector, service.Selector)
	}
	e.matchWorkloads(b)
	e.countReady(read, b)
}

// matchWorkloads finds the release's workloads whose pods the backend selects.
func (e *evidence) matchWorkloads(b *Backend) {
	for _, w := range e.workloads {
		if b.Object.Namespace != e.release.Namespace || !b.selector.Selects(w.Template.Labels) {
			continue
		}
		if len(b.workloads) == 0 {
			b.Desired = Known(0)
		}
		b.workloads = append(b.workloads, w)
		b.Desired = b.Desired.Plus(w.Desired)
		b.Groups = append(b.Groups, w.groups...)
	}
}

func (e *evidence) countReady(read Reader, b *Backend) {
	var port *ServicePort
	if named := cmp.Or(b.port, e.status.Port); named != "" {
		if found, exists := b.service.Port(named); exists {
			port = &found
		} else if b.port != "" {
			b.Ready, b.Problem = Known(0), "has no port "+b.port
			return
		}
	}
	parts, known := endpointSlices(read, b.Object)
	if !known {
		return
	}
	for _, part := range parts {
		b.endpointsChanged = latest(b.endpointsChanged, part.Changed)
		if compareVersions(part.ResourceVersion, b.endpointsVersion) > 0 {
			b.endpointsVersion = part.ResourceVersion
		}
	}
	b.endpoints = b.service.ReadyEndpoints(parts, port)
	if b.subset != nil && len(b.subset.Labels) > 0 {
		b.endpoints = slices.DeleteFunc(b.endpoints, func(name string) bool {
			pod, podKnown := e.pod(read, b.Object.Sibling(KindPod, name))
			known = known && podKnown
			return pod == nil || !b.subset.Labels.Selects(pod.Labels)
		})
	}
	if known {
		b.Ready = Known(len(b.endpoints))
	}
}

// pod looks among the release's own pods first, which saves a query for each.
func (e *evidence) pod(read Reader, ref Ref) (pod *Pod, known bool) {
	for _, w := range e.workloads {
		for _, group := range w.groups {
			if at, found := slices.BinarySearchFunc(group.Pods, ref, (*Pod).Compare); found {
				return group.Pods[at], true
			}
		}
	}
	return Get[*Pod](read, ref)
}

// selectedRole is the role of the pods that a backend selects, if they all have the same.
func (e *evidence) selectedRole(b Backend) Role {
	if len(b.workloads) == 0 {
		return RoleOther
	}
	role := b.workloads[0].role
	mixed := slices.ContainsFunc(b.workloads, func(w *ownWorkload) bool { return w.role != role })
	// Until the controller has taken over, the canary's pods are just the app's.
	if mixed || (role == RoleCanary && e.status.Lifecycle == Initializing) {
		return RoleOther
	}
	return role
}
