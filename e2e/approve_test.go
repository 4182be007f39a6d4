package e2e_test

import (
	"os"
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
	wantNoWrites(t, s)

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

		// The same flag answers for the second gate, which holds only if it was closed in time.
		s.AwaitPhase("cart", "WaitingPromotion")
		if release := s.Get("canary/cart"); *release.Share != 60 || release.State != "waiting" || s.Canary("cart").Weight != 0 {
			t.Errorf("want the router's 60 beside the status's 0, got %v in %+v", *release.Share, release)
		}
		s.Expect(0, "approve", "cart", "--yes", "--step", "1")
		wantGateClosed(t, s)
		s.AwaitPhase("cart", "Succeeded")
		if events := s.Kubectl("get", "events", "--field-selector=reason=Approved"); !strings.Contains(events, s.Lab.Operator+" approved revision") {
			t.Errorf("no Event names who approved:\n%s", events)
		}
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
	wantNoWrites(t, s)

	// Flagger asks no gate while the primary is unready, so the gate stays open until the interrupt.
	s.Kubectl("patch", "canary/cart", "--type=merge", "-p", `{"spec":{"analysis":{"primaryReadyThreshold":200}}}`)
	approve := s.Start("approve", "cart", "--yes")
	approve.WaitFor("[2/3]")
	if open := s.OpenGates("cart"); open != 2 {
		t.Errorf("the gate is open on %d pods, want both", open)
	}
	approve.Signal(os.Interrupt)
	wantText(t, approve.Wait(), "interrupted", "closed on 2 pods")
	wantGateClosed(t, s)
}
