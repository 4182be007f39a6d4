package model

import (
	"slices"
	"time"
)

// Role is the part that a backend plays. The values are public interface.
type Role string

// The roles.
const (
	RoleStable Role = "stable"
	RoleCanary Role = "canary"
	RoleOther  Role = "other"
)

// Route is one rule of a router, joined to what is ready behind it.
type Route struct {
	Object    Ref
	Rule      string
	Match     string
	Selective bool
	Backends  []Backend

	writers Writers
	version string
	changed time.Time
}

// Backend is one destination of a route.
type Backend struct {
	Name string
	// Object is what a hazard about this backend points at.
	Object Ref
	Role   Role
	// Share is a percentage of the route. A mirror's is a copy, on top of the 100.
	Share  Percent
	Mirror bool
	Readiness
	// Problem says what is broken about the reference, as in "does not exist".
	Problem string
	Groups  []PodGroup

	service *Service
	pools   []*pool
	// changed and version are those of its most recently written EndpointSlice.
	changed time.Time
	version string
}

// PodGroup is the pods of one ReplicaSet or DaemonSet.
type PodGroup struct {
	Owner  Ref
	Images []string
	Readiness
	// Pods is empty, and PodsKnown false, if pods cannot be read.
	Pods      []*Pod
	PodsKnown bool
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

// joinRoutes reads the release's routers and resolves every backend.
func (j *join) joinRoutes() {
	r := j.release
	if !j.claim.Entry.IsZero() {
		entry := j.backend(Target{Service: j.claim.Entry}, Known(100.0))
		j.entry = &entry
	}
	complete := j.claim.Unrouted == nil
	if !complete {
		j.read.Unknown(*j.claim.Unrouted)
	}
	for _, routing := range j.claim.Routing {
		complete = j.addRouter(routing) && complete
	}
	if len(r.Routes) == 0 && complete {
		j.addEntryRoute()
	}
	if complete {
		r.Share, r.ShareOf = j.canaryShare()
	}
}

// addRouter adds one router's routes, and reports whether it knows them all.
func (j *join) addRouter(routing Routing) bool {
	router, known := j.findRouter(routing)
	if router == nil {
		// Controllers create the router last, so its absence says nothing yet.
		if !known || j.claim.Stage == StageInitializing {
			return known
		}
		j.read.Unknown(Missing(routing.Objects[0]))
		return false
	}
	split := router.Split(j.read, routing)
	meta := router.Metadata()
	for _, rule := range split.Rules {
		route := Route{
			Object: meta.Ref, Rule: rule.Name, Match: rule.Match, Selective: rule.Selective,
			writers: split.Writers, version: meta.Version, changed: meta.Changed,
		}
		for i, share := range rule.shares() {
			backend := j.backend(rule.Targets[i], share)
			if (rule.Selective || backend.Mirror) && share.IsPositive() {
				backend.Needed = Known(1)
			}
			route.Backends = append(route.Backends, backend)
		}
		j.release.Routes = append(j.release.Routes, route)
	}
	return !split.Partial
}

func (j *join) findRouter(routing Routing) (router Router, known bool) {
	// An alternative that cannot be read matters only if no other exists.
	for _, ref := range routing.Objects {
		if router, _ := Get[Router](j.read.Optional(), ref); router != nil {
			return Get[Router](j.read, ref)
		}
	}
	known = true
	for _, ref := range routing.Objects {
		_, certain := Get[Router](j.read, ref)
		known = known && certain
	}
	return nil, known
}

// addEntryRoute shows the app's own Service as the route, where no router is.
func (j *join) addEntryRoute() {
	if j.entry == nil || j.entry.service == nil {
		return
	}
	service := j.entry.service
	j.release.Routes = append(j.release.Routes, Route{
		Object: service.Ref, Rule: "selector", Backends: []Backend{*j.entry},
		writers: service.SelectorBy, version: service.Version, changed: service.Changed,
	})
}

// canaryShare picks the one share that stands for the release: the highest among
// the routes that its strategy shifts.
func (j *join) canaryShare() (share Percent, of string) {
	share = Known(0.0)
	for _, route := range j.release.Routes {
		if route.Selective && j.claim.Strategy != StrategyAB {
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

// backend resolves one target to its ready endpoints and the pods behind them.
func (j *join) backend(target Target, share Percent) Backend {
	b := Backend{Name: target.Service.Name, Object: target.Service, Share: share, Mirror: target.Mirror}
	b.Needed = Needed(share, j.release.Size)
	read := j.read
	if !share.IsPositive() {
		read = read.Optional()
	}
	if target.Outside != "" {
		b.outside(read, target.Outside)
	} else {
		j.resolve(read, &b, target)
	}
	b.Role = j.role(b)
	return b
}

func (b *Backend) outside(read Reader, why string) {
	read.Unknown(Gap{Source: b.Object.String(), Cause: CauseExternal, Detail: b.Name + " " + why})
}

func (j *join) resolve(read Reader, b *Backend, target Target) {
	service, known := Get[*Service](read, target.Service)
	if service == nil {
		if known {
			b.Ready, b.Desired, b.Problem = Known(0), Known(0), "does not exist"
		}
		return
	}
	b.service = service
	defer func() { j.resolved = append(j.resolved, *b) }()
	if service.ExternalName != "" {
		b.outside(read, "is an alias of "+service.ExternalName)
		return
	}
	j.attachPools(b, service.Selector)

	var port *ServicePort
	if target.Port != "" {
		found, exists := service.Port(target.Port)
		if !exists {
			b.Ready, b.Problem = Known(0), "has no port "+target.Port
			return
		}
		port = &found
	}
	parts, known := List[*EndpointSlice](read, service.Beside(KindEndpointSlice, EndpointsOf(service.Name)))
	if !known {
		return
	}
	b.Ready = Known(len(ReadyEndpoints(parts, port)))
	for _, part := range parts {
		b.changed = latest(b.changed, part.Changed)
		if compareVersions(part.Version, b.version) > 0 {
			b.version = part.Version
		}
	}
}

// attachPools finds the release's workloads whose pods a selector picks.
func (j *join) attachPools(b *Backend, selector Labels) {
	if b.Object.Namespace != j.release.Namespace {
		return
	}
	for _, p := range j.pools {
		if !selector.Selects(p.Template.Labels) {
			continue
		}
		if len(b.pools) == 0 {
			b.Desired = Known(0)
		}
		b.pools = append(b.pools, p)
		b.Desired = b.Desired.Plus(p.Desired)
		b.Groups = append(b.Groups, p.groups...)
	}
}

func (j *join) role(b Backend) Role {
	switch {
	case b.Object == j.claim.Stable.Service:
		return RoleStable
	case b.Object == j.claim.Canary.Service:
		return RoleCanary
	case len(b.pools) == 0, slices.ContainsFunc(b.pools, func(p *pool) bool { return p.role != b.pools[0].role }):
		return RoleOther
	case j.claim.Stage == StageInitializing && b.pools[0].role == RoleCanary:
		// Until the controller has taken over, these are just the app's pods.
		return RoleOther
	default:
		return b.pools[0].role
	}
}
