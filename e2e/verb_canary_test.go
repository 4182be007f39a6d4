package e2e_test

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/node"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

func TestVerbsDoAsPlannedOnACanary(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	s.DeployLoadtester(1)
	runVerbCases(s, map[string]verbCase{
		"skipping": abortUnderSkipAnalysis,
		"promote":  promoteWaitsForThePrimary,
		"matched":  approveOfMatchedWeightsPassesOneStep,
		"waiting":  undoWhileWaiting,
		"credit":   summarySaysWhoAborted,
		"token":    aTokenInAHooksPathIsMasked,
	})
}

func TestConformanceOfVerbsOnACanary(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	s.DeployLoadtester(1)
	if err := s.Cluster.InstallKinds(t.Context(), lab.Kind{Group: "keda.sh", Version: "v1alpha1", Kind: "ScaledObject"}); err != nil {
		t.Fatal(err)
	}
	runVerbCases(s, map[string]verbCase{
		"threshold": verbsUnderReadyThresholds,
		"keda":      forcedAbortPausesTheScaledObject,
		"suspended": verbsWhileSuspended,
		"unchecked": undoUnderSkipAnalysis,
		"stuck":     promoteOfAPrimaryThatNeverGetsReady,
	})
}

// adoptWith has Flagger take over an app. analysis is further YAML for spec.analysis, and spec for spec.
func adoptWith(s *scenario.Scenario, app sample.App, canary sample.Canary, analysis, spec string) {
	canary.Name, canary.Provider = app.Name, cmp.Or(canary.Provider, "traefik")
	s.Deploy(app)
	s.Apply(canary.YAML() + "\n    " + analysis + "\n  " + spec)
	s.AwaitPhase(app.Name, "Initialized")
	s.AwaitPodsGone(app.Name)
}

// stayAtHalf is a plan that gives the canary half of the traffic, and then waits to be promoted.
func stayAtHalf(s *scenario.Scenario) sample.Canary {
	return sample.Canary{StepWeights: []int{50}, Webhooks: []sample.Webhook{s.Gate("confirm-promotion")}}
}

func releaseToHalf(s *scenario.Scenario, app string) {
	s.SetImage(app, app+":2")
	s.AwaitWeight(app, 50)
}

func slowPods(s *scenario.Scenario, app, startUp string) {
	mergeInto(s, "deployment/"+app, fmt.Sprintf(`{"spec": {"template": {"metadata": {"annotations": {%q: %q}}}}}`, node.ReadyAfterAnnotation, startUp))
}

func abortUnderSkipAnalysis(t *testing.T, s *scenario.Scenario, app string) {
	adoptWith(s, sample.App{Name: app}, sample.Canary{SkipAnalysis: true}, "", "")
	// Flagger promotes at its first look at ready pods, so these wait for the test.
	s.Kubectl("patch", "deployment/"+app, "-p", fmt.Sprintf(
		`{"spec": {"template": {"metadata": {"annotations": {%q: "true"}}, "spec": {"containers": [{"name": "app", "image": "%s:2"}]}}}}`, node.UnreadyAnnotation, app))
	s.AwaitPhase(app, "Progressing")
	mergeInto(s, "canary/"+app, `{"spec": {"analysis": {"canaryReadyThreshold": 200}}}`)
	s.Eventually("the canary's pods", func() error {
		if all, _ := runningPods(s, app); all[app+":2"] < 2 {
			return fmt.Errorf("there are %v", all)
		}
		return nil
	})
	s.SetReady(app, true)
	s.AwaitAvailable(app)

	wantText(t, s.Run("abort", app, "--dry-run"), "not-listening", "skipAnalysis")
	abort := s.Start("abort", app, "--yes", "--force", "--reason", "it is bad")
	abort.WaitFor("[2/")
	mergeInto(s, "canary/"+app, `{"spec": {"analysis": {"canaryReadyThreshold": null}}}`)
	if result := abort.Wait(); result.ExitCode != 0 || s.ImageOf(app+"-primary") != app+":1" {
		t.Fatalf("the primary has %s after %s", s.ImageOf(app+"-primary"), result)
	}
	wantReadyPods(t, s, app, map[string]int{})
	wantText(t, s.Expect(0, "check", app), "a forced abort has suspended", "signalbox resume")

	s.Expect(0, "resume", app, "--yes")
	if phase, image := s.Canary(app).Phase, s.ImageOf(app+"-primary"); phase != "Failed" || image != app+":1" {
		t.Errorf("once resumed it is %s, with %s on the primary", phase, image)
	}
	if release := s.Get(app); len(release.Hazards) > 0 || release.Summary != "aborted by "+s.Lab.Operator+": it is bad" {
		t.Errorf("once resumed it reads %q, with %v", release.Summary, release.Hazards)
	}
}

func promoteWaitsForThePrimary(t *testing.T, s *scenario.Scenario, app string) {
	adoptWith(s, sample.App{Name: app, PreStop: 10}, stayAtHalf(s), "", "")
	slowPods(s, app, "6s")
	releaseToHalf(s, app)
	s.AwaitAvailable(app)
	traffic := s.LoadAt(lightLoad, app)
	wantText(t, s.Expect(0, "promote", app, "--full", "--yes"), "is the stable one")
	wantReadyPods(t, s, app+"-primary", map[string]int{app + ":2": 2})
	awaitOnlyImage(t, s, app, app+":2")
	wantNoLoss(t, s, traffic, lightLoad)
}

func approveOfMatchedWeightsPassesOneStep(t *testing.T, s *scenario.Scenario, app string) {
	// On a busy machine, closing the gate can outlast Flagger's fastest tick.
	canary := sample.Canary{Provider: "istio", Interval: 15, StepWeight: 10, MaxWeight: 100, Webhooks: []sample.Webhook{s.Gate("confirm-traffic-increase")}}
	adoptWith(s, sample.App{Name: app, Route: sample.NoRoute}, canary, "match: [{headers: {x-beta: {exact: 'yes'}}}]", "")
	s.SetImage(app, app+":2")
	s.AwaitFlaggerLog(1, "Halt "+app+"."+s.Namespace+" advancement waiting for traffic increase approval")
	s.AwaitState(app, "waiting")

	result := s.Run("approve", app, "--yes")
	wantField(t, s, "virtualservices.networking.istio.io/"+app, "{.spec.http[0].route[1].weight}", "10")
	if result.ExitCode != 0 || s.OpenGates(app) > 0 {
		t.Errorf("the gate is open on %d pods after %s", s.OpenGates(app), result)
	}
	wantText(t, result, "canary goes 0% → 10%")
}

func undoWhileWaiting(t *testing.T, s *scenario.Scenario, app string) {
	adoptWith(s, sample.App{Name: app}, sample.Canary{Webhooks: []sample.Webhook{s.Gate("confirm-rollout")}}, "", "")
	s.SetImage(app, app+":2")
	s.AwaitPhase(app, "Waiting")

	wantText(t, s.Expect(0, "undo", app, "--yes"), "Flagger stays Waiting", "abort --force")
	wantField(t, s, "canary/"+app, "{.status.phase}", "Waiting")
	s.Expect(0, "abort", app, "--yes", "--force", "--reason", "it was undone")
	s.Expect(0, "resume", app, "--yes")
	wantField(t, s, "canary/"+app, "{.status.phase}", "Failed")
	wantField(t, s, "deployment/"+app, "{.spec.replicas} {.spec.template.spec.containers[0].image}", "0 "+app+":1")
}

func summarySaysWhoAborted(t *testing.T, s *scenario.Scenario, app string) {
	adoptWith(s, sample.App{Name: app, PreStop: 10}, stayAtHalf(s), "", "")
	releaseToHalf(s, app)
	traffic := s.LoadAt(lightLoad, app)
	s.Expect(0, "abort", app, "--yes")
	if summary := s.Get(app).Summary; summary != "aborted by "+s.Lab.Operator {
		t.Errorf("the summary is %q", summary)
	}
	awaitOnlyImage(t, s, app, app+":1")
	wantNoLoss(t, s, traffic, lightLoad)
}

func aTokenInAHooksPathIsMasked(t *testing.T, s *scenario.Scenario, app string) {
	const token = "T0KEN5ECRET"
	url := fmt.Sprintf("http://nothing.%s/services/%s", s.Namespace, token)
	adoptWith(s, sample.App{Name: app}, sample.Canary{Threshold: 100, Webhooks: []sample.Webhook{
		{Name: "chat", Type: "confirm-promotion", URL: url}, {Name: "smoke", Type: "pre-rollout", URL: url}, s.Gate("rollback"),
	}}, "", "")
	s.SetImage(app, app+":2")
	s.Eventually("Flagger to quote the URL in an Event", func() error {
		if events := s.Kubectl("get", "events", "--field-selector=involvedObject.name="+app); !strings.Contains(events, token) {
			return errors.New(events)
		}
		return nil
	})

	recording := s.Lab.Dir + "/" + app + ".jsonl.gz"
	s.Expect(0, "record", app, "--for", "2s", "-o", recording)
	for _, args := range [][]string{{"get", app}, {"get", app, "-o", "json"}, {"get", app, "-f", recording, "-o", "json"}, {"timeline", app, "-f", recording}} {
		if result := s.Expect(0, args...); strings.Contains(result.Stdout, token) || !strings.Contains(result.Stdout, "masked") {
			t.Errorf("%v: %s", args, result)
		}
	}
	wantText(t, s.Expect(0, "get", app), "/rollback/check")
}

func verbsUnderReadyThresholds(t *testing.T, s *scenario.Scenario, app string) {
	adoptWith(s, sample.App{Name: app, Replicas: 4}, stayAtHalf(s), "canaryReadyThreshold: 75", "")
	releaseToHalf(s, app)
	s.AwaitAvailable(app)
	pods := s.Pods(app)
	setUnready := func(pod corev1.Pod, want string) {
		s.Kubectl("annotate", "pod", pod.Name, node.UnreadyAnnotation+"=true")
		s.Eventually(want+" ready pods", func() error {
			if ready := jsonPath(s, "deployment/"+app, ".status.readyReplicas"); ready != want {
				return errors.New("there are " + ready)
			}
			return nil
		})
	}
	setUnready(pods[0], "3")
	s.Expect(0, "abort", app, "--dry-run")
	setUnready(pods[1], "2")
	wantText(t, s.Expect(1, "abort", app, "--dry-run"), "not-listening", "2/4 pods")
	s.AwaitFlaggerLog(1, "canary deployment "+app+"."+s.Namespace+" not ready")

	mergeInto(s, "canary/"+app, `{"spec": {"analysis": {"canaryReadyThreshold": 50, "primaryReadyThreshold": 200}}}`)
	wantText(t, s.Expect(1, "abort", app, "--dry-run"), "not-listening", app+"-primary")
	mergeInto(s, "canary/"+app, `{"spec": {"analysis": {"primaryReadyThreshold": null}}}`)
	s.Expect(0, "abort", app, "--yes")
	wantField(t, s, "canary/"+app, "{.status.phase}{.spec.suspend}", "Failed")
	awaitOnlyImage(t, s, app, app+":1")
}

// No KEDA runs here. Flagger's own writes to the ScaledObject are the evidence.
func forcedAbortPausesTheScaledObject(t *testing.T, s *scenario.Scenario, app string) {
	s.Apply(fmt.Sprintf(`---
{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: %[1]s}, spec: {scaleTargetRef: {name: %[1]s}, minReplicaCount: 2,
  triggers: [{type: cpu, metadata: {value: "50"}}]}}`, app))
	adoptWith(s, sample.App{Name: app}, stayAtHalf(s), "", "autoscalerRef: {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: "+app+"}")
	scaler, paused := "scaledobjects.keda.sh/"+app, `{.metadata.annotations.autoscaling\.keda\.sh/paused-replicas}`
	wantField(t, s, scaler, paused, "0")
	releaseToHalf(s, app)
	wantField(t, s, scaler, paused, "")

	s.Expect(0, "pause", app, "--yes")
	s.Expect(0, "abort", app, "--yes", "--force", "--reason", "it is bad")
	wantField(t, s, scaler, paused, "0")
	s.Expect(0, "resume", app, "--yes")
	s.Expect(0, "retry", app, "--yes")
	wantField(t, s, scaler, paused, "")
}

func verbsWhileSuspended(t *testing.T, s *scenario.Scenario, app string) {
	adoptWith(s, sample.App{Name: app}, stayAtHalf(s), "", "")
	releaseToHalf(s, app)
	s.AwaitPhase(app, "WaitingPromotion")
	s.Expect(0, "pause", app, "--yes")
	for _, args := range [][]string{{"approve"}, {"promote", "--full"}, {"abort"}} {
		s.Expect(1, append(args, app, "--yes")...)
	}
	wantText(t, s.Expect(0, "resume", app, "--yes"), "no gate is passed")
	s.Expect(0, "approve", app, "--yes")
	s.AwaitPhase(app, "Succeeded")

	s.Expect(0, "pause", app, "--yes")
	wantText(t, s.Expect(0, "undo", app, "--yes"), "none until the Canary is resumed")
	wantField(t, s, "canary/"+app, "{.status.phase}", "Succeeded")
	s.Expect(0, "resume", app, "--yes")
	s.AwaitWeight(app, 50)
}

func undoUnderSkipAnalysis(t *testing.T, s *scenario.Scenario, app string) {
	canary := stayAtHalf(s)
	canary.SkipAnalysis = true
	adoptWith(s, sample.App{Name: app}, canary, "", "")
	s.SetImage(app, app+":2")
	s.AwaitPhase(app, "Succeeded")
	s.AwaitAvailable(app + "-primary")

	wantText(t, s.Expect(0, "undo", app, "--yes"), "with no steps or checks")
	awaitOnlyImage(t, s, app, app+":1")
}

func promoteOfAPrimaryThatNeverGetsReady(t *testing.T, s *scenario.Scenario, app string) {
	adoptWith(s, sample.App{Name: app}, stayAtHalf(s), "", "")
	// The test makes the canary's pods ready, and not their copies on the primary.
	mergeInto(s, "deployment/"+app, fmt.Sprintf(`{"spec": {"template": {"metadata": {"annotations": {%q: "true"}}}}}`, node.UnreadyAnnotation))
	s.Eventually("the canary's pods", func() error {
		if len(s.Pods(app)) < 2 {
			return errors.New("there are too few")
		}
		return nil
	})
	s.SetReady(app, true)
	s.AwaitWeight(app, 50)
	mergeInto(s, "canary/"+app, `{"spec": {"progressDeadlineSeconds": 15}}`)

	wantText(t, s.Expect(3, "promote", app, "--full", "--yes"), "old pods may still serve")
	wantField(t, s, "canary/"+app, "{.status.phase}{.spec.skipAnalysis}", "Succeeded")
	s.Eventually("check to report the primary", func() error {
		if hazard, _ := s.Get(app).Hazard("stalled"); !strings.Contains(hazard.Cause, app+"-primary") {
			return fmt.Errorf("it reports %+v", hazard)
		}
		return nil
	})
}
