package dump_test

import (
	"fmt"
	"testing"

	"github.com/signalbox-console/signalbox/kube/feed"
)

const (
	stalledRollout = ", warning stalled Rollout/cart"
	stalledCanary  = ", warning stalled Canary/cart"
)

func refusesPods(key, message string) edit {
	return patch(key, `status: {replicas: 0, updatedReplicas: 0, readyReplicas: 0, availableReplicas: 0, conditions: [{type: ReplicaFailure, status: "True", message: `+message+`}]}`)
}

func controller(name, label string, ready int, containers string) edit {
	return put("Deployment/ops/"+name, fmt.Sprintf("metadata: {labels: {app.kubernetes.io/name: %s}}, spec: {template: {spec: {containers: [%s]}}}, status: {readyReplicas: %d}",
		label, containers, ready))
}

func TestWhyARolloutIsStalled(t *testing.T) {
	starting := func(since string) edit { return all(moving(0, since), weighted(traefik(), 0)) }
	const stalled = "progressing 0%" + stalledRollout
	instances := all(controller("rollouts", "argo-rollouts", 1, "{name: argo-rollouts}"), controller("rollouts-blue", "argo-rollouts", 0, "{name: argo-rollouts, args: [--instance-id=blue]}"))
	testVerdicts(t, rollout(traefik()), []verdictCase{
		{"only another kind's Event dates the dump", starting("@20m"), stalled, "has not acted"},
		{"it has just moved", starting("@5s"), "progressing 0%", ""},
		{"a webhook refuses its pods", all(starting("@20m"), refusesPods(canarySet, "admission webhook denied the request")),
			stalled, "cart-bbb cannot create pods|webhook denied"},
		{"a quota refuses its pods, past the deadline", all(starting("@20m"), refusesPods(canarySet, "exceeded quota"), status("phase: Degraded, message: ProgressDeadlineExceeded")),
			"failed 0%" + stalledRollout, "exceeded quota"},
		{"the controller has just said that the deadline passed", all(starting("@20m"), refusesPods(canarySet, "exceeded quota"), status(`phase: Degraded,
			conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded, lastUpdateTime: @5s}, {type: Available, status: "True"}]`)),
			"failed 0%" + stalledRollout, "exceeded quota"},
		{"a readiness gate never opens", all(starting("@20m"), canaryPods(0, 2),
			unready("spec: {readinessGates: [{conditionType: target-health.elbv2.k8s.aws/stable}]}, status: {containerStatuses: [{name: app, ready: true}]}")),
			stalled, "ReadinessGate|target-health.elbv2.k8s.aws/stable"},
		{"a full promotion waits on a crash loop", all(starting("@20m"), canaryPods(0, 2), status("promoteFull: true")),
			stalled, "CrashLoopBackOff|full promotion is pending"},
		{"the controller asks the wrong API group", all(starting("@40m"), canaryPods(0, 0), warning("Rollout", "the server could not find the requested resource")),
			stalled, "could not find the requested resource"},
		{"its own controller is down", all(starting("@2m"), instances, patch("Rollout/cart", "metadata: {labels: {argo-rollouts.argoproj.io/controller-instance-id: blue}}")),
			stalled, "ops/rollouts-blue, has no ready pod"},
		{"another's controller is down", all(starting("@2m"), instances), "progressing 0%", ""},
	})
	scaled := func(at string) edit {
		return all(patch("Rollout/cart", "metadata: {generation: 3}, spec: {replicas: 5}"), written("Rollout/cart", "replicas", "kube-controller-manager", at))
	}
	testVerdicts(t, promotedRollout(traefik()), []verdictCase{
		{"at rest", all(), "idle 0%", ""},
		{"a generation that the controller has not seen", scaled("@30m"),
			"idle 0%, warning thin-backend Service/cart-primary" + stalledRollout, "has not observed the current spec"},
	})
}

func TestAnAnalysisThatDecidesNothing(t *testing.T) {
	due := func(since string) edit {
		return all(strategy("steps: [{setWeight: 30}, {analysis: {templates: [{templateName: smoke}]}}]"), moving(1, since))
	}
	run := func(metric string) edit {
		return all(due("@45m"), put("AnalysisRun/smoke", "metadata: {"+ownedBy("Rollout/cart")+`, labels: {rollouts-pod-template-hash: bbb, step-index: "1"}},
			status: {phase: Running, metricResults: [{name: smoke, `+metric+`}]}`))
	}
	job := func(reason, since string) edit {
		return all(run("measurements: [{phase: Running, metadata: {job-name: probe}}]"),
			put("Pod/probe-0", "metadata: {"+ownedBy("Job/probe")+", labels: {job-name: probe}}"), patch("Pod/probe-0", waiting(reason, since)))
	}
	testVerdicts(t, rollout(traefik()), []verdictCase{
		{"never created", due("@25m"), healthy + stalledRollout, "has not started the analysis of step 2|log"},
		{"not created yet", due("@5s"), healthy, ""},
		{"running for long", run("phase: Running"), healthy, "!dry run"},
		{"its Job cannot pull its image", job("ImagePullBackOff", "@45m"), healthy + stalledRollout, "probe-0|ImagePullBackOff"},
		{"its Job is starting", job("ContainerCreating", "@5s"), healthy, ""},
		{"a dry run has failed", run("phase: Failed, dryRun: true"), healthy, "metric smoke (dry run)"},
		{"inconclusive after the last step", all(progressed("@20m"), status("currentStepIndex: 2, pauseConditions: [{reason: InconclusiveAnalysisRun, startTime: @20m}]")),
			"waiting 30%", "inconclusive"},
	})
}

func TestWhyARolloutHarms(t *testing.T) {
	const empty = "harming 0%, critical empty-backend Service/cart-primary"
	restarted := func(at string) edit {
		return all(patch("Rollout/cart", "spec: {replicas: 1, restartAt: "+at+"}"), scale(canarySet, 0, 1), unready(waiting("ContainerCreating", "@10s")))
	}
	zero := all(patch("Rollout/cart", "spec: {replicas: 0}"), scale(canarySet, 0, 0))
	testVerdicts(t, promotedRollout(istio()), []verdictCase{
		{"a restart evicts the only pod", restarted("@12s"), empty, "a restart evicted"},
		{"a restart long ago", restarted("@5h"), empty, "!restart"},
		{"scaled to 0 beside a Deployment", all(zero, workload("Deployment/cart", "app: cart", "cart:2", 4)), empty, "hash|rollouts-pod-template-hash"},
		{"scaled to 0", zero, empty, "replicas: 0|!hash"},
		{"the stable Service is left on the old revision", all(pin("cart-primary", "aaa"), scale(canarySet, 3, 4)),
			"harming 0%, critical stale-pin Service/cart-primary", "revision aaa"},
	})
	aborted := all(moving(0, "@30m"), status(`abort: true, abortedAt: @30m, phase: Degraded,
		conditions: [{type: Progressing, status: "False", reason: RolloutAborted, lastUpdateTime: @30m}]`))
	testVerdicts(t, rollout(traefik()), []verdictCase{
		{"paused, then aborted", all(aborted, patch("Rollout/cart", "spec: {paused: true}")),
			"harming 30%, critical ignored-stop Rollout/cart", "signalbox resume cart"},
		{"an ordinary abort", all(aborted, weighted(traefik(), 0), canaryPods(0, 0), pin("cart-canary", "aaa")), "failed 0%", ""},
		{"a long pause", all(strategy("steps: [{setWeight: 30}, {pause: {}}]"), progressed("@9h"), status("pauseConditions: [{reason: CanaryPauseStep, startTime: @9h}]")),
			"waiting 30%", ""},
	})
}

func TestAHeaderRouteThatHasVanished(t *testing.T) {
	const set = "{setHeaderRoute: {name: ring, match: [{headerName: x-ring, headerValue: {exact: a}}]}}"
	steps := func(second string) edit {
		return all(strategy("steps: ["+set+", "+second+", {pause: {duration: 1h}}], trafficRouting: {managedRoutes: [{name: ring}]}"), status("currentStepIndex: 2"))
	}
	testVerdicts(t, all(rollout(istio()), steps("{setWeight: 30}")), []verdictCase{
		{"missing", all(), healthy + ", warning weight-drift VirtualService/cart", "route ring|missing"},
		{"present", virtualService("cart", "{name: ring, match: [{headers: {x-ring: {exact: a}}}], route: [{destination: {host: cart-canary}}]}, "+
			destinations("host: cart-primary", "host: cart-canary", 30)), healthy, ""},
		{"removed by a later step", steps("{setHeaderRoute: {name: ring}}"), healthy, ""},
	})
}

func TestWhyACanaryIsStalled(t *testing.T) {
	advanced := func(count int) edit {
		return all(patch("Canary/cart", `status: {conditions: [{type: Promoted, status: Unknown, lastTransitionTime: @1h}]}`), put("Event/advance", fmt.Sprintf(
			"involvedObject: {kind: Canary, namespace: shop, name: cart, uid: Canary/cart}, message: Advance cart.shop canary weight 30, count: %d, firstTimestamp: @50m, lastTimestamp: @5s", count)))
	}
	flagger := func(ready int, flag string) edit {
		return all(patch("Canary/cart", "spec: {provider: null}"), controller("a-prometheus", "flagger", 1, "{name: prometheus, image: 'prom/prometheus:v2'}"),
			controller("flagger", "flagger", ready, "{name: proxy, image: 'envoy:1'}, {name: flagger, args: [-mesh-provider=nginx, "+flag+"]}"))
	}
	testVerdicts(t, canary(nginx()), []verdictCase{
		{"the same step, over and over", advanced(50), healthy + stalledCanary, "loop"},
		{"a step taken once", advanced(1), healthy, ""},
		{"Flagger is down, and its Prometheus is up", all(phase("Progressing", 30, "@20m"), flagger(0, "")),
			healthy + stalledCanary, "ops/flagger, has no ready pod"},
		{"Flagger is up, behind a sidecar", flagger(1, ""), healthy, ""},
		{"its router is in another cluster", all(flagger(1, "-kubeconfig-service-mesh=/mesh"), drop("Ingress/cart-canary")), "unknown ?%", "another cluster"},
		{"a quota refuses its pods", all(phase("Progressing", 0, "@20m"), nginx().at(0), refusesPods(target, "exceeded quota")),
			"progressing 0%" + stalledCanary, "exceeded quota"},
	})
	rolling := func(since string) edit {
		return all(phase("Succeeded", 0, since), patch(primary, "status: {replicas: 5, updatedReplicas: 1}"), written(primary, "template", "flagger", since),
			patch("Canary/cart", "spec: {skipAnalysis: true}"))
	}
	deleted := all(patch("Canary/cart", "metadata: {deletionTimestamp: @45m, finalizers: [finalizer.flagger.app]}, spec: {revertOnDeletion: true}"), phase("Terminating", 0, "@45m"))
	testVerdicts(t, promotedCanary(traefik()), []verdictCase{
		{"promoted unchecked to a primary that never rolls out", rolling("@20m"), "idle 0%" + stalledCanary, "cart-primary|CrashLoopBackOff"},
		{"promoted unchecked a moment ago", rolling("@5s"), "idle 0%", "has not rolled out yet"},
		{"its finalizer needs a deleted target", all(deleted, drop(target)), "unknown 0%" + stalledCanary, "finalizer|Deployment/cart, which does not exist"},
	})
}

func TestWhyACanaryHarms(t *testing.T) {
	const empty = "harming 0%, critical empty-backend Service/cart-primary, critical empty-backend Service/cart"
	ports := "spec: {ports: [{name: http, port: 80, targetPort: 80}]}"
	testVerdicts(t, promotedCanary(istio()), []verdictCase{
		{"a fix is held behind a broken primary", all(scale(primary, 0, 4), workload(target, "app: cart", "cart:3", 0)),
			empty, "will not start until cart-primary is ready|skipAnalysis"},
		{"a broken primary, and no fix", scale(primary, 0, 4), empty, "CrashLoopBackOff|!skipAnalysis"},
		{"the selector labels have changed", all(service("cart", "deploy: cart-primary"), service("cart-primary", "deploy: cart-primary")),
			empty, "deploy=cart-primary|select app=cart-primary"},
		{"no targetPort", all(patch("Service/cart", ports), patch("Service/cart-primary", ports), patch("Service/cart-canary", ports)),
			"idle 0%, warning broken-reference Service/cart", "Set spec.service.targetPort of Canary/cart to 8080"},
	})
	testVerdicts(t, promotedCanary(noRouter()), []verdictCase{
		{"no router", all(), "idle 0%", ""},
		{"drift correction restores the selector", all(service("cart", "app: cart"), written("Service/cart", "selector", "helm-controller", "@5m")),
			"harming 100%, critical empty-backend Service/cart, warning second-writer Service/cart", "helm-controller|Set the selector of Service/cart to app=cart-primary|!weight"},
	})
}

func TestATakeOverThatWouldHarm(t *testing.T) {
	adopting := func(r routing) edit {
		return all(canary(r), phase("Initializing", 0, "@5s"), service("cart", "app: cart"), scale(target, 4, 4), scale(primary, 0, 4), unready(waiting("ContainerCreating", "@5s")))
	}
	const own, admin = "{backendRefs: [{name: cart, port: 80}]}", "{matches: [{path: {value: /admin}}], backendRefs: [{name: cart, port: 80}]}"
	testVerdicts(t, adopting(gatewayAPI()), []verdictCase{
		{"an HTTPRoute's own rules", httpRoute("cart", admin+", "+own), "harming 0%, critical unsafe-adoption HTTPRoute/cart", "/admin"},
		{"one plain rule", httpRoute("cart", own), "progressing 0%", ""},
	})
	testVerdicts(t, adopting(istio()), []verdictCase{
		{"a VirtualService's own rules", virtualService("cart", "{match: [{uri: {prefix: /admin}}], route: [{destination: {host: cart}}]}, {route: [{destination: {host: cart}}]}"),
			"harming 0%, critical unsafe-adoption VirtualService/cart", "/admin"},
	})
	first := all(rollout(traefik()), drop("ReplicaSet"), workload("Deployment/cart", "app: cart", "cart:1", 6), revision("aaa", 1, 0), traefik().at(0),
		service("cart-primary", "app: cart"), service("cart-canary", "app: cart"),
		patch("Rollout/cart", `metadata: {creationTimestamp: @5s, annotations: null}, spec: {replicas: 1}, status: null`))
	testVerdicts(t, first, []verdictCase{
		{"replicas that the controller defaulted", written("Rollout/cart", "replicas", "rollouts-controller", "@5s"),
			"harming 0%, critical unsafe-adoption Rollout/cart", "Set spec.replicas: 6"},
		{"one replica, on purpose", written("Rollout/cart", "replicas", "kubectl", "@5s"), "progressing 0%", ""},
	})
}

func TestADumpThatLacksTheKindOfAnOwnerSaysSo(t *testing.T) {
	for kind, given := range map[string]edit{
		"rollouts.argoproj.io": all(rollout(traefik()), drop("Rollout")),
		"canaries.flagger.app": all(canary(traefik()), patch(primary, "metadata: {"+ownedBy("Canary/cart")+"}"), drop("Canary")),
		"":                     otherApp(),
	} {
		if s := snapshotOf(t, given, feed.Selection{}); s.Unlisted != (kind != "") || s.WhyUnlisted.Source != kind {
			t.Errorf("want %q unlisted, got %t and %v", kind, s.Unlisted, s.WhyUnlisted)
		}
	}
}
