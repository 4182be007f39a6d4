package router_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/router"
)

func TestOnlyABackendMentionsAService(t *testing.T) {
	for _, c := range []struct {
		kind, spec string
		want       bool
	}{
		{"Ingress", `{rules: [{host: cart-canary.example.com, http: {paths: [{backend: {service: {name: cart}}}]}}], tls: [{secretName: cart-canary}]}`, false},
		{"Ingress", `{rules: [{http: {paths: [{backend: {service: {name: cart-canary}}}]}}]}`, true},
		{"Ingress", `{defaultBackend: {service: {name: cart-canary}}}`, true},
		{"VirtualService", `{hosts: [cart-canary.example.com], http: [{route: [{destination: {host: cart-canary.example.com}}]}]}`, false},
		{"VirtualService", `{http: [{route: [{destination: {host: cart-canary.other.svc.cluster.local}}]}]}`, false},
		{"VirtualService", `{tcp: [{route: [{destination: {host: cart-canary.shop.svc.cluster.local}}]}]}`, true},
		{"VirtualService", `{http: [{mirror: {host: cart-canary}}]}`, true},
		{"HTTPRoute", `{hostnames: [cart-canary.example.com], rules: [{backendRefs: [{name: cart-canary, namespace: other}]}]}`, false},
		{"HTTPRoute", `{rules: [{backendRefs: [{name: cart-canary, weight: 0}]}]}`, true},
		{"HTTPRoute", `{rules: [{filters: [{requestMirror: {backendRef: {name: cart-canary}}}]}]}`, true},
		{"IngressRoute", `{routes: [{middlewares: [{name: cart-canary}], services: [{name: cart-canary, kind: TraefikService}]}]}`, false},
		{"IngressRoute", `{routes: [{services: [{name: cart-canary, port: 80}]}]}`, true},
		{"TraefikService", `{mirroring: {name: cart, mirrors: [{name: cart-canary}]}}`, true},
	} {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{apiVersion: a/v1, kind: "+c.kind+", metadata: {namespace: shop}, spec: "+c.spec+"}"), object); err != nil {
			t.Fatal(err)
		}
		if got := router.Mentions(object, "cart-canary"); got != c.want {
			t.Errorf("%s %s: got %t", c.kind, c.spec, got)
		}
	}
}
