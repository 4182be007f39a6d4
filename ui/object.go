package ui

import (
	"cmp"
	"slices"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// object is one of the things that make up a release.
type object struct {
	model.Ref
	// depth is how many owners are listed above it.
	depth     int
	condition text.Line
	// pods are those behind it, or the pod itself.
	pods []*model.Pod
}

// worstPod prefers a pod that is not ready, then the one with the most restarts, then
// the first. A terminating pod comes last.
func worstPod(pods []*model.Pod) *model.Pod {
	return slices.MaxFunc(pods, func(a, b *model.Pod) int {
		return cmp.Or(cmp.Compare(healthOf(a), healthOf(b)), cmp.Compare(a.Restarts, b.Restarts))
	})
}

func releaseObject(r *model.Release) object {
	return object{Ref: r.Ref, condition: text.Plain.Line(r.Phase), pods: model.PodsOf(r.PodGroups()...)}
}

// objectList has each object once, where it was first added.
type objectList struct {
	objects []object
	listed  map[model.Ref]bool
}

func (l *objectList) add(o object) {
	if !o.IsZero() && !l.listed[o.Ref] {
		l.listed[o.Ref] = true
		l.objects = append(l.objects, o)
	}
}

func (l *objectList) addGroups(groups []model.PodGroup, owner model.Ref, depth int) {
	for _, group := range groups {
		own := depth
		if group.Owner == owner {
			own--
		}
		l.add(object{group.Owner, own, text.Spaced(readiness(group.Readiness), imageNames(group.Images).ShrinkableAtStart()), group.Pods})
		for _, pod := range group.Pods {
			l.add(object{pod.Ref, own + 1, podCondition(pod), []*model.Pod{pod}})
		}
	}
}

func (l *objectList) addSide(role model.Role, side model.Side) {
	l.add(object{side.Workload, 0, text.Spaced(readiness(side.Readiness), text.Faint.Line(string(role))), model.PodsOf(side.Groups...)})
	l.addGroups(side.Groups, side.Workload, 1)
}

// objectsOf lists a release's objects in the order in which a request passes through them.
func objectsOf(r *model.Release) []object {
	l := objectList{listed: map[model.Ref]bool{}}
	l.add(releaseObject(r))
	for _, route := range slices.Concat(r.Routes, r.Bypasses) {
		for _, entry := range route.Entries {
			if entry.Object != route.Object {
				l.add(object{Ref: entry.Object, condition: text.Faint.Line("entry")})
			}
		}
		if route.Object.Kind != model.KindService {
			l.add(object{Ref: route.Object, condition: text.Faint.Line("router")})
		}
	}
	for _, route := range r.Routes {
		for _, b := range route.Backends {
			l.add(object{Ref: b.SubsetOwner(), condition: text.Faint.Line("subsets")})
			l.add(object{b.Object, 0, text.Spaced(readiness(b.Readiness), text.Bad.Line(b.Problem)), model.PodsOf(b.Groups...)})
		}
		l.add(object{Ref: route.Object})
	}
	l.addSide(model.RoleCanary, r.Canary)
	l.addSide(model.RoleStable, r.Stable)
	l.addGroups(r.PodGroups(), model.Ref{}, 0)
	for _, analysis := range r.Analyses {
		l.add(object{Ref: analysis.Ref, condition: text.Spaced(phaseSymbol(analysis.Phase).tone.Line(analysis.Phase), text.Faint.Line(analysis.Purpose))})
	}
	for _, hazard := range r.Hazards {
		l.add(object{Ref: hazard.Object, condition: text.Caution.Line(string(hazard.Code))})
	}
	for _, revision := range r.ReplicaSets {
		l.add(object{Ref: revision.Ref, condition: text.Faint.Linef("revision %d", revision.Revision)})
	}
	return l.objects
}
