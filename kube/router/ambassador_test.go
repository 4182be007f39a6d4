package router_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// wantShareUnknownBy checks that the share is unknown, and that a gap names the setting.
func wantShareUnknownBy(t *testing.T, setting string, routing model.Router, objects []object) {
	t.Helper()
	var parsed []unstructured.Unstructured
	for _, o := range objects {
		parsed = append(parsed, o.parse(t))
	}
	got := evaluate(routing, parsed)
	if _, known := got.Share.Get(); known || !strings.Contains(fmt.Sprint(got.Unknown), setting) {
		t.Errorf("got a share of %v with the gaps %v, want it unknown by %s", got.Share, got.Unknown, setting)
	}
}

func TestAmbassadorGroups(t *testing.T) {
	pair := func(base, canary string) []object {
		return []object{{router.KindMapping, "cart", "service: a, " + base}, {router.KindMapping, "cart-canary", "service: b, " + canary}}
	}
	routing := router.Ambassador{Namespace: "shop", Mapping: "cart", CanaryMapping: "cart-canary"}
	testSplits(t, routing, []splitCase{
		{"a lone Mapping's weight is ignored", pair("weight: 0", "")[:1], "a 100"},
		{"the same headers", pair("headers: {x: one, z: true}", "headers: {z: true, x: one}, weight: 30"), "a 70, b 30"},
		{"a field that may differ", pair("timeout_ms: 5", "weight: 30"), "a 70, b 30"},
		{"weights under 100", pair("weight: 0", "weight: 30"), "a 0, b 30, the rest 70, external"},
		{"weights over 100", pair("weight: 80", "weight: 30"), "malformed"},
		{"one weight over 100", pair("", "weight: 130"), "malformed"},
		{"a weight in words", pair("", "weight: half"), "malformed"},
		{"another prefix", pair("prefix: /new/", "prefix: /, weight: 30"), "a 100; b 100, unsupported"},
		{"another header", pair("headers: {x: one}", "headers: {x: two}, weight: 30"), "a 100; b 100, unsupported"},
		{"another precedence", pair("precedence: 1", "weight: 30"), "unsupported"},
	})
	wantShareUnknownBy(t, "hostname", routing, pair("hostname: shop.test", "weight: 30"))
	wantShareUnknownBy(t, "load_balancer", routing, pair("load_balancer: {policy: maglev}", "weight: 30"))
}
