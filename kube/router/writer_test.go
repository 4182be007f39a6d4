package router_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

func TestWithdrawLeavesTheCanaryNothingOfWhatFlaggerWrote(t *testing.T) {
	all := contracts()
	for _, app := range []string{"istio", "istio-affinity", "gateway", "gateway-affinity", "traefik", "nginx"} {
		t.Run(app, func(t *testing.T) {
			c := all[slices.IndexFunc(all, func(c contract) bool { return c.fixture == "flagger-"+app })]
			objects := captured(t, c.fixture)
			toCanary := func() (routes int) {
				got := evaluate(c.routing, objects)
				checkRules(t, got)
				for _, route := range got.Routes {
					if !slices.ContainsFunc(route.Backends, func(b model.Backend) bool { return b.Share.IsPositive() }) {
						t.Errorf("rule %s leads nowhere", route.Rule)
					}
					if slices.ContainsFunc(route.Backends, func(b model.Backend) bool {
						return strings.HasSuffix(b.Name, "-canary") && (!b.Share.IsKnownZero() || b.Weight.IsPositive())
					}) {
						routes++
					}
				}
				return routes
			}
			if toCanary() == 0 {
				t.Fatal("the fixture sends the canary nothing")
			}
			for i := range objects {
				router.Withdraw(&objects[i], app+"-primary", app+"-canary")
			}
			if toCanary() > 0 {
				t.Errorf("it still has %s", evaluate(c.routing, objects))
			}
		})
	}
}

func TestWithdrawEndsMirrorsAndMatchesAndKeepsTheRest(t *testing.T) {
	for name, tc := range map[string]struct{ before, after object }{
		"Istio's mirror, beside another app's route": {
			object{router.KindVirtualService, "cart", `http: [{route: [{destination: {host: cart-primary}}], timeout: 3s,
				mirror: {host: cart-canary.shop.svc}, mirrorPercentage: {value: 5}}, {route: [{destination: {host: search-canary}}]}]`},
			object{router.KindVirtualService, "cart", `http: [{route: [{destination: {host: cart-primary}}], timeout: 3s},
				{route: [{destination: {host: search-canary}}]}]`},
		},
		"Gateway API's mirror": {
			object{router.KindHTTPRoute, "cart", `rules: [{filters: [{type: URLRewrite}, {requestMirror: {backendRef: {name: cart-canary}}}]}]`},
			object{router.KindHTTPRoute, "cart", `rules: [{filters: [{type: URLRewrite}]}]`},
		},
		"nginx's header": {
			object{router.KindIngress, `cart, annotations: {x/canary: "true", x/canary-by-header: beta, x/canary-by-header-value: "1"}`, ""},
			object{router.KindIngress, `cart, annotations: {x/canary: "true"}`, ""},
		},
	} {
		got, want := tc.before.parse(t), tc.after.parse(t)
		router.Withdraw(&got, "cart-primary", "cart-canary")
		if diff := cmp.Diff([]unstructured.Unstructured{want}, []unstructured.Unstructured{got}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func withSpec(t *testing.T, kind model.Kind, spec string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{apiVersion: example/v1, kind: "+kind.Short()+", spec: "+spec+"}"), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestAddCanaryMovesNoTraffic(t *testing.T) {
	stable, canary := router.BackendName{Service: "cart"}, router.BackendName{Service: "cart-canary"}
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

func TestReturnWeightKeepsEveryBackendAndUnknownFields(t *testing.T) {
	in := func(name string) router.Destination {
		return router.Destination{Service: model.Ref{Kind: model.KindService, Name: name}}
	}
	for kind, spec := range map[model.Kind]string{
		router.KindVirtualService: `{tcp: [{later: 1, route: [{destination: {host: cart}, weight: %d}, {destination: {host: cart-canary}, weight: %d, later: 2}]}]}`,
		router.KindGRPCRoute:      `{rules: [{backendRefs: [{name: cart-canary, namespace: pay, weight: 5}, {name: cart, weight: %d}, {name: cart-canary, weight: %d}]}]}`,
		router.KindTraefikService: `{weighted: {sticky: {}, services: [{name: cart, weight: %d, later: 1}, {name: cart-canary, weight: %d}]}}`,
	} {
		got := withSpec(t, kind, fmt.Sprintf(spec, 40, 60))
		router.ReturnWeight(got, in("cart"), in("cart-canary"))
		if diff := cmp.Diff(withSpec(t, kind, fmt.Sprintf(spec, 100, 0)), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", kind, diff)
		}
	}
}
