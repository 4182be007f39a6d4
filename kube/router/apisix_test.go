package router_test

import (
	"testing"

	"github.com/signalbox-console/signalbox/kube/router"
)

func TestApisixRules(t *testing.T) {
	const (
		both   = "backends: [{serviceName: a, weight: 70}, {serviceName: b, weight: 30}]"
		lone   = "backends: [{serviceName: a}]"
		plugin = ", plugins: [{name: traffic-split, enable: true}]"
	)
	route := func(rule string) []object {
		return []object{{router.KindApisixRoute, "cart", "http: [{" + rule + "}]"}}
	}
	header := func(op string) []object {
		return route(both + ", match: {exprs: [{subject: {scope: Header, name: x}, op: " + op + ", value: in}]}")
	}
	routing := router.APISIX{Namespace: "shop", Name: "cart"}
	testSplits(t, routing, []splitCase{
		{"a lone backend at 0", route("backends: [{serviceName: a, weight: 0}]"), "a 100"},
		{"all at 0", route("backends: [{serviceName: a, weight: 0}, {serviceName: b, weight: 0}]"), "a 50, b 50"},
		{"NotEqual", header("NotEqual"), "a 70, b 30"},
		{"RegexNotMatch", header("RegexNotMatch"), "a 70, b 30"},
		{"a plugin that is overwritten", route(both + plugin), "a 70, b 30"},
		{"a plugin that is off", route(lone + ", plugins: [{name: traffic-split, enable: false}]"), "a 100"},
	})
	wantShareUnknownBy(t, "traffic-split", routing, route(lone+plugin))
	wantShareUnknownBy(t, "subset v2", routing, route("backends: [{serviceName: a}, {serviceName: b, subset: v2}]"))
}

func TestApisixStatus(t *testing.T) {
	with := func(conditions string) []object {
		return []object{{router.KindApisixRoute, "cart, generation: 2", "http: [{backends: [{serviceName: a}]}] STATUS conditions: [" + conditions + "]"}}
	}
	const unavailable = "{type: ResourcesAvailable, status: 'False', observedGeneration: 1, message: why}"
	testSplits(t, router.APISIX{Namespace: "shop", Name: "cart"}, []splitCase{
		{"refused", with("{type: Accepted, status: 'False', observedGeneration: 2, message: why}"), "a 100 rejected: why"},
		{"refused before an edit", with("{type: Accepted, status: 'False', observedGeneration: 1}"), "a 100"},
		{"version 1 keeps the first generation that failed", with(unavailable), "a 100 rejected: why"},
		{"left by version 1", with(unavailable + ", {type: Accepted, status: 'True', observedGeneration: 2}"), "a 100"},
	})
}
