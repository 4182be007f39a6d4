package projection

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube/decode"
)

// meshGateway stands for the sidecars among a VirtualService's gateways.
const meshGateway = "mesh"

// virtualService is the one that Flagger writes, with the app's Service in place of its
// two backends.
func (p *Projection) virtualService() virtualService {
	spec := p.Manifest.Service
	var next virtualService
	if !spec.Delegation {
		next.Hosts, next.Gateways = slices.Clone(spec.Hosts), spec.Gateways
		if !slices.Contains(spec.Hosts, "*") {
			next.Hosts = append(next.Hosts, p.Entry.Name)
		}
	}
	var backend istioBackend
	backend.Destination.Host, backend.Destination.Port.Number = p.Entry.Name, p.istioPort()
	route := istioRoute{Route: []istioBackend{backend}}
	if strings.EqualFold(spec.AppProtocol, "tcp") && !p.olderThan(istioTCPSince) {
		for _, match := range spec.Match {
			route.Match = append(route.Match, requestMatch{Port: match.Port})
		}
		next.TCP = []istioRoute{route}
		return next
	}
	route.Timeout, route.Retries, route.CORS, route.Headers = spec.Timeout, spec.Retries, spec.CORS, spec.Headers
	if spec.Rewrite != nil {
		route.Rewrite = &rewrite{URI: spec.Rewrite.URI, Authority: spec.Rewrite.Authority}
	}
	// An A/B test's headers replace a match's own, and so may let more requests in.
	for _, test := range p.Manifest.Analysis.Match {
		for _, match := range spec.Match {
			if test.Headers != nil {
				match.Headers = test.Headers
			}
			if test.SourceLabels != nil {
				match.SourceLabels = test.SourceLabels
			}
			route.Match = append(route.Match, match)
		}
	}
	route.Match = append(route.Match, spec.Match...)
	next.HTTP = []istioRoute{route}
	return next
}

// istioPort is where Flagger's route leads, or 0 for the port that the client addressed.
func (p *Projection) istioPort() int32 {
	spec := p.Manifest.Service
	named := spec.PortDiscovery && (spec.Delegation || (len(spec.Gateways) > 0 && spec.Gateways[0] != meshGateway))
	meshOnly := !slices.ContainsFunc(spec.Gateways, func(gateway string) bool { return gateway != meshGateway })
	switch {
	case named, len(p.Ports()) == 1:
		return spec.Port
	case meshOnly:
		return p.onlyPort()
	default:
		return 0
	}
}

// onlyPort is 0 unless the app's Service has exactly one.
func (p *Projection) onlyPort() int32 {
	if len(p.Entry.Spec.Ports) != 1 {
		return 0
	}
	return p.Entry.Spec.Ports[0].Port
}

func (p *Projection) isEntryHost(host string) bool {
	full := p.Entry.Name + "." + p.Canary.Namespace
	return host == p.Entry.Name || host == full || strings.HasPrefix(host+".", full+".svc.")
}

func (p *Projection) compareVirtualService(object *unstructured.Unstructured) (routeChange, error) {
	live, dropped, err := decode.StrictSpec[virtualService](object)
	if err != nil {
		return routeChange{}, err
	}
	var change routeChange
	for _, route := range slices.Concat(live.HTTP, live.TCP, live.TLS) {
		for i := range route.Route {
			destination := &route.Route[i].Destination
			if !p.isEntryHost(destination.Host) {
				change.others = append(change.others, destination.Host)
			}
			switch port := &destination.Port.Number; {
			case *port != 0:
			case len(p.Ports()) == 1 && p.onlyPort() == 0:
				// The ports that Flagger drops from the Service are reported as such.
				*port = p.istioPort()
			default:
				*port = p.onlyPort()
			}
			destination.Port.Number = change.notePortChange(destination.Port.Number, p.istioPort())
		}
	}
	change.diff = diff(p.canonicalVirtualService(live), p.canonicalVirtualService(p.virtualService()), dropped)
	return change, nil
}

// canonicalVirtualService normalises one, so that two which behave the same are equal.
func (p *Projection) canonicalVirtualService(service virtualService) virtualService {
	if len(service.Hosts) > 0 && len(service.Gateways) == 0 {
		service.Gateways = []string{meshGateway}
	}
	var hosts []string
	for _, host := range service.Hosts {
		if strings.HasPrefix(host, p.Entry.Name+"."+p.Canary.Namespace+".svc.") {
			host = p.Entry.Name
		}
		// Flagger always adds the Service's name, which only clients in the mesh ask for.
		if host != p.Entry.Name || slices.Contains(service.Gateways, meshGateway) {
			hosts = append(hosts, host)
		}
	}
	service.Hosts = hosts
	service.HTTP, service.TCP = p.canonicalIstioRoutes(service.HTTP), p.canonicalIstioRoutes(service.TCP)
	return service
}

// canonicalIstioRoutes joins adjacent routes that differ only in what they match.
func (p *Projection) canonicalIstioRoutes(routes []istioRoute) []istioRoute {
	var joined []istioRoute
	for _, route := range routes {
		matches := canonicalMatches(route)
		route.Name, route.Match, route.Route = "", nil, p.canonicalBackends(route)
		if last := len(joined) - 1; last >= 0 {
			route.Match = joined[last].Match
			if equivalent(route, joined[last]) {
				joined[last].Match = append(joined[last].Match, matches...)
				continue
			}
		}
		route.Match = matches
		joined = append(joined, route)
	}
	for i, route := range joined {
		joined[i].Match = dropCovered(route.Match, func(wide, narrow requestMatch) bool {
			// A rewrite replaces the prefix that matched, so it matters which one did.
			return len(onlyIn(wide, narrow)) == 0 && (route.Rewrite == nil || wide.URI == narrow.URI)
		})
	}
	return joined
}

func canonicalMatches(route istioRoute) []requestMatch {
	if len(route.Match) == 0 {
		return []requestMatch{{}}
	}
	matches := slices.Clone(route.Match)
	for i := range matches {
		match := &matches[i]
		match.Name = ""
		if match.URI == (stringMatch{Prefix: "/"}) && route.Rewrite == nil {
			match.URI = stringMatch{}
		}
		match.Headers, match.WithoutHeaders, match.QueryParams = explicitPresence(match.Headers), explicitPresence(match.WithoutHeaders), explicitPresence(match.QueryParams)
	}
	return matches
}

// explicitPresence gives a value to each match that only tests for presence, so that a diff shows it.
func explicitPresence(tests map[string]stringMatch) map[string]stringMatch {
	tests = maps.Clone(tests)
	for name, test := range tests {
		if test == (stringMatch{}) {
			tests[name] = stringMatch{Regex: ".*"}
		}
	}
	return tests
}

// canonicalBackends keeps only the ports. Which pods a subset leads to is judged from their labels.
func (p *Projection) canonicalBackends(route istioRoute) []istioBackend {
	var backends []istioBackend
	for _, live := range route.Route {
		var backend istioBackend
		backend.Destination.Host = p.Entry.Name
		port := live.Destination.Port.Number
		addressed := len(route.Match) > 0 && !slices.ContainsFunc(route.Match, func(match requestMatch) bool { return match.Port != port })
		if !addressed || p.onlyPort() != 0 {
			backend.Destination.Port.Number = port
		}
		backends = append(backends, backend)
	}
	return slices.Compact(backends)
}

func (p *Projection) importVirtualService(object *unstructured.Unstructured) (routeSpec, error) {
	live, _, err := decode.StrictSpec[virtualService](object)
	if err != nil {
		return routeSpec{}, err
	}
	spec := routeSpec{Hosts: live.Hosts, Gateways: live.Gateways, Delegation: len(live.Hosts) == 0}
	if slices.Equal(spec.Hosts, []string{p.Entry.Name}) {
		spec.Hosts = nil
	}
	// Flagger names the port only if the first gateway is not the mesh.
	if len(spec.Gateways) > 1 && spec.Gateways[0] == meshGateway {
		spec.Gateways = append(spec.Gateways[1:], meshGateway)
	}
	routes := slices.Concat(live.HTTP, live.TCP)
	if len(routes) == 0 {
		return spec, nil
	}
	first := routes[0]
	spec.Rewrite, spec.Timeout, spec.Retries, spec.CORS, spec.Headers = first.Rewrite, first.Timeout, first.Retries, first.CORS, first.Headers
	for _, route := range routes {
		if len(route.Match) == 0 {
			spec.Match = nil
			break
		}
		spec.Match = append(spec.Match, route.Match...)
	}
	return spec, nil
}

// CheckNewVirtualService is for an app that has no VirtualService. It finds what the one that
// Flagger creates would change for clients in the mesh.
func (p *Projection) CheckNewVirtualService() []Difference {
	next := p.canonicalVirtualService(p.virtualService())
	if !slices.Contains(next.Gateways, meshGateway) {
		return nil
	}
	route := slices.Concat(next.HTTP, next.TCP)[0]
	lines := diff(istioRoute{}, istioRoute{Match: route.Match, Rewrite: route.Rewrite}, nil)
	if len(lines) == 0 {
		return nil
	}
	return difference(Loss, "lost-routes", "Remove spec.service.match and spec.service.rewrite, or list gateways without the mesh", lines,
		"Flagger would create VirtualService %s, which rejects or rewrites requests from within the mesh", p.Entry.Name)
}
