package router_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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
					if slices.ContainsFunc(route.Backends, func(b model.Backend) bool { return strings.HasSuffix(b.Name, "-canary") && !b.Share.IsKnownZero() }) {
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
