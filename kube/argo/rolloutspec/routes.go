package rolloutspec

import (
	"cmp"
	"fmt"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// WeightedRoutes returns the indexes of the routes of a VirtualService whose weights the
// controller sets, or why it would refuse the Rollout.
func WeightedRoutes(v argo.IstioVirtualService, lists []router.WeightedList, routing argo.TrafficRouting) ([]int, []model.Risk) {
	var r rejections
	var weighted []int
	pick := func(chosen func(router.WeightedList) bool) (positions []int) {
		for at, list := range lists {
			if chosen(list) {
				positions = append(positions, at)
			}
		}
		return positions
	}
	only := func(protocol, field, fix string) {
		all := pick(func(list router.WeightedList) bool { return list.Protocol == protocol && !routing.Manages(list) })
		r.when(len(all) > 1, fmt.Sprintf("VirtualService %s has %d %s routes, and virtualService.%s names none", v.Name, len(all), protocol, field), fix)
		weighted = append(weighted, all...)
	}
	if len(v.Routes) == 0 {
		only("http", "routes", "Give each route to the app a name, and list those names in virtualService.routes")
	}
	for _, name := range v.Routes {
		named := pick(func(list router.WeightedList) bool { return list.Protocol == "http" && list.Name == name })
		r.when(len(named) == 0, fmt.Sprintf("VirtualService %s has no http route %s", v.Name, name), "List only the names that it has in virtualService.routes")
		weighted = append(weighted, named[:min(1, len(named))]...)
	}
	for _, kind := range []struct {
		protocol string
		routes   []argo.PortRoute
	}{{"tcp", v.TCPRoutes}, {"tls", v.TLSRoutes}} {
		field := kind.protocol + "Routes"
		fix := "List its routes to the app in virtualService." + field + ", by what they match"
		if len(kind.routes) == 0 {
			only(kind.protocol, field, fix)
		}
		// The controller looks no further in a VirtualService with no route of that protocol.
		present := slices.ContainsFunc(lists, func(list router.WeightedList) bool { return list.Protocol == kind.protocol })
		for _, route := range kind.routes {
			matching := pick(func(list router.WeightedList) bool { return list.Protocol == kind.protocol && picks(route, list) })
			r.when(present && len(matching) == 0, fmt.Sprintf("VirtualService %s has no %s route for port %d", v.Name, kind.protocol, route.Port), fix)
			weighted = append(weighted, matching...)
		}
	}
	return weighted, r
}

// PortRouteOf is what a Rollout picks a TCP or TLS route by.
func PortRouteOf(list router.WeightedList) argo.PortRoute {
	return argo.PortRoute{Port: cmp.Or(list.Ports...), SNIHosts: list.SNIHosts}
}

func picks(p argo.PortRoute, list router.WeightedList) bool {
	return len(list.Ports) <= 1 && p.Port == cmp.Or(list.Ports...) && slices.Equal(slices.Sorted(slices.Values(p.SNIHosts)), list.SNIHosts)
}

// IngressRejections lists what keeps the controller from copying an Ingress for the canary.
func IngressRejections(ingress *networkingv1.Ingress, stable string) []model.Risk {
	leads, copyable := false, true
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP == nil {
			copyable = false
			continue
		}
		for _, path := range rule.HTTP.Paths {
			copyable = copyable && path.Backend.Service != nil
			leads = leads || (path.Backend.Service != nil && path.Backend.Service.Name == stable)
		}
	}
	switch {
	case !leads:
		return []model.Risk{{
			Name: "missing-reference", Fix: "Name an Ingress with a rule that leads to it",
			Message: fmt.Sprintf("no rule of Ingress %s leads to Service %s", ingress.Name, stable),
		}}
	case !copyable:
		return []model.Risk{{
			Name: "invalid-spec", Fix: "Move that rule to another Ingress",
			Message: fmt.Sprintf("Ingress %s has a rule that leads to no Service, on which the controller fails", ingress.Name),
		}}
	default:
		return nil
	}
}
