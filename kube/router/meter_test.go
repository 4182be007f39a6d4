package router_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// counts takes a series as in "requests service=cart".
func counts(meter prometheus.Meter, series string) bool {
	words := strings.Fields(series)
	if meter.Family == nil || meter.Family.Counter != words[0] {
		return false
	}
	values := map[string]string{}
	for _, word := range words[1:] {
		label, value, _ := strings.Cut(word, "=")
		values[label] = value
	}
	labels, patterns := slices.Clone(meter.Family.Labels), slices.Clone(meter.Patterns)
	if label, pattern, fixed := strings.Cut(meter.Family.Fixed, "="); fixed {
		labels, patterns = append(labels, label), append(patterns, strings.Trim(pattern, `~"`))
	}
	for i, label := range labels {
		if !regexp.MustCompile("^(?:" + patterns[i] + ")$").MatchString(values[label]) {
			return false
		}
	}
	return true
}

// testMeters wants, for each series, the backend that counts it, or else a part of the reason why none can.
func testMeters(t *testing.T, provider string, r *model.Release, want map[string]string) {
	t.Helper()
	r.Provider = provider
	route := r.Routes[len(r.Routes)-1]
	for series, want := range want {
		var owners []string
		why := ""
		for _, b := range route.Backends {
			meter := router.Meter(r, route, b)
			if why = meter.WhyNot; counts(meter, series) {
				owners = append(owners, meter.Backend)
			}
		}
		if got := strings.Join(owners, ", "); why == "" && got != want || why != "" && (want == "" || !strings.Contains(why, want)) {
			t.Errorf("%s, %s: got %q, want %q", provider, series, got+why, want)
		}
	}
}

func capturedRelease(t *testing.T, fixture string) *model.Release {
	all := contracts()
	return evaluate(all[slices.IndexFunc(all, func(c contract) bool { return c.fixture == fixture })].routing, captured(t, fixture)).Release
}

// The series are written from each proxy's documentation and source.
func TestMetersTellTheSidesApart(t *testing.T) {
	const (
		traefik = "traefik_service_requests_total service="
		istio   = "istio_requests_total destination_service_namespace=shop destination_service_name="
		nginx   = "nginx_ingress_controller_requests namespace=shop service="
		linkerd = "response_total dst_namespace=shop dst_service="
		envoy   = "envoy_cluster_upstream_rq envoy_cluster_name="
	)
	for provider, want := range map[string]map[string]string{
		"traefik": {
			traefik + "shop-traefik-primary-80@kubernetescrd": "traefik-primary", traefik + "shop-traefik-canary-80@kubernetescrd": "traefik-canary",
			traefik + "shop-traefik-canary-8080@kubernetescrd": "", traefik + "workshop-traefik-canary-80@kubernetescrd": "",
		},
		"istio": {
			istio + "istio-primary reporter=source": "istio-primary", istio + "istio-canary reporter=waypoint": "istio-canary",
			istio + "istio-canary reporter=destination": "",
		},
		"nginx":       {nginx + "nginx": "nginx", nginx + "nginx canary=shop-nginx-canary-80": "nginx-canary", nginx + "web": ""},
		"smi:linkerd": {linkerd + "smi-canary direction=outbound": "smi-canary", linkerd + "smi-canary direction=inbound": ""},
		"contour":     {envoy + "shop_contour-primary_80": "contour-primary", envoy + "shop_contour-canary_80": "contour-canary"},
		"gloo":        {envoy + "shop-gloo-primaryupstream-80_shop": "gloo-primary", envoy + "shop-gloo-canaryupstream-80_shop": "gloo-canary"},
		"kuma":        {envoy + "kuma-primary_shop_svc_80": "kuma-primary", envoy + "kuma-canary_shop_svc_80": "kuma-canary"},
		"apisix":      {"apisix_http_status": "cannot be told apart"},
		"skipper":     {"any": "give your own"},
	} {
		name, _, _ := strings.Cut(provider, ":")
		testMeters(t, provider, capturedRelease(t, "flagger-"+name), want)
	}
	testMeters(t, "istio+nginx", capturedRelease(t, "argo-nginx"), map[string]string{nginx + "nginx canary=shop-nginx-canary-80": "nginx-canary"})
	testMeters(t, "kubernetes", &model.Release{Routes: []model.Route{{Object: model.Ref{Kind: model.KindService}, Backends: make([]model.Backend, 1)}}},
		map[string]string{"any": "no router"})
}

func TestIstioSubsetsAreCountedAtTheirPods(t *testing.T) {
	const pod = "istio_requests_total destination_workload_namespace=shop pod="
	r := capturedRelease(t, "argo-subsets")
	testMeters(t, "istio", r, map[string]string{"any": "no label for a subset"})
	backends := r.Routes[0].Backends
	for i, owner := range []string{"cart-aaa", "cart-bbb"} {
		backends[i].Groups = []model.PodGroup{{Owner: model.Ref{Name: owner}}}
	}
	testMeters(t, "istio", r, map[string]string{
		pod + "cart-aaa-x2x reporter=destination": backends[0].Name, pod + "cart-bbb-x2x reporter=destination": backends[1].Name, pod + "cart-bbb-x2x reporter=source": "",
	})
}

func TestAGatewaysMeterIsThatOfItsController(t *testing.T) {
	const traefik = "traefik_service_requests_total service="
	for controller, want := range map[string]map[string]string{
		"traefik.io/gateway-controller": {
			traefik + "shop-cart-80@kubernetesgateway": "cart", traefik + "shop-cart-canary-http-80@kubernetesgateway": "cart-canary",
			traefik + "httproute-shop-cart-gw-edge-public-ep-web-0-ab12-svc-shop-cart-canary-1@kubernetesgateway": "cart-canary",
			traefik + "shop-cart-80@kubernetescrd": "",
		},
		"istio.io/gateway-controller":                   {"istio_requests_total reporter=source destination_service_namespace=shop destination_service_name=cart": "cart"},
		"gateway.envoyproxy.io/gatewayclass-controller": {"any": "cannot be told apart"},
		"example.org/other":                             {"any": "no queries for example.org/other"},
	} {
		route := object{router.KindHTTPRoute, "cart", fmt.Sprintf(`parentRefs: [{name: public}], rules: [{backendRefs: [{name: cart, port: 80}, {name: cart-canary, port: 80}]}]`+
			` STATUS parents: [{controllerName: %s, parentRef: {name: public}, conditions: [{type: Accepted, status: "True"}]}]`, controller)}
		routing := router.GatewayAPI{Kind: router.KindHTTPRoute, Namespace: "shop", Name: "cart"}
		testMeters(t, "gatewayapi:v1", evaluate(routing, []unstructured.Unstructured{route.parse(t)}).Release, want)
	}
}
