package dump_test

import (
	"strings"
	"testing"
)

func TestTraefikDropsAServiceForOneBadEntry(t *testing.T) {
	with := func(entry string) edit { return all(otherApp(), traefikService("cart", backends(30)+", "+entry)) }
	const dropped = "harming 30%, critical broken-reference "
	testBoth(t, traefik(), []verdictCase{
		{"a sound entry", with("{name: web, port: 80, weight: 0}"), healthy, ""},
		{"a named port", with("{name: web, port: http, weight: 0}"), healthy, ""},
		{"a missing Service", with("{name: gone, port: 80, weight: 0}"), dropped + "Service/gone", "drops all of TraefikService/cart|does not exist"},
		{"a wrong port", with("{name: web, port: 81, weight: 0}"), dropped + "Service/web", "81"},
		{"no port", with("{name: web, weight: 0}"), dropped + "Service/web", "no port"},
		{"a quoted port", with(`{name: web, port: "80", weight: 0}`), dropped + "Service/web", "in quotes"},
		{"a missing nested service", with("{name: gone, kind: TraefikService, weight: 0}"), dropped + "TraefikService/gone", "does not exist"},
		{"a missing Service in a nested one", all(with("{name: inner, kind: TraefikService, weight: 0}"), traefikService("inner", "{name: gone, port: 80}")),
			dropped + "Service/gone", ""},
		{"an empty Service, which a setting allows", all(with("{name: web, port: 80, weight: 0}"), scale("Deployment/web", 0, 0)),
			healthy + ", warning empty-sibling Service/web", ""},
		{"a kind of service that is not followed", put("TraefikService/cart", "spec: {failover: {}}"), "unknown ?%", "spec.failover"},
	})
}

func TestGatewayRules(t *testing.T) {
	const rewrite = "filters: [{type: URLRewrite, urlRewrite: {}}]"
	const unresolved = `{type: ResolvedRefs, status: "False", reason: InvalidKind, message: no such filter, observedGeneration: 2}`
	split, beta := "backendRefs: ["+backends(30)+"]", "matches: [{headers: [{name: x-beta, value: y1}]}], backendRefs: ["+toCanary+"]"
	filtered := httpRoute("cart", "{"+split+", filters: [{type: ExtensionRef, extensionRef: {kind: Middleware, name: auth}}]}")
	reports := func(condition string) edit {
		return patch("HTTPRoute/cart", "status: {parents: ["+accepted("True", 2, condition)+"]}")
	}
	testBoth(t, gatewayAPI(), []verdictCase{
		{"no backend and no filter", httpRoute("cart", "{}"),
			"harming 0%, critical broken-reference HTTPRoute/cart, warning weight-drift HTTPRoute/cart", "no backendRefs"},
		{"a redirect beside the split", httpRoute("cart", "{"+split+"}, {matches: [{path: {value: /old}}], filters: [{requestRedirect: {}}]}"), healthy, ""},
		{"a filter", filtered, healthy, ""},
		{"a filter that does not exist", all(filtered, reports(unresolved)),
			"harming 30%, critical broken-reference HTTPRoute/cart", "Middleware/auth|no such filter"},
		{"a filter that did not exist", all(filtered, reports(strings.Replace(unresolved, ": 2", ": 1", 1))), healthy, ""},
		{"partially invalid", reports(`{type: PartiallyInvalid, status: "True", message: Fall Back, observedGeneration: 2}`), "unknown ?%", "PartiallyInvalid"},
		{"the first of two equal rules", httpRoute("cart", "{backendRefs: ["+toStable+"]}, {"+split+"}"),
			"progressing 0%, warning weight-drift HTTPRoute/cart", "takes all its requests"},
		{"a header rule without the rewrite", httpRoute("cart", "{"+split+", "+rewrite+"}, {"+beta+"}"),
			healthy + ", warning broken-reference HTTPRoute/cart", "x-beta|URLRewrite"},
		{"a header rule with the rewrite", httpRoute("cart", "{"+split+", "+rewrite+"}, {"+beta+", "+rewrite+"}"), healthy, ""},
	})
}

func TestIstioRoutesAndHosts(t *testing.T) {
	split := destinations("host: cart-primary", "host: cart-canary", 30)
	canaryAt := func(host string) edit {
		return virtualService("cart", destinations("host: cart-primary", "host: "+host, 30))
	}
	twoPorts := patch("Service/cart-canary", "spec: {ports: [{name: http, port: 80, targetPort: 8080}, {name: admin, port: 9090}]}")
	testBoth(t, istio(), []verdictCase{
		{"a catch-all in front", all(canaryPods(0, 2), virtualService("cart", "{name: all, route: [{destination: {host: cart-primary}}]}, "+split)),
			"progressing 0%, warning weight-drift VirtualService/cart", "rule all comes first"},
		{"one path in front", virtualService("cart", "{match: [{uri: {prefix: /api}}], route: [{destination: {host: cart-primary}}]}, "+split), healthy, ""},
		{"a full host", canaryAt("cart-canary.shop.svc.cluster.local"), healthy, ""},
		{"a host with only its namespace", canaryAt("cart-canary.shop"),
			"harming 30%, critical broken-reference Service/cart-canary", "cart-canary.shop.svc.cluster.local"},
		{"an outside host with svc in it", virtualService("cart", strings.Replace(split, "]}", "], mirror: {host: audit.eu.svc.example.org}}", 1)),
			"unknown 30%", "audit.eu.svc.example.org"},
		{"two ports, and none named", twoPorts, healthy + ", warning broken-reference VirtualService/cart", "port.number"},
		{"two ports, and one named", all(twoPorts, canaryAt("cart-canary, port: {number: 80}")), healthy, ""},
	})
	testVerdicts(t, canary(istio()), []verdictCase{
		{"weights within a match", all(patch("Canary/cart", "spec: {analysis: {match: [{headers: {x-beta: {exact: y1}}}]}}"), virtualService("cart",
			strings.Replace(split, "name: main", "match: [{headers: {x-beta: {exact: y1}}}]", 1)+", {route: [{destination: {host: cart-primary}}]}")), healthy, "step 3"},
	})
}

func TestWhichDestinationRuleApplies(t *testing.T) {
	const host, noSubsets = "host: cart.shop.svc.cluster.local", "harming 30%, critical broken-reference Service/cart"
	second := func(created string) edit {
		return put("DestinationRule/second", "metadata: {creationTimestamp: "+created+"}, spec: {host: cart, subsets: [{name: canary, labels: {track: none}}]}")
	}
	rule := func(key, spec string) edit { return put("DestinationRule/"+key, "spec: {"+spec+"}") }
	testVerdicts(t, rollout(istioSubsets()), []verdictCase{
		{"its own", all(), healthy, ""},
		{"the gateway's namespace has one", rule("edge/tls", host), noSubsets, "edge/tls"},
		{"the gateway's has a wildcard", rule("edge/tls", `host: "*.shop.svc.cluster.local"`), noSubsets, "edge/tls"},
		{"the gateway's has the subsets too", rule("edge/tls", host+", "+subsets("bbb")), healthy, ""},
		{"the gateway's is for other hosts", rule("edge/tls", `host: "*.pay.svc.cluster.local"`), healthy, ""},
		{"the root namespace has one", rule("istio-system/tls", `host: "*.local"`), healthy, ""},
		{"a wildcard beside its own", rule("tls", `host: "*.local"`), healthy, ""},
		{"its own is not exported", all(patch("DestinationRule/cart", `spec: {exportTo: ["."]}`), rule("istio-system/tls", `host: "*.local"`)),
			noSubsets, "no subset"},
		{"its own is exported to the gateway", patch("DestinationRule/cart", "spec: {exportTo: [edge]}"), healthy, ""},
		{"an older one has the subset", second("@96h"), "harming 30%, critical empty-backend Service/cart", "DestinationRule/second|track=none"},
		{"a newer one has the subset", second("@1h"), healthy, ""},
		{"a topology label", rule("cart", "host: cart, "+subsets("bbb, topology.istio.io/cluster: eu")), "unknown 30%", "where endpoints run"},
		{"a subset left on a withdrawn revision", all(revision("ccc", 3, 2), status("currentPodHash: ccc"), scale(canarySet, 0, 0)),
			"harming 30%, critical stale-pin DestinationRule/cart", "subset canary|revision bbb"},
	})
}

func TestNginxFollowsItsBalancer(t *testing.T) {
	const emptyCanary = "progressing 0%, warning empty-backend Service/cart-canary"
	atFullWeight := all(canaryPods(4, 4), byController(all(nginx().at(100), phase("Progressing", 100, "@5s")), weighted(nginx(), 100)))
	testBoth(t, nginx(), []verdictCase{
		{"an empty canary", canaryPods(0, 2), emptyCanary, "CrashLoopBackOff"},
		{"an empty canary at full weight", all(atFullWeight, canaryPods(0, 4)), emptyCanary, ""},
		{"full weight", atFullWeight, "progressing 100%", ""},
		{"an empty main backend at full weight", all(atFullWeight, stablePods(0, 0), drop("Service/cart")),
			"harming 100%, critical empty-sibling Service/cart-primary", "fails every request"},
		{"the targetPort", all(ingress("cart", "shop.test", path("/cart", "cart-primary", 8080)), canaryIngress(30, path("/cart", "cart-canary", 8080))),
			healthy, ""},
		{"neither port", ingress("cart", "shop.test", path("/cart", "cart-primary", 81)), "harming 30%, critical broken-reference Service/cart-primary", "81"},
	})
	plain := ingress("early", "preview.test", path("/", "cart-canary", 80))
	testVerdicts(t, canary(nginx()), []verdictCase{
		{"a plain Ingress to the canary", plain, "progressing 0%, warning weight-drift Ingress/cart-canary", "Ingress/early|ignores its canary annotations"},
		{"a plain Ingress of another class", all(plain, patch("Ingress/early", "spec: {ingressClassName: internal}"), patch("Ingress/cart", "spec: {ingressClassName: nginx}"),
			patch("Ingress/cart-canary", "spec: {ingressClassName: nginx}")), healthy, ""},
		{"another pathType", canaryIngress(30, strings.Replace(path("/cart", "cart-canary", 80), "Prefix", "Exact", 1)),
			"progressing 0%, warning weight-drift Ingress/cart", ""},
	})
	testVerdicts(t, rollout(nginx()), []verdictCase{
		{"a plain Ingress to the Rollout's canary", plain, "progressing 0%, warning weight-drift Ingress/cart-cart-canary", "Ingress/early"},
	})
}

func TestALBFollowsItsController(t *testing.T) {
	instance := albAnnotation("target-type", "instance")
	nodePort := func(name string) edit { return patch("Service/"+name, "spec: {type: NodePort}") }
	emptied := func(verified string) edit {
		return all(strategy("dynamicStableScale: true"), weighted(alb(), 100), canaryPods(4, 4), stablePods(0, 0), status("canary: {weights: {verified: "+verified+"}}"))
	}
	testVerdicts(t, rollout(alb()), []verdictCase{
		{"IP targets", all(), healthy, "shop.test by Ingress/cart gets 30%"},
		{"instance targets", all(instance, nodePort("cart-primary"), nodePort("cart-canary")), healthy, ""},
		{"instance targets of a ClusterIP Service", all(instance, nodePort("cart-primary")),
			"harming 30%, critical broken-reference Service/cart-canary", "NodePort"},
		{"no action", albAnnotation("actions.cart-primary", "null"),
			"harming 0%, critical broken-reference Ingress/cart, warning weight-drift Ingress/cart", "503|actions.cart-primary"},
		{"a missing Service with no weight", all(weighted(alb(), 0), drop("Service/cart-canary")),
			"harming 0%, critical broken-reference Service/cart-canary", "drops all of Ingress/cart"},
		{"emptied before the weights are verified", emptied("false"), "progressing 100%, warning empty-backend Service/cart-primary", "not verified"},
		{"emptied once they are", emptied("true"), "progressing 100%", ""},
	})
}

func TestContourSkipsAServiceThatItCannotResolve(t *testing.T) {
	missing := all(drop("Service/cart-canary"), invalid("cart", "ServiceUnresolvedReference", "not found"))
	testVerdicts(t, canary(contour()), []verdictCase{
		{"with no weight", all(promotedCanary(contour()), missing), "idle 0%", ""},
		{"with a weight", missing, "progressing 0%, warning empty-backend Service/cart-canary", "does not exist"},
		{"every Service", all(missing, drop("Service/cart-primary")),
			"harming 30%, critical broken-reference Service/cart-primary, critical broken-reference Service/cart-canary", ""},
		{"another error", invalid("cart", "PathConditionsNotValid", "bad prefix"), "harming 30%, critical broken-reference HTTPProxy/cart", "invalid"},
	})
}

func TestAGlooActionThatIsNotFollowedIsNamed(t *testing.T) {
	table := func(action string) edit { return put("RouteTable/cart", "spec: {routes: [{"+action+"}]}") }
	testVerdicts(t, canary(routing{provider: "gloo", at: noRouter().at}), []verdictCase{
		{"destinations", table(`routeAction: {multi: {destinations: [{destination: {kube: {ref: {name: cart-primary}, port: 80}}, weight: 70},
			{destination: {kube: {ref: {name: cart-canary}, port: 80}}, weight: 30}]}}`), healthy, ""},
		{"delegateAction", table("delegateAction: {ref: {name: inner}}"), "unknown ?%", "delegateAction"},
		{"upstreamGroup", table("routeAction: {upstreamGroup: {name: cart}}"), "unknown ?%", "upstreamGroup"},
		{"clusterHeader", table("routeAction: {clusterHeader: x-cluster}"), "unknown ?%", "clusterHeader"},
	})
}
