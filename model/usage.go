package model

import "slices"

// Usage is what one pod consumes, or the mean of several.
type Usage struct {
	Millicores, Bytes Maybe[float64]
}

// Usages holds the pods that have been measured. Any other's usage is unknown.
type Usages map[Ref]Usage

// Mean is the mean over the measured pods of some groups, and unknown if there is
// none. Terminating pods are left out: they take no traffic.
func (u Usages) Mean(groups ...PodGroup) Usage {
	var cpu, memory []Maybe[float64]
	for _, group := range groups {
		for _, pod := range group.Pods {
			if !pod.Deleting {
				cpu, memory = append(cpu, u[pod.Ref].Millicores), append(memory, u[pod.Ref].Bytes)
			}
		}
	}
	return Usage{Millicores: meanOfKnown(cpu), Bytes: meanOfKnown(memory)}
}

func meanOfKnown(values []Maybe[float64]) Maybe[float64] {
	var sum, count float64
	for _, v := range values {
		if v.known {
			sum, count = sum+v.value, count+1
		}
	}
	if count == 0 {
		return Maybe[float64]{}
	}
	return Known(sum / count)
}

// PodGroups lists each group of the release's pods once: the canary's, the stable
// side's, then any other that a route leads to.
func (r *Release) PodGroups() []PodGroup {
	var groups []PodGroup
	add := func(more []PodGroup) {
		for _, group := range more {
			if !slices.ContainsFunc(groups, func(g PodGroup) bool { return g.Owner == group.Owner }) {
				groups = append(groups, group)
			}
		}
	}
	add(r.Canary.Groups)
	add(r.Stable.Groups)
	for _, route := range r.Routes {
		for _, backend := range route.Backends {
			add(backend.Groups)
		}
	}
	return groups
}

// SubsetOwner is the object that defines the backend's subset, or the zero Ref.
func (b Backend) SubsetOwner() Ref {
	if b.subset == nil || b.subset.Object == nil {
		return Ref{}
	}
	return b.subset.Object.Ref
}
