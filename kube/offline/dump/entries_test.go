package dump_test

import "testing"

const (
	toCanary = "{name: cart-canary, port: 80}"
	toStable = "{name: cart-primary, port: 80}"
	toWeb    = "{name: web, port: 80}"
)

func TestTraefikEntries(t *testing.T) {
	const noEntry, oldGroup = "warning no-entry TraefikService/cart", "apiVersion: traefik.containo.us/v1alpha1"
	only := func(services string) edit { return ingressRoute("cart", route(onShop, 0, services)) }
	rival := func(match string, priority int, services string) edit {
		return all(otherApp(), ingressRoute("rival", route(match, priority, services)))
	}
	deleted := all(drop("IngressRoute/cart"), rival(`Host("web.test")`, 0, toWeb))
	testBoth(t, traefik(), []verdictCase{
		{"a host and a path", ingressRoute("cart", route(onShop+` && PathPrefix("/cart")`, 0, toSplit)),
			healthy, "shop.test, path /cart by IngressRoute/cart gets 30%"},
		{"the older API group", all(patch("IngressRoute/cart", oldGroup), patch("TraefikService/cart", oldGroup)), healthy, "shop.test by IngressRoute/cart"},
		{"one API group each", all(rival(`Host("web.test")`, 0, toWeb), patch("IngressRoute/rival", oldGroup), patch("TraefikService/cart", oldGroup)),
			healthy, "shop.test by IngressRoute/cart"},
		{"from another namespace", all(deleted, ingressRoute("edge/shop", route(onShop, 0, "{name: cart, namespace: shop, kind: TraefikService}"))),
			healthy, "by IngressRoute/shop"},
		{"by Traefik's own name", only("{name: shop-cart@kubernetescrd, kind: TraefikService}"), healthy, "by IngressRoute/cart"},
		{"the kind is not in the dump", drop("IngressRoute"), healthy, "not checked: ingressroutes.traefik.io"},
		{"the only route is deleted", deleted, healthy + ", " + noEntry, "No IngressRoute names it|name: cart, kind: TraefikService"},
		{"the only route is deleted, in the older group", all(deleted, patch("IngressRoute/rival", oldGroup), patch("TraefikService/cart", oldGroup)),
			healthy + ", " + noEntry, ""},
		{"a match that Traefik cannot read", ingressRoute("cart", route(`Hots("shop.test")`, 0, toSplit)), healthy + ", " + noEntry, "Hots is not a matcher"},

		{"behind a mirror", all(otherApp(), only("{name: outer, kind: TraefikService}"),
			put("TraefikService/outer", "spec: {mirroring: {name: cart, kind: TraefikService, mirrors: [{name: web, port: 80, percent: 10}]}}")), healthy, ""},
		{"behind a service of one", all(only("{name: outer, kind: TraefikService}"), traefikService("outer", toSplit)), healthy, "by IngressRoute/cart gets 30%"},
		{"half of an outer split", all(otherApp(), only("{name: outer, kind: TraefikService}"), traefikService("outer", toSplit+", "+toWeb)),
			"progressing 15%", ""},
		{"an outer split with a missing Service", all(only("{name: outer, kind: TraefikService}"), traefikService("outer", toSplit+", {name: gone, port: 80, weight: 0}")),
			"harming 30%, critical broken-reference Service/gone", "drops"},

		{"a rival with a higher priority", rival(onShop, 100, toWeb), "progressing 0%, " + noEntry, "IngressRoute/rival takes all its requests"},
		{"a rival with a longer rule", rival(onShop+` && PathPrefix("/")`, 0, toWeb), "progressing 0%, " + noEntry, "IngressRoute/rival"},
		{"a rival for every host", rival(`PathPrefix("/")`, 100, toWeb), "progressing 0%, " + noEntry, "IngressRoute/rival"},
		{"a rival with a lower priority", rival(onShop, 1, toWeb), healthy, ""},
		{"a rival for one path", rival(onShop+` && PathPrefix("/web")`, 100, toWeb), healthy, ""},
		{"a rival on another entry point", all(rival(onShop, 100, toWeb), patch("IngressRoute/rival", "spec: {entryPoints: [admin]}")), healthy, ""},
		{"a rival that Traefik drops", rival(onShop, 100, "{name: gone, port: 80}"), healthy, ""},

		{"the canary in place of the split", only(toCanary),
			"harming 100%, critical bypass IngressRoute/cart, warning thin-backend Service/cart-canary", "name: cart, kind: TraefikService"},
		{"the stable side in place of the split", only(toStable), "progressing 0%, warning bypass IngressRoute/cart", "move no traffic"},
		{"the canary in front of the split", all(canaryPods(4, 4), rival(onShop, 100, toCanary)), "harming 100%, critical bypass IngressRoute/rival", ""},
		{"a path beside the split", rival(onShop+` && PathPrefix("/api")`, 0, toCanary), healthy + ", warning bypass IngressRoute/rival", "path /api"},
		{"a path beside the split, in the same object", ingressRoute("cart", route(onShop, 0, toSplit), route(onShop+` && PathPrefix("/api")`, 0, toCanary)),
			healthy + ", warning bypass IngressRoute/cart", "path /api"},
		{"a path to the stable side", rival(onShop+` && PathPrefix("/api")`, 0, toStable), healthy, "beside the split: IngressRoute/rival"},
		{"a preview host", rival(`Host("preview.test")`, 0, toCanary), healthy, "beside the split: IngressRoute/rival"},
		{"a preview header", rival(onShop+` && Header("x-preview", "1")`, 0, toCanary), healthy, "beside the split: IngressRoute/rival"},
	})
	testVerdicts(t, promotedCanary(traefik()), []verdictCase{
		{"an idle canary in place of the split", only(toCanary),
			"harming 100%, critical bypass IngressRoute/cart, critical empty-backend Service/cart-canary", "!set its weight"},
		{"an idle preview host", rival(`Host("preview.test")`, 0, toCanary), "idle 0%", ""},
	})
}

func TestGatewayEntries(t *testing.T) {
	const noEntry = healthy + ", warning no-entry HTTPRoute/cart"
	const rejected = "harming 30%, critical broken-reference HTTPRoute/cart, critical no-entry HTTPRoute/cart"
	parents := func(list string) edit { return patch("HTTPRoute/cart", "status: {parents: ["+list+"]}") }
	rival := func(created, rule string) edit {
		return all(otherApp(), httpRoute("rival", rule), patch("HTTPRoute/rival", "metadata: {creationTimestamp: "+created+"}"))
	}
	testBoth(t, gatewayAPI(), []verdictCase{
		{"accepted", all(), healthy, "shop.test by Gateway/public gets 30%"},
		{"a wildcard listener", listeners(`{name: web, hostname: "*.test"}`), healthy, "shop.test by Gateway/public"},
		{"the listener's host", all(listeners("{name: web, hostname: a.test}"), patch("HTTPRoute/cart", "spec: {hostnames: null}")),
			healthy, "a.test by Gateway/public"},
		{"the kind is not in the dump", drop("Gateway"), healthy, "not checked: gateways.gateway.networking.k8s.io"},
		{"no listener for the host", listeners("{name: web, hostname: other.test}"), noEntry, "edge/public has no listener for shop.test"},
		{"no listener of that name", all(parents(""), patch("HTTPRoute/cart", "spec: {parentRefs: [{name: public, namespace: edge, sectionName: tls}]}")),
			noEntry, "no listener tls"},
		{"the Gateway is deleted", all(drop("Gateway"), put("Gateway/edge/other", "")), noEntry, "edge/public does not exist"},
		{"no parentRefs", patch("HTTPRoute/cart", "spec: {parentRefs: null}"), noEntry, "no parentRefs"},

		{"no status", patch("HTTPRoute/cart", "status: null"), noEntry, "No controller has accepted it"},
		{"rejected", parents(accepted("False", 2)), rejected, "NotAllowedByListeners"},
		{"a status that lags behind a weight", parents(accepted("True", 1)), healthy, ""},
		{"rejected by a controller that does not own the Gateway", parents(accepted("False", 2) + ", " + accepted("True", 2)), healthy, ""},
		{"rejected by a removed controller", parents(accepted("False", 1) + ", " + accepted("True", 2)), healthy, ""},
		{"accepted by a removed controller, listed last", parents(accepted("False", 2) + ", " + accepted("True", 1)), rejected, ""},
		{"accepted by a removed controller, listed first", parents(accepted("True", 1) + ", " + accepted("False", 2)), rejected, ""},
		{"rejected for a parent that it no longer has", parents(accepted("True", 2) + `, {parentRef: {name: old}, conditions: [{type: Accepted, status: "False"}]}`),
			healthy, ""},

		{"an older route for the same requests", rival("@96h", "{backendRefs: ["+toWeb+"]}"), "progressing 0%, warning no-entry HTTPRoute/cart", "HTTPRoute/rival"},
		{"a newer route for the same requests", rival("@1h", "{backendRefs: ["+toWeb+"]}"), healthy, ""},
		{"an older route to the canary", all(canaryPods(4, 4), rival("@96h", "{backendRefs: ["+toCanary+"]}")), "harming 100%, critical bypass HTTPRoute/rival", ""},
		{"a path beside the split", rival("@1h", "{matches: [{path: {value: /api}}], backendRefs: ["+toCanary+"]}"),
			healthy + ", warning bypass HTTPRoute/rival", "/api"},
		{"a preview host", all(rival("@96h", "{backendRefs: ["+toCanary+"]}"), patch("HTTPRoute/rival", "spec: {hostnames: [preview.test]}")),
			healthy, "beside the split"},
	})
}

func TestIstioEntries(t *testing.T) {
	const noEntry = healthy + ", warning no-entry VirtualService/cart"
	const delegates = "{match: [{uri: {prefix: /cart}}], delegate: {name: cart, namespace: shop}}"
	asDelegate := patch("VirtualService/cart", "spec: {hosts: null, gateways: null}")
	testBoth(t, istio(), []verdictCase{
		{"a gateway", all(), healthy, "shop.test by Gateway/public gets 30%"},
		{"a wildcard server", istioGateway("*.test"), healthy, "shop.test by Gateway/public"},
		{"a server for this namespace", istioGateway("shop/*"), healthy, "shop.test by Gateway/public"},
		{"the mesh", patch("VirtualService/cart", "spec: {gateways: null}"), healthy, "by VirtualService/cart"},
		{"the kind is not in the dump", drop("Gateway"), healthy, "not checked: gateways.networking.istio.io"},
		{"no server for the host", istioGateway("other.test"), noEntry, "edge/public has no listener for shop.test"},
		{"a server for another namespace", istioGateway("pay/shop.test"), noEntry, ""},
		{"a gateway that does not exist", patch("VirtualService/cart", "spec: {gateways: [edge/gone]}"), noEntry, "edge/gone does not exist"},
		{"not exported to the gateway", patch("VirtualService/cart", `spec: {exportTo: ["."]}`), noEntry, "exportTo"},
		{"exported to the gateway", patch("VirtualService/cart", `spec: {exportTo: [edge]}`), healthy, ""},

		{"a delegate", all(asDelegate, virtualService("edge/root", delegates)), healthy, "shop.test, path /cart by Gateway/public gets 30%"},
		{"a delegate that keeps its hosts", virtualService("edge/root", delegates),
			"harming 30%, critical broken-reference VirtualService/cart", "edge/root|Remove spec.hosts"},
		{"a delegate behind a catch-all", all(asDelegate, virtualService("edge/root", "{route: [{destination: {host: web.example.org}}]}, "+delegates)),
			noEntry, "comes first"},
		{"a path beside the split", virtualService("rival", "{match: [{uri: {prefix: /api}}], route: [{destination: {host: cart-canary}}]}"),
			healthy + ", warning bypass VirtualService/rival", "/api"},
		{"a preview host", all(istioGateway("*"), virtualService("rival", "{route: [{destination: {host: cart-canary}}]}"), patch("VirtualService/rival", "spec: {hosts: [preview.test]}")),
			healthy, "beside the split"},
	})
}

func TestIngressEntries(t *testing.T) {
	testBoth(t, nginx(), []verdictCase{
		{"a host and a path", all(), healthy, "shop.test, path /cart by Ingress/cart gets 30%"},
		{"a second path to the same backend", ingress("cart", "shop.test", path("/cart", "cart-primary", 80)+", "+path("/admin", "cart-primary", 80)),
			healthy, "path /admin by Ingress/cart gets 30%"},
		{"a second Ingress to the same backend", ingress("admin", "admin.test", path("/", "cart-primary", 80)), healthy, "admin.test by Ingress/admin gets 30%"},
		{"a second path to another app", all(otherApp(), ingress("cart", "shop.test", path("/cart", "cart-primary", 80)+", "+path("/web", "web", 80))),
			healthy, "!/web"},
		{"a preview host with a Service of its own", all(byController(service("cart-preview", "app: cart"), pin("cart-preview", "bbb")),
			ingress("early", "preview.test", path("/", "cart-preview", 80))), healthy, ""},
	})
}

func TestAKindThatTheDumpListsIsChecked(t *testing.T) {
	for _, r := range []routing{traefik(), gatewayAPI(), istio(), nginx()} {
		testVerdicts(t, canary(r), []verdictCase{{r.provider, all(), healthy, "!not checked"}})
	}
}

func TestContourIncludes(t *testing.T) {
	testVerdicts(t, canary(contour()), []verdictCase{
		{"included by a root", all(), healthy, "shop.test by HTTPProxy/root gets 30%"},
		{"included twice over", all(put("HTTPProxy/team", "spec: {includes: [{name: cart}]}"), patch("HTTPProxy/edge/root", "spec: {includes: [{name: team, namespace: shop}]}")),
			healthy, "shop.test by HTTPProxy/root"},
		{"a root that is not in the dump", drop("HTTPProxy/edge/root"), healthy, ""},
		{"includes that loop", patch("HTTPProxy/cart", "spec: {includes: [{name: cart}]}"), healthy, "shop.test by HTTPProxy/root"},
		{"orphaned", all(drop("HTTPProxy/edge/root"), patch("HTTPProxy/cart", "status: {currentStatus: orphaned}")),
			"harming 30%, critical broken-reference HTTPProxy/cart", "orphaned"},
		{"it has lost its class", invalid("edge/root", "IncludeNotFound", "include shop/cart not found"),
			"harming 30%, critical no-entry HTTPProxy/cart", "IncludeNotFound|ingress class"},
		{"another include is not found", invalid("edge/root", "IncludeNotFound", "include shop/web not found"), healthy, ""},
	})
}

func invalid(proxy, reason, message string) edit {
	return patch("HTTPProxy/"+proxy, "status: {currentStatus: invalid, description: see Errors, conditions: [{errors: [{reason: "+reason+", message: "+message+"}]}]}")
}
