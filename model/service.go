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
	SelectorBy   Writers
	PortsBy      Writers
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

// Port finds a port by name or by number.
func (s *Service) Port(nameOrNumber string) (ServicePort, bool) {
	for _, port := range s.Ports {
		if port.Name == nameOrNumber || strconv.Itoa(port.Port) == nameOrNumber {
			return port, true
		}
	}
	return ServicePort{}, false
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

// Endpoint is one address behind a Service.
type Endpoint struct {
	// Name is the pod's name, or the address if no pod stands behind it.
	Name  string
	IsPod bool
	Ready bool
}

// ReadyEndpoints names, sorted, what is ready behind a port of a Service, or
// behind any port if port is nil. A dual-stack pod is listed once.
func ReadyEndpoints(parts []*EndpointSlice, port *ServicePort) []string {
	var names []string
	for _, part := range parts {
		if port != nil {
			if _, serves := part.Ports[port.Name]; !serves {
				continue
			}
		}
		for _, endpoint := range part.Endpoints {
			if endpoint.Ready {
				names = append(names, endpoint.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
