package e2e_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/signalbox-console/signalbox/e2e/lab/node"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

func TestVerbsDoAsPlannedOnARollout(t *testing.T) {
	t.Parallel()
	runVerbCases(suite.New(t, scenario.Argo(program.Argo19)), map[string]verbCase{
		"promoting":    abortCancelsAFullPromotion,
		"paused":       abortUnpauses,
		"window":       undoWithinTheRollbackWindow,
		"delay":        undoWithinTheScaleDownDelay,
		"inconclusive": approveRerunsABlueGreenAnalysis,
		"metadata":     undoKeepsALabelThatStableMetadataSets,
		"invalid":      verbsKeepTheMessageOfAnInvalidSpec,
	})
}

func TestConformanceOfVerbsOnARollout(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	runVerbCases(suite.New(t, scenario.Argo(program.Argo19)), map[string]verbCase{
		"dynamic":    verbsUnderDynamicStableScale,
		"threshold":  approveUnderAProgressThreshold,
		"stuck":      undoOfABlueGreenWithinTheRollbackWindow,
		"rollback":   abortWithinTheRollbackWindow,
		"retry":      retryOfABlueGreenWhosePodsStillRun,
		"header":     abortBesideTheUsersOwnRoute,
		"undopaused": undoWhilePaused,
		"short":      forcedAbortWithAShortStableSide,
		"restart":    restartReplacesEveryPod,
		"resume":     resumeLetsAnAbortGoAhead,
		"background": approveRerunsABackgroundAnalysis,
		"analysed":   undoSkipsWhatAnAnalysisAborted,
	})
}

// pauseAtHalf leaves APP:2 at the pause after the first step.
func pauseAtHalf(s *scenario.Scenario, r sample.Rollout) {
	s.DeployRollout(r)
	s.SetRolloutImage(r.Name, r.Name+":2")
	s.AwaitRollout(r.Name, "Paused")
}

// promoteImage releases an image without signalbox.
func promoteImage(s *scenario.Scenario, app, image string) {
	s.SetRolloutImage(app, image)
	s.AwaitRollout(app, "Paused")
	s.PromoteRollout(app)
	s.AwaitRollout(app, "Healthy")
}

func wantAborted(t *testing.T, s *scenario.Scenario, app string) {
	t.Helper()
	if status := s.Rollout(app); !status.Abort || status.Phase != "Degraded" {
		t.Errorf("the Rollout is not aborted: %+v", status)
	}
}

func wantCanaryScaledDown(t *testing.T, s *scenario.Scenario, app string) {
	t.Helper()
	wantField(t, s, "replicaset/"+app+"-"+s.Rollout(app).CurrentPodHash, "{.spec.replicas}", "0")
}

// analysisOf makes an AnalysisTemplate, named after the app, that judges the image behind its Service.
func analysisOf(s *scenario.Scenario, app, success, failure string) string {
	s.Apply(fmt.Sprintf(`---
{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: %[1]s}, spec: {metrics: [{name: image,
  successCondition: '%[3]s', failureCondition: '%[4]s', provider: {web: {url: "http://%[1]s.%[2]s", jsonPath: "{$.image}"}}}]}}`,
		app, s.Namespace, success, failure))
	return "{templates: [{templateName: " + app + "}]}"
}

func abortCancelsAFullPromotion(t *testing.T, s *scenario.Scenario, app string) {
	s.DeployRollout(sample.Rollout{Name: app, Steps: "[{setWeight: 50}, {pause: {duration: 90s}}]"})
	s.SetRolloutImage(app, app+":never-ready")
	wantText(t, s.Expect(0, "get", app), "pause 90s")
	s.PatchRolloutStatus(app, `{"promoteFull": true}`)
	s.AwaitRolloutStep(app, "Progressing", 2)

	result := s.Expect(0, "abort", app, "--yes")
	wantField(t, s, "rollout/"+app, "{.status.promoteFull}", "")
	wantCanaryScaledDown(t, s, app)
	wantAborted(t, s, app)
	wantText(t, result, "takes back the pending full promotion")

	s.Expect(0, "retry", app, "--yes")
	s.Expect(0, "abort", app, "--yes", "--reason", "it leaks")
	wantText(t, s.Expect(0, "get"), "aborted by "+s.Lab.Operator+": it leaks")
}

func abortUnpauses(t *testing.T, s *scenario.Scenario, app string) {
	pauseAtHalf(s, sample.Rollout{Name: app, PreStop: 10})
	traffic := s.LoadAt(lightLoad, app)
	s.AwaitImages(traffic, app+":1", app+":2")
	s.Expect(0, "pause", app, "--yes")

	wantText(t, s.Expect(0, "abort", app, "--dry-run"), "canary goes 50% → 0%", "Unpause")
	s.Expect(0, "abort", app, "--yes")
	wantAborted(t, s, app)
	wantCanaryScaledDown(t, s, app)
	awaitOnlyImage(t, s, app, app+":1")
	wantNoLoss(t, s, traffic, lightLoad)

	// An abort by other means is not attributed to the operator.
	s.PatchRolloutStatus(app, `{"abort": false}`)
	s.AwaitRollout(app, "Paused")
	s.PatchRolloutStatus(app, `{"abort": true}`)
	s.AwaitRollout(app, "Degraded")
	if summary := s.Get(app).Summary; strings.Contains(summary, s.Lab.Operator) {
		t.Errorf("the summary is %q", summary)
	}
}

func undoWithinTheRollbackWindow(t *testing.T, s *scenario.Scenario, app string) {
	pauseAtHalf(s, sample.Rollout{Name: app, Strategy: sample.Traefik})
	mergeInto(s, "rollout/"+app, `{"spec": {"rollbackWindow": {"revisions": 3}}}`)
	s.Expect(0, "abort", app, "--yes")
	promoteImage(s, app, app+":3")
	// The record has to outlast Events, which expire.
	s.Kubectl("delete", "events", "--field-selector=reason=RolloutAborted,involvedObject.name="+app)

	wantText(t, s.Expect(0, "undo", app, "--dry-run"), "history 2 ("+app+":2) is passed over", app+":1 (history 1)", "straight to 100%")
	wantText(t, s.Expect(1, "undo", app, "--yes", "--to-revision", "2"), "aborted by "+s.Lab.Operator)
	s.Expect(0, "undo", app, "--yes")
	if status := s.Rollout(app); status.StableRS != status.CurrentPodHash {
		t.Errorf("the undo stopped at a step: %+v", status)
	}
	awaitOnlyImage(t, s, app, app+":1")
}

func undoWithinTheScaleDownDelay(t *testing.T, s *scenario.Scenario, app string) {
	s.DeployRollout(sample.Rollout{Name: app, Strategy: sample.BlueGreen, Options: "scaleDownDelaySeconds: 600"})
	first := s.Rollout(app).StableRS
	promoteImage(s, app, app+":2")
	s.Eventually("the first pods to be due for scaling down", func() error {
		if jsonPath(s, "replicaset/"+app+"-"+first, ".metadata.annotations.scale-down-deadline") == "" {
			return errors.New("they have no deadline")
		}
		return nil
	})

	traffic := s.LoadAt(lightLoad, app)
	wantText(t, s.Expect(0, "undo", app, "--yes"), "scaleDownDelaySeconds", "straight to 100%")
	wantField(t, s, "service/"+app, "{.spec.selector.rollouts-pod-template-hash}", first)
	awaitOnlyImage(t, s, app, app+":1")
	wantNoLoss(t, s, traffic, lightLoad)
}

func approveRerunsABlueGreenAnalysis(t *testing.T, s *scenario.Scenario, app string) {
	undecided := analysisOf(s, app, `result == "good"`, `result == "bad"`)
	pauseAtHalf(s, sample.Rollout{Name: app, Strategy: sample.BlueGreen, Options: "prePromotionAnalysis: " + undecided})
	const analysis = ".status.blueGreen.prePromotionAnalysisRunStatus.name"
	before, stable := jsonPath(s, "rollout/"+app, analysis), s.Rollout(app).StableRS

	wantText(t, s.Run("approve", app, "--dry-run"), "the analysis runs again, with the canary still at 0%")
	s.Expect(0, "approve", app, "--yes")
	s.AwaitRollout(app, "Paused")
	if after := jsonPath(s, "rollout/"+app, analysis); after == before {
		t.Errorf("the analysis is still %s", after)
	}
	wantField(t, s, "service/"+app, "{.spec.selector.rollouts-pod-template-hash}", stable)

	s.Expect(0, "promote", app, "--full", "--yes")
	awaitOnlyImage(t, s, app, app+":2")
}

func undoKeepsALabelThatStableMetadataSets(t *testing.T, s *scenario.Scenario, app string) {
	r := sample.Rollout{Name: app, Options: "stableMetadata: {labels: {role: stable}}"}
	s.Apply(r.Routing(), strings.Replace(r.YAML(), "      labels:\n", "      labels:\n        role: web\n", 1))
	s.AwaitRollout(app, "Healthy")
	stable := s.Rollout(app).StableRS
	s.SetRolloutImage(app, app+":2")
	s.AwaitRollout(app, "Paused")

	wantText(t, s.Expect(0, "undo", app, "--yes"), "no release follows")
	wantField(t, s, "rollout/"+app, "{.spec.template.metadata.labels.role} {.status.currentPodHash}", "web "+stable)
	wantReadyPods(t, s, app, map[string]int{app + ":1": 2})
}

func verbsKeepTheMessageOfAnInvalidSpec(t *testing.T, s *scenario.Scenario, app string) {
	pauseAtHalf(s, sample.Rollout{Name: app, Strategy: sample.Traefik})
	mergeInto(s, "rollout/"+app, `{"spec": {"strategy": {"canary": {"analysis": {"templates": [{"templateName": "mistyped"}]}}}}}`)
	s.AwaitRollout(app, "Degraded")
	message := s.Rollout(app).Message

	wantText(t, s.Run("abort", app, "--yes"), "not-listening", "mistyped")
	wantField(t, s, "rollout/"+app, "{.status.message}", message)
	// This one waits for long enough to nudge the controller.
	wantText(t, s.Expect(3, "approve", app, "--yes"), "none until the controller acts again", "has had no effect yet")
	wantField(t, s, "rollout/"+app, "{.status.message}", message)
}

func verbsUnderDynamicStableScale(t *testing.T, s *scenario.Scenario, app string) {
	pauseAtHalf(s, sample.Rollout{
		Name: app, Strategy: sample.Traefik, Replicas: new(4), PreStop: 10, Options: "dynamicStableScale: true",
		Steps: "[{setWeight: 25}, {pause: {}}, {setWeight: 75}, {pause: {}}]",
	})
	traffic := s.LoadAt(lightLoad, app)
	wantText(t, s.Expect(0, "approve", app, "--yes"), "canary goes 25% → 75%", "the controller scales it first")
	s.AwaitWeight(app, 75)
	s.AwaitRolloutStep(app, "Paused", 3)

	wantText(t, s.Expect(0, "abort", app, "--yes"), "canary goes 75% → 0%")
	if _, ready := runningPods(s, app); ready[app+":1"] != 4 || s.Weights(app)[app+"-canary"] != 0 {
		t.Errorf("the weights are %v, and the ready pods %v", s.Weights(app), ready)
	}
	awaitOnlyImage(t, s, app, app+":1")
	wantNoLoss(t, s, traffic, lightLoad)

	s.Expect(0, "retry", app, "--yes")
	s.AwaitRolloutStep(app, "Paused", 1)
	wantText(t, s.Expect(0, "promote", app, "--full", "--yes"), "25% → 100%")
	if _, ready := runningPods(s, app); ready[app+":2"] != 4 {
		t.Errorf("the ready pods are %v", ready)
	}
	awaitOnlyImage(t, s, app, app+":2")
}

func approveUnderAProgressThreshold(t *testing.T, s *scenario.Scenario, app string) {
	s.DeployRollout(sample.Rollout{
		Name: app, Strategy: sample.Traefik, Replicas: new(4), Options: "replicaProgressThreshold: {type: Pods, value: 1}",
		Steps: "[{setWeight: 25}, {pause: {}}, {setWeight: 75}, {pause: {}}]",
	})
	// The test makes only the first of the new pods ready.
	mergeInto(s, "rollout/"+app, fmt.Sprintf(`{"spec": {"template": {"metadata": {"labels": {"slow": "yes"}, "annotations": {%q: "true"}}}}}`, node.UnreadyAnnotation))
	s.Eventually("the first new pod", func() error {
		if s.Kubectl("annotate", "pods", "--selector=slow=yes,app="+app, node.UnreadyAnnotation+"-") == "" {
			return errors.New("there is none")
		}
		return nil
	})
	s.AwaitRolloutStep(app, "Paused", 1)

	wantText(t, s.Expect(0, "approve", app, "--yes"), "3 needed, and replicaProgressThreshold lets the controller move the traffic with only 1 ready")
	s.AwaitWeight(app, 75)
	wantField(t, s, "replicaset/"+app+"-"+s.Rollout(app).CurrentPodHash, "{.status.readyReplicas}", "1")
}

func undoOfABlueGreenWithinTheRollbackWindow(t *testing.T, s *scenario.Scenario, app string) {
	s.DeployRollout(sample.Rollout{Name: app, Strategy: sample.BlueGreen, Options: "scaleDownDelaySeconds: 1"})
	mergeInto(s, "rollout/"+app, `{"spec": {"rollbackWindow": {"revisions": 3}}}`)
	promoteImage(s, app, app+":2")
	awaitPodsOf(s, app, map[string]int{app + ":2": 2})

	wantText(t, s.Expect(0, "undo", app, "--yes"), "neither pauses nor switches")
	s.Eventually("the controller to stand before the switch", func() error {
		if status := s.Rollout(app); status.Message != "active service cutover pending" || len(status.PauseConditions) > 0 {
			return fmt.Errorf("its status is %+v", status)
		}
		return nil
	})
	awaitPodsOf(s, app, map[string]int{app + ":1": 2, app + ":2": 2})
	s.Expect(1, "approve", app, "--yes")
	s.Expect(0, "promote", app, "--full", "--yes")
	awaitOnlyImage(t, s, app, app+":1")
}

func awaitPodsOf(s *scenario.Scenario, app string, want map[string]int) {
	s.Eventually(fmt.Sprintf("the ready pods to be %v", want), func() error {
		if _, ready := runningPods(s, app); !maps.Equal(ready, want) {
			return fmt.Errorf("they are %v", ready)
		}
		return nil
	})
}

func abortWithinTheRollbackWindow(t *testing.T, s *scenario.Scenario, app string) {
	s.DeployRollout(sample.Rollout{Name: app, Strategy: sample.Traefik})
	mergeInto(s, "rollout/"+app, `{"spec": {"rollbackWindow": {"revisions": 3}}}`)
	s.SetRolloutImage(app, app+":never-ready")
	promoteImage(s, app, app+":3")
	s.SetRolloutImage(app, app+":never-ready")

	wantText(t, s.Expect(1, "abort", app, "--yes"), "rollbackWindow", "signalbox undo")
	// The control: the controller does clear it.
	s.PatchRolloutStatus(app, `{"abort": true}`)
	s.Eventually("the abort to be cleared", func() error {
		if s.Rollout(app).Abort {
			return errors.New("it stands")
		}
		return nil
	})
	s.Expect(0, "undo", app, "--yes")
	wantField(t, s, "rollout/"+app, "{.status.phase} {.spec.template.spec.containers[0].image}", "Healthy "+app+":3")
}

func retryOfABlueGreenWhosePodsStillRun(t *testing.T, s *scenario.Scenario, app string) {
	pauseAtHalf(s, sample.Rollout{Name: app, Strategy: sample.BlueGreen, Options: "abortScaleDownDelaySeconds: 600"})
	wantText(t, s.Expect(0, "abort", app, "--yes"), "keeps its pods (2)")
	wantText(t, s.Expect(1, "retry", app, "--yes"), "skips-gates")
	wantText(t, s.Expect(0, "retry", app, "--yes", "--force", "--reason", "it is sound"), "straight to 100%")
	awaitOnlyImage(t, s, app, app+":2")
}

func abortBesideTheUsersOwnRoute(t *testing.T, s *scenario.Scenario, app string) {
	pauseAtHalf(s, sample.Rollout{Name: app, Strategy: sample.IstioHost})
	service := "virtualservices.networking.istio.io/" + app
	s.Kubectl("patch", service, "--type=json", "-p", fmt.Sprintf(`[{"op": "add", "path": "/spec/http/0", "value": {"name": "testers",
		"match": [{"headers": {"x-beta": {"exact": "yes"}}}], "route": [{"destination": {"host": "%s-canary"}}]}}]`, app))

	wantText(t, s.Expect(0, "abort", app, "--yes"), "own-route")
	wantCanaryScaledDown(t, s, app)
	wantField(t, s, service, "{.spec.http[0].route[0].destination.host} {.spec.http[1].route[0].weight}", app+"-canary 100")
	awaitPodsOf(s, app, map[string]int{app + ":1": 2})
	wantText(t, s.Expect(1, "abort", app, "--dry-run"), "no run to abort")
}

func undoWhilePaused(t *testing.T, s *scenario.Scenario, app string) {
	pauseAtHalf(s, sample.Rollout{Name: app, PreStop: 10})
	s.Expect(0, "pause", app, "--yes")
	wantText(t, s.Expect(1, "promote", app, "--full", "--yes"), "paused by hand")
	traffic := s.LoadAt(lightLoad, app)
	wantText(t, s.Expect(0, "undo", app, "--yes"), "canary goes 50% → 0%", "Unpause")
	wantReadyPods(t, s, app, map[string]int{app + ":1": 2})
	awaitOnlyImage(t, s, app, app+":1")
	wantNoLoss(t, s, traffic, lightLoad)
}

func resumeLetsAnAbortGoAhead(t *testing.T, s *scenario.Scenario, app string) {
	pauseAtHalf(s, sample.Rollout{Name: app})
	s.Expect(0, "pause", app, "--yes")
	s.PatchRolloutStatus(app, `{"abort": true}`)
	s.AwaitState(app, "harming")
	wantText(t, s.Expect(1, "check", app), "ignored-stop", "signalbox resume")

	wantText(t, s.Expect(0, "resume", app, "--yes"), "the abort goes ahead")
	wantCanaryScaledDown(t, s, app)
	s.Expect(0, "check", app)
}

func approveRerunsABackgroundAnalysis(t *testing.T, s *scenario.Scenario, app string) {
	undecided := analysisOf(s, app, `result == "good"`, `result == "bad"`)
	s.DeployRollout(sample.Rollout{Name: app, Steps: "[{setWeight: 50}, {pause: {}}, {pause: {}}]", Options: "analysis: " + undecided})
	s.SetRolloutImage(app, app+":2")
	s.Eventually("an inconclusive analysis", func() error {
		if reasons := jsonPath(s, "rollout/"+app, ".status.pauseConditions[*].reason"); !strings.Contains(reasons, "Inconclusive") {
			return errors.New("it is paused for " + reasons)
		}
		return nil
	})
	const analysis = ".status.canary.currentBackgroundAnalysisRunStatus.name"
	before := jsonPath(s, "rollout/"+app, analysis)

	wantText(t, s.Expect(0, "approve", app, "--yes"), "the background analysis runs again")
	s.Eventually("another analysis", func() error {
		if jsonPath(s, "rollout/"+app, analysis) == before {
			return errors.New("it is still " + before)
		}
		return nil
	})
}

func forcedAbortWithAShortStableSide(t *testing.T, s *scenario.Scenario, app string) {
	pauseAtHalf(s, sample.Rollout{Name: app, Strategy: sample.Traefik})
	pods := s.Pods(app)
	stable := pods[slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.Containers[0].Image == app+":1" })]
	s.Kubectl("annotate", "pod", stable.Name, node.UnreadyAnnotation+"=true")
	s.Eventually("the guard to refuse", func() error {
		if result := s.Run("abort", app, "--dry-run"); result.ExitCode != 1 {
			return errors.New(result.String())
		}
		return nil
	})

	s.Expect(0, "abort", app, "--yes", "--force", "--reason", "one pod will do")
	if weights := s.Weights(app); weights[app+"-canary"] != 0 {
		t.Errorf("the weights are %v", weights)
	}
	awaitOnlyImage(t, s, app, app+":1")
}

func restartReplacesEveryPod(t *testing.T, s *scenario.Scenario, app string) {
	s.DeployRollout(sample.Rollout{Name: app, PreStop: 10})
	before := s.Pods(app)
	traffic := s.LoadAt(lightLoad, app)
	wantText(t, s.Expect(0, "restart", app, "--yes"), "Every pod has been replaced")
	wantReadyPods(t, s, app, map[string]int{app + ":1": 2})
	for _, pod := range s.Pods(app) {
		if pod.DeletionTimestamp == nil && slices.ContainsFunc(before, func(old corev1.Pod) bool { return old.UID == pod.UID }) {
			t.Errorf("pod %s still runs", pod.Name)
		}
	}
	wantNoLoss(t, s, traffic, lightLoad)
}

func undoSkipsWhatAnAnalysisAborted(t *testing.T, s *scenario.Scenario, app string) {
	failing := analysisOf(s, app, `result == "good"`, `result != "good"`)
	s.DeployRollout(sample.Rollout{Name: app, Steps: "[{setWeight: 50}, {pause: {}}, {analysis: " + failing + "}]"})
	s.SetRolloutImage(app, app+":2")
	s.AwaitRollout(app, "Paused")
	s.PromoteRollout(app)
	s.AwaitRollout(app, "Degraded")
	s.SetRolloutImage(app, app+":3")
	s.AwaitRollout(app, "Paused")
	s.Expect(0, "promote", app, "--full", "--yes")

	wantText(t, s.Expect(0, "undo", app, "--dry-run"), "passed over: an Event says")
	s.Kubectl("delete", "events", "--field-selector=reason=RolloutAborted,involvedObject.name="+app)
	wantText(t, s.Expect(0, "undo", app, "--yes"), "passed over: AnalysisRun/", "through its steps and gates")
	s.AwaitRolloutStep(app, "Paused", 1)
	wantField(t, s, "rollout/"+app, "{.spec.template.spec.containers[0].image}", app+":1")
}
