package e2e_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// onEachArgo runs test on each controller, with no proxy.
func onEachArgo(t *testing.T, test func(t *testing.T, s *scenario.Scenario)) {
	t.Helper()
	t.Parallel()
	scenario.EachArgo(t, func(t *testing.T, stack lab.Stack) { test(t, suite.New(t, lab.Stack{Argo: stack.Argo})) })
}

// summarize describes a release as "STATE | STEPS | BACKENDS", leaving out backends with no share.
func summarize(r scenario.Release) string {
	var steps, backends []string
	for _, step := range r.Steps {
		steps = append(steps, step.Type+" "+step.State)
	}
	for _, route := range r.Routes {
		for _, b := range route.Backends {
			if b.Share == nil || b.Ready == nil {
				backends = append(backends, b.Role+" unknown")
			} else if *b.Share > 0 {
				backends = append(backends, fmt.Sprintf("%s %.0f%% on %d", b.Role, *b.Share, *b.Ready))
			}
		}
	}
	return r.State + " | " + strings.Join(steps, ", ") + " | " + strings.Join(backends, ", ")
}

// awaitSummary waits until the Rollout cart has that summary, and no hazard.
func awaitSummary(s *scenario.Scenario, want string) (release scenario.Release) {
	s.Eventually(want, func() error {
		release = s.Get("rollout/cart")
		if got := summarize(release); got != want || len(release.Hazards) > 0 {
			return fmt.Errorf("it shows %s (%s), hazards %+v", got, release.Summary, release.Hazards)
		}
		return nil
	})
	return release
}

// rolloutRecord is the part of the JSON that only Rollouts fill.
type rolloutRecord struct {
	Analyses []struct {
		Kind, Purpose, Phase string
		Metrics              []struct {
			Name             string
			Measured, Failed int
			Values           []string
		}
	}
	History []struct {
		Revision int
		Images   []string
	}
}

func wantRolloutRecord(t *testing.T, s *scenario.Scenario, want string) {
	t.Helper()
	var report struct{ Items []rolloutRecord }
	if err := json.Unmarshal([]byte(s.Expect(0, "get", "rollout/cart", "-o", "json").Stdout), &report); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(report.Items[0].Analyses, report.Items[0].History); got != want {
		t.Errorf("analyses and history:\n got %s\nwant %s", got, want)
	}
}

func TestArgoCanaryWithNoRouterSplitsByPodCount(t *testing.T) {
	onEachArgo(t, func(t *testing.T, s *scenario.Scenario) {
		// Four pods cannot make 30%, so the share must come from the pods and not from the step.
		s.DeployRollout(sample.Rollout{Name: "cart", Replicas: new(4), Steps: "[{setWeight: 30}, {pause: {}}, {setWeight: 50}, {pause: {duration: 1h}}]"})
		awaitSummary(s, "idle | weight pending, pause pending, weight pending, pause pending | stable 100% on 4")

		s.SetRolloutImage("cart", "cart:2")
		s.AwaitRolloutStep("cart", "Paused", 1)
		awaitSummary(s, "waiting | weight done, pause current, weight pending, pause pending | stable 75% on 3, canary 25% on 1")

		s.PromoteRollout("cart")
		s.AwaitRolloutStep("cart", "Paused", 3)
		awaitSummary(s, "progressing | weight done, pause done, weight done, pause current | stable 50% on 2, canary 50% on 2")

		s.PromoteRollout("cart")
		s.AwaitRollout("cart", "Healthy")
		awaitSummary(s, "idle | weight done, pause done, weight done, pause done | stable 100% on 4")
		wantRolloutRecord(t, s, "[] [{2 [cart:2]} {1 [cart:1]}]")
	})
}

func TestArgoBlueGreenWaitsAndSwitches(t *testing.T) {
	onEachArgo(t, func(_ *testing.T, s *scenario.Scenario) {
		s.DeployRollout(sample.Rollout{Name: "cart", Strategy: sample.BlueGreen})
		s.SetRolloutImage("cart", "cart:2")
		s.AwaitRollout("cart", "Paused")
		awaitSummary(s, "waiting | preview done, pause current, weight pending | stable 100% on 2")

		s.PromoteRollout("cart")
		s.AwaitRollout("cart", "Healthy")
		awaitSummary(s, "idle | preview done, pause done, weight done | stable 100% on 2")
	})
}

func TestArgoWorkloadRefIsFollowedThroughAnAbort(t *testing.T) {
	onEachArgo(t, func(t *testing.T, s *scenario.Scenario) {
		s.DeployRollout(sample.Rollout{Name: "cart", Strategy: sample.Traefik, WorkloadRef: true, Steps: "[{setWeight: 20}, {pause: {}}, {setWeight: 60}]"})
		before := awaitSummary(s, "idle | weight pending, pause pending, weight pending | stable 100% on 2")

		s.SetRolloutImage("cart", "cart:2")
		s.AwaitRolloutStep("cart", "Paused", 1)
		paused := awaitSummary(s, "waiting | weight done, pause current, weight pending | stable 80% on 2, canary 20% on 1")
		if before.Revision == "" || paused.Revision == before.Revision {
			t.Errorf("the revision went from %q to %q", before.Revision, paused.Revision)
		}

		s.PatchRolloutStatus("cart", `{"abort": true}`)
		s.AwaitRollout("cart", "Degraded")
		aborted := awaitSummary(s, "failed | weight done, pause failed, weight pending | stable 100% on 2")
		if aborted.Summary != "aborted update to revision 2" {
			t.Errorf("summary: %s", aborted.Summary)
		}
	})
}

func TestArgoFirstInstallRaisesNoAlarm(t *testing.T) {
	onEachArgo(t, func(t *testing.T, s *scenario.Scenario) {
		r := sample.Rollout{Name: "cart", Image: "cart:never-ready"}
		s.Apply(r.Routing(), r.YAML())
		s.AwaitRolloutStep("cart", "Progressing", 2)
		if release := s.Get("rollout/cart"); release.State != "progressing" {
			t.Errorf("it is %s: %s", release.State, release.Summary)
		}
	})
}

func TestArgoExperimentIsListed(t *testing.T) {
	onEachArgo(t, func(t *testing.T, s *scenario.Scenario) {
		s.DeployRollout(sample.Rollout{Name: "cart", Strategy: sample.Traefik, Steps: `
- experiment: {templates: [{name: baseline, specRef: stable}, {name: trial, specRef: canary}]}
- pause: {}`})
		s.SetRolloutImage("cart", "cart:2")
		s.Kubectl("wait", "--for=create", "experiment/cart-"+s.Rollout("cart").CurrentPodHash+"-2-0")
		s.Kubectl("wait", "--for=jsonpath={.status.phase}=Running", "experiments", "--all")
		awaitSummary(s, "progressing | experiment current, pause pending | stable 100% on 2")
		wantRolloutRecord(t, s, "[{Experiment experiment Running [{baseline 0 0 []} {trial 0 0 []}]}] [{2 [cart:2]} {1 [cart:1]}]")
	})
}

const imageAnalysis = `
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: image}
spec:
  metrics:
    - name: image
      successCondition: result == "cart:3"
      provider:
        web: {url: "http://cart-canary.%s/", jsonPath: "{$.image}"}
`

func TestArgoAnalysisShowsWhatItMeasured(t *testing.T) {
	onEachArgo(t, func(t *testing.T, s *scenario.Scenario) {
		s.Apply(fmt.Sprintf(imageAnalysis, s.Namespace))
		s.DeployRollout(sample.Rollout{Name: "cart", Strategy: sample.Traefik, Steps: `
- setWeight: 50
- pause: {}
- analysis: {templates: [{templateName: image}]}
- setWeight: 80`})
		s.SetRolloutImage("cart", "cart:2")
		awaitSummary(s, "waiting | weight done, pause current, analysis pending, weight pending | stable 50% on 2, canary 50% on 1")
		s.PromoteRollout("cart")
		s.AwaitRollout("cart", "Degraded")
		release := awaitSummary(s, "failed | weight done, pause done, analysis failed, weight pending | stable 100% on 2")
		if !strings.Contains(release.Summary, `"image"`) {
			t.Errorf("the summary does not name the metric: %s", release.Summary)
		}
		wantRolloutRecord(t, s, `[{AnalysisRun step 3 Failed [{image 1 1 ["cart:2"]}]}] [{2 [cart:2]} {1 [cart:1]}]`)
	})
}
