package dump_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// traceCase has a request as HOST/PATH, perhaps followed by a header or a cookie, as in "cookie:beta=always".
type traceCase struct {
	name          string
	given         edit
	request, want string
}

const (
	viaSplit  = "cart-primary 70%, cart-canary 30%"
	viaCanary = "cart-canary 100%"
	viaWeb    = "web 100%"
)

func testTraces(t *testing.T, r routing, cases []traceCase) {
	t.Helper()
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			address, extra, _ := strings.Cut(tc.request, " ")
			host, rest, _ := strings.Cut(address, "/")
			on, pair, _ := strings.Cut(extra, ":")
			values, _ := url.ParseQuery(pair)
			named := map[string]url.Values{on: values}
			request := &model.Request{Scheme: "https", Method: "GET", Host: host, Path: "/" + rest, Header: named["header"], Cookies: named["cookie"]}
			trace := snapshotOf(t, all(canary(r), otherApp(), tc.given), feed.Selection{Request: request}).Trace
			var got []string
			if trace.Route != nil {
				for _, b := range trace.Route.Backends {
					if b.Share.IsPositive() {
						got = append(got, fmt.Sprintf("%s %s%%", b.Name, b.Share))
					}
				}
			}
			if len(trace.Failures) > 0 {
				got = append(got, "fails")
			}
			if len(trace.Unknown) > 0 {
				got = append(got, "unknown")
			}
			if got := strings.Join(got, ", "); got != tc.want {
				t.Errorf("got %q, want %q: %s %v %v %v", got, tc.want, trace.Why, trace.Failures, trace.Unknown, trace.Others)
			}
		})
	}
}

func TestTraceThroughTraefik(t *testing.T) {
	rival := func(match string, priority int, services string) edit {
		return ingressRoute("rival", route(match, priority, services))
	}
	const onAPI = onShop + ` && PathPrefix("/api")`
	testTraces(t, traefik(), []traceCase{
		{"the split", all(), "shop.test/", viaSplit},
		{"another host", all(), "other.test/", "unknown"},
		{"the longer rule", rival(onAPI, 0, toWeb), "shop.test/apiary", viaWeb},
		{"a priority outranks length", rival(onAPI, 1, toWeb), "shop.test/api", viaSplit},
		{"a rule that is dropped", rival(onAPI, 0, "{name: gone, port: 80}"), "shop.test/api", viaSplit},
		{"only for plain HTTP", all(rival(onAPI, 0, toWeb), patch("IngressRoute/rival", "spec: {entryPoints: [web]}")), "shop.test/api", viaSplit},
		{"a header", rival(onShop+` && Header("X-Beta", "1")`, 0, toCanary), "shop.test/ header:x-beta=1", viaCanary},
		{"a tie", rival(onShop, 0, toWeb), "shop.test/", viaSplit + ", unknown"},
		{"the client's address", rival(onShop+` && ClientIP("10.0.0.0/8")`, 0, toWeb), "shop.test/", viaWeb + ", unknown"},
		{"the only rule is dropped", drop("Service/cart-canary"), "shop.test/", "fails"},
	})
}

func TestTraceThroughAGateway(t *testing.T) {
	rival := func(match string) edit {
		return httpRoute("rival", "{matches: [{"+match+"}], backendRefs: ["+toWeb+"]}")
	}
	wildcard := all(rival("path: {value: /api}"), patch("HTTPRoute/rival", `spec: {hostnames: ["*.test"]}`))
	testTraces(t, gatewayAPI(), []traceCase{
		{"the longer prefix", rival("path: {value: /api}"), "shop.test/api/v1", viaWeb},
		{"a prefix is whole segments", rival("path: {value: /api}"), "shop.test/apiary", viaSplit},
		{"more headers", rival(`headers: [{name: X-Beta, value: "1"}]`), "shop.test/ header:x-beta=1", viaWeb},
		{"an exact host outranks a path", wildcard, "shop.test/api", viaSplit},
		{"a wildcard host", wildcard, "other.test/api", viaWeb},
		{"an empty canary", canaryPods(0, 2), "shop.test/", viaSplit + ", fails"},
		{"a route that is rejected", patch("HTTPRoute/cart", "status: {parents: ["+accepted("False", 2)+"]}"), "shop.test/", "fails"},
	})
}

func TestTraceThroughIstio(t *testing.T) {
	const api, web = "{match: [{uri: {prefix: /api}}], route: [{destination: {host: web}}]}", "{route: [{destination: {host: web}}]}"
	split := destinations("host: cart-primary", "host: cart-canary", 30)
	delegated := all(patch("VirtualService/cart", "spec: {hosts: null, gateways: null}"),
		virtualService("root", "{match: [{uri: {prefix: /cart}}], delegate: {name: cart}}, "+web))
	testTraces(t, istio(), []traceCase{
		{"the first that matches", virtualService("cart", api+", "+split), "shop.test/api", viaWeb},
		{"none after a catch-all", virtualService("cart", split+", "+api), "shop.test/api", viaSplit},
		{"a delegate", delegated, "shop.test/cart", viaSplit},
		{"past a delegate", delegated, "shop.test/", viaWeb},
	})
}

func TestTraceThroughNginx(t *testing.T) {
	opts := all(canaryAnnotation("canary-by-header", "x-beta"), canaryAnnotation("canary-by-cookie", "beta"))
	testTraces(t, nginx(), []traceCase{
		{"the weight", opts, "shop.test/cart", viaSplit},
		{"a header", opts, "shop.test/cart header:x-beta=always", viaCanary},
		{"a cookie", opts, "shop.test/cart cookie:beta=always", viaCanary},
		{"a cookie that opts out", opts, "shop.test/cart cookie:beta=never", "cart-primary 100%"},
		{"another value", opts, "shop.test/cart cookie:beta=maybe", viaSplit},
		{"another Ingress to the same backend", ingress("admin", "admin.test", path("/", "cart-primary", 80)), "admin.test/", viaSplit},
		{"an empty canary", canaryPods(0, 2), "shop.test/cart", "cart-primary 100%"},
		{"an empty main backend", all(opts, stablePods(0, 4)), "shop.test/cart cookie:beta=always", viaCanary + ", fails"},
	})
}
