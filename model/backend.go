package model

import (
	"cmp"
	"maps"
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
	subset  *Subset
	// port is the name or number that the route gives, or "".
	port string
	// selector is the Service's, narrowed by the subset.
	selector  Labels
	pools     []*pool
	endpoints []string
	// changed and version are those of its most recently written EndpointSlice.
	changed time.Time
	version string
}

// backend resolves one target to its ready endpoints and the pods behind them.
func (j *join) backend(target Target, share Percent) Backend {
	b := Backend{Name: target.Service.Name, Object: target.Service, Share: share, Mirror: target.Mirror, subset: target.Subset, port: target.Port}
	if target.Subset != nil {
		b.Name += "/" + target.Subset.Name
	}
	b.Name = cmp.Or(target.Name, b.Name)
	b.Needed = Needed(share, j.release.Size)
	read := j.read
	if !share.IsPositive() {
		read = read.Optional()
	}
	switch {
	case target.Outside != "":
		b.outside(read, target.Outside)
	case target.Broken != "":
		b.Ready, b.Desired, b.Problem = Known(0), Known(0), target.Broken
	default:
		j.resolve(read, &b, target)
	}
	b.Role = cmp.Or(j.namedRole(target), j.selectedRole(b))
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
	b.service, b.selector = service, service.Selector
	if service.ExternalName != "" {
		b.outside(read, "is an alias of "+service.ExternalName)
		return
	}
	if b.subset != nil && len(b.subset.Labels) > 0 {
		b.selector = maps.Clone(b.subset.Labels)
		maps.Copy(b.selector, service.Selector)
	}
	j.attachPools(b)
	j.countReady(read, b, target.Port)
	j.resolved = append(j.resolved, *b)
}

func (j *join) countReady(read Reader, b *Backend, nameOrNumber string) {
	var port *ServicePort
	if nameOrNumber != "" {
		found, exists := b.service.Port(nameOrNumber)
		if !exists {
			b.Ready, b.Problem = Known(0), "has no port "+nameOrNumber
			return
		}
		port = &found
	} else if own, has := b.service.Port(j.claim.Port); has && j.claim.Port != "" {
		port = &own
	}
	parts, known := List[*EndpointSlice](read, b.service.Beside(KindEndpointSlice, EndpointsOf(b.service.Name)))
	if !known {
		return
	}
	for _, part := range parts {
		b.changed = latest(b.changed, part.Changed)
		if compareVersions(part.ResourceVersion, b.version) > 0 {
			b.version = part.ResourceVersion
		}
	}
	b.endpoints = b.service.ReadyEndpoints(parts, port)
	if b.subset != nil && len(b.subset.Labels) > 0 {
		b.endpoints = slices.DeleteFunc(b.endpoints, func(name string) bool {
			pod, certain := j.pod(read, b.service.Sibling(KindPod, name))
			known = known && certain
			return pod == nil || !b.subset.Labels.Selects(pod.Labels)
		})
	}
	if known {
		b.Ready = Known(len(b.endpoints))
	}
}

// pod looks among the release's own pods first, which spares a query for each.
func (j *join) pod(read Reader, ref Ref) (pod *Pod, known bool) {
	for _, p := range j.pools {
		for _, group := range p.groups {
			if at, found := slices.BinarySearchFunc(group.Pods, ref, func(pod *Pod, ref Ref) int { return pod.Compare(ref) }); found {
				return group.Pods[at], true
			}
		}
	}
	return Get[*Pod](read, ref)
}

// attachPools finds the release's workloads whose pods the backend selects.
func (j *join) attachPools(b *Backend) {
	if b.Object.Namespace != j.release.Namespace {
		return
	}
	for _, p := range j.pools {
		if !b.selector.Selects(p.Template.Labels) {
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

// namedRole is the role that the router or the release gives a target, or "".
func (j *join) namedRole(target Target) Role {
	switch {
	case target.Role != "":
		return target.Role
	case j.claim.Stable.names(target):
		return RoleStable
	case j.claim.Canary.names(target):
		return RoleCanary
	default:
		return ""
	}
}

func (s SideRefs) names(target Target) bool {
	if s.Subset != "" && target.Subset != nil {
		return s.Subset == target.Subset.Name
	}
	return !s.Service.IsZero() && s.Service == target.Service
}

// selectedRole is the role of the pods that a backend selects, if they have one.
func (j *join) selectedRole(b Backend) Role {
	if len(b.pools) == 0 || slices.ContainsFunc(b.pools, func(p *pool) bool { return p.role != b.pools[0].role }) {
		return RoleOther
	}
	// Until the controller has taken over, the canary's pods are just the app's.
	if j.claim.Lifecycle == Initializing && b.pools[0].role == RoleCanary {
		return RoleOther
	}
	return b.pools[0].role
}

// SubsetOwner is the object that defines the backend's subset, or the zero Ref.
func (b Backend) SubsetOwner() Ref {
	if b.subset == nil || b.subset.Object == nil {
		return Ref{}
	}
	return b.subset.Object.Ref
}
