package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Route is one rule of a router, joined to what is ready behind it.
type Route struct {
	Object    Ref       `json:"object,omitzero"`
	Rule      string    `json:"rule,omitempty"`
	Match     string    `json:"match,omitempty"`
	Selective bool      `json:"selective,omitempty"`
	Backends  []Backend `json:"backends,omitempty"`
	// Entries is empty if nothing leads to the route, or that was not checked.
	Entries []Entry `json:"entries,omitempty"`
	// Unreached says why the route gets no request. Its shares are then 0.
	Unreached string `json:"unreached,omitempty"`
	// ReplacesSplit is set if the route has the app's traffic in place of the release's split.
	ReplacesSplit bool `json:"around,omitempty"`

	source Rule
}

// CanaryShare is the part of the route that the canary answers.
func (r Route) CanaryShare() Percent {
	return r.sumFor(RoleCanary, func(b Backend) Percent { return b.Share })
}

// canaryWeight is the part that the route's weights give the canary, whether or not it gets that.
func (r Route) canaryWeight() Percent { return r.sumFor(RoleCanary, Backend.weight) }

func (r Route) sumFor(role Role, part func(Backend) Percent) Percent {
	sum := Known(0.0)
	for _, backend := range r.Backends {
		if backend.Role == role && !backend.Mirror {
			sum = sum.Plus(part(backend))
		}
	}
	return sum
}

// ReachesCanary reports whether the route sends or mirrors requests to the canary, or would
// with no change to its weights.
func (r Route) ReachesCanary() bool {
	weighted := r.HasStableBackend()
	return slices.ContainsFunc(r.Backends, func(b Backend) bool {
		// A user's own route or mirror keeps its backend when the canary's pods are no longer behind it.
		noCanaryPods := (b.Mirror || !weighted) && (b.hasOnlyStablePods() || (r.Selective && b.Desired.IsKnownZero()))
		return b.Role == RoleCanary && b.weight().IsPositive() && !noCanaryPods
	})
}

// ServedBy names the controller that has accepted the route, where several may.
func (r Route) ServedBy() string { return r.source.ServedBy }

// HasStableBackend reports whether the route has a stable backend, to which its weight can be returned.
func (r Route) HasStableBackend() bool {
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
	// Weight is the share that the router's object gives it. It is known only where Share differs.
	Weight Percent `json:"weight,omitzero"`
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

func (b Backend) weight() Percent { return cmp.Or(b.Weight, b.Share) }

// Ports lists the names and numbers by which a proxy may know the backend's port.
func (b Backend) Ports() []string {
	ports := []string{b.port}
	for _, port := range cmp.Or(b.service, &Service{}).Ports {
		if b.port == "" || port.is(b.port) {
			ports = append(ports, port.Name, strconv.Itoa(port.Port), port.Target)
		}
	}
	return appendNew(nil, slices.DeleteFunc(ports, func(port string) bool { return port == "" }), strings.EqualFold)
}

// IsSubset reports whether the backend is only some of its Service's pods.
func (b Backend) IsSubset() bool { return b.subset != nil }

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
