package e2e_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// testWithArgoDown aborts Rollouts whose controller has stopped: unseen ones before signalbox can
// find its Deployment, and seen ones after. Once the controller runs again, it must keep them
// aborted.
func testWithArgoDown(t *testing.T, unseen, seen []sample.Rollout) {
	t.Helper()
	s := suite.New(t, scenario.Argo(program.Argo19))
	each := func(phase string, rollouts []sample.Rollout, test func(*testing.T, *scenario.Scenario, sample.Rollout)) {
		start, wait := s.Parallel()
		for _, r := range rollouts {
			start(r.Name+" "+phase, func(t *testing.T, s *scenario.Scenario) { test(t, s, r) })
		}
		wait()
		if t.Failed() {
			t.FailNow()
		}
	}
	all := slices.Concat(unseen, seen)
	s.Apply(fmt.Sprintf(`---
{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: endless}, spec: {metrics: [
  {name: late, initialDelay: 1h, provider: {web: {url: "http://nothing.%s"}}}]}}`, s.Namespace))
	each("starts", all, func(t *testing.T, s *scenario.Scenario, r sample.Rollout) {
		pauseAtHalf(s, r)
		if r.Strategy == sample.BlueGreen {
			s.PromoteRollout(r.Name)
			awaitOnlyImage(t, s, r.Name, r.Name+":2")
		}
	})
	stopController(t, s)

	each("is aborted", unseen, forceAbortOfRollout)
	addControllerDeployment(s, "argo-rollouts", "argo-rollouts:v1.9.0", "--namespaced")
	each("is aborted", seen, func(t *testing.T, s *scenario.Scenario, r sample.Rollout) {
		wantText(t, s.Expect(1, "abort", r.Name, "--yes"), "Argo Rollouts has no ready pod", "--force")
		wantField(t, s, "rollout/"+r.Name, "{.status.abort}", "")
		forceAbortOfRollout(t, s, r)
		wantText(t, s.Expect(0, "check", r.Name), "has not finished the abort", "Get the controller running")
	})

	s.Kubectl("delete", "deployment/argo-rollouts")
	startPrograms(t, s, lab.Stack{Argo: program.Argo19})
	each("stays aborted", all, func(t *testing.T, s *scenario.Scenario, r sample.Rollout) {
		s.AwaitRollout(r.Name, "Degraded")
		wantAborted(t, s, r.Name)
		wantCanaryUnrouted(t, s, r)
		if release := s.Get(r.Name); release.Summary != "aborted by "+s.Lab.Operator+": it is bad" {
			t.Errorf("it reads %q, with %v", release.Summary, release.Hazards)
		}
	})
}

func forceAbortOfRollout(t *testing.T, s *scenario.Scenario, r sample.Rollout) {
	s.AwaitAnswer(r.Name)
	traffic := s.LoadAt(lightLoad, r.Name)
	wantText(t, s.Expect(0, "abort", r.Name, "--yes", "--force", "--reason", "it is bad"), "The controller has not answered")
	wantCanaryUnrouted(t, s, r)
	// Traefik does not read Istio's subsets.
	if r.Strategy != sample.IstioSubsets {
		awaitOnlyImage(t, s, r.Name, r.Name+":1")
	}
	wantNoLoss(t, s, traffic, lightLoad)
}

func wantCanaryUnrouted(t *testing.T, s *scenario.Scenario, r sample.Rollout) {
	t.Helper()
	switch r.Strategy {
	case sample.NoRouter:
		wantCanaryScaledDown(t, s, r.Name)
	case sample.Traefik:
		if weights := s.Weights(r.Name); !maps.Equal(weights, map[string]int{r.Name: 100, r.Name + "-canary": 0}) {
			t.Errorf("the weights are %v", weights)
		}
	case sample.IstioHost, sample.IstioSubsets:
		wantField(t, s, "virtualservices.networking.istio.io/"+r.Name, "{.spec.http[0].route[*].weight}", "100 0")
	case sample.Nginx:
		wantField(t, s, "ingress/"+r.Name+"-"+r.Name+"-canary", `{.metadata.annotations.nginx\.ingress\.kubernetes\.io/canary-weight}`, "0")
	case sample.BlueGreen:
		wantField(t, s, "service/"+r.Name, "{.spec.selector.rollouts-pod-template-hash}", s.Rollout(r.Name).StableRS)
	}
	if _, ready := runningPods(s, r.Name); ready[r.Name+":1"] != 2 {
		t.Errorf("the ready pods are %v", ready)
	}
}

func TestAForcedAbortMovesARolloutsTrafficWithTheControllerDown(t *testing.T) {
	t.Parallel()
	testWithArgoDown(t, []sample.Rollout{{Name: "routed", Strategy: sample.Traefik}}, []sample.Rollout{{Name: "unrouted", PreStop: 10}})
}

func TestConformanceOfVerbsWithArgoRolloutsDown(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	// An analysis that never ends keeps a blue/green Rollout abortable after its switch.
	const endless = `postPromotionAnalysis: {templates: [{templateName: endless}]}`
	testWithArgoDown(t,
		[]sample.Rollout{{Name: "host", Strategy: sample.IstioHost}, {Name: "dynamic", Strategy: sample.Traefik, Options: "dynamicStableScale: true"}},
		[]sample.Rollout{
			{Name: "subsets", Strategy: sample.IstioSubsets}, {Name: "nginx", Strategy: sample.Nginx},
			{Name: "switched", Strategy: sample.BlueGreen, Options: endless},
		})
}

func TestAForcedAbortMovesACanarysTrafficWithFlaggerDown(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	start := func(_ *testing.T, s *scenario.Scenario, app string) {
		// Nothing answers this hook, so the run stays at its one step.
		closed := sample.Webhook{Name: "closed", Type: "confirm-promotion", URL: "http://nothing." + s.Namespace}
		adoptWith(s, sample.App{Name: app, PreStop: 10}, sample.Canary{StepWeights: []int{50}, Webhooks: []sample.Webhook{closed}}, "", "")
		releaseToHalf(s, app)
	}
	runVerbCases(s, map[string]verbCase{"unseen": start, "seen": start})
	stopController(t, s)
	force := func(app string) {
		s.AwaitAnswer(app)
		traffic := s.LoadAt(lightLoad, app)
		wantText(t, s.Expect(0, "abort", app, "--yes", "--force", "--reason", "it is bad"), "The Canary is suspended")
		wantReadyPods(t, s, app, map[string]int{})
		awaitOnlyImage(t, s, app, app+":1")
		wantNoLoss(t, s, traffic, lightLoad)
	}
	force("unseen")

	addControllerDeployment(s, "flagger", "flagger:1.44.0", "-mesh-provider=traefik, -namespace="+s.Namespace)
	wantText(t, s.Expect(1, "abort", "seen", "--yes"), "Flagger has no ready pod")
	wantText(t, s.Expect(1, "promote", "seen", "--full", "--yes"), "Flagger has no ready pod")
	force("seen")
}
