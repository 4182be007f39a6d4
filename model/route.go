package model

import (
	"slices"
	"time"
)

// Route is one rule of a router, joined to what is ready behind it.
type Route struct {
	Object    Ref       `json:"object,omitzero"`
	Rule      string    `json:"rule,omitempty"`
	Match     string    `json:"match,omitempty"`
	Selective bool      `json:"selective,omitempty"`
	Backends  []Backend `json:"backends,omitempty"`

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

// ReachesCanary reports whether the route sends or mirrors requests to the canary.
func (r Route) ReachesCanary() bool {
	weighted := r.IsWeighted()
	return slices.ContainsFunc(r.Backends, func(b Backend) bool {
		// A user's own route or mirror keeps its backend when the canary's pods are no longer behind it.
		noCanaryPods := (b.Mirror || !weighted) && (b.hasOnlyStablePods() || (r.Selective && b.Desired.IsKnownZero()))
		return b.Role == RoleCanary && b.Share.IsPositive() && !noCanaryPods
	})
}

// IsWeighted reports whether the route has a stable backend, to which its weight can be returned.
func (r Route) IsWeighted() bool {
	return slices.ContainsFunc(r.Backends, func(b Backend) bool { return b.Role == RoleStable })
}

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
	Readiness
	Name string `json:"name,omitempty"`
	// Object is what a hazard about this backend points at.
	Object Ref  `json:"object,omitzero"`
	Role   Role `json:"role,omitempty"`
	// Share is a percentage of the route. A mirror's is a copy, on top of the 100.
	Share  Percent `json:"share,omitzero"`
	Mirror bool    `json:"mirror,omitempty"`
	// Problem says what is broken about the reference, as in "does not exist".
	Problem string     `json:"problem,omitempty"`
	Groups  []PodGroup `json:"groups,omitempty"`

	service *Service
	subset  *Subset
	// port is the name or number that the route gives, or "".
	port string
	// selector is the Service's, narrowed by the subset.
	selector  Labels
	workloads []*ownWorkload
	endpoints []string
	// endpointsChanged and endpointsVersion are those of the EndpointSlice written last.
	endpointsChanged time.Time
	endpointsVersion string
}

// SubsetOwner is the object that defines the backend's subset, or the zero Ref.
func (b Backend) SubsetOwner() Ref {
	if b.subset == nil || b.subset.Object == nil {
		return Ref{}
	}
	return b.subset.Object.Ref
}

// hasOnlyStablePods is true of a Rollout's canary Service too, between runs.
func (b Backend) hasOnlyStablePods() bool {
	return len(b.workloads) > 0 && !slices.ContainsFunc(b.workloads, func(w *ownWorkload) bool { return w.role != RoleStable })
}
