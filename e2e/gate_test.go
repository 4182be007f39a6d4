package e2e_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// flaggerWithoutProxy is for scenarios that send no requests.
func flaggerWithoutProxy() lab.Stack { return lab.Stack{Flagger: program.Flagger144} }

// printedHooks are those that `gate manifests` suggests, without automatic rollback.
func printedHooks(server *scenario.GateServer) []sample.Webhook {
	return []sample.Webhook{
		server.Hook("rollback", "rollback"), server.Hook("confirm-rollout", "confirm-rollout"),
		server.Hook("confirm-traffic-increase", "ready"), server.Hook("confirm-promotion", "ready"),
	}
}

// istioWeight is what the first route of the VirtualService gives cart's canary.
func istioWeight(t *testing.T, s *scenario.Scenario) int {
	t.Helper()
	var service struct {
		Spec struct {
			HTTP []struct {
				Route []struct {
					Weight int `json:"weight"`
				} `json:"route"`
			} `json:"http"`
		} `json:"spec"`
	}
	resource := schema.GroupVersionResource{Group: "networking.istio.io", Version: "v1beta1", Resource: "virtualservices"}
	if err := s.Lab.Read(t.Context(), resource, "cart", &service); err != nil {
		t.Fatal(err)
	}
	return service.Spec.HTTP[0].Route[1].Weight
}

func TestARevisionPushedInMidRunWaitsForItsOwnApproval(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		canary sample.Canary
		match  bool
		// weight is the canary's when revision 3 is pushed, and holder the route that then refuses it.
		weight, refusals int
		refusingRoute    string
	}{
		"weighted":   {canary: sample.Canary{StepWeights: []int{20}}, weight: 20, refusingRoute: "ready", refusals: 2},
		"a-b":        {canary: sample.Canary{Iterations: 1, Threshold: 10}, match: true, weight: 100, refusingRoute: "pre-rollout", refusals: 2},
		"blue-green": {canary: sample.Canary{Iterations: 1}, weight: 100, refusingRoute: "ready", refusals: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := suite.New(t, flaggerWithoutProxy())
			server := s.StartGateServer()
			awaitWeight := func(want int) {
				s.Eventually(fmt.Sprint("weight ", want), func() error {
					if got := istioWeight(t, s); got != want {
						return fmt.Errorf("it is %d, and the server logged:\n%s", got, server.Output())
					}
					return nil
				})
			}
			tc.canary.Name, tc.canary.Provider, tc.canary.Webhooks = "cart", "istio", printedHooks(server)
			if tc.match {
				tc.canary.Webhooks = append(tc.canary.Webhooks, server.Hook("pre-rollout", "pre-rollout"))
			}
			s.Deploy(sample.App{Name: "cart", Route: sample.NoRoute})
			s.Adopt(tc.canary)
			if tc.match {
				s.Kubectl("patch", "canary/cart", "--type=merge", "-p", `{"spec":{"analysis":{"match":[{"headers":{"x-beta":{"exact":"yes"}}}]}}}`)
			}
			s.SetImage("cart", "cart:2")
			s.AwaitPhase("cart", "Waiting")
			second := s.Get("cart").Revision
			s.Expect(0, "approve", "cart", "--yes", "--revision", second)
			awaitWeight(tc.weight)

			s.SetImage("cart", "cart:3")
			ticks := server.Answers("rollback", "closed")
			awaitWeight(0)
			if more := server.Answers("rollback", "closed") - ticks; more > 0 {
				t.Errorf("revision 3 kept its traffic through %d ticks", more)
			}
			server.AwaitAnswers(tc.refusals, tc.refusingRoute, "closed")
			release := s.AwaitState("cart", "waiting")
			if weight, image := istioWeight(t, s), s.ImageOf("cart-primary"); weight != 0 || image != "cart:1" || len(release.Hazards) > 0 {
				t.Fatalf("unapproved, the canary has weight %d and the primary %s: %+v", weight, image, release)
			}
			s.Expect(1, "approve", "cart", "--yes", "--revision", second)

			s.Expect(0, "approve", "cart", "--yes", "--revision", release.Revision)
			s.Eventually("revision 3 to be promoted", func() error { return wantPromoted(s, "cart:3") })
		})
	}
}

func wantPromoted(s *scenario.Scenario, image string) error {
	if got := s.ImageOf("cart-primary"); got != image {
		return fmt.Errorf("the primary has %s", got)
	}
	return nil
}

func TestControlTheLoadtesterLetsARevisionPushedInMidRunThrough(t *testing.T) {
	t.Parallel()
	s := suite.New(t, flaggerWithoutProxy())
	gatedCanary(s, sample.Canary{StepWeights: []int{20}}, "confirm-rollout")
	s.AwaitPhase("cart", "Waiting")
	s.Expect(0, "approve", "cart", "--yes")
	s.AwaitWeight("cart", 20)

	s.SetImage("cart", "cart:3")
	s.AwaitWeight("cart", 0)
	if _, raised := s.AwaitState("cart", "harming").Hazard("ungated-revision"); !raised {
		t.Error("ungated-revision was not raised")
	}
	s.Eventually("revision 3 to be promoted unasked", func() error { return wantPromoted(s, "cart:3") })
	wantGateClosed(t, s)
}

func TestACanaryScaledToZeroGetsNoMoreAndIsRolledBack(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	server := s.StartGateServer()
	s.Deploy(sample.App{Name: "cart"})
	s.Deploy(sample.App{Name: "control"})
	s.Apply(sample.Canary{Name: "control", StepWeights: []int{20, 40, 60, 70, 80, 90}}.YAML())
	s.Adopt(sample.Canary{Name: "cart", Provider: "traefik", Webhooks: []sample.Webhook{
		server.Hook("rollback", "rollback"), server.Hook("confirm-traffic-increase", "ready"),
	}})
	s.AwaitPhase("control", "Initialized")
	s.SetImage("control", "control:2")
	s.SetImage("cart", "cart:2")
	s.AwaitWeight("cart", 20)
	s.Scale("cart", 0)
	s.Eventually("the control to have traffic", func() error {
		if s.Weights("control")["control-canary"] == 0 {
			return fmt.Errorf("it has %v", s.Weights("control"))
		}
		return nil
	})
	s.Scale("control", 0)
	before := s.Weights("control")["control-canary"]

	server.AwaitAnswers(2, "ready", "closed")
	if gated, control := s.Weights("cart")["cart-canary"], s.Weights("control")["control-canary"]; gated != 20 || control <= before {
		t.Errorf("with no pods, the gated canary went from 20 to %d, and the control from %d to %d", gated, before, control)
	}

	s.Kubectl("patch", "canary/cart", "--type=json", "-p", `[{"op":"add","path":"/spec/analysis/webhooks/0/metadata","value":{"rollbackAfter":"15s"}}]`)
	s.AwaitPhase("cart", "Failed")
	s.AwaitWeight("cart", 0)
	s.AwaitAnswer("cart")
	server.WaitFor("has had no ready pod for")
	wantNoWrites(t, s)
}

// Each replica has a hook of its own here, so Flagger moves only when both agree.
func TestApprovalsSurviveServerRestartsAndCoverOneRun(t *testing.T) {
	t.Parallel()
	s := suite.New(t, flaggerWithoutProxy())
	first, second := s.StartGateServer(), s.StartGateServer()
	viewer := s.Reader("viewer")
	s.Kubectl("create", "configmap", "settings", "--from-literal=colour=red")
	s.Deploy(sample.App{Name: "cart"})
	s.Kubectl("set", "env", "deployment/cart", "--from=configmap/settings")
	s.Adopt(sample.Canary{
		Name: "cart", Provider: "traefik", StepWeights: []int{20, 40, 60},
		Webhooks: append(printedHooks(first), second.Hook("confirm-rollout", "confirm-rollout")),
	})
	s.SetImage("cart", "cart:2")
	s.AwaitPhase("cart", "Waiting")
	wantText(t, s.Expect(3, "approve", "cart", "--yes", viewer), "you may not patch canaries")

	second.Kill()
	approve := s.Start("approve", "cart", "--yes")
	first.WaitFor("was approved by " + s.Lab.Operator)
	first.Kill()
	if phase := s.Canary("cart").Phase; phase != "Waiting" {
		t.Errorf("with a server down, the Canary is %s", phase)
	}
	first.Restart()
	second.Restart()
	if result := approve.Wait(); result.ExitCode != 0 || second.Answers("confirm-rollout", "open") != 1 {
		t.Fatalf("the approval did not outlive the servers: %s\n%s", result, second.Output())
	}
	s.AwaitWeight("cart", 20)

	s.Kubectl("patch", "configmap/settings", "-p", `{"data":{"colour":"green"}}`)
	first.WaitFor("a ConfigMap has changed")
	s.AwaitWeight("cart", 0)
	s.Expect(0, "approve", "cart", "--yes")
	s.AwaitWeight("cart", 20)

	wantText(t, s.Expect(0, "abort", "cart", "--yes"), "the gate server's rollback hook")
	if weight := s.Weights("cart")["cart-canary"]; weight != 0 {
		t.Errorf("abort reported success at weight %d", weight)
	}
	s.Expect(0, "retry", "cart", "--yes")
	if phase := s.Canary("cart").Phase; phase != "Waiting" {
		t.Errorf("a new run is %s on the last one's approval", phase)
	}

	first.Signal(syscall.SIGTERM)
	if result := first.Wait(); result.ExitCode != 0 || strings.Contains(result.Stderr, "result=unknown") {
		t.Errorf("the server lacked a right, or did not stop cleanly: %s", result)
	}
}

func TestAPersonApprovesEachStepAndThePromotionOnTheGateServer(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Flagger: program.Flagger131})
	server := s.StartGateServer()
	s.Deploy(sample.App{Name: "cart"})
	s.Adopt(sample.Canary{Name: "cart", Provider: "traefik", StepWeights: []int{30}, Webhooks: []sample.Webhook{
		server.Hook("confirm-traffic-increase", "confirm-traffic-increase"), server.Hook("confirm-promotion", "confirm-promotion"),
	}})
	s.SetImage("cart", "cart:2")
	for _, step := range []string{"0", "1"} {
		server.AwaitAnswers(1, "confirm-traffic-increase", "closed")
		s.AwaitState("cart", "waiting")
		s.Expect(0, "approve", "cart", "--yes", "--step", step)
	}
	s.AwaitPhase("cart", "WaitingPromotion")
	s.Expect(0, "approve", "cart", "--yes")
	if err := wantPromoted(s, "cart:2"); err != nil {
		t.Error(err)
	}
}
