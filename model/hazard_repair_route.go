package model

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
)

// repairSelector gives a Service the selector that its controller would. It is nil if the
// Service has that one, or the controller sets none.
func repairSelector(e *evidence, b Backend) *Repair {
	if !isSettled(e) || e.status.ScaledElsewhere || b.service == nil || b.service.ExternalName != "" || b.subset != nil || !controllerSetsSelector(e, b.Object) {
		return nil
	}
	w, stable := intendedWorkload(e, b), e.workload(RoleStable)
	if w == nil || stable == nil {
		return nil
	}
	// Flagger selects by the one label that it gave its primary. A ReplicaSet's selector includes its hash.
	selector := Labels{}
	for key := range stable.Selector {
		selector[key] = w.Template.Labels[key]
	}
	if len(selector) == 0 || maps.Equal(selector, b.service.Selector) {
		return nil
	}
	return selectorRepair(b, selector, w)
}

// intendedWorkload is the one that the controller would have a backend select, or nil.
func intendedWorkload(e *evidence, b Backend) *ownWorkload {
	stable, canary := e.workload(RoleStable), e.workload(RoleCanary)
	isCanary := e.namedRole(Target{Service: b.Object, Subset: b.subset}) == RoleCanary
	switch pin := b.selector[e.status.PinLabel]; {
	case !e.status.OwnsReplicaSets && isCanary, pin != "" && pin == e.status.Canary.Hash:
		return canary
	case isCanary && e.status.Lifecycle.InFlight() && pin != e.status.Stable.Hash:
		return cmp.Or(canary, stable)
	default:
		return stable
	}
}

func selectorRepair(b Backend, selector Labels, workloads ...*ownWorkload) *Repair {
	repair := &Repair{Kind: RestoreSelector, Object: &b.service.Meta, Field: SelectorField(), Writers: b.service.SelectorBy, Selector: selector}
	for _, w := range workloads {
		repair.Groups = append(repair.Groups, w.groups...)
		if port, lost := unresolvedPort(b, w.Template); lost && !suggestsMetrics(port.Name) {
			repair.Futile = fmt.Sprintf("%s has no container port named %s, which %s leads to", w.Ref, port.Target, b.Object)
		}
	}
	return repair
}

// repairPin writes the right hash where the controller keeps one: with none, the stable side's
// Service would select the canary's pods too. Elsewhere it takes the hash out.
func repairPin(e *evidence, b Backend, inSubset bool) *Repair {
	label, w := e.status.PinLabel, intendedWorkload(e, b)
	if !isSettled(e) || w == nil {
		return nil
	}
	selector := maps.Clone(b.service.Selector)
	switch {
	case inSubset:
		repair := selectorRepair(b, maps.Clone(b.selector), w)
		repair.Selector[label] = w.Labels[label]
		repair.Object, repair.Field, repair.Writers, repair.Subset, repair.PinLabel = b.subset.Object, b.subset.Field, b.subset.Writers, b.subset.Name, label
		return repair
	case b.subset == nil && controllerSetsSelector(e, b.Object):
		if selector[label] = w.Labels[label]; !selector.Selects(w.Template.Labels) {
			return repairSelector(e, b)
		}
		return selectorRepair(b, selector, w)
	default:
		delete(selector, label)
		return selectorRepair(b, selector, e.workloads...)
	}
}

// repairOrphanedPin takes a hash out of a selector. missed is the Deployment whose ready pods the hash hides;
// if it is nil, the repair is futile.
func repairOrphanedPin(e *evidence, service *Service, missed *Workload) *Repair {
	b, selector := Backend{Object: service.Ref, service: service}, maps.Clone(service.Selector)
	delete(selector, service.PinLabel)
	if missed == nil {
		repair := selectorRepair(b, selector)
		repair.Futile = "the hash is not known to keep " + service.String() + " from the ready pods of a Deployment"
		return repair
	}
	return selectorRepair(b, selector, &ownWorkload{Workload: missed, groups: podGroups(e.read.Optional(), missed)})
}

// GuardSelector checks who would answer after a [RestoreSelector]. selected are the pods that its selector picks.
func GuardSelector(repair *Repair, selected []*Pod) Verdict {
	ready := 0
	for _, pod := range selected {
		if !pod.Ready || pod.Deleting {
			continue
		}
		if !slices.ContainsFunc(repair.Groups, func(g PodGroup) bool { return g.Owner == pod.Owner }) {
			return Verdict{Unsafe, fmt.Sprintf("%s would also select %s, which is not this app's", repair.Selector, pod.Ref)}
		}
		ready++
	}
	if ready == 0 {
		return Verdict{Unsafe, repair.Selector.String() + " would select no ready pod"}
	}
	return Verdict{Safe, fmt.Sprintf("%d ready pods would answer, and no other app's", ready)}
}

// repairWeights gives a route of the split the canary's weight that the controller means it to have, or is nil.
func repairWeights(e *evidence, route Route, weight float64) *Repair {
	rule := route.source
	if !isSettled(e) || len(e.status.Routers) == 0 || route.isOutsideSplit() || route.Selective || weight != math.Round(weight) {
		return nil
	}
	// That weight is meant for the users whom the analysis matches, and this route is everyone else's.
	if e.status.WeighsOnlyMatches && weight > 0 {
		return nil
	}
	repair := &Repair{
		Kind: RestoreWeights, Object: rule.Object, Field: rule.Field, Writers: rule.Writers,
		Weight: int(weight), Stable: e.status.Stable, Canary: e.status.Canary,
	}
	for _, b := range route.Backends {
		if b.subset != nil && b.Role != RoleOther {
			repair.Stable.Service, repair.Canary.Service = b.Object, b.Object
		}
	}
	repair.Futile = cmp.Or(whyNotTheControllers(e, route, repair),
		whyNoSideToTake(e.release, route, RoleStable, 100-weight), whyNoSideToTake(e.release, route, RoleCanary, weight))
	// The controller writes the router before its own status, so in mid-step the status is behind.
	if writer := rule.Writers.Latest(); (writer == FlaggerManager || writer == ArgoManager) && e.status.Lifecycle.InFlight() {
		repair.Futile = "the controller set the weights of " + route.Object.String() + " itself"
	}
	// Until the controller acts on an abort, its status keeps the weight from before.
	if weight > 0 && e.status.Abort.Requested {
		repair.Futile = fmt.Sprintf("%g%% would go to a revision that has been aborted", weight)
	}
	return repair
}

// whyNotTheControllers is "" unless a repair would write a weight that the controller does not set.
func whyNotTheControllers(e *evidence, route Route, repair *Repair) (why string) {
	for _, written := range writtenWith(e.release, route) {
		if third, found := find(written.Backends, repair.isThirdShare); found {
			why = fmt.Sprintf("%s also leads to %s, whose share is not the controller's to set", route.Object, third.Name)
		} else if named := e.status.NamedRoutes; len(named) > 0 && written.Rule != "" && !slices.Contains(named, written.Rule) {
			why = fmt.Sprintf("the Rollout does not list route %s of %s, so its weights are not the controller's to set", written.Rule, route.Object)
		}
	}
	return why
}

// writtenWith lists the routes that a repair of one route's weights would write.
func writtenWith(r *Release, route Route) []Route {
	written := []Route{route}
	for _, other := range r.Routes {
		if other.Object == route.Object && !other.Selective && slices.ContainsFunc(other.Backends, func(b Backend) bool { return b.Role == RoleCanary && !b.Mirror }) {
			written = append(written, other)
		}
	}
	return written
}

// isThirdShare reports whether a backend has a share, and is neither side.
func (r *Repair) isThirdShare(b Backend) bool {
	isSide := b.Object == r.Stable.Service || b.Object == r.Canary.Service
	return b.weight().IsPositive() && !b.Mirror && (!isSide || b.subset != nil && b.Role == RoleOther)
}

func whyNoSideToTake(r *Release, route Route, role Role, weight float64) string {
	ready := r.Side(role).Ready
	if b, listed := find(route.Backends, func(b Backend) bool { return b.Role == role }); listed {
		ready = b.Ready
	}
	if weight == 0 || ready.IsPositive() {
		return ""
	}
	return fmt.Sprintf("%g%% would go to the %s side, which has %s ready pods", weight, role, ready)
}

// GuardWeights checks whether each side has the pods that it needs, with the canary at a weight.
func GuardWeights(r *Release, weight int) Verdict {
	shares := map[Role]int{RoleStable: 100 - weight, RoleCanary: weight}
	for _, role := range []Role{RoleStable, RoleCanary} {
		side := r.Side(role)
		if verdict := guardSide(role, side.Ready, required(Needed(Known(float64(shares[role])), r.Size), side.Desired)); shares[role] > 0 && verdict.Outcome != Safe {
			return verdict
		}
	}
	return Verdict{Safe, "each side has the ready pods that its share needs"}
}

// Side is the canary for [RoleCanary], and otherwise the stable side.
func (r *Release) Side(role Role) Side {
	if role == RoleCanary {
		return r.Canary
	}
	return r.Stable
}
