package router_test

import (
	"fmt"
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

func TestSetWeightLeavesASessionsRuleInAGatewayRoute(t *testing.T) {
	for kind, match := range map[string]string{"HTTPRoute": "method: GET", "GRPCRoute": "method: {service: Cart}"} {
		at := func(weight int) *unstructured.Unstructured {
			var object unstructured.Unstructured
			if err := yaml.Unmarshal(fmt.Appendf(nil, `{kind: %s, metadata: {namespace: shop}, spec: {rules: [
				{matches: [{headers: [{name: Cookie, value: canary}]}], backendRefs: [{name: cart, weight: 0}, {name: cart-canary, weight: 100}]},
				{matches: [{%s}], backendRefs: [{name: cart, weight: %d}, {name: cart-canary, weight: %d}]}]}}`, kind, match, 100-weight, weight), &object); err != nil {
				t.Fatal(err)
			}
			return &object
		}
		side := func(name string) router.Destination {
			return router.Destination{Service: model.Ref{Kind: model.KindService, Namespace: "shop", Name: name}}
		}
		got := at(0)
		if router.SetWeight(got, side("cart"), side("cart-canary"), 20); !reflect.DeepEqual(got, at(20)) {
			t.Errorf("got %v", got)
		}
	}
}
