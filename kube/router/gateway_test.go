package router_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

func TestGatewayAPI(t *testing.T) {
	const a, far = "backendRefs: [{name: a}]", "rules: [{backendRefs: [{name: a, namespace: pay}]}]"
	route := func(spec string, more ...object) []object {
		return append(more, object{router.KindHTTPRoute, "cart", spec})
	}
	grant := func(from, to string) object {
		return object{router.KindReferenceGrant, "pay/grant", "from: [{group: gateway.networking.k8s.io, " + from + "}], to: [{kind: Service, " + to + "}]"}
	}
	refused := func(parent string) []object {
		return route("parentRefs: [{name: edge}], rules: [{" + a + "}] STATUS parents: [{parentRef: {name: " + parent +
			"}, conditions: [{type: Accepted, status: 'False', reason: NoMatchingListenerHostname}]}]")
	}
	const ungranted = "pay/a 100 (has no ReferenceGrant in pay)"
	routing := router.GatewayAPI{Kind: router.KindHTTPRoute, Namespace: "shop", Name: "cart"}
	testSplits(t, routing, []splitCase{
		{"an absent weight is 1", route("rules: [{backendRefs: [{name: a}, {name: b, weight: 3}, {name: c, weight: 0}]}]"), "a 25, b 75, c 0"},
		{"a header", route("rules: [{matches: [{path: {value: /}, headers: [{name: x, value: one}]}], " + a + "}, {" + a + "}]"), "if header x=one: a 100; a 100"},
		{"a credential", route("rules: [{matches: [{headers: [{name: X-Secret, value: hunter2}]}], " + a + "}]"), "if header X-Secret=***: a 100"},
		{"a mirror", route("rules: [{filters: [{requestMirror: {backendRef: {name: b}}}], " + a + "}]"), "a 100, b 100 mirrored"},
		{"a fraction", route("rules: [{filters: [{requestMirror: {backendRef: {name: b}, fraction: {numerator: 1, denominator: 8}}}], " + a + "}]"), "a 100, b 12.5 mirrored"},
		{"not a Service", route("rules: [{backendRefs: [{name: a, kind: ServiceImport, group: multicluster.x-k8s.io}]}]"), "a 100, external"},
		{"no grant", route(far), ungranted},
		{"a grant", route(far, grant("kind: HTTPRoute, namespace: shop", "")), "pay/a 100"},
		{"a grant for another kind", route(far, grant("kind: TCPRoute, namespace: shop", "")), ungranted},
		{"a grant to another namespace", route(far, grant("kind: HTTPRoute, namespace: web", "")), ungranted},
		{"a grant of another Service", route(far, grant("kind: HTTPRoute, namespace: shop", "name: b")), ungranted},
		{"a mesh needs no grant", route("parentRefs: [{kind: Service, name: a}], " + far), "pay/a 100"},
		{"not accepted", refused("edge"), "a 100 rejected: NoMatchingListenerHostname (from edge)"},
		{"refused by a former parent", refused("old"), "a 100"},
	})
	if got := split(t, routing, route(far), router.KindReferenceGrant); got != "pay/a 100, forbidden, external" {
		t.Errorf("a grant that cannot be read: got %q", got)
	}
	for kind, match := range map[model.Kind]string{
		router.KindGRPCRoute: "matches: [{method: {service: shop.Cart, method: Add}}],", router.KindTCPRoute: "", router.KindTLSRoute: "",
	} {
		testSplits(t, router.GatewayAPI{Kind: kind, Namespace: "shop", Name: "cart"}, []splitCase{
			{string(kind), []object{{kind, "cart", "rules: [{" + match + "backendRefs: [{name: a}, {name: b}]}]"}}, "a 50, b 50"},
		})
	}
	selection := router.GatewayAPISelection{Kind: router.KindHTTPRoute, Namespace: "shop", Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "cart"}}}
	testSplits(t, selection, []splitCase{
		{"by label", route(far, object{router.KindHTTPRoute, "web, labels: {app: cart}", "rules: [{" + a + "}]"}), "a 100"},
		{"no such label", route(far), "missing"},
	})
}
