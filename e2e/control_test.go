package e2e_test

import (
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// The loss is a race between the old pods' end and Traefik's next reload, which Traefik can win.
// With cheap reloads it mostly does, so this runs on Traefik as it is installed, as does the
// migration that it is the control of. A few attempts make it dependable.
func TestControlPlainApplyLosesRequests(t *testing.T) {
	t.Parallel()
	scenario.EachFlagger(t, func(t *testing.T, stack lab.Stack) {
		const attempts = 5
		stack.StockTraefik = true
		for attempt := 1; attempt <= attempts; attempt++ {
			s := suite.New(t, stack)
			s.Deploy(sample.App{Name: "cart"})
			traffic := s.Load("cart")
			s.AwaitRequests(traffic, 200)
			if before := traffic.Report(); before.Failed > 0 {
				t.Fatalf("before the Canary was applied: %s", before)
			}

			s.Adopt(sample.Canary{Name: "cart"})

			report := s.Settle(traffic)
			t.Logf("attempt %d: %s", attempt, report)
			if report.Failed > 0 {
				return
			}
		}
		t.Errorf("no request was lost in %d attempts, so a migration that loses none proves nothing", attempts)
	})
}

func TestControlLoadtesterGateBlocksACanaryUntilOpened(t *testing.T) {
	t.Parallel()
	scenario.EachFlagger(t, func(t *testing.T, stack lab.Stack) {
		s := suite.New(t, stack)
		s.DeployLoadtester(2)
		s.Deploy(sample.App{Name: "cart"})
		s.Adopt(sample.Canary{Name: "cart", StepWeights: []int{50}, Webhooks: []sample.Webhook{s.Gate("confirm-rollout")}})

		s.SetImage("cart", "cart:2")
		s.AwaitPhase("cart", "Waiting")
		if open, pods := s.OpenGates("cart"), len(s.Pods("cart")); open != 0 || pods != 0 {
			t.Fatalf("while Waiting: %d open gates and %d canary pods, want none", open, pods)
		}

		s.OpenGate("cart")
		if open := s.OpenGates("cart"); open != 2 {
			t.Fatalf("the gate is open on %d pods, want 2", open)
		}
		s.AwaitWeight("cart", 50)
		s.AwaitImages(s.Load("cart"), "cart:1", "cart:2")
		s.CloseGate("cart")
		if open := s.OpenGates("cart"); open != 0 {
			t.Errorf("after closing, the gate is open on %d pods", open)
		}
	})
}
