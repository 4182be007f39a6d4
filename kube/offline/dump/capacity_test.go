package dump_test

import "testing"

func TestASideWithMostOfTheTrafficAndFewPods(t *testing.T) {
	const thin = " thin-backend Service/cart-primary"
	size := byController(all(), patch("Rollout/cart", "spec: {replicas: 10}"))
	for _, r := range []routing{traefik(), gatewayAPI(), istio(), nginx()} {
		t.Run(r.provider, func(t *testing.T) {
			short := func(ready int) edit { return all(size, canaryPods(3, 3), stablePods(ready, 10)) }
			testBoth(t, r, []verdictCase{
				{"under half", short(2), "harming 30%, critical" + thin, "2 of the 7|CrashLoopBackOff"},
				{"under half, for ten seconds", all(short(2), unready(waiting("ContainerCreating", "@10s"))), healthy + ", warning" + thin, ""},
				{"over half", short(4), healthy + ", warning" + thin, ""},
				{"enough for its share", short(7), healthy, ""},
			})
		})
	}
}

func TestCapacityOfACanary(t *testing.T) {
	growing := all(scale(primary, 4, 9), scale(target, 3, 3), unready(waiting("ContainerCreating", "@40s")))
	returned := all(phase("Finalising", 0, "@2m"), traefik().at(0), scale(target, 12, 12))
	testVerdicts(t, canary(traefik()), []verdictCase{
		{"an autoscaler grows the primary", all(growing, written(primary, "replicas", "kube-controller-manager", "@40s")), healthy, "waits for the stable side|4/9"},
		{"promotion floods a shrunken primary", all(returned, scale(primary, 1, 3)),
			"harming 0%, critical thin-backend Service/cart-primary", "100% goes to cart-primary"},
		{"promotion returns to a whole primary", returned, "progressing 0%", ""},
	})
}

func TestCapacityOfARollout(t *testing.T) {
	ten := patch("Rollout/cart", "spec: {replicas: 10}")
	third := func(since string) edit {
		return all(ten, strategy("dynamicStableScale: true"), revision("ccc", 3, 1), scale(canarySet, 9, 9), scale(stableSet, 1, 10), pin("cart-canary", "ccc"),
			status("currentPodHash: ccc"), moving(0, since), weighted(traefik(), 0), unready(waiting("ContainerCreating", since)))
	}
	testVerdicts(t, rollout(traefik()), []verdictCase{
		{"a third revision returns to a shrunken stable side", third("@90s"), "harming 0%, critical thin-backend Service/cart-primary", "1 of the 10"},
		{"it did so a moment ago", third("@5s"), "progressing 0%, warning thin-backend Service/cart-primary", ""},
		{"an undo waits for the stable side to grow", all(strategy("dynamicStableScale: true"), moving(2, "@5s"), weighted(traefik(), 75), scale(canarySet, 3, 3),
			unready(waiting("ContainerCreating", "@5s")), revision("aaa", 3, 2), scale(stableSet, 1, 2),
			status("currentPodHash: aaa, canary: {weights: {canary: {podTemplateHash: bbb}}}")), "progressing 75%", "rolling back"},
	})
	byPods := all(rollout(noRouter()), status("canary: null"), strategy("stableService: null, canaryService: null"), drop("Service"), service("cart", "app: cart"))
	testVerdicts(t, byPods, []verdictCase{
		{"no router", scale(stableSet, 3, 3), "progressing 40%", ""},
		{"no router, and a broken stable side", all(ten, scale(stableSet, 0, 8), unready(waiting("ImagePullBackOff", "@10m"))),
			"harming 100%, critical thin-backend Service/cart", "2 of the 10|cart-aaa-0|ImagePullBackOff"},
	})
	pinned := all(rollout(noRouter()), status("canary: null"), patch("Rollout/cart", "spec: {replicas: 5}"), scale(stableSet, 1, 1), scale(canarySet, 4, 4))
	testVerdicts(t, pinned, []verdictCase{
		{"pinned Services and no router", all(), "harming 0%, critical thin-backend Service/cart-primary", "no router|trafficRouting"},
		{"a Service for every revision too", service("cart", "app: cart"), "progressing 80%", ""},
	})
}

func TestAScalerThatIsPausedAtZeroIsNotAtRest(t *testing.T) {
	const empty = "harming 0%, critical empty-backend Service/cart-primary"
	cases := func(ref, paused string) []verdictCase {
		scaler := func(annotation string) edit {
			return put("ScaledObject/cart", "metadata: {annotations: {"+annotation+"}}, spec: {scaleTargetRef: {"+ref+"}}")
		}
		const atZero = `autoscaling.keda.sh/paused-replicas: "0"`
		return []verdictCase{
			{"at rest", scaler(""), "idle 0%", ""},
			{"paused at 0", scaler(atZero), paused, "ScaledObject/cart is paused|Remove the annotation autoscaling.keda.sh/paused-replicas"},
			{"paused", scaler(`autoscaling.keda.sh/paused: "true"`), paused, "Remove the annotation autoscaling.keda.sh/paused from"},
			{"no longer paused", scaler(`autoscaling.keda.sh/paused: "false"`), "idle 0%", ""},
			{"another workload's is paused", all(scaler(atZero), patch("ScaledObject/cart", "spec: {scaleTargetRef: {kind: Deployment, name: cart}}")), "idle 0%", ""},
			{"the kind is not in the dump", all(), "idle 0%", "not checked: scaledobjects.keda.sh"},
		}
	}
	testVerdicts(t, all(promotedCanary(istio()), scale(primary, 0, 0), patch("Canary/cart", "spec: {autoscalerRef: {kind: ScaledObject, name: cart}}")),
		cases("name: cart-primary", empty+", critical empty-backend Service/cart"))
	testVerdicts(t, all(promotedRollout(istio()), scale(canarySet, 0, 0), patch("Rollout/cart", "spec: {replicas: 0}"), written("Rollout/cart", "replicas", "keda", "@1h")),
		cases("kind: Rollout, name: cart", empty))
}

func TestWhichEndpointsCount(t *testing.T) {
	const empty = "harming 30%, critical empty-backend Service/cart-canary"
	slice := func(text string) edit { return late(patch("EndpointSlice/cart-canary", text)) }
	const renamed = "spec: {template: {spec: {containers: [{name: app, image: 'cart:2', ports: [{name: web, containerPort: 8080}]}]}}}"
	byName := patch("Service/cart-canary", "spec: {ports: [{name: http, port: 80, targetPort: http}]}")
	testBoth(t, gatewayAPI(), []verdictCase{
		{"published though not ready", all(canaryPods(0, 2), slice("endpoints: [{addresses: [10.0.0.1], conditions: {ready: true, serving: false}}]")),
			empty, "CrashLoopBackOff"},
		{"a named targetPort", byName, healthy, ""},
		{"a named targetPort that is lost", all(byName, byController(patch(target, renamed), patch(canarySet, renamed)), slice("ports: null")),
			empty, "targetPort http|no container port"},
		{"slices that lag", slice("endpoints: null"), empty, "EndpointSlices of Service/cart-canary lag|!Get the pods"},
	})
}

func TestForeignPods(t *testing.T) {
	twin := func(of string) edit {
		return byController(workload("Deployment/twin", "app: "+map[string]string{"aaa": "cart-primary", "bbb": "cart"}[of]+", instance: twin", "twin:1", 2),
			workload("Deployment/twin", "app: cart, instance: twin, rollouts-pod-template-hash: "+of, "twin:1", 2))
	}
	testVerdicts(t, canary(istio()), []verdictCase{
		{"another instance behind the primary", twin("aaa"),
			"harming 30%, critical foreign-pods Service/cart, critical foreign-pods Service/cart-primary", "Deployment/twin|2 of its 6"},
		{"another instance behind the canary", twin("bbb"), "harming 30%, critical foreign-pods Service/cart-canary", "Deployment/twin|app=cart"},
		{"behind a canary with no traffic", all(promotedCanary(istio()), twin("bbb")), "idle 0%, warning foreign-pods Service/cart-canary", ""},
		{"another instance with no pods", all(twin("aaa"), scale("Deployment/twin", 0, 0)), healthy, ""},
		{"another app", otherApp(), healthy, ""},
	})
	testVerdicts(t, rollout(istio()), []verdictCase{
		{"behind a Rollout's stable Service", twin("aaa"), "harming 30%, critical foreign-pods Service/cart-primary", "Deployment/twin"},
	})
}
