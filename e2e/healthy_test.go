package e2e_test

import (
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
