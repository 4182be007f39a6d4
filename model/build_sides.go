package model

import (
	"cmp"
	"slices"
)

// addWorkloads reads the workloads of both sides, and those that the release replaces.
func (b builder) addWorkloads() {
	if b.status.OwnsReplicaSets {
		b.addReplicaSets()
	} else {
		b.addSideWorkloads()
	}
	for _, replaced := range b.status.ReplacedWorkloads {
		if replaced.active() {
			b.addWorkload(replaced, RoleOther)
		}
	}
	r := b.release
	r.Size = cmp.Or(b.status.Size, r.Size)
	if b.status.Template != nil {
		r.Template = *b.status.Template
	}
	slices.SortStableFunc(r.ReplicaSets, func(a, b *Workload) int { return cmp.Compare(b.Revision, a.Revision) })
}

func (b builder) addSideWorkloads() {
	r, target := b.release, b.status.Canary.Workload
	stable, stableKnown := Get[*Workload](b.read, b.status.Stable.Workload)
	canary, canaryKnown := Get[*Workload](b.read, target)
	r.Stable, r.Canary = b.addSide(stable, RoleStable, stableKnown), b.addSide(canary, RoleCanary, canaryKnown)
	r.Size = r.Stable.Desired
	if stable != nil && stable.Kind == KindDeployment {
		r.ReplicaSets, _ = owned[*Workload](b.read.Optional(), KindReplicaSet, stable.Ref, stable.Selector)
	}
	if canary == nil {
		if canaryKnown && !target.IsZero() {
			b.read.NoteGap(Missing(target))
		}
		return
	}
	r.Template = canary.Template
	if stable == nil && stableKnown {
		r.Size = canary.Desired
	}
}

func (b builder) addReplicaSets() {
	r := b.release
	sets, known := owned[*Workload](b.read, KindReplicaSet, r.Ref, b.status.Selector)
	withHash := func(hash string) *Workload {
		set, _ := find(sets, func(set *Workload) bool { return hash != "" && set.Labels[b.status.PinLabel] == hash })
		return set
	}
	stable, canary := withHash(b.status.Stable.Hash), withHash(b.status.Canary.Hash)
	r.Stable, r.Canary = b.addSide(stable, RoleStable, known), b.addSide(canary, RoleCanary, known)
	for _, set := range sets {
		if set != stable && set != canary && set.active() {
			b.addWorkload(set, RoleOther)
		}
	}
	r.ReplicaSets = sets
}

// addSide describes a side from its workload's status.
func (b builder) addSide(workload *Workload, role Role, known bool) Side {
	switch {
	case workload != nil:
		return Side{Workload: workload.Ref, Images: workload.Template.Images, Groups: b.addWorkload(workload, role), Readiness: workload.readiness()}
	case known:
		return Side{Readiness: Readiness{Ready: Known(0), Desired: Known(0)}}
	default:
		return Side{}
	}
}

func (b builder) addWorkload(workload *Workload, role Role) []PodGroup {
	groups := podGroups(b.read.Optional(), workload)
	b.workloads = append(b.workloads, &ownWorkload{Workload: workload, role: role, groups: groups})
	return groups
}

func podGroups(read Reader, workload *Workload) []PodGroup {
	owners := []*Workload{workload}
	if workload.Kind == KindDeployment {
		owners, _ = owned[*Workload](read, KindReplicaSet, workload.Ref, workload.Selector)
	}
	var groups []PodGroup
	for _, owner := range owners {
		if owner.active() {
			group := PodGroup{Owner: owner.Ref, Images: owner.Template.Images, Readiness: owner.readiness()}
			group.Pods, group.PodsKnown = owned[*Pod](read, KindPod, owner.Ref, owner.Selector)
			groups = append(groups, group)
		}
	}
	return groups
}

// countSides works out how many pods each side needs, and how many can take its traffic.
func (b builder) countSides() {
	r := b.release
	var stableShare Percent
	switch {
	case r.ShareOf != "":
		stableShare = Known(100.0)
	case r.Share.known:
		stableShare = Known(100 - r.Share.value)
	}
	b.countSide(&r.Stable, b.status.Stable.Service, stableShare)
	b.countSide(&r.Canary, b.status.Canary.Service, r.Share)
	if b.canaryLacksPort() {
		r.Canary.Ready = Known(0)
	}
	if r.ShareOf != "" {
		r.Canary.Needed = Known(1)
	}
}

// countSide prefers the Service's endpoints to the workload's status, since pods that the
// Service misses take no traffic. A Service that selects the other side is left out.
func (b builder) countSide(side *Side, service Ref, share Percent) {
	side.Needed = Needed(share, b.release.Size)
	if b.byPods {
		side.Needed = side.Ready
	}
	if service.IsZero() {
		return
	}
	backend := Backend{Object: service}
	b.resolve(b.read, &backend)
	b.keepBackend(backend)
	shared := slices.ContainsFunc(backend.workloads, func(w *ownWorkload) bool { return w.Ref != side.Workload })
	broken := backend.Problem != "" && b.status.Lifecycle.InFlight()
	if (backend.service != nil && !shared) || broken {
		side.Ready, side.Changed = backend.Ready, backend.endpointsChanged
	}
}

// canaryLacksPort reports whether the new revision has dropped a named port that the app's
// requests go to. Its pods can then take none, however ready they are.
func (b builder) canaryLacksPort() bool {
	stable, canary := b.workload(RoleStable), b.workload(RoleCanary)
	if stable == nil || canary == nil || b.status.ScaledElsewhere {
		return false
	}
	for _, backend := range b.backends {
		for _, port := range backend.service.Ports {
			servesApp := !suggestsMetrics(port.Name)
			if named := cmp.Or(backend.port, b.status.Port); named != "" {
				servesApp = port.is(named)
			}
			if servesApp && port.ResolvesOn(stable.Template) && !port.ResolvesOn(canary.Template) {
				return true
			}
		}
	}
	return false
}
