package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/node"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// longRun is a plan that no test outlasts.
func longRun() sample.Canary {
	return sample.Canary{Name: "cart", Provider: "traefik", StepWeight: 5, MaxWeight: 100}
}

func wantCanary(t *testing.T, s *scenario.Scenario, phase string, weight int) {
	t.Helper()
	if gotPhase, gotWeight := s.Canary("cart").Phase, s.Weights("cart")["cart-canary"]; gotPhase != phase || gotWeight != weight {
		t.Fatalf("the Canary is %s at weight %d, want %s at %d", gotPhase, gotWeight, phase, weight)
	}
}

// wantRecorded looks for an Event under each reason that names the operator and a revision.
func wantRecorded(t *testing.T, s *scenario.Scenario, reasons ...string) {
	t.Helper()
	events := s.Kubectl("get", "events", "--field-selector=source=signalbox", "-o", `jsonpath={range .items[*]}{.reason} {.message}{"\n"}{end}`)
	for _, reason := range reasons {
		_, rest, found := strings.Cut(events, reason+" "+s.Lab.Operator+" ")
		if message, _, _ := strings.Cut(rest, "\n"); !found || !strings.Contains(message, "revision ") {
			t.Errorf("no Event says who %s which revision:\n%s", reason, events)
		}
	}
}

func TestVerbsOnACanaryWithNoHooks(t *testing.T) {
	t.Parallel()
	s := suite.New(t, flaggerWithoutProxy())
	s.Deploy(sample.App{Name: "cart"})
	s.Adopt(longRun())
	s.SetImage("cart", "cart:2")
	failure := s.Start("wait", "cart")
	s.AwaitWeight("cart", 5)
	wantText(t, s.Expect(1, "restart", "cart", "--yes"), "Flagger has no restart")

	s.Expect(0, "pause", "cart", "--yes")
	s.AwaitFlaggerLog(1, "suspended")
	paused := s.Weights("cart")["cart-canary"]
	s.AwaitFlaggerLog(1, "suspended")
	wantCanary(t, s, "Progressing", paused)
	s.Expect(0, "resume", "cart", "--yes")

	wantText(t, s.Expect(0, "abort", "cart", "--yes"), "the count of failed checks")
	wantCanary(t, s, "Failed", 0)
	if result := failure.Wait(); result.ExitCode != 1 {
		t.Errorf("wait on an aborted revision: %s", result)
	}

	s.Expect(0, "retry", "cart", "--yes")
	success := s.Start("wait", "cart")
	s.AwaitAvailable("cart")
	s.Expect(0, "promote", "cart", "--full", "--yes")
	if left := s.Kubectl("get", "canary/cart", "-o", `jsonpath={.spec.skipAnalysis}{.metadata.annotations.signalbox\.dev/skip-analysis}`); left != "" {
		t.Errorf("a full promotion left %s", left)
	}
	if result := success.Wait(); result.ExitCode != 0 || s.ImageOf("cart-primary") != "cart:2" {
		t.Errorf("wait on a promoted revision: %s", result)
	}

	s.Expect(0, "undo", "cart", "--yes")
	if image, phase := s.ImageOf("cart"), s.Canary("cart").Phase; image != "cart:1" || phase != "Progressing" {
		t.Errorf("after undo the target has %s, and the Canary is %s", image, phase)
	}
	wantRecorded(t, s, "Paused", "Resumed", "Aborted", "Retried", "Promoted", "Undone")
}

func TestAForcedAbortEndsTheOutageOfACrashLoopingCanary(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	s.Deploy(sample.App{Name: "cart"})
	s.Adopt(sample.Canary{Name: "cart", Provider: "traefik", StepWeights: []int{50, 60, 70}})
	s.SetImage("cart", "cart:2")
	s.AwaitWeight("cart", 50)
	s.Kubectl("annotate", "pods", "--selector=app=cart", node.CrashAnnotation+"=true")
	s.AwaitState("cart", "harming")

	// The control: Flagger's own way to roll back does nothing now.
	s.Kubectl("patch", "canary/cart", "--subresource=status", "--type=merge", "-p", `{"status":{"failedChecks":99}}`)
	s.AwaitFlaggerLog(1, "canary deployment cart."+s.Namespace+" not ready")
	wantCanary(t, s, "Progressing", 50)
	if outage := s.Settle(s.Load("cart")); outage.Failed == 0 {
		t.Errorf("there is no outage to end: %s", outage)
	}
	wantText(t, s.Expect(1, "abort", "cart", "--yes"), "Flagger ignores an abort", "--force")
	wantNoWrites(t, s)

	s.Expect(0, "abort", "cart", "--yes", "--force", "--reason", "it crashes")
	wantCanary(t, s, "Failed", 0)
	if report := s.Settle(s.Load("cart")); report.Failed > 0 || report.Images["cart:1"] != report.Total {
		t.Errorf("after the abort, %s", report)
	}
	if events := s.Kubectl("get", "events", "--field-selector=reason=Aborted"); !strings.Contains(events, "it crashes") {
		t.Errorf("the reason is not on record:\n%s", events)
	}

	// Flagger rewrites a failed status on every tick.
	ticked := func() string { return s.Kubectl("get", "canary/cart", "-o", "jsonpath={.status.lastTransitionTime}") }
	suspendedAt := ticked()
	s.Expect(0, "resume", "cart", "--yes")
	if ticked() == suspendedAt || len(s.Pods("cart")) > 0 {
		t.Errorf("Flagger has not looked since %s, or has brought the pods back", suspendedAt)
	}
	wantCanary(t, s, "Failed", 0)

	s.Expect(0, "undo", "cart", "--yes")
	s.Expect(0, "wait", "cart")
}

// No proxy runs here, so the routers' objects are the evidence.
func TestAForcedAbortLastsOnEachRouterAndWhileWaiting(t *testing.T) {
	t.Parallel()
	const ingress = `---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: cart, annotations: {kubernetes.io/ingress.class: nginx}}, spec: {rules: [
  {host: cart.lab, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: cart, port: {number: 80}}}}]}}]}}`
	for name, tc := range map[string]struct{ provider, object, weight string }{
		"istio":   {"istio", "virtualservices.networking.istio.io/cart", "{.spec.http[0].route[1].weight}"},
		"gateway": {"gatewayapi:v1", "httproute/cart", "{.spec.rules[0].backendRefs[1].weight}"},
		"nginx":   {"nginx", "ingress/cart-canary", `{.metadata.annotations.nginx\.ingress\.kubernetes\.io/canary-weight}`},
		"waiting": {"istio", "virtualservices.networking.istio.io/cart", "{.spec.http[0].route[1].weight}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			canary := longRun()
			canary.Provider, canary.Gateway = tc.provider, name == "gateway"
			s := suite.New(t, flaggerWithoutProxy())
			weight := func() string { return s.Kubectl("get", tc.object, "-o", "jsonpath="+tc.weight) }
			if name == "waiting" {
				canary.Webhooks = append(canary.Webhooks, s.Gate("confirm-rollout"))
			}
			manifest := canary.YAML()
			if name == "nginx" {
				s.Apply(ingress)
				manifest += "\n  ingressRef: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: cart}"
			}
			s.Deploy(sample.App{Name: "cart", Route: sample.NoRoute})
			s.Apply(manifest)
			s.AwaitPhase("cart", "Initialized")
			s.SetImage("cart", "cart:2")
			if name == "waiting" {
				s.AwaitPhase("cart", "Waiting")
			} else {
				s.AwaitFlaggerLog(1, "Advance cart.")
				s.SetReady("cart", false)
				// On nginx it harms nobody, since the main backend takes its share.
				s.Eventually("an empty canary", func() error {
					if hazard, _ := s.Get("cart").Hazard("empty-backend"); hazard.Severity == "" || (hazard.Severity == "warning") != (name == "nginx") {
						return fmt.Errorf("there is %+v", hazard)
					}
					return nil
				})
			}

			wantText(t, s.Expect(1, "abort", "cart", "--yes"), "Flagger ignores an abort")
			s.Expect(0, "abort", "cart", "--yes", "--force", "--reason", "it is bad")
			suspended := weight()
			s.Expect(0, "resume", "cart", "--yes")
			if phase, resumed := s.Canary("cart").Phase, weight(); suspended != "0" || resumed != "0" || phase != "Failed" {
				t.Errorf("the weight was %q when suspended, and is %q with the Canary %s", suspended, resumed, phase)
			}
		})
	}
}

func TestAForcedAbortIsRefusedWhereFlaggerCannotBeSuspended(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Flagger: program.Flagger131})
	// The lab's Flagger is a process, so a Deployment stands in to give its version.
	s.Apply(fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: flagger, labels: {app.kubernetes.io/name: flagger}}, spec: {
  selector: {matchLabels: {app: flagger}}, template: {metadata: {labels: {app: flagger}}, spec: {containers: [
    {name: flagger, image: "flagger:1.31.0", args: [-mesh-provider=traefik, -namespace=%s]}]}}}}`, s.Namespace))
	s.Deploy(sample.App{Name: "cart"})
	s.Adopt(longRun())
	s.SetImage("cart", "cart:2")
	s.AwaitWeight("cart", 5)
	s.SetReady("cart", false)
	s.AwaitState("cart", "harming")

	wantText(t, s.Expect(1, "abort", "cart", "--yes", "--force", "--reason", "it crashes"), "Flagger 1.31.0 cannot be suspended")
	wantText(t, s.Expect(1, "pause", "cart", "--yes"), "Flagger 1.31.0 cannot be suspended")
	wantNoWrites(t, s)

	// The control: the lab's CRD keeps the field, and this Flagger goes on regardless.
	s.Kubectl("patch", "canary/cart", "--type=merge", "-p", `{"spec":{"suspend":true}}`)
	s.SetReady("cart", true)
	s.AwaitFlaggerLog(1, "Advance cart.")
}

func TestTwentyApprovalsPassOnePause(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Argo: program.Argo19})
	s.DeployRollout(sample.Rollout{Name: "cart", Steps: "[{setWeight: 50}, {pause: {}}, {pause: {}}, {pause: {}}, {pause: {}}, {pause: {}}]"})
	s.SetRolloutImage("cart", "cart:2")
	s.AwaitRolloutStep("cart", "Paused", 1)

	var approvals []*scenario.Process
	for range 20 {
		approvals = append(approvals, s.Start("approve", "cart", "--yes", "--step", "2"))
	}
	passed := 0
	for _, approval := range approvals {
		if result := approval.Wait(); result.ExitCode == 0 {
			passed++
		} else if result.ExitCode != 1 {
			t.Error(result)
		}
	}
	s.AwaitRollout("cart", "Paused")
	if index := s.Rollout("cart").CurrentStepIndex; passed != 1 || index != 2 {
		t.Fatalf("%d approvals succeeded and the index is %d, want 1 and 2", passed, index)
	}

	// The control: the plugin's patch names no pause, so a late second press passes one that nobody saw.
	// The controller can overwrite a patch that comes just as it pauses, and so it is repeated.
	s.Eventually("the plugin's patch to pass the next pause", func() error {
		if status := s.Rollout("cart"); status.CurrentStepIndex == 2 {
			s.PatchRolloutStatus("cart", `{"pauseConditions": null}`)
			return fmt.Errorf("its status is %+v", status)
		}
		return nil
	})
}

func TestVerbsOnARollout(t *testing.T) {
	t.Parallel()
	scenario.EachArgo(t, func(t *testing.T, stack lab.Stack) {
		stack.Traefik = ""
		s := suite.New(t, stack)
		s.DeployRollout(sample.Rollout{Name: "cart", Strategy: sample.IstioHost, Steps: "[{setWeight: 50}, {pause: {}}, {setWeight: 80}, {pause: {}}]"})
		first := s.Rollout("cart").StableRS
		s.SetRolloutImage("cart", "cart:2")
		s.AwaitRolloutStep("cart", "Paused", 1)

		s.Expect(0, "pause", "cart", "--yes")
		wantText(t, s.Expect(1, "approve", "cart", "--yes"), "paused by hand")
		s.Expect(0, "resume", "cart", "--yes")
		if status := s.Rollout("cart"); status.CurrentStepIndex != 1 || len(status.PauseConditions) != 1 {
			t.Fatalf("resume left %+v", status)
		}

		s.Expect(0, "abort", "cart", "--yes")
		if weight := istioWeight(t, s); weight != 0 {
			t.Errorf("abort reported success at weight %d", weight)
		}
		s.Expect(1, "wait", "cart")
		s.Expect(0, "retry", "cart", "--yes")
		s.AwaitRolloutStep("cart", "Paused", 1)
		s.Expect(3, "wait", "cart", "--timeout", "1s")
		wantText(t, s.Expect(0, "approve", "cart", "--yes"), "canary goes 50% → 80%")
		s.AwaitRolloutStep("cart", "Paused", 3)
		s.Expect(0, "promote", "cart", "--full", "--yes")
		s.Expect(0, "wait", "cart")

		s.Expect(0, "restart", "cart", "--yes")
		s.Eventually("the restart to end", func() error {
			if s.Kubectl("get", "rollout/cart", "-o", "jsonpath={.status.restartedAt}") == "" {
				return fmt.Errorf("its status is %+v", s.Rollout("cart"))
			}
			return nil
		})
		s.AwaitRollout("cart", "Healthy")
		s.Expect(0, "undo", "cart", "--yes")
		if hash := s.Rollout("cart").CurrentPodHash; hash != first {
			t.Errorf("undo made revision %s, not %s again", hash, first)
		}
		wantRecorded(t, s, "Paused", "Resumed", "Aborted", "Retried", "Approved", "Promoted", "Restarted", "Undone")
	})
}
