package model

import (
	"maps"
	"slices"
)

// Topology is all that decides which pods answer in a namespace. Its With and Without
// methods give the topology after a write, and leave the receiver as it is.
type Topology struct {
	Pods     []PodClass
	Services []*Service
	Subsets  []ServiceSubset
	Routes   []RouteTarget
}

// PodClass is the pods of one workload that have the same labels and ports.
type PodClass struct {
	// Workload is the owner at the top: a Deployment, and not its ReplicaSet.
	Workload Ref
	Labels   Labels
	// Ports are the named container ports.
	Ports map[string]int
	// Ready is 0 for a template, whose pods may come at any time.
	Ready int
}

// ServiceSubset is a subset that a DestinationRule defines.
type ServiceSubset struct {
	Rule, Service Ref
	Name          string
	Labels        Labels
}

// RouteTarget is a backend to which a router object gives a share.
type RouteTarget struct {
	Route, Service Ref
	// Port is a name or a number, or "" for all of the Service's.
	Subset, Port string
}

// WithPods adds pods.
func (t Topology) WithPods(pods ...PodClass) Topology {
	t.Pods = slices.Concat(t.Pods, pods)
	return t
}

// ScaledToZero keeps a workload's labels, since its pods may come back.
func (t Topology) ScaledToZero(workload Ref) Topology {
	t.Pods = slices.Clone(t.Pods)
	for i := range t.Pods {
		if t.Pods[i].Workload == workload {
			t.Pods[i].Ready = 0
		}
	}
	return t
}

// WithService adds or replaces a Service.
func (t Topology) WithService(service *Service) Topology {
	t.Services = slices.Concat(t.Without(service.Ref).Services, []*Service{service})
	return t
}

// WithSelector gives a Service another selector, if it exists.
func (t Topology) WithSelector(ref Ref, selector Labels) Topology {
	service := t.Service(ref)
	if service == nil {
		return t
	}
	changed := *service
	changed.Selector = selector
	return t.WithService(&changed)
}

// Without deletes workloads, Services, DestinationRules or router objects.
func (t Topology) Without(refs ...Ref) Topology {
	return Topology{
		Pods:     slices.DeleteFunc(slices.Clone(t.Pods), func(p PodClass) bool { return slices.Contains(refs, p.Workload) }),
		Services: slices.DeleteFunc(slices.Clone(t.Services), func(s *Service) bool { return slices.Contains(refs, s.Ref) }),
		Subsets:  slices.DeleteFunc(slices.Clone(t.Subsets), func(s ServiceSubset) bool { return slices.Contains(refs, s.Rule) }),
		Routes:   slices.DeleteFunc(slices.Clone(t.Routes), func(r RouteTarget) bool { return slices.Contains(refs, r.Route) }),
	}
}

// Service is nil if there is no such Service.
func (t Topology) Service(ref Ref) *Service {
	service, _ := find(t.Services, func(s *Service) bool { return s.Ref == ref })
	return service
}

// Path is one way to pods: a port of a Service, called directly, narrowed by a subset, or
// as the backend of a route.
type Path struct {
	// Through is the Service itself, the DestinationRule or the router object.
	Through, Service Ref
	Subset           string
	// Port is 0 if the Service has none, or lacks the one that a route names.
	Port int
}

// ReadyByWorkload counts the ready pods of each workload that a path leads to.
type ReadyByWorkload map[Ref]int

// ReadyByPath says which pods would answer on every path.
func (t Topology) ReadyByPath() map[Path]ReadyByWorkload {
	answers := map[Path]ReadyByWorkload{}
	add := func(through, ref Ref, subset, port string) {
		service := t.Service(ref)
		labels, defined := t.subset(ref, subset)
		if service == nil || !defined || !service.hasPort(port) {
			answers[Path{Through: through, Service: ref, Subset: subset}] = nil
			return
		}
		// Endpoints that are managed by hand or in DNS do not depend on pods.
		if len(service.Selector) == 0 {
			return
		}
		for _, p := range service.portsOrNone() {
			if port == "" || p.is(port) {
				answers[Path{through, ref, subset, p.Port}] = t.answer(service.Selector, labels, p)
			}
		}
	}
	for _, service := range t.Services {
		add(service.Ref, service.Ref, "", "")
	}
	for _, subset := range t.Subsets {
		add(subset.Rule, subset.Service, subset.Name, "")
	}
	for _, target := range t.Routes {
		add(target.Route, target.Service, target.Subset, target.Port)
	}
	return answers
}

// Behind counts the pods that a Service leads to, on the port at which each workload has most.
func (t Topology) Behind(ref Ref) ReadyByWorkload {
	all := ReadyByWorkload{}
	if service := t.Service(ref); service != nil {
		for _, port := range service.portsOrNone() {
			for workload, ready := range t.answer(service.Selector, nil, port) {
				all[workload] = max(all[workload], ready)
			}
		}
	}
	return all
}

func (t Topology) subset(service Ref, name string) (labels Labels, defined bool) {
	subset, found := find(t.Subsets, func(s ServiceSubset) bool { return s.Service == service && s.Name == name })
	return subset.Labels, found || name == ""
}

func (t Topology) answer(selector, subset Labels, port ServicePort) ReadyByWorkload {
	answer := ReadyByWorkload{}
	for _, pods := range t.Pods {
		_, declared := pods.Ports[port.Target]
		if selector.Selects(pods.Labels) && (len(subset) == 0 || subset.Selects(pods.Labels)) && (declared || !port.isNamedTarget()) {
			answer[pods.Workload] += pods.Ready
		}
	}
	return answer
}

// Workloads lists the workloads, sorted by name.
func (r ReadyByWorkload) Workloads() []Ref { return slices.SortedFunc(maps.Keys(r), Ref.Compare) }

// Of counts the ready pods of some workloads, and reports whether the path leads to any of them at all.
func (r ReadyByWorkload) Of(workloads []Ref) (ready int, leads bool) {
	for _, workload := range workloads {
		count, has := r[workload]
		ready, leads = ready+count, leads || has
	}
	return ready, leads
}

// Others returns the counts without the given workloads.
func (r ReadyByWorkload) Others(workloads []Ref) ReadyByWorkload {
	others := maps.Clone(r)
	maps.DeleteFunc(others, func(workload Ref, _ int) bool { return slices.Contains(workloads, workload) })
	return others
}

func (p Path) String() string {
	service := "Service " + p.Service.Name
	switch {
	case p.Through == p.Service:
		return service
	case p.Subset != "":
		return "subset " + p.Subset + " of " + service + " in " + p.Through.String()
	default:
		return "the route to " + service + " in " + p.Through.String()
	}
}

func (s *Service) hasPort(nameOrNumber string) bool {
	_, has := s.Port(nameOrNumber)
	return has || nameOrNumber == ""
}

// portsOrNone gives a headless Service with no ports one that every pod resolves.
func (s *Service) portsOrNone() []ServicePort {
	if len(s.Ports) == 0 {
		return []ServicePort{{}}
	}
	return s.Ports
}
