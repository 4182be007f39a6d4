package router_test

import (
	"testing"

	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// These are the cases that no controller in the lab writes.
func TestRulesThatNoControllerWrites(t *testing.T) {
	cart := func(kind model.Kind, spec string, more ...object) []object {
		return append(more, object{kind, "cart", spec})
	}
	testSplits(t, router.Contour{Namespace: "shop", Name: "cart"}, []splitCase{
		{"an absent weight beside another", cart(router.KindHTTPProxy, "tcpproxy: {services: [{name: a}, {name: b, weight: 5}]}"), "a 0, b 100"},
		{
			"a header and a mirror",
			cart(router.KindHTTPProxy, "routes: [{conditions: [{header: {name: x, contains: in}}], services: [{name: a}, {name: b, mirror: true}]}, {services: [{name: a}]}]"),
			"if header x=*in*: a 100, b 100 mirrored; a 100",
		},
		{"invalid", cart(router.KindHTTPProxy, "routes: [{services: [{name: a}]}] STATUS currentStatus: invalid, description: why"), "a 100 rejected: invalid (why)"},
	})
	const upstream = "routes: [{routeAction: {single: {upstream: {name: up}}}}]"
	testSplits(t, router.SingleObject{Kind: router.KindRouteTable, Namespace: "shop", Name: "cart"}, []splitCase{
		{"no Upstream", cart(router.KindRouteTable, upstream), "up 100 (does not exist)"},
		{"a static Upstream", cart(router.KindRouteTable, upstream, object{router.KindUpstream, "up", "static: {}"}), "up 100, external"},
		{
			"a header", cart(router.KindRouteTable, "routes: [{matchers: [{headers: [{name: x, value: in}]}], routeAction: {single: {kube: {ref: {name: a}}}}}]"),
			"if header x=in: a 100",
		},
	})
	testSplits(t, router.SingleObject{Kind: router.KindTrafficRoute, Name: "cart"}, []splitCase{
		{"tags", []object{{router.KindTrafficRoute, "/cart", "conf: {destination: {kuma.io/service: a_shop_svc_80, v: one}}"}}, "a[v=one] 100"},
		{"outside", []object{{router.KindTrafficRoute, "/cart", "conf: {destination: {kuma.io/service: vm}}"}}, "/vm 100, external"},
	})
	header := object{router.KindApisixRoute, "beta", "http: [{match: {exprs: [{subject: {scope: Header, name: x}, op: Equal, value: in}]}, backends: [{serviceName: b}]}]"}
	testSplits(t, router.APISIX{Namespace: "shop", Name: "cart", Transient: []string{"beta", "gone"}}, []splitCase{{
		"an absent weight is 100", cart(router.KindApisixRoute, "http: [{backends: [{serviceName: a}, {serviceName: b, weight: 300}]}]", header),
		"if header x=in: b 100; a 25, b 75",
	}})
	testSplits(t, router.SingleObject{Kind: router.KindTrafficSplit, Namespace: "shop", Name: "cart"}, []splitCase{
		{"quantities", cart(router.KindTrafficSplit, "backends: [{service: a, weight: 250m}, {service: b, weight: 1}]"), "a 20, b 80"},
		{"a vast quantity", cart(router.KindTrafficSplit, "backends: [{service: a, weight: '1e999999999'}]"), "malformed"},
	})
	testSplits(t, router.AppMesh{Object: model.Ref{Kind: router.KindAppMeshService, Namespace: "shop", Name: "cart"}}, []splitCase{{
		"v1beta1", cart(router.KindAppMeshService, "routes: [{http: {action: {weightedTargets: [{virtualNodeName: node, weight: 1}]}}}]",
			object{router.KindVirtualNode, "node", "serviceDiscovery: {dns: {hostName: a.shop}}"}),
		"a 100",
	}})
	testSplits(t, router.Ambassador{Namespace: "shop", Mapping: "cart", CanaryMapping: "cart-canary"}, []splitCase{
		{"no canary", cart(router.KindAmbassadorMapping, "service: 'https://a.shop:443'"), "a 100"},
		{"outside", cart(router.KindMapping, "service: api.example.com"), "api.example.com 100, external"},
	})
}
