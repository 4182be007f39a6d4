package model

import "slices"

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
	optional := b.withReader(b.read.Additional())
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

// addRouteAround adds a route that has the app's traffic in place of the split.
func (b builder) addRouteAround(rule Rule) {
	route := b.route(rule)
	b.keepBackends(route)
	if only := route.Backends; len(only) == 1 && len(only[0].workloads) > 1 && only[0].Ready.IsPositive() {
		route.Backends = splitByWorkload(b.read, only[0])
	}
	route.Around = true
	b.release.Routes = append(b.release.Routes, route)
}
