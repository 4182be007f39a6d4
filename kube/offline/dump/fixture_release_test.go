package dump_test

import (
	"fmt"
	"strings"
	"testing"
)

// The sides of the Canary, and of the Rollout.
const (
	primary   = "Deployment/cart-primary"
	target    = "Deployment/cart"
	stableSet = "ReplicaSet/cart-aaa"
	canarySet = "ReplicaSet/cart-bbb"
)

// routing is a router as each controller names it, and its objects at a weight.
type routing struct {
	provider, trafficRouting string
	at                       func(weight int) edit
}

// canary is at 30%, with 4 primary pods and 2 of the new revision.
func canary(r routing) edit {
	return all(
		func(c *cluster) { c.canaryIngress = "cart-canary" },
		put("Canary/cart", `spec: {provider: "`+r.provider+`", targetRef: {kind: Deployment, name: cart}, ingressRef: {name: cart},
			service: {port: 80, targetPort: 8080}, analysis: {interval: 1m, threshold: 5, stepWeight: 10, maxWeight: 90}}`),
		phase("Progressing", 30, "@5s"),
		workload(primary, "app: cart-primary", "cart:1", 4), workload(target, "app: cart", "cart:2", 2),
		service("cart", "app: cart-primary"), service("cart-primary", "app: cart-primary"), service("cart-canary", "app: cart"),
		r.at(30),
	)
}

func phase(name string, weight int, since string) edit {
	return patch("Canary/cart", fmt.Sprintf("status: {phase: %s, canaryWeight: %d, lastTransitionTime: %s}", name, weight, since))
}

func promotedCanary(r routing) edit {
	return all(canary(r), phase("Succeeded", 0, "@1h"), workload(target, "app: cart", "cart:1", 0), r.at(0))
}

// rollout is in a timed pause at 30%, with 4 pods of revision aaa and 2 of bbb. Its Services have
// the names that Flagger would give them, so that one route serves both controllers.
func rollout(r routing) edit {
	return all(
		func(c *cluster) { c.canaryIngress = "cart-cart-canary" },
		put("Rollout/cart", `metadata: {annotations: {rollout.argoproj.io/revision: "2"}},
			spec: {replicas: 4, selector: {matchLabels: {app: cart}}, `+template("app: cart", "cart:2")+`, strategy: {canary: {
				stableService: cart-primary, canaryService: cart-canary, steps: [{setWeight: 30}, {pause: {duration: 1h}}]}}},
			status: {observedGeneration: "2", phase: Paused, stableRS: aaa, currentPodHash: bbb, currentStepIndex: 1,
				controllerPause: true, pauseConditions: [{reason: CanaryPauseStep, startTime: @5m}]}`),
		strategy("trafficRouting: "+r.trafficRouting), progressed("@5m"),
		revision("aaa", 1, 4), revision("bbb", 2, 2), pin("cart-primary", "aaa"), pin("cart-canary", "bbb"), weighted(r, 30),
	)
}

func promotedRollout(r routing) edit {
	return all(rollout(r), moving(2, "@1h"), status("phase: Healthy, stableRS: bbb"),
		scale(stableSet, 0, 0), scale(canarySet, 4, 4), pin("cart-primary", "bbb"), weighted(r, 0))
}

func strategy(text string) edit {
	return patch("Rollout/cart", "spec: {strategy: {canary: {"+text+"}}}")
}

func status(text string) edit { return patch("Rollout/cart", "status: {"+text+"}") }

func progressed(at string) edit {
	return status(`conditions: [{type: Progressing, status: "True", lastUpdateTime: ` + at + `}, {type: Available, status: "True"}]`)
}

// moving has the Rollout at a step that is no pause.
func moving(index int, since string) edit {
	return all(status(fmt.Sprint("phase: Progressing, controllerPause: null, pauseConditions: null, currentStepIndex: ", index)), progressed(since))
}

func weighted(r routing, weight int) edit {
	return all(r.at(weight), status(fmt.Sprintf("canary: {weights: {canary: {weight: %d}}}", weight)))
}

func revision(hash string, number, replicas int) edit {
	key := "ReplicaSet/cart-" + hash
	return all(workload(key, "app: cart, rollouts-pod-template-hash: "+hash, fmt.Sprint("cart:", number), replicas),
		patch(key, fmt.Sprintf(`metadata: {%s, annotations: {rollout.argoproj.io/revision: "%d"}}`, ownedBy("Rollout/cart"), number)))
}

func pin(name, hash string) edit {
	return service(name, "app: cart, rollouts-pod-template-hash: "+hash)
}

// testBoth tries each case under both controllers.
func testBoth(t *testing.T, r routing, cases []verdictCase) {
	t.Helper()
	t.Run("Canary", func(t *testing.T) { testVerdicts(t, canary(r), cases) })
	t.Run("Rollout", func(t *testing.T) { testVerdicts(t, rollout(r), cases) })
}

// byController picks the edit for the release that is being built.
func byController(ofCanary, ofRollout edit) edit {
	return func(c *cluster) {
		if c.objects["Canary/cart"] != nil {
			ofCanary(c)
		} else {
			ofRollout(c)
		}
	}
}

func stablePods(ready, desired int) edit {
	return byController(scale(primary, ready, desired), scale(stableSet, ready, desired))
}

func canaryPods(ready, desired int) edit {
	return byController(scale(target, ready, desired), scale(canarySet, ready, desired))
}

// otherApp is a healthy Deployment and its Service.
func otherApp() edit {
	const name = "web"
	return all(workload("Deployment/"+name, "app: "+name, name+":1", 2), service(name, "app: "+name))
}

// backends is the weighted list of Traefik, Gateway API and Contour alike.
func backends(weight int) string {
	return fmt.Sprintf("{name: cart-primary, port: 80, weight: %d}, {name: cart-canary, port: 80, weight: %d}", 100-weight, weight)
}

func noRouter() routing {
	return routing{"kubernetes", "null", func(int) edit { return all() }}
}

const (
	onShop  = `Host("shop.test")`
	toSplit = "{name: cart, kind: TraefikService}"
)

func traefik() routing {
	return routing{"traefik", "{traefik: {weightedTraefikServiceName: cart}}", func(weight int) edit {
		list := backends(weight)
		if weight == 0 {
			list = "{name: cart-primary, port: 80, weight: 100}"
		}
		return all(traefikService("cart", list), ingressRoute("cart", route(onShop, 0, toSplit)))
	}}
}

func traefikService(name, services string) edit {
	return put("TraefikService/"+name, "spec: {weighted: {services: ["+services+"]}}")
}

func ingressRoute(name string, routes ...string) edit {
	return put("IngressRoute/"+name, "spec: {routes: ["+strings.Join(routes, ", ")+"]}")
}

func route(match string, priority int, services string) string {
	return fmt.Sprintf("{match: '%s', priority: %d, services: [%s]}", match, priority, services)
}

func gatewayAPI() routing {
	return routing{"gatewayapi:v1", "{plugins: {argoproj-labs/gatewayAPI: {httpRoute: cart}}}", func(weight int) edit {
		return all(listeners("{name: web, port: 80}"), httpRoute("cart", "{backendRefs: ["+backends(weight)+"]}"))
	}}
}

func listeners(list string) edit { return put("Gateway/edge/public", "spec: {listeners: ["+list+"]}") }

func httpRoute(name, rules string) edit {
	return put("HTTPRoute/"+name, "spec: {parentRefs: [{name: public, namespace: edge}], hostnames: [shop.test], rules: ["+rules+"]}, status: {parents: ["+accepted("True", 2)+"]}")
}

// accepted is one controller's entry in a route's status. The route's generation is 2.
func accepted(holds string, generation int, more ...string) string {
	return fmt.Sprintf("{parentRef: {name: public, namespace: edge}, conditions: [{type: Accepted, status: %q, reason: %s, observedGeneration: %d}, %s]}",
		holds, map[string]string{"True": "Accepted", "False": "NotAllowedByListeners"}[holds], generation, strings.Join(more, ", "))
}

func istio() routing {
	return routing{"istio", "{istio: {virtualService: {name: cart}}}", func(weight int) edit {
		return all(istioGateway("shop.test"), virtualService("cart", destinations("host: cart-primary", "host: cart-canary", weight)))
	}}
}

// istioSubsets is for a Rollout alone.
func istioSubsets() routing {
	const names = "{istio: {virtualService: {name: cart}, destinationRule: {name: cart, stableSubsetName: stable, canarySubsetName: canary}}}"
	return routing{"", names, func(weight int) edit {
		return all(strategy("stableService: null, canaryService: null"), drop("Service"), service("cart", "app: cart"), istioGateway("shop.test"),
			virtualService("cart", destinations("host: cart, subset: stable", "host: cart, subset: canary", weight)),
			put("DestinationRule/cart", "spec: {host: cart, "+subsets("bbb")+"}"))
	}}
}

func subsets(canaryHash string) string {
	return "subsets: [{name: stable, labels: {rollouts-pod-template-hash: aaa}}, {name: canary, labels: {rollouts-pod-template-hash: " + canaryHash + "}}]"
}

func istioGateway(host string) edit {
	return put("Gateway/edge/public", `apiVersion: networking.istio.io/v1, spec: {servers: [{port: {number: 443}, hosts: ["`+host+`"]}]}`)
}

func virtualService(name, routes string) edit {
	return put("VirtualService/"+name, "spec: {hosts: [shop.test], gateways: [edge/public], http: ["+routes+"]}")
}

func destinations(stable, canary string, weight int) string {
	return fmt.Sprintf("{name: main, route: [{destination: {%s}, weight: %d}, {destination: {%s}, weight: %d}]}", stable, 100-weight, canary, weight)
}

func nginx() routing {
	return routing{"nginx", "{nginx: {stableIngress: cart}}", func(weight int) edit {
		return all(ingress("cart", "shop.test", path("/cart", "cart-primary", 80)), canaryIngress(weight, path("/cart", "cart-canary", 80)))
	}}
}

func ingress(name, host, paths string) edit {
	return put("Ingress/"+name, "spec: {rules: [{host: "+host+", http: {paths: ["+paths+"]}}]}")
}

func path(prefix, name string, port int) string {
	return fmt.Sprintf("{path: %s, pathType: Prefix, backend: {service: {name: %s, port: {number: %d}}}}", prefix, name, port)
}

func canaryIngress(weight int, paths string) edit {
	return func(c *cluster) {
		all(ingress(c.canaryIngress, "shop.test", paths), canaryAnnotation("canary", "true"), canaryAnnotation("canary-weight", fmt.Sprint(weight)))(c)
	}
}

func canaryAnnotation(name, value string) edit {
	return func(c *cluster) {
		patch("Ingress/"+c.canaryIngress, fmt.Sprintf("metadata: {annotations: {nginx.ingress.kubernetes.io/%s: %q}}", name, value))(c)
	}
}

// alb is for a Rollout alone.
func alb() routing {
	return routing{"", "{alb: {ingress: cart, servicePort: 80}}", func(weight int) edit {
		return all(ingress("cart", "shop.test", "{path: /, pathType: Prefix, backend: {service: {name: cart-primary, port: {name: use-annotation}}}}"),
			albAnnotation("target-type", "ip"), albAnnotation("actions.cart-primary", fmt.Sprintf(`'{"Type": "forward", "ForwardConfig": {"TargetGroups": [
				{"ServiceName": "cart-primary", "ServicePort": "80", "Weight": %d}, {"ServiceName": "cart-canary", "ServicePort": "80", "Weight": %d}]}}'`, 100-weight, weight)))
	}}
}

func albAnnotation(name, value string) edit {
	return patch("Ingress/cart", "metadata: {annotations: {alb.ingress.kubernetes.io/"+name+": "+value+"}}")
}

// contour is for a Canary alone.
func contour() routing {
	return routing{"contour", "", func(weight int) edit {
		return all(put("HTTPProxy/cart", "spec: {routes: [{services: ["+backends(weight)+"]}]}, status: {currentStatus: valid}"),
			put("HTTPProxy/edge/root", "spec: {virtualhost: {fqdn: shop.test}, includes: [{name: cart, namespace: shop}]}, status: {currentStatus: valid}"))
	}}
}
