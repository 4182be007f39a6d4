package router_test

import (
	"testing"

	"github.com/signalbox-console/signalbox/kube/router"
)

func TestTraefik(t *testing.T) {
	weighted := func(name, services string) object {
		return object{router.KindTraefikService, name, "weighted: {services: [" + services + "]}"}
	}
	cart := func(services string) []object { return []object{weighted("cart", services)} }
	legacy := object{router.KindLegacyTraefikService, "cart", "weighted: {services: [{name: old}]}"}
	testSplits(t, router.Traefik{Namespace: "shop", Name: "cart"}, []splitCase{
		{"weights", cart("{name: a, weight: 60, port: 80}, {name: b, weight: 40, port: http}"), "a 60, b 40"},
		{"weights are relative", cart("{name: a, weight: 100}, {name: b, weight: 100}"), "a 50, b 50"},
		{"an absent weight is 1", cart("{name: a}, {name: b, weight: 100}"), "a 1, b 99"},
		{"a written 0 is 0", cart("{name: a, weight: 0}, {name: b}"), "a 0, b 100"},
		{"all zero", cart("{name: a, weight: 0}"), "a 0"},
		{"another namespace", cart("{name: a, namespace: pay}"), "pay/a 100"},
		{"the older group", []object{legacy}, "old 100"},
		{"the newer group wins", append(cart("{name: new}"), legacy), "new 100"},
		{
			"nested", append(cart("{name: a}, {name: inner, kind: TraefikService}"), weighted("inner", "{name: b, weight: 3}, {name: c}")),
			"a 50, b 37.5, c 12.5",
		},
		{"a cycle", cart("{name: a}, {name: cart, kind: TraefikService}"), "a 50, cart 50 (leads back to itself)"},
		{"another provider", cart("{name: api@file, kind: TraefikService}"), "api@file 100, external"},
		{
			"mirroring", []object{{router.KindTraefikService, "cart", "mirroring: {name: a, mirrors: [{name: b, percent: 20}, {name: c}]}"}},
			"a 100, b 20 mirrored, c 0 mirrored",
		},
		{"no such object", nil, "missing"},
		{"no split", []object{{router.KindTraefikService, "cart", ""}}, "malformed"},
		{"a negative weight", cart("{name: a, weight: -1}"), "malformed"},
		{"a weight in words", cart("{name: a, weight: half}"), "malformed"},
	})
}
