package router_test

import (
	"testing"

	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

func TestAppMeshRoutes(t *testing.T) {
	with := func(provider, routes string) []object {
		return []object{
			{router.KindAppMeshService, "cart", "provider: {" + provider + "}"},
			{router.KindVirtualRouter, "cart, generation: 2", routes},
			{router.KindVirtualNode, "a", "serviceDiscovery: {dns: {hostname: a.shop}}"},
			{router.KindVirtualNode, "b", "serviceDiscovery: {dns: {hostname: b.shop}}"},
		}
	}
	routed := func(routes string) []object { return with("virtualRouter: {virtualRouterRef: {name: cart}}", routes) }
	to := func(node, match string) string {
		return "httpRoute: {match: {" + match + "}, action: {weightedTargets: [{virtualNodeRef: {name: " + node + "}, weight: 1}]}}"
	}
	one := func(match string) string { return "routes: [{" + to("a", match) + "}]" }
	routing := router.AppMesh{Object: model.Ref{Kind: router.KindAppMeshService, Namespace: "shop", Name: "cart"}}
	testSplits(t, routing, []splitCase{
		{"priority", routed("routes: [{priority: 9, " + to("a", "") + "}, {priority: 0, " + to("b", "prefix: /b") + "}]"), "b 100; a 100"},
		{"an inverted header", routed(one("headers: [{name: x, invert: true}]")), "a 100"},
		{
			"a query", routed(one("port: 80, method: GET, path: {exact: /}, queryParameters: [{name: x, match: {exact: in}}]")),
			"if port 80, method GET, path /, query x=in: a 100",
		},
		{"applied", routed(one("") + " STATUS observedGeneration: 2"), "a 100"},
		{"a node as the provider", with("virtualNode: {virtualNodeRef: {name: b}}", one("")), "b 100"},
	})
	wantShareUnknownBy(t, "has not reached App Mesh", routing, routed(one("")+" STATUS observedGeneration: 1"))
	wantShareUnknownBy(t, "virtualRouterARN", routing, with("virtualRouter: {virtualRouterARN: arn}", one("")))
}
