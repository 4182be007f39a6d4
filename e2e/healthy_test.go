package e2e_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// wantNoHazards ends a watch of a healthy release. It also checks that signalbox could read the
// whole release, since otherwise no hazards would prove nothing.
func wantNoHazards(t *testing.T, s *scenario.Scenario, raised func() []scenario.Hazard) {
	t.Helper()
	if release := s.AwaitState("cart", "idle"); len(release.Unknown) > 0 || len(release.Routes) == 0 {
		t.Errorf("the release is not fully known: %+v", release)
	}
	for _, hazard := range raised() {
		t.Errorf("false alarm: %+v", hazard)
	}
}

func TestHealthyFlaggerReleaseRaisesNothing(t *testing.T) {
	t.Parallel()
	const byHeader = "\n    match: [{headers: {x-canary: {exact: insider}}}]\n"
	app := sample.App{Name: "cart"}.YAML()
	deployment, _, _ := strings.Cut(app, "---")
	for name, manifests := range map[string][]string{
		"weighted":   {app, sample.Canary{Name: "cart", Provider: "traefik", StepWeights: []int{50}}.YAML()},
		"a-b":        {deployment, sample.Canary{Name: "cart", Provider: "istio", Iterations: 1}.YAML() + byHeader},
		"blue-green": {deployment, sample.Canary{Name: "cart", Provider: "istio", Iterations: 1}.YAML()},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := suite.New(t, lab.Stack{Flagger: program.Flagger144})
			raised := watchHazards(s)

			s.Apply(manifests...)
			s.AwaitPhase("cart", "Initialized")
			s.SetImage("cart", "cart:2")
			s.AwaitPhase("cart", "Promoting")
			s.AwaitPhase("cart", "Succeeded")
			s.AwaitPodsGone("cart")

			wantNoHazards(t, s, raised)
		})
	}
}

func TestHealthyRolloutRaisesNothing(t *testing.T) {
	t.Parallel()
	const steps = "[{setWeight: 25}, {pause: {duration: 3s}}, {setWeight: 75}, {pause: {}}]"
	for name, rollout := range map[string]sample.Rollout{
		"istio-subsets": {Strategy: sample.IstioSubsets, Options: "scaleDownDelaySeconds: 3"},
		"traefik":       {Strategy: sample.Traefik, Options: "scaleDownDelaySeconds: 3"},
		"no-router":     {},
		"blue-green":    {Strategy: sample.BlueGreen, Options: "scaleDownDelaySeconds: 3"},
	} {
		rollout.Name, rollout.Replicas, rollout.Steps = "cart", new(4), steps
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := suite.New(t, lab.Stack{Argo: program.Argo19})
			raised := watchHazards(s)

			s.DeployRollout(rollout)
			// The second run starts from what the first left behind.
			for _, image := range []string{"cart:2", "cart:3"} {
				s.SetRolloutImage("cart", image)
				s.AwaitState("cart", "waiting")
				s.PromoteRollout("cart")
				s.AwaitRollout("cart", "Healthy")
			}

			wantNoHazards(t, s, raised)
		})
	}
}

// backgroundAnalysis measures for as long as a run lasts, and always passes.
const backgroundAnalysis = `
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: answers}
spec:
  metrics: [{name: answers, interval: 2s, consecutiveErrorLimit: 100, provider: {web: {url: "http://cart.%s/", jsonPath: "{$.image}"}}}]
`

// autoscaler has the real controller raise a workload to a number of pods.
func autoscaler(api, kind string, pods int) string {
	return fmt.Sprintf("apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: cart}\n"+
		"spec: {scaleTargetRef: {apiVersion: %s, kind: %s, name: cart}, minReplicas: %d, maxReplicas: %[3]d}", api, kind, pods)
}

func TestARolloutsAbortUndoAndAutoscalingRaiseNothing(t *testing.T) {
	t.Parallel()
	const delays = "scaleDownDelaySeconds: 3\nabortScaleDownDelaySeconds: 5\n"
	for name, rollout := range map[string]sample.Rollout{
		"traefik":              {Strategy: sample.Traefik, Options: delays + "analysis: {templates: [{templateName: answers}]}"},
		"dynamic-stable-scale": {Strategy: sample.Nginx, Options: "dynamicStableScale: true"},
		"ping-pong":            {Strategy: sample.IstioHost, Options: delays + "pingPong: {pingService: cart-canary, pongService: cart}"},
		"no-router":            {},
	} {
		rollout.Name, rollout.Replicas, rollout.Steps, rollout.TraefikGroup = "cart", new(4), "[{setWeight: 75}, {pause: {}}]", lab.LegacyTraefikGroup
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := suite.New(t, lab.Stack{Argo: program.Argo19})
			raised := watchHazards(s)
			s.Apply(fmt.Sprintf(backgroundAnalysis, s.Namespace))
			manifest := rollout.YAML()
			if name == "ping-pong" {
				manifest = strings.NewReplacer("stableService: cart", "", "canaryService: cart-canary", "").Replace(manifest)
			}
			s.Apply(rollout.Routing(), manifest)
			s.AwaitRollout("cart", "Healthy")
			release := func(image string) {
				s.SetRolloutImage("cart", image)
				s.AwaitState("cart", "waiting")
			}
			awaitOnly := func(image string, pods int) {
				s.Eventually("only the pods of "+image, func() error {
					if got := s.Kubectl("get", "pods", "-o", "jsonpath={.items[*].spec.containers[0].image} "); got != strings.Repeat(image+" ", pods) {
						return errors.New("there are " + got)
					}
					return nil
				})
			}

			release("cart:2")
			s.PatchRolloutStatus("cart", `{"abort":true}`)
			awaitOnly("cart:1", 4)
			release("cart:3")
			s.SetRolloutImage("cart", "cart:1")
			awaitOnly("cart:1", 4)
			release("cart:4")
			s.Apply(autoscaler("argoproj.io/v1alpha1", "Rollout", 6))
			s.Kubectl("wait", "--for=jsonpath={.spec.replicas}=6", "rollout/cart")
			s.AwaitState("cart", "waiting")
			s.PromoteRollout("cart")
			s.AwaitRollout("cart", "Healthy")

			wantNoHazards(t, s, raised)
		})
	}
}

func TestApprovingALongPauseRaisesNothing(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Argo: program.Argo19})
	s.DeployRollout(sample.Rollout{Name: "cart", Strategy: sample.Traefik, Options: "scaleDownDelaySeconds: 3"})
	s.SetRolloutImage("cart", "cart:2")
	s.AwaitState("cart", "waiting")
	// The pause has to outlast the 30 s after which a Rollout that does not move is stalled.
	s.Expect(0, "check", "--for", "33s")
	raised := watchHazards(s)
	s.Expect(0, "check", "--for", "3s")

	s.Expect(0, "approve", "cart", "--yes")
	s.AwaitRollout("cart", "Healthy")

	wantNoHazards(t, s, raised)
}

func TestACanarysRollbackAndAutoscalingRaiseNothing(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Flagger: program.Flagger144})
	s.DeployLoadtester(1)
	raised := watchHazards(s)
	canary := sample.Canary{Name: "cart", Provider: "traefik", StepWeight: 10, MaxWeight: 90, Webhooks: []sample.Webhook{s.Gate("rollback")}}
	s.Apply(sample.App{Name: "cart"}.YAML(), canary.YAML())
	s.AwaitPhase("cart", "Initialized")
	s.SetImage("cart", "cart:2")
	s.AwaitWeight("cart", 10)
	s.Apply(strings.ReplaceAll(autoscaler("apps/v1", "Deployment", 4), "name: cart", "name: cart-primary"))
	s.Kubectl("wait", "--for=jsonpath={.status.readyReplicas}=4", "deployment/cart-primary")
	s.AwaitAvailable("cart-primary")

	s.Expect(0, "abort", "cart", "--yes")
	s.AwaitPodsGone("cart")

	if hazards := raised(); len(hazards) > 0 || s.Get("cart").State != "failed" {
		t.Errorf("false alarms: %+v", hazards)
	}
}
