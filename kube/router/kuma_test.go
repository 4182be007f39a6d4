package router_test

import (
	"testing"

	"github.com/signalbox-console/signalbox/kube/router"
)

func TestKumaTags(t *testing.T) {
	with := func(tags string) []object {
		return []object{{router.KindTrafficRoute, "/cart", "conf: {destination: {kuma.io/service: a_shop_svc_80, " + tags + "}}"}}
	}
	testSplits(t, router.SingleObject{Kind: router.KindTrafficRoute, Name: "cart"}, []splitCase{
		{"a zone of the mesh", with("kuma.io/zone: east"), "a 100, external"},
		{"a label of the node", with("topology.kubernetes.io/zone: east"), "a 100, external"},
		{"any zone", with("kuma.io/zone: '*'"), "a 100"},
		{"a tag that the Service implies", with("k8s.kuma.io/namespace: shop"), "a 100"},
	})
}
