package e2e_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// gatedCanary leaves cart:2 on its way to the first of the gates.
func gatedCanary(s *scenario.Scenario, canary sample.Canary, gates ...string) {
	canary.Name, canary.Provider = "cart", "traefik"
	for _, gate := range gates {
		canary.Webhooks = append(canary.Webhooks, s.Gate(gate))
	}
	s.DeployLoadtester(2)
	s.Deploy(sample.App{Name: "cart"})
	s.Adopt(canary)
	s.SetImage("cart", "cart:2")
}

func wantGateClosed(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	if open := s.OpenGates("cart"); open != 0 {
		t.Errorf("the gate is left open on %d pods", open)
	}
}

// wantOnlyGateChecks allows for reading a loadtester's flags, which the audit log shows as a create.
// When the pod proxy is slow they are read by port-forward, whose paths the log lacks, so there
// the evidence is that Flagger still waits at a closed gate.
func wantOnlyGateChecks(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	wantGateClosed(t, s)
	wantField(t, s, "canary/cart", "{.status.phase}", "Waiting")
	for _, request := range s.Audit(s.Lab.Operator) {
		checks := strings.HasSuffix(request.URI, "/check") || strings.HasSuffix(request.URI, "/portforward") || strings.Contains(request.URI, "/selfsubject")
		if !checks && !slices.Contains([]string{"get", "list", "watch"}, request.Verb) {
			t.Errorf("signalbox wrote: %s %s", request.Verb, request.URI)
		}
	}
}

func TestAKeyApprovesAndTheStepsAppear(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	gatedCanary(s, sample.Canary{}, "confirm-rollout")
	console := s.Terminal(80, 24)
	console.WaitFor("waits for approval to start")
	console.Press("enter")
	console.WaitFor("TraefikService/cart")

	console.Press("a")
	console.WaitForMatch(`(?s)Image +cart:1 → cart:2.*\[ Approve \]`)
	console.Press("enter")
	console.WaitForGone("[ Approve ]")
	wantOnlyGateChecks(t, s)

	console.Press("a")
	console.WaitFor("[ Approve ]")
	console.Press("right", "enter")
	console.WaitFor("the gate is closed again")
	wantGateClosed(t, s)
	console.Press("enter")

	console.WaitForMatch(`(?s)1 +20% +20% +2/2 +2/2.*2 +40% +40% +2/2 +2/2.*3 +60% +60% +2/2 +2/2`)
	console.WaitFor("Succeeded")
	wantGateClosed(t, s)
	console.Press("ctrl+c")
	if status := console.Wait(); status != 0 {
		t.Errorf("the console exited with %d", status)
	}
}

func TestApprovePassesOneGateAtATime(t *testing.T) {
	t.Parallel()
	scenario.EachFlagger(t, func(t *testing.T, stack lab.Stack) {
		s := suite.New(t, stack)
		gatedCanary(s, sample.Canary{StepWeights: []int{60}}, "confirm-rollout", "confirm-promotion")
		s.AwaitPhase("cart", "Waiting")
		s.Expect(0, "approve", "cart", "--yes", "--revision", s.Get("cart").Revision)

		// The second gate reads the same flag, so it blocks only if the flag was closed in time.
		s.AwaitPhase("cart", "WaitingPromotion")
		if release := s.Get("canary/cart"); *release.Share != 60 || release.State != "waiting" || s.Canary("cart").Weight != 0 {
			t.Errorf("want the router's 60 beside the status's 0, got %v in %+v", *release.Share, release)
		}
		s.Expect(0, "approve", "cart", "--yes", "--step", "1")
		wantGateClosed(t, s)
		s.AwaitPhase("cart", "Succeeded")
		wantRecorded(t, s, "Approved")
	})
}

func TestApproveRefusesAnotherRevisionAndClosesOnInterrupt(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	gatedCanary(s, sample.Canary{}, "confirm-rollout")
	shown := s.AwaitState("cart", "waiting").Revision

	console := s.Terminal(80, 24, "cart")
	console.WaitFor(shown)
	console.Press("a")
	console.WaitFor("[ Approve ]")
	s.SetImage("cart", "cart:3")
	console.Press("right", "enter")
	console.WaitFor("not " + shown)
	wantText(t, s.Expect(1, "approve", "cart", "--yes", "--revision", shown), "not "+shown)
	wantOnlyGateChecks(t, s)

	// Flagger asks no gate while the primary is unready, so the gate stays open until the interrupt.
	s.Kubectl("patch", "canary/cart", "--type=merge", "-p", `{"spec":{"analysis":{"primaryReadyThreshold":200}}}`)
	approve := s.Start("approve", "cart", "--yes")
	approve.WaitFor("[2/4]")
	if open := s.OpenGates("cart"); open != 2 {
		t.Errorf("the gate is open on %d pods, want both", open)
	}
	approve.Signal(os.Interrupt)
	wantText(t, approve.Wait(), "interrupted", "closed on 2 pods")
	wantGateClosed(t, s)
}

func TestLoadtesterStepsAndRollbackWorkByPortForwardAlone(t *testing.T) {
	t.Parallel()
	s := suite.New(t, flaggerWithoutProxy())
	viewer, tunneller := s.Reader("onlooker"), s.Reader("tunneller",
		`{apiGroups: [""], resources: [pods/portforward, events], verbs: [create]}`,
		`{apiGroups: [flagger.app], resources: [canaries], verbs: [patch]}`)
	// On a busy machine, closing by port-forward can outlast Flagger's fastest tick.
	gatedCanary(s, sample.Canary{Interval: 30}, "confirm-traffic-increase", "rollback")
	s.AwaitFlaggerLog(1, "waiting for traffic increase approval")
	s.AwaitState("cart", "waiting")
	wantText(t, s.Expect(3, "approve", "cart", "--yes", viewer), "pods/proxy", "pods/portforward")

	wantText(t, s.Expect(0, "approve", "cart", "--yes", "--step", "0", tunneller), "canary goes 0% → 20%", "closed on 2 pods")
	wantGateClosed(t, s)
	s.AwaitFlaggerLog(1, "waiting for traffic increase approval")
	wantCanary(t, s, "Progressing", 20)

	wantText(t, s.Expect(0, "abort", "cart", "--yes", tunneller), "the rollback flag on 2 pods", "closed on 2 pods")
	wantCanary(t, s, "Failed", 0)
	leftOpen := func() bool {
		_, raised := s.Report(s.Expect(0, "check", "cart", "-o", "json")).Items[0].Hazard("gate-left-open")
		return raised
	}
	if leftOpen() {
		t.Error("a flag is left open")
	}
	s.OpenGate("cart")
	if !leftOpen() {
		t.Error("gate-left-open was not raised")
	}
}

func TestApproveKeepsTheLoadtesterOpenForBothCallsOfBlueGreen(t *testing.T) {
	t.Parallel()
	s := suite.New(t, flaggerWithoutProxy())
	gatedCanary(s, sample.Canary{Iterations: 1}, "confirm-promotion")
	s.AwaitPhase("cart", "WaitingPromotion")
	s.Expect(0, "approve", "cart", "--yes")
	if err := wantPromoted(s, "cart:2"); err != nil {
		t.Error(err)
	}
	wantGateClosed(t, s)
}

func TestApproveEndsARolloutsOtherPauses(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Argo: program.Argo19})
	s.DeployRollout(sample.Rollout{Name: "search", Strategy: sample.BlueGreen})
	s.Apply(fmt.Sprintf(`---
{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: undecided}, spec: {metrics: [{name: image,
  successCondition: 'result == "good"', failureCondition: 'result == "bad"', provider: {web: {url: "http://search.%s", jsonPath: "{$.image}"}}}]}}`, s.Namespace))
	s.DeployRollout(sample.Rollout{Name: "cart", Steps: "[{setWeight: 50}, {analysis: {templates: [{templateName: undecided}]}}, {pause: {}}]"})
	s.SetRolloutImage("cart", "cart:2")
	s.SetRolloutImage("search", "search:2")

	s.AwaitRolloutStep("cart", "Paused", 1)
	wantText(t, s.Expect(0, "approve", "cart", "--yes", "--step", "2"), "inconclusive")
	s.AwaitRolloutStep("cart", "Paused", 2)

	s.AwaitRollout("search", "Paused")
	s.Expect(0, "approve", "search", "--yes")
	s.Expect(0, "wait", "search")
}
