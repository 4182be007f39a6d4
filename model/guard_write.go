package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// DamageKind is a kind of damage that a write would do. The values name findings, and are public interface.
type DamageKind string

// The kinds of damage.
const (
	// MixedPods is a path that would mix the app's pods with another workload's.
	MixedPods DamageKind = "foreign-pods"
	// CutOffPods is another workload whose ready pods a path would stop leading to.
	CutOffPods DamageKind = "cut-off-pods"
	// LostPort is a named target port that the app's new pods do not have.
	LostPort DamageKind = "port-mismatch"
	// OrphanedService and OrphanedPath are a Service, and a subset or a route, that would
	// lead to none of the app's pods.
	OrphanedService DamageKind = "orphaned-service"
	OrphanedPath    DamageKind = "orphaned-subset"
	// TooFewPods is a path that would have fewer of the app's ready pods than it needs.
	TooFewPods DamageKind = "not-ready"
)

// Damage is one harm to one path.
type Damage struct {
	Kind DamageKind
	Path Path
	// Others are the other workloads concerned.
	Others  []Ref
	Message string
}

// TopologyChange is a proposed change to an app, with the writes of a controller that follow from it.
type TopologyChange struct {
	Before, After Topology
	// Own are the app's workloads.
	Own []Ref
	// Entry is the app's Service. A new path may share whatever pods that one shares now.
	Entry Ref
	// Required is how many ready pods a path must keep, if it has as many now.
	Required int
	// Idle are Services that may go empty, since nothing is sent to them.
	Idle []Ref
	// IdleSubset may go empty too, unless a route gives it weight. Its Port is 0.
	IdleSubset Path
}

// Damage lists what the write would do to each path, in a fixed order. It is empty if
// every path keeps its port and enough of the app's ready pods, takes in no other
// workload's pod, and cuts off none that serves.
func (w TopologyChange) Damage() []Damage {
	before, after := w.Before.ReadyByPath(), w.After.ReadyByPath()
	var found []Damage
	for _, path := range slices.SortedFunc(maps.Keys(after), Path.Compare) {
		was, existed := before[path]
		if !existed {
			was = w.baseline(path, before)
		}
		found = append(found, w.foreignDamage(path, was, after[path], existed)...)
		found = append(found, w.ownDamage(path, was, after[path])...)
	}
	// The ports of one Service, and the routes to it, mostly fail alike.
	return appendNew(nil, found, Damage.repeats)
}

// baseline is what a new path is compared with: the paths that its object has now, or else the app's Service.
func (w TopologyChange) baseline(path Path, before map[Path]ReadyByWorkload) ReadyByWorkload {
	was := ReadyByWorkload{}
	for other, answer := range before {
		if other.Through == path.Through {
			maps.Copy(was, answer)
		}
	}
	if len(was) > 0 {
		return was
	}
	was = w.Before.Behind(w.Entry)
	// Nothing relies on it yet, so it may start empty.
	for workload := range was {
		was[workload] = 0
	}
	return was
}

// foreignDamage finds the pods of other workloads that a path would gain or lose.
func (w TopologyChange) foreignDamage(path Path, was, is ReadyByWorkload, existed bool) []Damage {
	_, wasOurs := was.Of(w.Own)
	_, isOurs := is.Of(w.Own)
	others := is.Others(w.Own)
	var found []Damage
	if isOurs && !wasOurs && existed && len(others) > 0 {
		found = append(found, Damage{MixedPods, path, others.Workloads(), fmt.Sprintf(
			"%s leads to %s, and would also send its requests to this app's pods", path, listRefs(others.Workloads()))})
	} else if gained := others.Others(was.Workloads()).Workloads(); len(gained) > 0 {
		found = append(found, Damage{MixedPods, path, gained, fmt.Sprintf(
			"%s would also send requests to the pods of %s", path, listRefs(gained))})
	}
	lost := was.Others(w.Own).Others(is.Workloads())
	maps.DeleteFunc(lost, func(_ Ref, ready int) bool { return ready == 0 })
	if ready, _ := lost.Of(lost.Workloads()); ready > 0 && existed {
		found = append(found, Damage{CutOffPods, path, lost.Workloads(), fmt.Sprintf(
			"%s would stop sending requests to %d ready pods of %s", path, ready, listRefs(lost.Workloads()))})
	}
	return found
}

// ownDamage finds whether a path would have too few of the app's own pods.
func (w TopologyChange) ownDamage(path Path, was, is ReadyByWorkload) []Damage {
	had, _ := was.Of(w.Own)
	has, _ := is.Of(w.Own)
	idle := (slices.Contains(w.Idle, path.Service) && path.Through == path.Service) ||
		w.IdleSubset == Path{Through: path.Through, Service: path.Service, Subset: path.Subset}
	if has >= min(had, w.Required) || idle {
		return nil
	}
	damage := Damage{Kind: OrphanedPath, Path: path, Message: path.String() + " selects only the old pods of the app, and would lead to none of the new ones"}
	switch port, unresolved := w.unresolvedPort(path); {
	case has > 0:
		damage.Kind, damage.Message = TooFewPods, fmt.Sprintf("%s would have %d ready pods, and needs %d", path, has, min(had, w.Required))
	case unresolved:
		damage.Kind, damage.Message = LostPort, fmt.Sprintf("port %d of %s leads to a container port named %s, which the new pods do not have", port.Port, path, port.Target)
	case path.Through == path.Service:
		damage.Kind = OrphanedService
	case path.Port == 0:
		damage.Message = path.String() + " would lead to a Service, port or subset that does not exist"
	}
	return []Damage{damage}
}

// unresolvedPort reports whether a path selects ready pods of the app, and only its port is at fault.
func (w TopologyChange) unresolvedPort(path Path) (ServicePort, bool) {
	service := w.After.Service(path.Service)
	if service == nil {
		return ServicePort{}, false
	}
	port, exists := service.Port(fmt.Sprint(path.Port))
	labels, _ := w.After.subset(path.Service, path.Subset)
	selected, _ := w.After.answer(service.Selector, labels, ServicePort{}).Of(w.Own)
	return port, exists && selected > 0
}

func (d Damage) repeats(earlier Damage) bool {
	if d.Kind != earlier.Kind && (d.Kind != OrphanedPath || earlier.Kind != OrphanedService) {
		return false
	}
	if len(d.Others) > 0 {
		return slices.Equal(d.Others, earlier.Others)
	}
	return d.Path.Service == earlier.Path.Service && (earlier.Path.Subset == "" || earlier.Path.Subset == d.Path.Subset)
}

// Compare puts a Service before the subsets and routes that lead to it.
func (p Path) Compare(other Path) int {
	indirect := func(p Path) int {
		if p.Through == p.Service {
			return 0
		}
		return 1
	}
	return cmp.Or(
		p.Service.Compare(other.Service), cmp.Compare(indirect(p), indirect(other)),
		p.Through.Compare(other.Through), cmp.Compare(p.Subset, other.Subset), cmp.Compare(p.Port, other.Port),
	)
}

func listRefs(refs []Ref) string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.Kind.Short() + " " + ref.Name
	}
	return strings.Join(names, " and ")
}
