package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// pausedAt20 is a Rollout behind Traefik whose canary has a fifth of the traffic.
func pausedAt20(t *testing.T) *scenario.Scenario {
	t.Helper()
	s := suite.New(t, scenario.Argo(program.Argo19))
	s.DeployRollout(sample.Rollout{Name: "cart", Strategy: sample.Traefik, Steps: "[{setWeight: 20}, {pause: {}}]", Options: "abortScaleDownDelaySeconds: 1"})
	s.SetRolloutImage("cart", "cart:2")
	s.AwaitState("cart", "waiting")
	return s
}

func pointEntryAt(s *scenario.Scenario, service string) {
	s.Kubectl("patch", "ingressroutes.traefik.containo.us", "cart", "--type=json", "-p", `[{"op":"replace","path":"/spec/routes/0/services/0","value":`+service+`}]`)
}

// awaitCanaryShare has trace send real requests until the canary answers that share of them, and says so too.
func awaitCanaryShare(s *scenario.Scenario, want int) {
	const sent = 20
	s.Eventually(fmt.Sprintf("the canary to answer %d%%", want), func() error {
		trace := s.Trace(s.Run("trace", s.Lab.TraefikURL(), "-H", "Host: "+sample.Host("cart"), "-n", s.Namespace, "--send", fmt.Sprint(sent), "-o", "json"))
		answered, said := 0, 0
		for _, answer := range trace.Answers {
			if strings.Contains(answer.Text, "cart:2") {
				answered += 100 * answer.Count / sent
			}
		}
		for _, b := range trace.Backends {
			if b.Role == "canary" {
				said += int(*b.Share)
			}
		}
		if answered != want || said != want {
			return fmt.Errorf("it answers %d%%, and trace says %d%%: %+v", answered, said, trace)
		}
		return nil
	})
}

func TestARouteAroundTheSplitHasTheRealShare(t *testing.T) {
	t.Parallel()
	s := pausedAt20(t)
	awaitCanaryShare(s, 20)

	pointEntryAt(s, `{"name":"cart-canary","port":80}`)
	awaitCanaryShare(s, 100)
	release := s.Report(s.Expect(1, "check", "cart", "-o", "json")).Items[0]
	bypass, _ := release.Hazard("bypass")
	if *release.Share != 100 || bypass.Object != "IngressRoute/cart" || !strings.Contains(bypass.Remedy, "name: cart, kind: TraefikService") {
		t.Errorf("want a share of 100 and a bypass, got %+v", release)
	}

	pointEntryAt(s, `{"name":"cart","kind":"TraefikService"}`)
	awaitCanaryShare(s, 20)
	if release := s.Get("cart"); len(release.Hazards) > 0 || *release.Share != 20 {
		t.Errorf("after the remedy: %+v", release)
	}
}

func TestACanaryIsNotAbortedWhileARouteGoesAroundTheSplit(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	s.Deploy(sample.App{Name: "cart"})
	s.Adopt(sample.Canary{Name: "cart", Provider: "traefik", StepWeight: 5, MaxWeight: 90})
	s.SetImage("cart", "cart:2")
	s.AwaitWeight("cart", 5)
	s.Kubectl("patch", "ingressroutes.traefik.io", "cart", "--type=json", "-p", `[{"op":"replace","path":"/spec/routes/0/services/0","value":{"name":"cart-canary","port":80}}]`)
	awaitCanaryShare(s, 100)

	wantText(t, s.Expect(1, "abort", "cart", "--yes"), "IngressRoute/cart leads to the canary around the split")

	// The control: Flagger's own rollback leaves nobody to answer.
	s.Kubectl("patch", "canary", "cart", "--subresource=status", "--type=merge", `-p={"status":{"failedChecks":100}}`)
	s.AwaitPodsGone("cart")
	if _, err := s.Lab.Get(t.Context(), sample.Host("cart")); err == nil {
		t.Error("a request is still answered")
	}
	wantText(t, s.Expect(1, "check", "cart"), "critical bypass", "critical empty-backend")
}

func TestADeletedIngressRouteIsNoEntry(t *testing.T) {
	t.Parallel()
	s := pausedAt20(t)
	console := s.Terminal(80, 24, "cart")
	console.WaitFor("cart.lab → IngressRoute/cart → TraefikService/cart")

	s.Kubectl("delete", "ingressroutes.traefik.containo.us", "cart")
	console.WaitFor("✗ nothing that signalbox can see leads to TraefikService/cart")
	s.Eventually("real requests to fail, as the alarm says", func() error {
		if _, err := s.Lab.Get(t.Context(), sample.Host("cart")); err == nil {
			return errors.New("they are answered")
		}
		return nil
	})
	// One look cannot tell that it ever had an entry.
	if hazard, _ := s.Get("cart").Hazard("no-entry"); hazard.Severity != "warning" {
		t.Errorf("in one look: %+v", hazard)
	}

	s.Apply("apiVersion: traefik.containo.us/v1alpha1\nkind: IngressRoute\nmetadata: {name: again}\n" +
		"spec: {routes: [{kind: Rule, match: \"Host(`cart.lab`)\", services: [{name: cart, kind: TraefikService}]}]}")
	console.WaitFor("IngressRoute/again → TraefikService/cart")
	awaitCanaryShare(s, 20)
}

func TestAnOpenRollbackGateIsNotReadWhileWaiting(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	s.Deploy(sample.App{Name: "cart"})
	s.DeployLoadtester(1)
	s.Adopt(sample.Canary{Name: "cart", Provider: "traefik", Webhooks: []sample.Webhook{s.Gate("confirm-rollout"), s.Gate("rollback")}})
	s.SetImage("cart", "cart:2")
	s.AwaitPhase("cart", "Waiting")
	if hazards := s.Get("cart").Hazards; len(hazards) > 0 {
		t.Errorf("with the gate closed: %+v", hazards)
	}

	s.OpenRollbackGate("cart")
	if hazard, _ := s.Report(s.Expect(0, "check", "-o", "json")).Items[0].Hazard("ignored-stop"); hazard.Severity != "warning" {
		t.Errorf("want a warning, got %+v", hazard)
	}
	// Flagger reads it only once the run is approved.
	s.OpenGate("cart")
	s.AwaitPhase("cart", "Failed")
}

// The roles of the first release have none of the kinds in which requests begin.
func TestTheReleasedViewerRoleKeepsItsVerdicts(t *testing.T) {
	t.Parallel()
	s := pausedAt20(t)
	role, err := os.ReadFile("testdata/viewer-48c0993.yaml")
	if err != nil {
		t.Fatal(err)
	}
	user := "viewer-" + s.Namespace
	s.Apply(strings.Replace(string(role), "name: signalbox-viewer", "name: "+user, 1))
	s.Kubectl("create", "rolebinding", user, "--clusterrole", user, "--user", user)
	s.Lab.Kubeconfig = s.KubeconfigFor(user)

	release := s.AwaitState("cart", "waiting")
	if len(release.Hazards)+len(release.Unknown) > 0 || *release.Share != 20 || len(release.NotChecked) != 1 || release.NotChecked[0].Cause != "forbidden" {
		t.Errorf("want only IngressRoutes not checked, got %+v", release)
	}
	for _, args := range [][]string{{"check"}, {"check", "cart"}, {"check", "--for", "3s"}} {
		if out := s.Expect(0, args...).Stdout; !strings.Contains(out, "not checked: no permission to list and watch ingressroutes") {
			t.Errorf("%v: %s", args, out)
		}
	}
}
