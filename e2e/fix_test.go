package e2e_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/node"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

const (
	strangeSelector = `{"spec": {"selector": {"app": "other"}}}`
	idleCanaryHalf  = `{"spec": {"weighted": {"services": [{"name": "cart-primary", "port": 80, "weight": 50}, {"name": "cart-canary", "port": 80, "weight": 50}]}}}`
)

func idleRollout(t *testing.T) *scenario.Scenario {
	t.Helper()
	s := suite.New(t, scenario.Argo(program.Argo19))
	s.DeployRollout(sample.Rollout{Name: "cart", Strategy: sample.Traefik})
	return s
}

func idleCanary(t *testing.T) *scenario.Scenario {
	t.Helper()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	s.Deploy(sample.App{Name: "cart"})
	s.Adopt(sample.Canary{Name: "cart", Provider: "traefik"})
	return s
}

func crashPods(s *scenario.Scenario, app string) {
	s.Kubectl("annotate", "pods", "--selector=app="+app, node.CrashAnnotation+"=true")
}

// breakAndFix breaks cart under load, sees requests fail, and has fix end that.
func breakAndFix(t *testing.T, s *scenario.Scenario, fault, fix func()) {
	t.Helper()
	broken := s.LoadAt(lightLoad, "cart")
	fault()
	s.Eventually("requests to fail", func() error {
		if report := broken.Report(); report.Failed < lightLoad {
			return errors.New(report.String())
		}
		return nil
	})
	fix()
	// Traefik takes a moment over the last change.
	s.AwaitAnswer("cart")
	t.Logf("broken: %s", broken.Stop())
	s.Eventually("two seconds of requests to succeed", func() error {
		fixed := s.LoadAt(lightLoad, "cart")
		s.AwaitRequests(fixed, 2*lightLoad)
		report := fixed.Stop()
		t.Logf("fixed: %s", report)
		if report.Failed > 0 {
			return errors.New(report.String())
		}
		return nil
	})
	s.Expect(0, "check")
	if events := s.Kubectl("get", "events", "--field-selector=reason=Repaired", "-o", "name"); len(strings.Fields(events)) != 1 {
		t.Errorf("want one Event, got %q", events)
	}
}

// byTwoKeys fixes the release that the fleet opens on.
func byTwoKeys(t *testing.T, s *scenario.Scenario, stage string) func() {
	return func() {
		console := s.Terminal(80, 24)
		console.WaitFor("f fix")
		console.Press("f")
		console.WaitFor("[ Fix ]")
		console.WaitFor(stage)
		console.Press("Y")
		t.Log("\n" + console.WaitFor("pods ready."))
	}
}

// refusesFix waits until fix refuses for a reason, and checks that no override changes that.
func refusesFix(t *testing.T, s *scenario.Scenario, why string) {
	t.Helper()
	s.Eventually("fix to refuse, as "+why, func() error {
		if result := s.Run("fix", "cart", "--dry-run"); !strings.Contains(result.Stdout, why) {
			return errors.New(result.String())
		}
		return nil
	})
	result := s.Expect(1, "fix", "cart", "--yes", "--force", "--reason", "a drill")
	wantText(t, result, why, "nothing was written")
	t.Log("\n" + result.Stdout)
}

func TestFixRestoresASelector(t *testing.T) {
	t.Parallel()
	s := idleRollout(t)
	breakAndFix(t, s, func() { s.Kubectl("patch", "service", "cart", "-p", strangeSelector) }, byTwoKeys(t, s, "Make Service/cart select app=cart"))
}

func TestFixConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	for name, test := range map[string]func(*testing.T){
		"weights": fixWeights, "pin": fixPin, "orphaned pin": fixOrphanedPin, "primary": fixEmptiedPrimary, "rollout": fixEmptiedRollout,
		"pods": fixCrashingPods, "gate": fixOpenGate, "bad images": fixBadImages, "foreign pods": fixOntoForeignPods, "flux": fixUnderFlux,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func fixWeights(t *testing.T) {
	s := idleCanary(t)
	overwrite := func() { s.Kubectl("patch", "traefikservices.traefik.io", "cart", "--type=merge", "-p", idleCanaryHalf) }
	breakAndFix(t, s, overwrite, byTwoKeys(t, s, "Give the stable side 100%"))

	s.SetReady("cart-primary", false)
	overwrite()
	refusesFix(t, s, "100% would go to the stable side, which has 0 ready pods")
}

// A running controller would put its hash back at once.
func fixPin(t *testing.T) {
	s := idleRollout(t)
	stopController(t, s)
	breakAndFix(t, s, func() {
		s.Kubectl("patch", "service", "cart", "-p", `{"spec": {"selector": {"rollouts-pod-template-hash": "5b7f"}}}`)
	}, byTwoKeys(t, s, "stale-pin"))
}

func fixOrphanedPin(t *testing.T) {
	s := suite.New(t, lab.Stack{Traefik: program.Traefik2})
	s.Deploy(sample.App{Name: "cart"})
	breakAndFix(t, s, func() {
		s.Kubectl("patch", "service", "cart", "-p", `{"spec": {"selector": {"rollouts-pod-template-hash": "5b7f"}}}`)
	}, func() { wantText(t, s.Expect(0, "fix", "cart", "--yes"), "has 2 ready endpoints") })
}

func fixEmptiedPrimary(t *testing.T) {
	s := idleCanary(t)
	breakAndFix(t, s, func() { s.Scale("cart-primary", 0) }, byTwoKeys(t, s, "Scale Deployment/cart-primary to 2"))
}

func fixEmptiedRollout(t *testing.T) {
	s := idleRollout(t)
	breakAndFix(t, s, func() { s.Kubectl("scale", "rollout/cart", "--replicas=0") }, byTwoKeys(t, s, "Scale Rollout/cart to 2"))

	// With no controller to be seen, signalbox takes it to be running.
	stopController(t, s)
	s.Kubectl("scale", "replicaset/cart-"+s.Rollout("cart").StableRS, "--replicas=0")
	refusesFix(t, s, "would scale it down again")
}

func fixCrashingPods(t *testing.T) {
	s := idleRollout(t)
	s.Apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: cart}, spec: {minAvailable: 1, selector: {matchLabels: {app: cart}}}}`)
	breakAndFix(t, s, func() { crashPods(s, "cart") }, func() {
		refusesFix(t, s, "may not be evicted")
		s.Kubectl("patch", "pdb", "cart", "-p", `{"spec": {"unhealthyPodEvictionPolicy": "AlwaysAllow"}}`)
		byTwoKeys(t, s, "Evict the first crashing pod")()
	})
}

// An open gate fails no request until the next revision comes. Closed, it holds that revision back.
func fixOpenGate(t *testing.T) {
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	s.DeployLoadtester(1)
	s.Deploy(sample.App{Name: "cart"})
	s.Adopt(sample.Canary{Name: "cart", Provider: "traefik", Webhooks: []sample.Webhook{s.Gate("confirm-rollout")}})
	traffic := s.LoadAt(lightLoad, "cart")
	s.OpenGate("cart")

	console := s.Terminal(80, 24)
	console.WaitFor("/cart")
	console.Press("enter")
	console.WaitFor("f fix")
	console.Press("f")
	console.WaitFor("[ Fix ]")
	console.Press("Y")
	t.Log("\n" + console.WaitFor("reads as closed"))

	s.SetImage("cart", "cart:2")
	s.AwaitPhase("cart", "Waiting")
	if report := traffic.Stop(); s.OpenGates("cart") > 0 || report.Failed > 0 || report.Images["cart:2"] > 0 {
		t.Errorf("%d gates are open; %s", s.OpenGates("cart"), report)
	}
}

func fixBadImages(t *testing.T) {
	s := idleCanary(t)
	s.Kubectl("patch", "deployment", "cart-primary", "-p", `{"spec": {"strategy": {"type": "Recreate", "rollingUpdate": null}}}`)
	s.SetImage("cart-primary", "cart:unpullable")
	refusesFix(t, s, "ImagePullBackOff")

	s.SetImage("cart-primary", "cart:crashes")
	s.Eventually("both pods to crash", func() error {
		if result := s.Run("fix", "cart", "--dry-run"); !strings.Contains(result.Stdout, "2 of Deployment/cart-primary") {
			return errors.New(result.String())
		}
		return nil
	})
	before, kept := s.Pods("cart-primary"), 0
	wantText(t, s.Expect(1, "fix", "cart", "--yes"), "is no better", "No further pod was evicted")
	for _, pod := range s.Pods("cart-primary") {
		if pod.DeletionTimestamp == nil && (pod.UID == before[0].UID || pod.UID == before[1].UID) {
			kept++
		}
	}
	if kept != 1 {
		t.Errorf("%d of the two crashing pods were kept", kept)
	}
}

func fixOntoForeignPods(t *testing.T) {
	s := idleRollout(t)
	s.Kubectl("patch", "service", "cart", "-p", strangeSelector)
	// An owner keeps the ReplicaSet from adopting it.
	s.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: stranger, labels: {app: cart, rollouts-pod-template-hash: %q},
  ownerReferences: [{apiVersion: v1, kind: Service, name: cart, uid: %q, controller: true}]}, spec: {containers: [{name: app, image: "other:1"}]}}`,
		s.Rollout("cart").StableRS, strings.TrimSpace(s.Kubectl("get", "service", "cart", "-o", "jsonpath={.metadata.uid}"))))
	refusesFix(t, s, "would also select Pod/stranger")
}

func fixUnderFlux(t *testing.T) {
	a, _ := bornAsRollout(t, byFlux)
	s := a.s
	s.AwaitAnswer("cart")
	breakAndFix(t, s, func() {
		a.replace("Rollout", "cart", "  replicas: 2\n", "  replicas: 0\n")
		a.push("Scale to nothing")
	}, func() {
		console := s.Terminal(80, 24)
		console.WaitFor("f fix")
		console.Press("f")
		t.Log("\n" + console.WaitFor("will put"))
		console.Press("s")
		console.WaitFor("Suspends")
		console.Press("Y")
		t.Log("\n" + console.WaitFor("pods ready."))
	})
}
