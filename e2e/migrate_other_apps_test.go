package e2e_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// deployOtherWorkload runs another workload whose pods carry an app's label, and answer on its port.
func deployOtherWorkload(s *scenario.Scenario, name, app string) {
	s.Apply(fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: 2
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s, role: %[1]s}}
    spec: {containers: [{name: app, image: "%[1]s:1", ports: [{name: http, containerPort: 8080}]}]}
`, name, app))
	s.AwaitAvailable(name)
}

// asWeb gives a sample's pods a label that its selector lacks.
func asWeb(manifest string) string {
	const labels = "    metadata:\n      labels:\n"
	return strings.Replace(manifest, labels, labels+"        role: web\n", 1)
}

func selectWeb(s *scenario.Scenario, services ...string) {
	for _, service := range services {
		s.Kubectl("patch", "svc/"+service, "-p", `{"spec": {"selector": {"role": "web"}}}`)
	}
}

// deployBesideAWorker runs an app whose Service tells it from a worker, and whose Deployment does not.
func deployBesideAWorker(s *scenario.Scenario, app sample.App) {
	s.Apply(asWeb(app.YAML()))
	selectWeb(s, app.Name)
	deployOtherWorkload(s, app.Name+"-worker", app.Name)
	s.AwaitAvailable(app.Name)
	s.AwaitAnswer(app.Name)
}

func TestMigrationsBesideOtherApps(t *testing.T) {
	t.Parallel()
	start, wait := suite.New(t, scenario.Flagger(program.Flagger144)).Parallel()
	defer wait()

	start("a worker on the Deployment's selector", func(t *testing.T, s *scenario.Scenario) {
		deployBesideAWorker(s, sample.App{Name: "front"})
		wantText(t, s.Run(migrateOnTraefik(s, "front", "--dry-run")...), "refused (foreign-pods)", "Deployment front-worker", "Give label app another value")
		s.Apply(sample.Canary{Name: "front", Provider: "traefik"}.YAML())
		s.AwaitPhase("front", "Initialized")
		s.AwaitAvailable("front")
		awaitSteady(s, "front")
		traffic := s.LoadAt(lightRate, "front")

		s.Expect(0, withShortDrain([]string{"eject", "front"})...)

		wantAnswersFrom(t, wantNoLoss(t, s, traffic, lightRate), "front:1")
		wantField(t, s, "svc/front", "{.spec.selector}", `{"app":"front","role":"web"}`)
	})
	start("control: after a plain apply the worker answers", func(_ *testing.T, s *scenario.Scenario) {
		deployBesideAWorker(s, sample.App{Name: "mixed"})
		s.Apply(sample.Canary{Name: "mixed", Provider: "traefik"}.YAML())
		s.AwaitPhase("mixed", "Initialized")
		s.SetImage("mixed", "mixed:2")
		s.AwaitImages(s.LoadAt(lightRate, "mixed"), "mixed-worker:1")
	})
	start("one Service before two Deployments", func(t *testing.T, s *scenario.Scenario) {
		s.Deploy(sample.App{Name: "pair"})
		deployOtherWorkload(s, "pair-b", "pair")
		before, traffic := inventory(t, s, "pair"), s.LoadAt(lightRate, "pair")
		wantText(t, s.Expect(1, migrateOnTraefik(s, "pair")...), "cut-off-pods", "2 ready pods of Deployment pair-b")

		accepted := s.Start(migrateOnTraefik(s, "pair", "--gitops", "--force", "--reason", "pair-b is retired")...)
		accepted.WaitFor("commit now")
		accepted.Signal(os.Interrupt)
		accepted.Wait()
		s.Expect(0, migrateOnTraefik(s, "pair", "--undo")...)

		awaitInventory(t, s, "pair", before)
		wantNoLoss(t, s, traffic, lightRate)
	})
	start("a host named as the canary's Service", func(t *testing.T, s *scenario.Scenario) {
		s.Deploy(sample.App{Name: "hosted"})
		s.Adopt(sample.Canary{Name: "hosted", Provider: "traefik"})
		s.Kubectl("create", "ingress", "preview", "--rule=hosted-canary.example.com/=hosted:80")
		s.Expect(0, "eject", "hosted", "--dry-run")
		s.Kubectl("create", "ingress", "direct", "--rule=preview.example.com/=hosted-canary:80")
		wantText(t, s.Expect(1, "eject", "hosted", "--dry-run"), "direct-route", "Ingress/direct")
	})
}

func TestRolloutMigrationsBesideOtherApps(t *testing.T) {
	t.Parallel()
	stack := scenario.Argo(program.Argo19)
	start, wait := suite.New(t, stack).Parallel()
	defer wait()

	start("another Deployment has the Rollout's selector", func(t *testing.T, s *scenario.Scenario) {
		r := sample.Rollout{Name: "shop", Strategy: sample.Traefik, TraefikGroup: stack.TraefikGroup()}
		s.Apply(r.Routing(), asWeb(r.YAML()))
		s.AwaitRollout("shop", "Healthy")
		deployOtherWorkload(s, "mailer", "shop")
		awaitSteady(s, "shop")
		traffic := s.LoadAt(lightRate, "shop")

		// Only the controller's pin keeps the mailer's pods out.
		wantText(t, s.Expect(1, ejectRollout("shop")...), "foreign-pods", "Deployment mailer", "Add a label to the selector of Service shop")
		selectWeb(s, r.Services()...)
		s.Expect(0, ejectRollout("shop")...)

		wantField(t, s, "deploy/mailer", "{.metadata.generation} {..image}", "1 mailer:1")
		wantField(t, s, "deploy/shop", "{.status.readyReplicas} {..image}", "2 shop:1")
		wantAnswersFrom(t, wantNoLoss(t, s, traffic, lightRate), "shop:1")
	})
	start("one Service before two Deployments", func(t *testing.T, s *scenario.Scenario) {
		r := sample.Rollout{Name: "pair", Strategy: sample.Traefik, WorkloadRef: true}
		deployPlainFor(s, r)
		deployOtherWorkload(s, "pair-b", "pair")
		wantText(t, s.Expect(1, migrateRollout(s, r)...), "cut-off-pods", "2 ready pods of Deployment pair-b")
	})
	start("pods on the same labels that are not the Deployment's", func(t *testing.T, s *scenario.Scenario) {
		byExpression := strings.NewReplacer("    matchLabels:\n      app: busy\n", "    matchExpressions: [{key: app, operator: In, values: [busy]}]\n")
		r := sample.Rollout{Name: "busy", Strategy: sample.Traefik, WorkloadRef: true}
		s.Apply(byExpression.Replace(asWeb(sample.App{Name: "busy", TraefikGroup: stack.TraefikGroup()}.YAML())))
		selectWeb(s, "busy")
		deployOtherWorkload(s, "busy-worker", "busy")
		for name, phase := range map[string]string{"evicted": "Failed", "finished": "Succeeded"} {
			s.Kubectl("run", name, "--image=job:1", "--labels=app=busy,role=web", `--overrides={"spec": {"nodeSelector": {"node": "gone"}}}`)
			s.Kubectl("patch", "pod/"+name, "--subresource=status", "-p", `{"status": {"phase": "`+phase+`"}}`)
		}
		s.AwaitAvailable("busy")
		s.AwaitAnswer("busy")
		traffic := s.LoadAt(lightRate, "busy")

		s.Expect(0, withShortDrain([]string{"migrate", "-f", s.File("busy.yaml", byExpression.Replace(r.YAML()))})...)
		s.Expect(0, ejectRollout("busy")...)

		wantAnswersFrom(t, wantNoLoss(t, s, traffic, lightRate), "busy:1")
	})
}
