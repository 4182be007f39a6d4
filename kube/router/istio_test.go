package router_test

import (
	"testing"

	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

func virtualService(spec string, more ...object) []object {
	return append(more, object{router.KindVirtualService, "cart", spec})
}

func TestIstio(t *testing.T) {
	const a, subset = "route: [{destination: {host: a}}]", "http: [{route: [{destination: {host: a, subset: v1}}]}]"
	rule := func(name, host string) object {
		return object{router.KindDestinationRule, name, "host: " + host + ", subsets: [{name: v1, labels: {v: one}}]"}
	}
	host := func(host string) []object {
		return virtualService("tcp: [{route: [{destination: {host: " + host + "}}]}]")
	}
	testSplits(t, router.Istio{Namespace: "shop", Name: "cart"}, []splitCase{
		{"a lone destination", virtualService("http: [{route: [{destination: {host: a}, weight: 0}]}]"), "a 100"},
		{"an absent weight is 0", virtualService("http: [{route: [{destination: {host: a}}, {destination: {host: b}, weight: 5}]}]"), "a 0, b 100"},
		{"a redirect", virtualService("http: [{redirect: {uri: /}}, {" + a + "}]"), "a 100"},
		{"a full name", host("a.pay.svc.cluster.local"), "pay/a 100"},
		{"half a name", host("a.pay"), "pay/a 100, external"},
		{"an outside host", host("api.example.com"), "api.example.com 100, external"},
		{"another cluster", host("a.pay.svc.clusterset.local"), "pay/a 100, external"},
		{"a header", virtualService("http: [{match: [{headers: {x-canary: {exact: insider}}}], " + a + "}]"), "if header x-canary=insider: a 100"},
		{"a header or a path", virtualService("http: [{match: [{headers: {x: {}}}, {uri: {prefix: /b}}], " + a + "}]"), "a 100"},
		{"everyone else", virtualService("http: [{match: [{withoutHeaders: {x: {}}}], " + a + "}]"), "a 100"},
		{
			"credentials", virtualService("http: [{match: [{headers: {Authorization: {prefix: hunter2}, cookie: {regex: token=hunter2}}, queryParams: {api_key: {exact: hunter2}}}], " + a + "}]"),
			"if header Authorization=***, header cookie~***, query api_key=***: a 100",
		},
		{"a whole mirror", virtualService("http: [{mirror: {host: b}, " + a + "}]"), "a 100, b 100 mirrored"},
		{
			"partial mirrors", virtualService("http: [{mirror: {host: b}, mirrorPercentage: {value: 2.5}, mirrors: [{destination: {host: c}, percentage: {}}], " + a + "}]"),
			"a 100, b 2.5 mirrored, c 0 mirrored",
		},
		{"a subset", virtualService(subset, rule("any", "a.shop.svc.cluster.local")), "a[v=one] 100"},
		{"a subset in the root namespace", virtualService(subset, rule("istio-system/any", "a.shop.svc.cluster.local")), "a[v=one] 100"},
		{"another host's subset", virtualService(subset, rule("any", "b")), "a[] 100 (has no subset v1)"},
	})
	if got := split(t, router.Istio{Namespace: "shop", Name: "cart"}, virtualService(subset), router.KindDestinationRule); got != "a[] 100, forbidden, external" {
		t.Errorf("a subset that cannot be read: got %q", got)
	}
	own := router.Istio{Namespace: "shop", Name: "cart", DestinationRule: model.Ref{Kind: router.KindDestinationRule, Namespace: "shop", Name: "own"}}
	testSplits(t, own, []splitCase{{
		"only the rules of the release's host",
		virtualService("http: [{route: [{destination: {host: b, subset: v1}}]}, {route: [{destination: {host: a, subset: v1}}]}]", rule("own", "a"), rule("other", "b")),
		"a[v=one] 100",
	}})
}
