package router_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

func withSpec(t *testing.T, kind model.Kind, spec string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{apiVersion: example/v1, kind: "+kind.Short()+", spec: "+spec+"}"), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestWhatFlaggerWouldOverwrite(t *testing.T) {
	for name, c := range map[string]struct {
		kind         model.Kind
		live, canary string
		lost         []string
	}{
		"a plain VirtualService": {router.KindVirtualService, `{hosts: [cart], http: [{route: [{destination: {host: cart}}]}]}`, `{}`, nil},
		"a gateway, a host and a timeout": {
			router.KindVirtualService, `{hosts: [shop.example], gateways: [public], http: [{timeout: 3s}]}`, `{timeout: 5s}`,
			[]string{"- gateways: public", "- hosts: shop.example", "- http.timeout: 3s"},
		},
		"the same, carried over": {
			router.KindVirtualService, `{hosts: [shop.example], gateways: [public], http: [{timeout: 3s}]}`,
			`{hosts: [shop.example], gateways: [public], timeout: 3s}`, nil,
		},
		"an HTTPRoute with the server's defaults": {
			router.KindHTTPRoute, `{parentRefs: [{kind: Gateway, name: edge}], rules: [{matches: [{path: {type: PathPrefix, value: /}}]}]}`,
			`{gatewayRefs: [{name: edge}]}`, nil,
		},
		"a filter, whose value stays hidden": {
			router.KindHTTPRoute, `{rules: [{filters: [{requestHeaderModifier: {set: [{name: token, value: hunter2}]}}]}]}`, `{}`,
			[]string{"- rules.filters.requestHeaderModifier.set.name: token", "- rules.filters.requestHeaderModifier.set.value: …"},
		},
	} {
		service, _ := withSpec(t, model.KindCanary, c.canary).Object["spec"].(map[string]any)
		if lost := router.Lost(withSpec(t, c.kind, c.live), flagger.ProjectRouter(c.kind, "cart", service)); !slices.Equal(lost, c.lost) {
			t.Errorf("%s: lost %q, want %q", name, lost, c.lost)
		}
	}
}

func TestAddCanaryMovesNoTraffic(t *testing.T) {
	stable, canary := router.Side{Service: "cart"}, router.Side{Service: "cart-canary"}
	for spec, refusal := range map[string]string{
		`{weighted: {services: [{name: cart}]}}`:                                 "",
		`{weighted: {services: [{name: cart}, {name: cart-canary, weight: 0}]}}`: "",
		`{weighted: {services: [{name: cart}, {name: cart-canary}]}}`:            "traffic already",
		`{weighted: {services: [{name: cart}, {name: old, weight: 0}]}}`:         "also leads to old",
		`{weighted: {services: [{name: old}]}}`:                                  "no route",
	} {
		object := withSpec(t, router.KindTraefikService, spec)
		err := router.AddCanary(object, stable, canary, nil)
		if refusal != "" {
			if err == nil || !strings.Contains(err.Error(), refusal) {
				t.Errorf("%s: got %v, want %q", spec, err, refusal)
			}
			continue
		}
		want := withSpec(t, router.KindTraefikService, `{weighted: {services: [{name: cart, weight: 100}, {name: cart-canary, weight: 0}]}}`)
		if got, _ := object.MarshalJSON(); err != nil || !equality.Semantic.DeepEqual(object, want) {
			t.Errorf("%s became %s (%v)", spec, got, err)
		}
	}
}
