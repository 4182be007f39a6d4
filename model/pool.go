package model

import "slices"

// pool is a workload of the release, with its pods.
type pool struct {
	*Workload
	role   Role
	groups []PodGroup
}

// joinPools reads the workloads of both sides.
func (j *join) joinPools() {
	r := j.release
	stable, stableKnown := j.addPool(j.claim.Stable.Workload, RoleStable)
	canary, canaryKnown := j.addPool(j.claim.Canary.Workload, RoleCanary)
	r.Stable, r.Canary = sideOf(stable, stableKnown), sideOf(canary, canaryKnown)
	r.Size = r.Stable.Desired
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

func (j *join) addPool(ref Ref, role Role) (p *pool, known bool) {
	workload, known := Get[*Workload](j.read, ref)
	if workload == nil {
		return nil, known
	}
	p = &pool{Workload: workload, role: role, groups: j.podGroups(workload)}
	j.pools = append(j.pools, p)
	return p, true
}

func (j *join) podGroups(workload *Workload) []PodGroup {
	read := j.read.Optional()
	owners := []*Workload{workload}
	if workload.Kind == KindDeployment {
		owners, _ = owned[*Workload](read, KindReplicaSet, workload)
	}
	var groups []PodGroup
	for _, owner := range owners {
		if !owner.Desired.IsPositive() && !owner.Running.IsPositive() {
			continue
		}
		group := PodGroup{
			Owner: owner.Ref, Images: owner.Template.Images,
			Readiness: Readiness{Ready: owner.Ready, Desired: owner.Desired},
		}
		group.Pods, group.PodsKnown = owned[*Pod](read, KindPod, owner)
		groups = append(groups, group)
	}
	return groups
}

// sideOf describes a side by its workload's own account.
func sideOf(p *pool, known bool) Side {
	switch {
	case p != nil:
		return Side{Workload: p.Ref, Images: p.Template.Images, Readiness: Readiness{Ready: p.Ready, Desired: p.Desired}}
	case known:
		return Side{Readiness: Readiness{Ready: Known(0), Desired: Known(0)}}
	default:
		return Side{}
	}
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
	j.joinSide(&r.Stable, j.claim.Stable.Service, rest)
	// Nobody knows how many requests match a condition, only that some may.
	if j.joinSide(&r.Canary, j.claim.Canary.Service, r.Share); r.ShareOf != "" {
		r.Canary.Needed = Known(1)
	}
}

func (j *join) joinSide(side *Side, service Ref, share Percent) {
	side.Needed = Needed(share, j.release.Size)
	if service.IsZero() {
		return
	}
	b := Backend{Object: service}
	j.resolve(j.read, &b, Target{Service: service})
	shared := slices.ContainsFunc(b.pools, func(p *pool) bool { return p.Ref != side.Workload })
	lost := b.Problem != "" && j.claim.Stage.InFlight()
	if (b.service != nil && !shared) || lost {
		side.Ready = b.Ready
	}
}
