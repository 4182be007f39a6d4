package model

import (
	"cmp"
	"fmt"
	"slices"
)

// foreignPods finds another workload's pods among the endpoints of the release's Services.
func foreignPods(e *evidence) (found []finding) {
	if !expectsEntry(e) || e.status.ScaledElsewhere {
		return nil
	}
	for _, b := range e.backends {
		if len(b.workloads) == 0 {
			continue
		}
		owner, count := foreignOwner(e, b)
		// A Service that the user wrote may be meant for several workloads, though hardly for a Job.
		if count == 0 || owner.Kind != KindJob && b.subset == nil && !controllerSetsSelector(e, b.Object) {
			continue
		}
		f := finding{Hazard: Hazard{
			Code: ForeignPods, Severity: Warning, Object: b.Object, Since: b.endpointsChanged, Brief: "also selects " + owner.Name,
			Message: fmt.Sprintf("%s also selects pods of %s, which are %d of its %s ready endpoints", b.Name, owner, count, b.Ready),
			Cause:   fmt.Sprintf("Its selector %s%s matches both", b.selector, by(", set by ", b.service.SelectorBy)),
			Remedy:  fmt.Sprintf("Change the labels of one of the two, so that %s matches only this release's pods", b.selector),
			Repair:  repairSelector(e, b),
		}}
		if b.Share.IsPositive() && !b.Mirror {
			f.Severity = Critical
		}
		found = append(found, f)
	}
	return found
}

// foreignOwner finds the first other workload behind a backend, and counts its ready pods there.
func foreignOwner(e *evidence, b Backend) (first Ref, count int) {
	read := e.read.Optional()
	for _, name := range b.endpoints {
		pod, _ := e.pod(read, b.Object.Sibling(KindPod, name))
		if pod == nil || e.owns(pod.Owner) || !b.selector.Selects(pod.Labels) {
			continue
		}
		owner := cmp.Or(pod.Owner, pod.Ref)
		if owner.Kind == KindReplicaSet {
			set := ownerOf(read, pod)
			// The release's own ReplicaSets include those that are new or scaled down, and its experiments'.
			if set == nil || e.owns(set.Owner) || slices.ContainsFunc(e.status.Analyses, func(a *Analysis) bool { return a.Ref == set.Owner }) {
				continue
			}
			owner = cmp.Or(set.Owner, set.Ref)
		}
		if first = cmp.Or(first, owner); first == owner {
			count++
		}
	}
	return first, count
}

// owns reports whether an object is the release, one of its workloads, or one that it replaces.
func (e *evidence) owns(ref Ref) bool {
	return ref == e.release.Ref || slices.ContainsFunc(e.status.ReplacedWorkloads, func(w *Workload) bool { return w.Ref == ref }) ||
		slices.ContainsFunc(e.workloads, func(w *ownWorkload) bool {
			return w.Ref == ref || slices.ContainsFunc(w.groups, func(g PodGroup) bool { return g.Owner == ref })
		})
}
