package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// Incident 4, an empty canary that gets traffic, is in hazard_test.go.

// awaitCritical waits until check fails with this critical hazard, and with no other codes than
// the related ones.
func awaitCritical(s *scenario.Scenario, code, object, cause string, related ...string) {
	s.Eventually(code+" on "+object, func() error {
		result := s.Run("check", "-o", "json")
		report := s.Report(result)
		hazards := report.Hazards
		for _, release := range report.Items {
			hazards = append(hazards, release.Hazards...)
		}
		found := false
		for _, h := range hazards {
			if h.Code != code && !slices.Contains(related, h.Code) {
				return fmt.Errorf("it also raises %+v", h)
			}
			found = found || (h.Code == code && h.Object == object && h.Severity == "critical" && strings.Contains(h.Cause, cause) && h.Remedy != "")
		}
		if !found || result.ExitCode != 1 {
			return fmt.Errorf("check exits %d with %+v", result.ExitCode, hazards)
		}
		return nil
	})
}

// awaitLoss proves that an alarm is real.
func awaitLoss(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	s.Eventually("a real request to fail", func() error {
		if reply, err := s.Lab.Get(t.Context(), sample.Host("cart")); err == nil {
			return fmt.Errorf("it was answered: %+v", reply)
		}
		return nil
	})
}

// A missing autoscaler stops Flagger 1.31 between scaling the original down and
// repointing its Service, which makes the gap last.
func TestIncidentOriginalScaledDownBeforeItsServiceMoves(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger131))
	s.Deploy(sample.App{Name: "cart"})

	s.Apply(sample.Canary{Name: "cart", Provider: "traefik"}.YAML() +
		"\n  autoscalerRef: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: missing}\n")

	s.AwaitPodsGone("cart")
	awaitCritical(s, "empty-backend", "Service/cart", "Deployment cart was scaled to 0")
	awaitLoss(t, s)
}

// Argo Rollouts 1.1 cannot run on this Kubernetes, so the test makes its writes.
func TestIncidentStableServicePinnedBeforeAnyPodIsReady(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Traefik: program.Traefik2})
	rollout := sample.Rollout{Name: "cart", Strategy: sample.Traefik}
	s.DeployBeforeRollout(rollout)
	s.Apply(rollout.YAML())
	s.Apply(fmt.Sprintf(`
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: cart-5b7f
  labels: &labels {app: cart, rollouts-pod-template-hash: 5b7f}
  ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: cart, controller: true, uid: %s}]
spec:
  replicas: 2
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      containers: [{name: app, image: never-ready, ports: [{containerPort: 8080}]}]
`, s.Kubectl("get", "rollout", "cart", "-o", "jsonpath={.metadata.uid}")))
	s.PatchRolloutStatus("cart", `{"observedGeneration": "1", "phase": "Progressing", "stableRS": "5b7f", "currentPodHash": "5b7f"}`)
	s.Expect(0, "check")

	s.Kubectl("patch", "service", "cart", "--field-manager=rollouts-controller", "-p", `{"spec": {"selector": {"rollouts-pod-template-hash": "5b7f"}}}`)

	awaitCritical(s, "empty-backend", "Service/cart", "Pod cart-5b7f-")
	awaitLoss(t, s)
}

func TestIncidentSubsetPinnedToNoPods(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		version program.ID
		rollout sample.Rollout
		cause   string
	}{
		"paused":      {program.Argo14, sample.Rollout{Paused: true}, "Rollout/cart is paused"},
		"no replicas": {program.Argo19, sample.Rollout{}, "Rollout/cart has replicas: 0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := suite.New(t, lab.Stack{Argo: tc.version})
			tc.rollout.Name, tc.rollout.Strategy = "cart", sample.IstioSubsets
			s.DeployBeforeRollout(tc.rollout)
			if !tc.rollout.Paused {
				tc.rollout.Replicas = new(0)
			}

			s.Apply(tc.rollout.YAML())

			awaitCritical(s, "empty-backend", "Service/cart", tc.cause, "unsafe-adoption")
		})
	}
}

// Flagger 1.0 cannot run on this Kubernetes, whose API server would also keep a
// nodePort that an update leaves out. So the test writes what that version caused.
func TestIncidentNodePortChangesEveryTick(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{})
	s.Deploy(sample.App{Name: "cart", ServiceType: "LoadBalancer", Route: sample.NoRoute})
	s.Apply(sample.Canary{Name: "cart", Provider: "kubernetes"}.YAML())
	watch := s.Start("get", "-w", "-o", "json")
	watch.WaitFor("cart")

	// The API server allocates from this band last.
	for _, nodePort := range []int{30001, 30002} {
		s.Kubectl("patch", "service", "cart", "--field-manager=flagger", "--type=json", "-p",
			fmt.Sprintf(`[{"op": "replace", "path": "/spec/ports/0/nodePort", "value": %d}]`, nodePort))
	}

	watch.WaitFor(`"flapping"`)
	watch.WaitFor("Service/cart nodePort keeps changing")
	watch.WaitFor("It is written by flagger")
}

func TestIncidentNodePortFoughtOverByItsName(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Flagger: program.Flagger144})
	s.Deploy(sample.App{Name: "cart", ServiceType: "LoadBalancer", PortName: "web", Route: sample.NoRoute})
	s.Apply(sample.Canary{Name: "cart", Provider: "kubernetes"}.YAML())
	watch := s.Start("get", "-w", "-o", "json")
	watch.WaitFor("cart")
	s.AwaitPhase("cart", "Initialized")

	s.Kubectl("patch", "service", "cart", "--field-manager=kustomize-controller", "--type=merge", "-p",
		`{"spec": {"ports": [{"name": "web", "port": 80, "targetPort": 8080}]}}`)

	watch.WaitFor("Service/cart nodePort keeps changing")
	watch.WaitFor("It is written by flagger and kustomize-controller")
}

func TestIncidentTraefikServiceWithTwoBackends(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	s.Deploy(sample.App{Name: "cart"})
	s.Kubectl("patch", "traefikservices.traefik.io", "cart", "--type=json", "-p",
		`[{"op": "add", "path": "/spec/weighted/services/-", "value": {"name": "cart", "port": 80, "weight": 1}}]`)

	s.Apply(sample.Canary{Name: "cart", Provider: "traefik"}.YAML())

	s.AwaitPhase("cart", "Initialized")
	awaitCritical(s, "empty-backend", "Service/cart-canary", "No run is under way, yet TraefikService/cart gives it a weight")
	awaitLoss(t, s)
}

func TestIncidentPinOutlivesItsRollout(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Traefik: program.Traefik2})
	s.Deploy(sample.App{Name: "cart"})
	s.Expect(0, "check")

	s.Kubectl("patch", "service", "cart", "-p", `{
		"metadata": {"annotations": {"argo-rollouts.argoproj.io/managed-by-rollouts": "cart"}},
		"spec": {"selector": {"rollouts-pod-template-hash": "5b7f"}}}`)

	awaitCritical(s, "stale-pin", "Service/cart", "")
	awaitLoss(t, s)
}
