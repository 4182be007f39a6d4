package router_test

import (
	"testing"

	"github.com/signalbox-console/signalbox/kube/router"
)

func TestGlooRouteTables(t *testing.T) {
	with := func(matcher, status string) []object {
		return []object{{router.KindRouteTable, "cart", "routes: [{matchers: [{" + matcher + "}], routeAction: {single: {kube: {ref: {name: a}}}}}] STATUS " + status}}
	}
	testSplits(t, router.SingleObject{Kind: router.KindRouteTable, Namespace: "shop", Name: "cart"}, []splitCase{
		{"an inverted header", with("headers: [{name: x, value: in, invertMatch: true}]", ""), "a 100"},
		{"rejected", with("", `statuses: {gloo: {state: Rejected, reason: "1 error:\n\t* why\n"}}`), "a 100 rejected: 1 error: * why"},
		{"rejected by number", with("", "statuses: {gloo: {state: 2}}"), "a 100 rejected: Rejected"},
		{"rejected by an old version", with("", "state: 2, reason: why"), "a 100 rejected: why"},
		{"a warning", with("", "statuses: {gloo: {state: Warning, reason: why}}"), "a 100"},
		{"pending", with("", "statuses: {gloo: {reportedBy: gloo}}"), "a 100"},
		{"accepted by another installation", with("", "statuses: {one: {state: 2}, two: {state: 1}}"), "a 100"},
	})
}
