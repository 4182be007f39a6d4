package model

import (
	"cmp"
	"slices"
)

// PodGroup is the pods of one ReplicaSet or DaemonSet.
type PodGroup struct {
	Owner  Ref
	Images []string
	Readiness
	// Pods is empty, and PodsKnown false, if pods cannot be read.
	Pods      []*Pod
	PodsKnown bool
}

// pool is a workload of the release, with its pods.
type pool struct {
	*Workload
	role   Role
	groups []PodGroup
}

// joinPools reads the workloads of both sides.
func (j *join) joinPools() {
	if j.claim.OwnsReplicaSets {
		j.joinReplicaSets()
	} else {
		j.joinWorkloads()
	}
	for _, original := range j.claim.ReplacedWorkloads {
		if original.active() {
			j.addPool(original, RoleOther)
		}
	}
	r := j.release
	r.Size = cmp.Or(j.claim.Size, r.Size)
	if j.claim.Template != nil {
		r.Template = *j.claim.Template
	}
	slices.SortStableFunc(r.History, func(a, b *Workload) int { return cmp.Compare(b.Revision, a.Revision) })
}

// joinWorkloads is for a controller that keeps a workload for each side.
func (j *join) joinWorkloads() {
	r := j.release
	stable, stableKnown := Get[*Workload](j.read, j.claim.Stable.Workload)
	canary, canaryKnown := Get[*Workload](j.read, j.claim.Canary.Workload)
	r.Stable, r.Canary = j.addSide(stable, RoleStable, stableKnown), j.addSide(canary, RoleCanary, canaryKnown)
	r.Size = r.Stable.Desired
	if stable != nil && stable.Kind == KindDeployment {
		r.History, _ = owned[*Workload](j.read.Optional(), KindReplicaSet, stable.Ref, stable.Selector)
	}
	if canary == nil {
		if canaryKnown && !j.claim.Canary.Workload.IsZero() {
			j.read.Unknown(Missing(j.claim.Canary.Workload))
		}
		return
	}
	r.Template = canary.Template
	if stable == nil && stableKnown {
		r.Size = canary.Desired
	}
}

// joinReplicaSets is for a controller that owns a ReplicaSet for each revision.
func (j *join) joinReplicaSets() {
	r := j.release
	sets, known := owned[*Workload](j.read, KindReplicaSet, r.Ref, j.claim.Selector)
	pinned := func(hash string) *Workload {
		for _, set := range sets {
			if hash != "" && set.Labels[j.claim.PinLabel] == hash {
				return set
			}
		}
		return nil
	}
	stable, canary := pinned(j.claim.Stable.Pin), pinned(j.claim.Canary.Pin)
	r.Stable, r.Canary = j.addSide(stable, RoleStable, known), j.addSide(canary, RoleCanary, known)
	for _, set := range sets {
		if set != stable && set != canary && set.active() {
			j.addPool(set, RoleOther)
		}
	}
	r.History = sets
}

// addSide describes a side by its workload's own account.
func (j *join) addSide(workload *Workload, role Role, known bool) Side {
	switch {
	case workload != nil:
		return Side{
			Workload: workload.Ref, Images: workload.Template.Images, Groups: j.addPool(workload, role).groups,
			Readiness: Readiness{Ready: workload.Ready, Desired: workload.Desired},
		}
	case known:
		return Side{Readiness: Readiness{Ready: Known(0), Desired: Known(0)}}
	default:
		return Side{}
	}
}

func (j *join) addPool(workload *Workload, role Role) *pool {
	p := &pool{Workload: workload, role: role, groups: j.podGroups(j.read.Optional(), workload)}
	j.pools = append(j.pools, p)
	return p
}

func (j *join) podGroups(read Reader, workload *Workload) []PodGroup {
	owners := []*Workload{workload}
	if workload.Kind == KindDeployment {
		owners, _ = owned[*Workload](read, KindReplicaSet, workload.Ref, workload.Selector)
	}
	var groups []PodGroup
	for _, owner := range owners {
		if !owner.active() {
			continue
		}
		group := PodGroup{
			Owner: owner.Ref, Images: owner.Template.Images,
			Readiness: Readiness{Ready: owner.Ready, Desired: owner.Desired},
		}
		group.Pods, group.PodsKnown = owned[*Pod](read, KindPod, owner.Ref, owner.Selector)
		groups = append(groups, group)
	}
	return groups
}

// joinSides replaces each workload's account with its Service's endpoints, unless
// the Service selects the other side. Pods that it misses can take no traffic.
func (j *join) joinSides() {
	r := j.release
	rest := Percent{}
	if share, known := r.Share.Get(); known {
		if rest = Known(100 - share); r.ShareOf != "" {
			rest = Known(100.0)
		}
	}
	j.joinSide(&r.Stable, j.claim.Stable, rest)
	j.joinSide(&r.Canary, j.claim.Canary, r.Share)
	if j.lostPort() {
		r.Canary.Ready = Known(0)
	}
	if r.ShareOf != "" {
		r.Canary.Needed = Known(1)
	}
}

func (j *join) joinSide(side *Side, claim SideRefs, share Percent) {
	if side.Needed = Needed(share, j.release.Size); j.byPods {
		side.Needed = side.Ready
	}
	if claim.Service.IsZero() {
		return
	}
	b := Backend{Object: claim.Service}
	j.resolve(j.read, &b, Target{Service: claim.Service})
	shared := slices.ContainsFunc(b.pools, func(p *pool) bool { return p.Ref != side.Workload })
	lost := b.Problem != "" && j.claim.Lifecycle.InFlight()
	if (b.service != nil && !shared) || lost {
		side.Ready, side.Changed = b.Ready, b.changed
	}
}

// lostPort reports whether the new revision has dropped the named target of a port that
// carries the app's requests. Its pods can then take none, however ready they are.
func (j *join) lostPort() bool {
	stable, canary := j.pool(RoleStable), j.pool(RoleCanary)
	if stable == nil || canary == nil || j.claim.ScaledElsewhere {
		return false
	}
	for _, b := range j.resolved {
		if b.Object != j.claim.Entry && b.Role == RoleOther {
			continue
		}
		for _, port := range b.service.Ports {
			carries := !suggestsMetrics(port.Name)
			if named := cmp.Or(b.port, j.claim.Port); named != "" {
				carries = port.is(named)
			}
			if carries && port.ResolvesOn(stable.Template) && !port.ResolvesOn(canary.Template) {
				return true
			}
		}
	}
	return false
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
