package e2e_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab/load"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// Only an ordinary rolling update, as of Flagger's primary, needs the preStop hook.
var (
	gitApp     = sample.App{Name: "cart", PreStop: 4}
	gitCanary  = sample.Canary{Name: "cart", Provider: "traefik", StepWeights: []int{50}}
	gitRollout = sample.Rollout{Name: "cart", Strategy: sample.Traefik, WorkloadRef: true, Options: "scaleDownDelaySeconds: 5"}
)

const gitAutoscaler = `
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: cart
spec:
  minReplicas: 2
  maxReplicas: 4
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: cart}
`

// roundTrip is one app's way in and out through Git.
type roundTrip struct {
	deliver deliverer
	// rollout is nil for a Canary.
	rollout          *sample.Rollout
	repo, autoscaled bool
	// recipe, if set, is the heading in docs/gitops.md under which its commands are.
	recipe string
}

func TestGitOpsRoundTrip(t *testing.T) {
	inParallel(t, testGitOpsRoundTrip, map[string]roundTrip{
		"Flux, Canary":     {deliver: byFlux, recipe: "Flux"},
		"Helm, Rollout":    {deliver: byHelm(), rollout: &gitRollout, recipe: "Helm"},
		"Argo CD, Rollout": {deliver: byArgoCD, rollout: &gitRollout, recipe: "Argo CD"},
	})
}

func TestGitOpsRoundTripConformance(t *testing.T) {
	onlyUnderConformance(t)
	inline := sample.Rollout{Name: "cart", Strategy: sample.Traefik, PreStop: gitApp.PreStop, Options: gitRollout.Options}
	inParallel(t, testGitOpsRoundTrip, map[string]roundTrip{
		"Flux, Rollout":                    {deliver: byFlux, rollout: &gitRollout, repo: true},
		"Flux, inline Rollout, autoscaled": {deliver: byFlux, rollout: &inline, repo: true, autoscaled: true},
		"Flux, Canary, by the diff":        {deliver: byFlux, autoscaled: true},
		"Helm, Canary":                     {deliver: byHelm()},
		"Helm, Canary, forced":             {deliver: byHelm("--force-conflicts")},
		"Helm, Rollout, forced":            {deliver: byHelm("--force-conflicts"), rollout: &gitRollout, autoscaled: true},
		"Argo CD, Canary":                  {deliver: byArgoCD},
	})
}

func (r roundTrip) start(t *testing.T) (a *deliveredApp, migrate []string) {
	stack, release := scenario.Flagger(program.Flagger144), gitCanary.YAML()
	if r.rollout != nil {
		stack, release = scenario.Argo(program.Argo19), rolloutManifest(*r.rollout)
	}
	app := gitApp
	app.TraefikGroup = stack.TraefikGroup()
	documents := app.YAML()
	if r.autoscaled {
		documents = strings.TrimSpace(strings.Replace(documents, "  replicas: 2\n", "", 1)) + gitAutoscaler
		release = strings.Replace(release, "  service:\n", "  autoscalerRef: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: cart}\n  service:\n", 1)
	}
	s := suite.New(t, stack)
	a = r.deliver(t, s, documents)
	awaitRunsOn(s, "cart", "Deployment", "cart:1", 2)
	s.AwaitAvailable("cart")
	s.AwaitAnswer("cart")
	return a, r.command(a, "migrate", "-f", s.File("release.yaml", release))
}

// command is the recipe's, or else args.
func (r roundTrip) command(a *deliveredApp, args ...string) []string {
	if r.recipe != "" {
		page, err := os.ReadFile("../docs/gitops.md")
		found := regexp.MustCompile("(?s)## " + r.recipe + "\n.*?signalbox (" + args[0] + "[^\n]*)").FindSubmatch(page)
		if found == nil {
			a.t.Fatalf("docs/gitops.md has no such recipe: %v", err)
		}
		args = strings.Fields(strings.NewReplacer("release.yaml", args[len(args)-1], "~/deploy", a.repo.Dir).Replace(string(found[1])))
	}
	if r.repo {
		args = append(args, "--repo", a.repo.Dir)
	}
	return slices.Clip(append(args, "--yes", "--drain", "4s"))
}

func testGitOpsRoundTrip(t *testing.T, r roundTrip) {
	a, migrate := r.start(t)
	s, traffic := a.s, a.s.Load("cart")
	a.run(migrate...)
	a.wantSettled()

	r.release(a, "cart:2")
	a.wantSettled()

	a.run(r.command(a, "eject", "cart")...)
	a.wantSettled()
	a.setImage("Deployment", "cart:3")
	a.push("Release cart:3")
	awaitRunsOn(s, "cart", "Deployment", "cart:3", 2)
	s.AwaitImages(traffic, "cart:1", "cart:2", "cart:3")
	a.wantSettled()
	if left := s.Kubectl("get", "svc,deploy,traefikservices.traefik.io,hpa", "-o", "yaml"); strings.Contains(left, "reconcile: disabled") {
		t.Errorf("an object is still hidden from Flux:\n%s", left)
	}
	wantNoLoss(t, s, traffic, load.Rate)
}

// release commits an image, and waits until it has been promoted.
func (r roundTrip) release(a *deliveredApp, image string) {
	s, owner := a.s, "Deployment"
	if r.rollout != nil && !r.rollout.WorkloadRef {
		owner = "Rollout"
	}
	a.setImage(owner, image)
	a.push("Release " + image)
	if r.rollout == nil {
		s.AwaitPhase("cart", "Progressing")
		s.AwaitPhase("cart", "Succeeded")
		awaitRunsOn(s, "cart-primary", "Deployment", image, 2)
		s.AwaitPodsGone("cart")
		return
	}
	s.AwaitRollout("cart", "Paused")
	// The tool must leave the weights as they are in mid-run too.
	weights := fmt.Sprint(s.Weights("cart"))
	if a.wantSettled(); fmt.Sprint(s.Weights("cart")) != weights {
		a.t.Errorf("the weights went from %s to %v", weights, s.Weights("cart"))
	}
	s.PromoteRollout("cart")
	s.AwaitRollout("cart", "Healthy")
	awaitRunsOn(s, "cart", "Rollout", image, 2)
}

func noHazard(s *scenario.Scenario) error {
	report := s.Report(s.Run("check", "-o", "json"))
	for _, release := range report.Items {
		report.Hazards = append(report.Hazards, release.Hazards...)
	}
	if len(report.Hazards) > 0 {
		return fmt.Errorf("%+v", report.Hazards)
	}
	return nil
}

func TestKilledWhileWaitingForGitConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	for name, trip := range map[string]roundTrip{"Canary": {deliver: byFlux, repo: true}, "Rollout": {deliver: byFlux, repo: true, rollout: &gitRollout}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, migrate := trip.start(t)
			traffic, before := a.s.LoadAt(lightRate, "cart"), a.s.Kubectl("get", "svc", "-o", "jsonpath={..annotations} {..selector}")
			kill := func() {
				run := a.s.Start(append(migrate, "--gitops")...)
				run.WaitFor("commit now")
				run.Signal(os.Kill)
				a.s.Eventually("the Lease to run out", func() error {
					if fleet := a.s.Run("get"); !strings.Contains(fleet.Stdout, "half done") {
						return fmt.Errorf("%s", fleet)
					}
					return nil
				})
			}

			kill()
			a.s.Expect(0, append(migrate, "--undo")...)
			if after := a.s.Kubectl("get", "svc", "-o", "jsonpath={..annotations} {..selector}"); a.repo.Dirty() || after != before {
				t.Errorf("the undo left %q in the checkout, and the Services went from %s to %s", a.repo.Git("status", "--short"), before, after)
			}
			a.wantSettled()

			kill()
			a.run(migrate...)
			a.wantSettled()
			wantNoLoss(t, a.s, traffic, lightRate)
		})
	}
}
