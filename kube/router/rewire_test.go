package router_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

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

func TestAddCanaryMovesNoTraffic(t *testing.T) {
	stable, canary := router.Side{Service: "cart"}, router.Side{Service: "cart-canary"}
	for spec, refusal := range map[string]string{
		`{weighted: {services: [{name: cart}]}}`:                                 "",
		`{weighted: {services: [{name: cart}, {name: cart-canary, weight: 0}]}}`: "",
		`{weighted: {services: [{name: cart}, {name: cart-canary}]}}`:            "traffic already",
		`{weighted: {services: [{name: cart}, {name: old, weight: 5}]}}`:         "also leads to old",
		`{weighted: {services: [{name: old}]}}`:                                  "does not lead to cart",
		`{mirroring: {name: cart}}`:                                              "no route",
	} {
		object := withSpec(t, router.KindTraefikService, spec)
		err := router.AddCanary(object, stable, canary, []int{0})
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
