package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/node"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// duringTheWait suspends a run as it begins to wait for its new pods, makes a change, and lets it go on.
func duringTheWait(s *scenario.Scenario, args []string, change func()) *scenario.Process {
	run := s.SignalAt("] Wait until its pods are ready", syscall.SIGSTOP, args...)
	change()
	run.Signal(syscall.SIGCONT)
	return run
}

// unreleasedImageIsRefused also follows the remedy.
func unreleasedImageIsRefused(t *testing.T, s *scenario.Scenario, app string, migrate []string) {
	s.Kubectl("rollout", "pause", "deploy/"+app)
	s.SetImage(app, app+":unreleased")
	s.Kubectl("wait", "deploy/"+app, "--for=jsonpath={.status.observedGeneration}=3")
	wantText(t, s.Expect(1, migrate...), "not-rolled-out", app+":unreleased", "kubectl rollout resume")

	s.SetImage(app, app+":1")
	s.Kubectl("rollout", "resume", "deploy/"+app)
	s.AwaitAvailable(app)
	wantText(t, s.Expect(0, append(migrate, "--dry-run")...), "Image:", app+":1")
}

func wantScaleFollowed(t *testing.T, s *scenario.Scenario, app string, args []string, from, to string) {
	traffic := s.LoadAt(lightRate, app)
	run := duringTheWait(s, args, func() { s.Kubectl("scale", from, "--replicas=6") })
	wantSwitchedAt(t, run, 6)
	wantField(t, s, to, "{.spec.replicas} {.status.readyReplicas}", "6 6")
	wantNoLoss(t, s, traffic, lightRate)
}

func TestFlaggerMovesWhatIsServing(t *testing.T) {
	t.Parallel()
	start, wait := suite.New(t, scenario.Flagger(program.Flagger144)).Parallel()
	defer wait()
	r := onTraefik(program.Flagger144)
	eject := func(app string) []string { return withShortDrain([]string{"eject", app}) }

	start("a paused Deployment with a new image", func(t *testing.T, s *scenario.Scenario) {
		r.deploy(s, "paused")
		unreleasedImageIsRefused(t, s, "paused", migrateOnTraefik(s, "paused"))
	})
	start("scaled up during an eject", func(t *testing.T, s *scenario.Scenario) {
		r.adopt(s, "grown")
		awaitSteady(s, "grown")
		wantScaleFollowed(t, s, "grown", eject("grown"), "deploy/grown-primary", "deploy/grown")
	})
	start("a new image during an eject", func(t *testing.T, s *scenario.Scenario) {
		r.adopt(s, "pushed")
		awaitSteady(s, "pushed")
		traffic := s.LoadAt(lightRate, "pushed")

		run := duringTheWait(s, eject("pushed"), func() { s.SetImage("pushed", "pushed:2") })

		wantStopped(t, run.Wait(), "changed during the migration", "still serves")
		wantText(t, s.Expect(0, eject("pushed")...), "has pushed:2, which is not what serves")
		wantAnswersFrom(t, wantNoLoss(t, s, traffic, lightRate), "pushed:1")
	})
	start("the autoscaler finds the new pods idle", autoscalerFindsTheNewPodsIdle)
}

func autoscalerFindsTheNewPodsIdle(t *testing.T, s *scenario.Scenario) {
	const app = "idle"
	s.Apply(strings.Replace(sample.App{Name: app}.YAML(), "          ports:\n", "          resources: {requests: {cpu: 100m}}\n          ports:\n", 1), `
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: idle}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: idle}
  minReplicas: 1
  maxReplicas: 2
  behavior: {scaleDown: {stabilizationWindowSeconds: 0}}
`, sample.Canary{Name: app, Provider: "traefik"}.YAML()+`  autoscalerRef:
    {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: idle, primaryScalerReplicas: {minReplicas: 4, maxReplicas: 4}}
`)
	s.AwaitPhase(app, "Initialized")
	s.Kubectl("wait", "deploy/idle-primary", "--for=jsonpath={.status.readyReplicas}=4", "--timeout=2m")
	s.AwaitAvailable("idle-primary")
	eject := withShortDrain([]string{"eject", app})
	wantText(t, s.Expect(1, eject...), "allows 2 pods, and 4 are serving", "spec.maxReplicas to 4")
	s.Kubectl("patch", "hpa/idle", "-p", `{"spec": {"maxReplicas": 4}}`)

	run := s.SignalAt("] Drain", syscall.SIGSTOP, eject...)
	// By now the autoscaler wants fewer, and only its raised minimum stops it.
	s.Kubectl("wait", "hpa/idle", `--for=jsonpath={.status.conditions[?(@.type=="ScalingLimited")].reason}=TooFewReplicas`, "--timeout=2m")
	wantField(t, s, "deploy/idle", "{.status.readyReplicas}", "4")
	run.Signal(syscall.SIGCONT)

	wantSwitchedAt(t, run, 4)
	wantField(t, s, "hpa/idle", "{.spec.minReplicas}", "1")
}

func TestArgoMovesWhatIsServing(t *testing.T) {
	t.Parallel()
	start, wait := suite.New(t, scenario.Argo(program.Argo19)).Parallel()
	defer wait()

	start("a paused Deployment with a new image", func(t *testing.T, s *scenario.Scenario) {
		r := sample.Rollout{Name: "paused", Strategy: sample.Traefik, WorkloadRef: true}
		deployPlainFor(s, r)
		unreleasedImageIsRefused(t, s, r.Name, migrateRollout(s, r))
	})
	start("a template with another environment", func(t *testing.T, s *scenario.Scenario) {
		r := sample.Rollout{Name: "tuned", Strategy: sample.Traefik}
		deployPlainFor(s, r)
		tuned := strings.Replace(r.YAML(), "          ports:\n", "          env: [{name: MODE, value: hunter2}]\n          ports:\n", 1)
		result := s.Expect(1, "migrate", "--dry-run", "-f", s.File("tuned.yaml", tuned))
		wantText(t, result, "new-revision", "container app: env")
		if strings.Contains(result.Stdout, "hunter2") {
			t.Errorf("the plan shows a value: %s", result)
		}
	})
	start("scaled up during a migration", func(t *testing.T, s *scenario.Scenario) {
		r := sample.Rollout{Name: "inward", Strategy: sample.Traefik, WorkloadRef: true}
		deployPlainFor(s, r)
		wantScaleFollowed(t, s, r.Name, migrateRollout(s, r), "deploy/inward", "rollout/inward")
	})
	start("scaled up during an eject", func(t *testing.T, s *scenario.Scenario) {
		s.DeployRollout(sample.Rollout{Name: "outward", Strategy: sample.Traefik})
		awaitSteady(s, "outward")
		wantScaleFollowed(t, s, "outward", ejectRollout("outward"), "rollout/outward", "deploy/outward")
	})
}

func TestAQuotaCountsInitContainersAndSidecars(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{})
	for app, container := range map[string]string{"init": "", "sidecar": ", restartPolicy: Always"} {
		s.Apply(strings.Replace(sample.App{Name: app}.YAML(), "      containers:\n",
			fmt.Sprintf("      initContainers: [{name: big, image: big:1, resources: {limits: {memory: 1Gi}}%s}]\n      containers:\n", container), 1))
		s.AwaitAvailable(app)
	}
	s.Kubectl("create", "quota", "memory", "--hard=requests.memory=5Gi")
	s.Kubectl("wait", "quota/memory", `--for=jsonpath={.status.used.requests\.memory}=4Gi`, "--timeout=2m")
	for _, app := range []string{"init", "sidecar"} {
		wantText(t, s.Expect(1, migrateOnTraefik(s, app, "--dry-run")...), "quota", "Raise it to 6Gi")
	}
}

func TestPodsThatCannotServeAreNotReady(t *testing.T) {
	t.Parallel()
	start, wait := suite.New(t, lab.Stack{Flagger: program.Flagger144, Argo: program.Argo19}).Parallel()
	defer wait()
	renamePort := func(s *scenario.Scenario, workload string) {
		s.Kubectl("patch", workload, "--type=json", "-p", `[{"op": "replace", "path": "/spec/template/spec/containers/0/ports/0/name", "value": "web"}]`)
	}

	start("crashed behind publishNotReadyAddresses", func(t *testing.T, s *scenario.Scenario) {
		server := s.StartGateServer()
		s.Deploy(sample.App{Name: "published", TraefikGroup: lab.TraefikGroup})
		s.Adopt(sample.Canary{Name: "published", StepWeights: []int{50}, Webhooks: []sample.Webhook{server.Hook("confirm-promotion", "confirm-promotion")}})
		s.Kubectl("patch", "svc/published-canary", "-p", `{"spec": {"publishNotReadyAddresses": true}}`)
		s.SetImage("published", "published:2")
		s.AwaitPhase("published", "WaitingPromotion")
		askReady := func() int {
			reply, err := http.Post(server.Hook("", "ready").URL, "application/json", strings.NewReader(`{"name": "published", "namespace": "`+s.Namespace+`"}`))
			if err != nil {
				t.Fatal(err)
			}
			defer reply.Body.Close()
			return reply.StatusCode
		}
		before := askReady()

		s.Kubectl("annotate", "pods", "--selector=app=published", node.CrashAnnotation+"=true")

		s.AwaitState("published", "harming")
		wantText(t, s.Expect(1, "check", "published"), "empty-backend", "CrashLoopBackOff")
		wantText(t, s.Expect(1, "promote", "published", "--full", "--dry-run"), "has 0 ready")
		if after := askReady(); before != http.StatusOK || after != http.StatusForbidden {
			t.Errorf("/v1/ready said %d before the crash, and %d after", before, after)
		}
	})
	start("a blue/green revision renames its port", func(t *testing.T, s *scenario.Scenario) {
		s.DeployRollout(sample.Rollout{Name: "switched", Strategy: sample.BlueGreen})
		s.Kubectl("patch", "svc/switched", "-p", `{"spec": {"ports": [{"port": 80, "targetPort": "http"}]}}`)
		renamePort(s, "rollout/switched")
		s.AwaitRollout("switched", "Paused")

		wantText(t, s.Expect(1, "approve", "switched", "--dry-run"), "has 0 ready")
	})
	start("a Canary's revision renames its port", func(t *testing.T, s *scenario.Scenario) {
		server := s.StartGateServer()
		s.Deploy(sample.App{Name: "renamed", TraefikGroup: lab.TraefikGroup})
		canary := sample.Canary{Name: "renamed", Provider: "traefik", Webhooks: []sample.Webhook{server.Hook("confirm-traffic-increase", "ready")}}
		s.Apply(strings.Replace(canary.YAML(), "targetPort: 8080", "targetPort: http", 1))
		s.AwaitPhase("renamed", "Initialized")
		renamePort(s, "deploy/renamed")

		server.AwaitAnswers(1, "ready", "closed")
		wantText(t, s.Expect(1, "promote", "renamed", "--full", "--dry-run"), "has 0 ready")
		if weight := countAt(s, "canary/renamed", ".status.canaryWeight"); weight != 0 {
			t.Errorf("the canary got %d%%", weight)
		}
	})
}
