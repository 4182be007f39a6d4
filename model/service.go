package model

import (
	"slices"
	"strconv"
)

// Service is a Kubernetes Service.
type Service struct {
	Meta
	Selector Labels
	Ports    []ServicePort
	// ExternalName is set when the Service is only an alias in DNS.
	ExternalName string
	Headless     bool
	// Internal is set unless its type gives it node ports.
	Internal   bool
	SelectorBy Writers
	PortsBy    Writers
	// PinLabel is the key in Selector that holds a revision's hash, if there is one.
	// PinnedFor is the release that the controller says it is for.
	PinLabel  string
	PinnedFor Ref
}

// Tags implements [Object].
func (s *Service) Tags() []Tag { return selectorTag(s.Selector) }

// ServicePort is one port of a Service.
type ServicePort struct {
	Name     string
	Port     int
	Target   string
	NodePort int
}

func (p ServicePort) isNamedTarget() bool {
	_, err := strconv.Atoi(p.Target)
	return err != nil && p.Target != ""
}

// ResolvesOn reports whether the pods of a template have the port's target.
func (p ServicePort) ResolvesOn(template Template) bool {
	return !p.isNamedTarget() || slices.Contains(template.PortNames, p.Target)
}

// Port finds a port by name or by number.
func (s *Service) Port(nameOrNumber string) (ServicePort, bool) {
	return find(s.Ports, func(port ServicePort) bool { return port.is(nameOrNumber) })
}

// EndpointSlice is a part of a Service's endpoints.
type EndpointSlice struct {
	Meta
	Service string
	// Ports maps each Service port's name to the pods' port.
	Ports     map[string]int
	Endpoints []Endpoint
}

// Tags implements [Object].
func (s *EndpointSlice) Tags() []Tag { return []Tag{EndpointsOf(s.Service)} }

func endpointSlices(read Reader, service Ref) (parts []*EndpointSlice, known bool) {
	return List[*EndpointSlice](read, service.QueryInNamespace(KindEndpointSlice, EndpointsOf(service.Name)))
}

// Endpoint is one address behind a Service.
type Endpoint struct {
	// Name is the pod's name, or the address if no pod is behind it.
	Name  string
	IsPod bool
	// Ready means ready, serving and not terminating.
	Ready bool
}

// ReadyEndpoints names, sorted, what can take a request on a port of the Service, or on
// any if port is nil. It is the one definition of ready behind a Service: the endpoint is
// ready, and its pod has the port. A dual-stack pod is listed once.
func (s *Service) ReadyEndpoints(parts []*EndpointSlice, port *ServicePort) []string {
	var names []string
	for _, part := range parts {
		// Pods that lack a named target port are listed all the same, in a slice without it.
		serves := len(part.Ports) > 0 || len(s.Ports) == 0
		if port != nil {
			_, serves = part.Ports[port.Name]
		}
		for _, endpoint := range part.Endpoints {
			if serves && endpoint.Ready {
				names = append(names, endpoint.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (p ServicePort) is(nameOrNumber string) bool {
	return p.Name == nameOrNumber || strconv.Itoa(p.Port) == nameOrNumber
}
