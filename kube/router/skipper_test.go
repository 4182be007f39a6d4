package router_test

import (
	"testing"

	"github.com/signalbox-console/signalbox/kube/router"
)

func TestSkipperPredicates(t *testing.T) {
	const key = "zalando.org/skipper-predicate: "
	with := func(main, canary string) []object {
		return []object{
			ingress("cart", key+"'"+main+"'", backend("/", "cart", "http")),
			ingress("cart-canary", key+"'"+canary+`', zalando.org/backend-weights: '{"a": 7, "b": 3}'`, backend("/", "a", "http"), backend("/", "b", "http")),
		}
	}
	routing := router.Skipper{Namespace: "shop", Ingress: "cart", CanaryIngress: "cart-canary"}
	testSplits(t, routing, []splitCase{
		{"Flagger's own", with("", "Weight(100)"), "a 70, b 30"},
		{"copied", with(`Method("GET")&&Cookie("x", "in")`, `Weight(100) && Cookie("x", "in") && Method("GET")`), "a 70, b 30"},
		{"different, but disabled", with("", `False() && Method("GET")`), "cart 100"},
	})
	wantShareUnknownBy(t, "skipper-predicate", routing, with("", `Weight(100) && Method("GET")`))
}
