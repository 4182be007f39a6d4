package e2e_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// addSecondBackend waits for the backend to answer first: Traefik drops a whole route if one
// backend is empty.
func addSecondBackend(s *scenario.Scenario, app string) {
	s.Deploy(sample.App{Name: app + "-spare"})
	s.Kubectl("patch", "traefikservices.traefik.io/"+app, "--type=json",
		"-p", `[{"op": "add", "path": "/spec/weighted/services/-", "value": {"name": "`+app+`-spare", "port": 80, "weight": 1}}]`)
}

// TestControlPlainFlagger has the controls.
func TestFlaggerMigrationAvoidsTheKnownTraps(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	start, wait := s.Parallel()
	defer wait()
	migrate := func(s *scenario.Scenario, canary sample.Canary) []string {
		return withShortDrain([]string{"migrate", "-f", s.File(canary.Name+".yaml", canary.YAML())})
	}

	start("skipAnalysis and revertOnDeletion", func(t *testing.T, s *scenario.Scenario) {
		s.Deploy(sample.App{Name: "skip"})
		before, traffic := inventory(t, s, "skip"), s.LoadAt(lightRate, "skip")
		s.Expect(0, migrate(s, sample.Canary{Name: "skip", SkipAnalysis: true, RevertOnDeletion: true})...)
		awaitPods(s, "skip", underFlagger)
		s.Expect(0, withShortDrain([]string{"eject", "skip"})...)
		awaitPods(s, "skip", outOfFlagger)
		wantNoLoss(t, s, traffic, lightRate)
		wantSameObjects(t, inventory(t, s, "skip"), before)
	})
	start("a named port with a nodePort", func(t *testing.T, s *scenario.Scenario) {
		s.Deploy(sample.App{Name: "ports", PortName: "web", ServiceType: "NodePort"})
		ports, traffic := jsonPath(s, "svc/ports", ".spec.ports"), s.LoadAt(lightRate, "ports")
		wantText(t, s.Expect(1, migrate(s, sample.Canary{Name: "ports"})...), "port-mismatch", "nodePort", "spec.service.portName: web")
		for _, command := range [][]string{migrate(s, sample.Canary{Name: "ports", PortName: "web"}), withShortDrain([]string{"eject", "ports"})} {
			s.Expect(0, command...)
			if now := jsonPath(s, "svc/ports", ".spec.ports"); now != ports {
				t.Errorf("%s changed the ports from %s to %s", command[0], ports, now)
			}
		}
		awaitPods(s, "ports", outOfFlagger)
		wantNoLoss(t, s, traffic, lightRate)
	})
	start("two backends", func(t *testing.T, s *scenario.Scenario) {
		s.Deploy(sample.App{Name: "pair"})
		addSecondBackend(s, "pair")
		before, traffic := inventory(t, s, "pair"), s.LoadAt(lightRate, "pair")
		wantText(t, s.Expect(1, migrate(s, sample.Canary{Name: "pair"})...), "traefik-two-backends")
		awaitInventory(t, s, "pair", before)
		wantNoLoss(t, s, traffic, lightRate)
	})
	start("eject in mid-release, and after a failed one", func(t *testing.T, s *scenario.Scenario) {
		s.Deploy(sample.App{Name: "failed"})
		s.Adopt(sample.Canary{Name: "failed", Threshold: 100, Webhooks: []sample.Webhook{s.Gate("pre-rollout")}})
		awaitSteady(s, "failed")
		traffic := s.LoadAt(lightRate, "failed")
		s.SetImage("failed", "failed:2")
		s.AwaitPhase("failed", "Progressing")
		wantText(t, s.Expect(1, "eject", "failed", "--yes"), "mid-release")
		s.Kubectl("patch", "canary/failed", "--type=merge", "-p", `{"spec":{"analysis":{"threshold":1}}}`)
		s.AwaitPhase("failed", "Failed")
		s.Expect(0, withShortDrain([]string{"eject", "failed"})...)
		awaitPods(s, "failed", outOfFlagger)
		if report := wantNoLoss(t, s, traffic, lightRate); report.Images["failed:2"] > 0 {
			t.Errorf("the revision that failed came back: %s", report)
		}
	})
	for _, provider := range []string{"nginx", "kubernetes"} {
		start(provider, func(t *testing.T, s *scenario.Scenario) {
			r, app := onIngress(provider), provider
			r.deploy(s, app)
			before, traffic := inventory(t, s, app), s.LoadAt(lightRate, app)
			s.Expect(0, withShortDrain(r.migrate(s, app))...)
			awaitPods(s, app, underFlagger)
			s.Expect(0, withShortDrain([]string{"eject", app})...)
			awaitPods(s, app, outOfFlagger)
			awaitInventory(t, s, app, before)
			wantNoLoss(t, s, traffic, lightRate)
		})
	}
	start("istio", func(t *testing.T, s *scenario.Scenario) {
		r := onIstio()
		r.deploy(s, "mesh")
		before, observed := inventory(t, s, "mesh"), s.ObserveIstio("mesh", 2)
		s.Expect(0, withShortDrain(r.migrate(s, "mesh"))...)
		awaitPods(s, "mesh", underFlagger)
		s.Expect(0, withShortDrain([]string{"eject", "mesh"})...)
		awaitPods(s, "mesh", outOfFlagger)
		if violations := observed(); len(violations) > 0 {
			t.Errorf("the observer saw %q", violations)
		}
		wantSameObjects(t, inventory(t, s, "mesh"), before)
	})
}

func TestControlPlainFlagger(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	hazards := watchHazards(s)
	start, wait := s.Parallel()
	loses := func(t *testing.T, s *scenario.Scenario, app string, harm func()) {
		traffic := s.LoadAt(lightRate, app)
		if report := traffic.Report(); report.Failed > 0 {
			t.Fatalf("before anything was done: %s", report)
		}
		harm()
		s.Eventually("requests to fail", func() error {
			if report := traffic.Report(); report.Failed == 0 {
				return fmt.Errorf("so far %s", report)
			}
			return nil
		})
		s.AwaitRequests(traffic, 5*lightRate)
		t.Log(traffic.Stop())
	}

	for app, revert := range map[string]bool{"deleted": false, "reverted": true} {
		start(app, func(t *testing.T, s *scenario.Scenario) {
			s.Deploy(sample.App{Name: app})
			s.Adopt(sample.Canary{Name: app, RevertOnDeletion: revert})
			awaitSteady(s, app)
			loses(t, s, app, func() { s.Kubectl("delete", "canary/"+app) })
		})
	}
	start("skipAnalysis", func(t *testing.T, s *scenario.Scenario) {
		s.Deploy(sample.App{Name: "skip"})
		loses(t, s, "skip", func() { s.Apply(sample.Canary{Name: "skip", SkipAnalysis: true}.YAML()) })
	})
	start("two backends", func(t *testing.T, s *scenario.Scenario) {
		s.Deploy(sample.App{Name: "pair"})
		addSecondBackend(s, "pair")
		loses(t, s, "pair", func() { s.Apply(sample.Canary{Name: "pair"}.YAML()) })
	})
	start("a named port with a nodePort", func(t *testing.T, s *scenario.Scenario) {
		s.Deploy(sample.App{Name: "ports", PortName: "web", ServiceType: "NodePort"})
		before := jsonPath(s, "svc/ports", "..nodePort")
		s.Adopt(sample.Canary{Name: "ports"})
		if after := jsonPath(s, "svc/ports", "..nodePort"); after == before {
			t.Errorf("nodePort %s was kept", before)
		}
	})
	start("istio", func(t *testing.T, s *scenario.Scenario) {
		onIstio().adopt(s, "mesh")
		observed := s.ObserveIstio("mesh", 2)
		s.Kubectl("delete", "canary/mesh")
		s.AwaitPodsGone("mesh-primary")
		violations := append(observed(), s.ObserveIstio("mesh", 2)()...)
		t.Log(violations)
		if len(violations) == 0 {
			t.Error("the observer saw nothing")
		}
	})
	wait()

	raised := hazards()
	for code, object := range map[string]string{"unsafe-adoption": "ports", "unsafe-removal": "reverted"} {
		if !slices.ContainsFunc(raised, func(h scenario.Hazard) bool { return h.Code == code && strings.Contains(h.Object, object) }) {
			t.Errorf("no %s on %s among %+v", code, object, raised)
		}
	}
}

const extraObjects = `
apiVersion: v1
kind: ConfigMap
metadata: {name: APP-settings, labels: {team: shop}}
data: {colour: green}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: APP-untracked, annotations: {flagger.app/config-tracking: disabled}}
data: {size: small}
---
apiVersion: v1
kind: Secret
metadata: {name: APP-login}
stringData: {password: not-for-the-journal}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: APP}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: APP}, minReplicas: 2, maxReplicas: 4}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: APP}
spec: {maxUnavailable: 1, selector: {matchExpressions: [{key: app, operator: In, values: [APP, APP-primary]}]}}
`

const extraPodSpec = `    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 1
              podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchExpressions: [{key: app, operator: In, values: [APP]}]}}
            - weight: 2
              podAffinityTerm: {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: APP}}}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: APP}}}
      volumes: [{name: login, secret: {secretName: APP-login}}]
      containers:
        - name: app
          envFrom: [{configMapRef: {name: APP-settings}}, {configMapRef: {name: APP-untracked}}]
`

// deployWithExtras deploys an app with configs, an autoscaler, a disruption budget and anti-affinity, and returns its Canary.
func deployWithExtras(s *scenario.Scenario, app, traefikGroup string) string {
	plain := sample.App{Name: app, TraefikGroup: traefikGroup}.YAML()
	withExtras := strings.Replace(plain, "    spec:\n      containers:\n        - name: app\n", extraPodSpec, 1)
	s.Apply(strings.ReplaceAll(extraObjects+"---\n"+withExtras, "APP", app))
	s.AwaitAvailable(app)
	s.AwaitAnswer(app)
	return sample.Canary{Name: app, Provider: "traefik"}.YAML() +
		"  autoscalerRef: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: " + app + "}\n"
}

// normalizedLines is every field of an app's objects, except those that differ from one copy to the next.
func normalizedLines(t *testing.T, s *scenario.Scenario, app string) (lines []string) {
	t.Helper()
	for _, resource := range []string{
		"deployments.v1.apps", "services.v1.", "configmaps.v1.", "secrets.v1.", "horizontalpodautoscalers.v2.autoscaling",
		"poddisruptionbudgets.v1.policy", "traefikservices.v1alpha1.traefik.io", "traefikservices.v1alpha1.traefik.containo.us",
	} {
		for _, object := range objectsOf(t, s, resource, app) {
			owners := object.GetOwnerReferences()
			for i := range owners {
				owners[i].UID = ""
			}
			object.SetOwnerReferences(owners)
			for _, path := range []string{
				"status", "metadata uid", "metadata resourceVersion", "metadata generation", "metadata creationTimestamp", "metadata managedFields",
				"spec clusterIP", "spec clusterIPs", "spec template metadata annotations flagger-id",
			} {
				unstructured.RemoveNestedField(object.Object, strings.Fields(path)...)
			}
			for name, value := range object.Object {
				encoded, _ := json.Marshal(value) //nolint:errchkjson // it came from JSON
				lines = append(lines, strings.ReplaceAll(fmt.Sprintf("%s %s %s: %s", object.GetKind(), object.GetName(), name, encoded), app, "APP"))
			}
		}
	}
	return lines
}

func TestFlaggerMigrationBuildsWhatFlaggerWould(t *testing.T) {
	t.Parallel()
	for _, version := range []program.ID{program.Flagger131, program.Flagger144} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			stack := scenario.Flagger(version)
			s := suite.New(t, stack)
			s.Apply(deployWithExtras(s, "byhand", stack.TraefikGroup()))
			manifest := s.File("canary.yaml", deployWithExtras(s, "moved", stack.TraefikGroup()))
			before, template, traffic := inventory(t, s, "moved"), jsonPath(s, "deploy/moved", ".spec.template"), s.LoadAt(lightRate, "moved")

			s.Expect(0, withShortDrain([]string{"migrate", "-f", manifest})...)

			s.AwaitPhase("byhand", "Initialized")
			awaitPods(s, "byhand", underFlagger)
			awaitPods(s, "moved", underFlagger)
			if err := differences(normalizedLines(t, s, "moved"), normalizedLines(t, s, "byhand")); err != nil {
				t.Error(err)
			}

			s.Expect(0, withShortDrain([]string{"eject", "moved"})...)
			awaitPods(s, "moved", outOfFlagger)
			wantSameObjects(t, inventory(t, s, "moved"), before)
			if now := jsonPath(s, "deploy/moved", ".spec.template"); now != template {
				t.Errorf("the template came back as\n%s\nfrom\n%s", now, template)
			}
			wantNoLoss(t, s, traffic, lightRate)
		})
	}
}
