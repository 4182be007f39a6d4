package e2e_test

import (
	"os"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// secondService is a hazard for as long as a Rollout has the pods.
const secondService = `
---
apiVersion: v1
kind: Service
metadata:
  name: cart-admin
spec:
  selector:
    app: cart
  ports: [{name: admin, port: 81, targetPort: 8080}]
`

// byOverlay has Flux deliver an overlay of a base that signalbox may not edit.
func byOverlay(t *testing.T, s *scenario.Scenario, documents string) *deliveredApp {
	a := &deliveredApp{s: s, manifests: manifests{t: t, dir: "prod", repo: s.NewRepository(map[string]string{
		"base/kustomization.yaml": "resources: [all.yaml]\n",
		"base/all.yaml":           strings.TrimSpace(documents) + secondService,
		"prod/kustomization.yaml": "namespace: " + s.Namespace + "\nresources:\n  - ../base\nimages:\n  - {name: cart, newTag: \"1\"}\n",
	})}}
	a.flux = s.DeliverByFlux(a.repo, "./prod")
	a.flux.AwaitApplied(a.repo.Head())
	return a
}

func (a *deliveredApp) editOverlay(old, text string) {
	const file = "prod/kustomization.yaml"
	a.repo.Write(file, strings.Replace(a.repo.Read(file), old, text, 1))
	a.push("Edit the overlay")
}

// bornAsCanary delivers an app whose Service and router only Flagger has.
func bornAsCanary(t *testing.T, deliver deliverer) *deliveredApp {
	var documents []string
	for document := range strings.SplitSeq(strings.Replace(gitApp.YAML(), "  replicas: 2\n", "", 1), "\n---\n") {
		if kind := kindLine.FindStringSubmatch(document)[1]; kind != "Service" && kind != "TraefikService" {
			documents = append(documents, strings.TrimSpace(document))
		}
	}
	a := deliver(t, suite.New(t, scenario.Flagger(program.Flagger144)), strings.Join(append(documents, gitCanary.YAML()), "\n---\n"))
	a.s.AwaitPhase("cart", "Initialized")
	a.s.Scale("cart-primary", 2)
	awaitRunsOn(a.s, "cart-primary", "Deployment", "cart:1", 2)
	a.s.AwaitAnswer("cart")
	return a
}

func (a *deliveredApp) stopAtCommit(args ...string) {
	run := a.s.Start(append(args, "--gitops")...)
	run.WaitFor("commit now")
	run.Signal(os.Interrupt)
	run.Wait()
}

func TestEjectStoppedWhileWaitingForGitConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	for name, deliver := range map[string]deliverer{"Flux": byFlux, "Argo CD": byArgoCD} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := bornAsCanary(t, deliver)
			s, eject := a.s, roundTrip{repo: true}.command(a, "eject", "cart")
			traffic := s.LoadAt(lightRate, "cart")
			a.stopAtCommit(eject...)
			s.Expect(0, append(eject, "--undo")...)
			if canary := s.Kubectl("get", "canary/cart", "-o", "jsonpath={.metadata.annotations}"); a.repo.Dirty() || strings.Contains(canary, "disabled") || strings.Contains(canary, "Prune") {
				t.Errorf("the undo left %q in the checkout, and %s on the Canary", a.repo.Git("status", "--short"), canary)
			}

			a.stopAtCommit(eject...)
			a.push("Remove the Canary")
			s.AwaitAvailable("cart")
			wantText(t, s.Run(append(eject, "--undo")...), "revert their commit", "annotate canaries.flagger.app/cart")
			a.push("Change nothing")
			s.AwaitRequests(traffic, 5*lightRate)
			wantField(t, s, "canary/cart", "{.status.phase}", "Initialized")

			s.Expect(0, append(eject, "--gitops")...)
			a.push("Add the Service and the router")
			a.wantSettled()
			a.setImage("Deployment", "cart:2")
			a.push("Release cart:2")
			awaitRunsOn(s, "cart", "Deployment", "cart:2", 2)
			wantNoLoss(t, s, traffic, lightRate)
		})
	}
}

func TestACommitWithoutTheNewFilesConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	inline := sample.Rollout{Name: "cart", Strategy: sample.Traefik, PreStop: gitApp.PreStop, Options: gitRollout.Options}
	trip := roundTrip{deliver: byFlux, repo: true, rollout: &inline}
	a, migrate := trip.start(t)
	traffic, run := a.s.LoadAt(lightRate, "cart"), a.s.Start(append(migrate, "--gitops")...)
	run.WaitFor("commit now")
	// As after git commit -a.
	a.repo.Write(".git/info/exclude", "cart-rollout.yaml\ncart-canary-service.yaml\n")
	a.push("Commit the files that Git knows")
	a.repo.Write(".git/info/exclude", "")
	run.WaitFor("commit the rest")
	a.push("Commit the rest")
	if result := run.Wait(); result.ExitCode != 0 {
		t.Fatal(result)
	}
	trip.release(a, "cart:2")
	wantNoLoss(t, a.s, traffic, lightRate)
}

func TestEjectingARolloutThatNeverHadADeploymentConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	a, _ := bornAsRollout(t, byOverlay)
	a.s.AwaitAnswer("cart")
	traffic := a.s.LoadAt(lightRate, "cart")
	a.run(roundTrip{repo: true}.command(a, "eject", "cart")...)
	a.wantSettled()
	wantNoLoss(t, a.s, traffic, lightRate)
	a.editOverlay(`newTag: "1"`, `newTag: "2"`)
	awaitRunsOn(a.s, "cart", "Deployment", "cart:2", 2)
}

func TestBlueGreenInAnOverlayConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	trip := roundTrip{deliver: byOverlay, repo: true, rollout: &sample.Rollout{Name: "cart", Strategy: sample.BlueGreen, WorkloadRef: true, Options: gitRollout.Options}}
	a, migrate := trip.start(t)
	s := a.s
	a.editOverlay("images:", "replicas:\n  - {name: cart, count: 2}\nimages:")
	traffic := s.LoadAt(lightRate, "cart")
	a.run(migrate...)
	a.editOverlay(`newTag: "1"`, `newTag: "2"`)
	s.AwaitRollout("cart", "Paused")
	s.PromoteRollout("cart")
	awaitRunsOn(s, "cart", "Rollout", "cart:2", 2)
	a.run(trip.command(a, "eject", "cart")...)
	a.wantSettled()
	wantNoLoss(t, s, traffic, lightRate)
}

func TestAnAutoscalerUnderHelmConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	withSecondService := func(t *testing.T, s *scenario.Scenario, documents string) *deliveredApp {
		return byHelm()(t, s, strings.TrimSpace(documents)+secondService)
	}
	trip := roundTrip{deliver: withSecondService, rollout: &gitRollout, autoscaled: true}
	a, migrate := trip.start(t)
	traffic := a.s.LoadAt(lightRate, "cart")
	a.run(migrate...)
	a.run(trip.command(a, "eject", "cart")...)
	a.wantSettled()
	wantNoLoss(t, a.s, traffic, lightRate)
}

func TestUndoingARolloutsEjectAfterItsCommitConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	trip := roundTrip{deliver: byArgoCD, repo: true, rollout: &gitRollout}
	a, migrate := trip.start(t)
	s, eject := a.s, trip.command(a, "eject", "cart")
	traffic := s.LoadAt(lightRate, "cart")
	a.run(migrate...)
	a.stopAtCommit(eject...)
	a.push("Remove the Rollout")
	s.AwaitAvailable("cart")
	undo := s.Run(append(eject, "--undo", "--timeout", "20s")...)
	t.Log(undo)
	wantText(t, undo, "revert their commit")
	a.repo.Git("revert", "--no-commit", "HEAD")
	a.push("Keep the Rollout")
	awaitRunsOn(s, "cart", "Rollout", "cart:1", 2)
	wantNoLoss(t, s, traffic, lightRate)
}
