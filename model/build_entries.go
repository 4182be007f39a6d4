package model

import (
	"slices"
	"strings"
)

// routesAround lists the routes that reach the release's pods without passing its split.
func (b builder) routesAround(splits []Split) []Route {
	var own []Ref
	for _, split := range splits {
		for _, rule := range split.Rules {
			if !rule.Indirect {
				own = append(own, rule.Object.Ref)
			}
		}
	}
	optional := b.withReader(b.read.BestEffort())
	var routes []Route
	for _, split := range splits {
		if split.Proxy == nil {
			continue
		}
		for _, rule := range split.Proxy.RulesTo(optional.read, b.servicesOfPods()) {
			known := slices.ContainsFunc(routes, func(r Route) bool { return r.Object == rule.Object.Ref && r.Rule == rule.Name })
			throughSplit := slices.Contains(own, rule.Object.Ref) || slices.ContainsFunc(rule.Through, func(ref Ref) bool { return slices.Contains(own, ref) })
			if !known && !throughSplit && rule.isReached() && rule.Rejected == "" {
				routes = append(routes, optional.route(rule))
			}
		}
	}
	return routes
}

// servicesOfPods lists the Services by which users can reach the release's pods.
func (b builder) servicesOfPods() []Ref {
	refs := []Ref{b.status.AppService, b.status.Stable.Service, b.status.Canary.Service}
	if !b.read.view.SkipNamespaceLists || b.status.Stable.Subset != "" {
		services, _ := ServicesSelecting(b.read.Optional(), b.release.Namespace, b.release.Template.Labels)
		for _, service := range services {
			refs = append(refs, service.Ref)
		}
	}
	return appendNew(nil, slices.DeleteFunc(refs, Ref.IsZero), func(a, b Ref) bool { return a == b })
}

// addInPlaceOf adds a route that has the traffic of a split which nothing reaches, and reports whether it
// is one. A preview is not, since the app's own entry may only be out of sight.
func (b builder) addInPlaceOf(split []Rule, rule Rule) bool {
	hosts := hostsOf(rule.Entries)
	isPreview := slices.ContainsFunc(append([]string{rule.Object.Name}, hosts...), func(name string) bool {
		name = strings.ReplaceAll(name, b.release.Name, "")
		return strings.Contains(name, "preview") || strings.Contains(name, "canary")
	})
	if isPreview || !slices.ContainsFunc(split, func(own Rule) bool { return HostsOverlap(own.When.Hosts(), hosts) }) {
		return false
	}
	route := b.route(rule)
	b.keepBackends(route)
	if only := route.Backends; len(only) == 1 && len(only[0].workloads) > 1 && only[0].Ready.IsPositive() {
		route.Backends = splitByWorkload(b.read, only[0])
	}
	route.ReplacesSplit = true
	b.release.Routes = append(b.release.Routes, route)
	return true
}
