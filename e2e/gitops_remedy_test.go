package e2e_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

const ifNotPresent = "kustomize.toolkit.fluxcd.io/ssa"

var codeSpan = regexp.MustCompile("`([^`]+)`")

// awaitHazard waits for a hazard whose remedy has some text, and returns what that has in backquotes.
func (a *deliveredApp) awaitHazard(code, object, remedy string) (quoted string) {
	a.t.Helper()
	a.s.Eventually(code+" on "+object, func() error {
		hazards := a.s.Get("cart").Hazards
		for _, h := range hazards {
			if h.Code == code && strings.HasPrefix(h.Object, object) && strings.Contains(h.Remedy, remedy) {
				quoted = strings.Trim(codeSpan.FindString(h.Remedy), "`")
				return nil
			}
		}
		return fmt.Errorf("it has %+v", hazards)
	})
	return quoted
}

// kubectl runs a printed command.
func (a *deliveredApp) kubectl(command string) string {
	return a.s.Kubectl(strings.Fields(strings.ReplaceAll(command, "'", ""))[1:]...)
}

// finish does what a run without --gitops ends by asking for.
func (a *deliveredApp) finish(done scenario.Result) {
	a.follow(printedAfter(done.Stdout, "] Remove the journal"))
	a.push("Add the release")
	for _, command := range regexp.MustCompile("kubectl .*").FindAllString(done.Stdout, -1) {
		a.kubectl(command)
	}
}

func (a *deliveredApp) annotate(kind, name string) {
	a.replace(kind, name, "metadata:\n", "metadata:\n  annotations: {"+ifNotPresent+": IfNotPresent}\n")
	a.push("Exempt " + name)
	a.s.Kubectl("annotate", "-f", filepath.Join(a.repo.Dir, a.file(kind, name)), ifNotPresent+"=IfNotPresent")
}

// bornAsRollout delivers an app whose manifests take no care of the controller.
func bornAsRollout(t *testing.T, deliver deliverer) (*deliveredApp, roundTrip) {
	r := sample.Rollout{Name: "cart", Strategy: sample.Traefik, Options: gitRollout.Options, TraefikGroup: lab.LegacyTraefikGroup}
	a := deliver(t, suite.New(t, scenario.Argo(program.Argo19)), strings.TrimSpace(r.YAML())+"\n---\n"+r.Routing())
	a.s.AwaitRollout("cart", "Healthy")
	return a, roundTrip{rollout: &r}
}

func TestControlCommittingACanaryLosesRequestsConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	stack := scenario.Flagger(program.Flagger144)
	stack.StockTraefik = true
	// As for a plain apply, the loss is a race that Traefik can win.
	const attempts = 6
	var a *deliveredApp
	for attempt, lost := 1, false; !lost; attempt++ {
		if attempt > attempts {
			t.Fatalf("no request was lost in %d attempts", attempts)
		}
		a = byFlux(t, suite.New(t, stack), sample.App{Name: "cart"}.YAML())
		a.s.AwaitAvailable("cart")
		a.s.AwaitAnswer("cart")
		traffic := a.s.Load("cart")
		a.add(gitCanary.YAML())
		a.push("Add the Canary")
		a.s.AwaitPhase("cart", "Initialized")
		report := a.s.Settle(traffic)
		t.Logf("attempt %d: %s", attempt, report)
		lost = report.Failed > 0
	}
	s := a.s
	scale := a.awaitHazard("second-writer", "Deployment/cart", "remove spec.replicas from its manifest")

	// The advice of 48c0993.
	a.annotate("Deployment", "cart")
	a.awaitHazard("delivery-blocked", "Deployment/cart", "Remove "+ifNotPresent)
	a.replace("Deployment", "cart", "  annotations: {"+ifNotPresent+": IfNotPresent}\n", "")
	a.replace("Deployment", "cart", "  replicas: 2\n", "")
	s.Kubectl("annotate", "deploy/cart", ifNotPresent+"-")
	a.push("Remove the replicas")
	a.kubectl(scale)
	roundTrip{}.release(a, "cart:2")
	a.wantSettled()
}

func TestFluxVerbsAndRemedies(t *testing.T) {
	t.Parallel()
	a, trip := bornAsRollout(t, byFlux)
	s := a.s
	a.awaitHazard("second-writer", "TraefikService/cart", "Annotate it")
	a.annotate("TraefikService", "cart")
	a.annotate("Service", "cart")
	a.annotate("Service", "cart-canary")
	trip.release(a, "cart:2")
	if origin := s.Get("cart").Origin; origin.Tool != "Flux" || origin.Commit != a.repo.Head() || origin.Path != "./apps" || origin.Repository == "" {
		t.Errorf("the origin is %+v", origin)
	}
	testUndoLasts(a, trip, "within 5s")

	a.flux.Patch("spec: {suspend: true}")
	a.kubectl(a.awaitHazard("delivery-blocked", "Kustomization/", "kubectl"))
	a.repo.Write("apps/broken.yaml", "kind: [")
	a.flux.AwaitFailed(a.repo.Commit("Break the build"))
	if why := a.kubectl(a.awaitHazard("delivery-blocked", "Kustomization/", "describe")); !strings.Contains(why, "broken.yaml") {
		t.Errorf("it does not say why:\n%s", why)
	}
	a.repo.Remove("apps/broken.yaml")
	trip.release(a, "cart:4")
}

// testUndoLasts starts from cart:2, and ends with cart:3 promoted.
func testUndoLasts(a *deliveredApp, trip roundTrip, when string) {
	s, t := a.s, a.t
	const image = "{.spec.template.spec.containers[0].image}"
	wantText(t, s.Expect(0, "undo", "cart", "--dry-run"), "will put spec.template of Rollout/cart back "+when, "--suspend-delivery")
	// The control. It may end before the tool has acted, or see it.
	s.Run("undo", "cart", "--yes")
	s.Eventually("the tool to put the image back", func() error {
		if got := s.Kubectl("get", "rollout/cart", "-o", "jsonpath="+image); got != "cart:2" {
			return fmt.Errorf("it is %s", got)
		}
		return nil
	})
	s.AwaitRollout("cart", "Healthy")

	wantText(t, s.Expect(0, "undo", "cart", "--yes", "--suspend-delivery"), "is suspended until `signalbox resume`")
	s.AwaitRollout("cart", "Paused")
	s.PromoteRollout("cart")
	awaitRunsOn(s, "cart", "Rollout", "cart:1", 2)
	resume := a.awaitHazard("delivery-blocked", "", "signalbox resume")
	a.setImage("Rollout", "cart:3")
	a.repo.Commit("Release cart:3")
	wantField(t, s, "rollout/cart", image, "cart:1")
	wantText(t, s.Expect(0, append(strings.Fields(resume)[1:], "--yes")...), "is no longer suspended")
	trip.release(a, "cart:3")
}

func TestArgoCDVerbsAndRemediesConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	a, trip := bornAsRollout(t, byArgoCD)
	ignored := a.awaitHazard("second-writer", "TraefikService/cart", "RespectIgnoreDifferences=true")
	a.argo.Patch("spec: {ignoreDifferences: [" + ignored + "]}")
	a.awaitHazard("second-writer", "TraefikService/cart", "RespectIgnoreDifferences=true")
	a.argo.Patch("spec: {syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}}")
	trip.release(a, "cart:2")
	if origin := a.s.Get("cart").Origin; origin.Tool != "Argo CD" || origin.Commit != a.repo.Head() || origin.Path != "apps" {
		t.Errorf("the origin is %+v", origin)
	}
	testUndoLasts(a, trip, "within seconds")

	a.argo.Patch("spec: {syncPolicy: {automated: {enabled: false}}}")
	a.kubectl(a.awaitHazard("delivery-blocked", "Application/", "kubectl"))
	rules := "spec: {ignoreDifferences: [" + ignored + ", {group: argoproj.io, kind: Rollout, jsonPointers: [%s]}]}"
	a.argo.Patch(fmt.Sprintf(rules, "/spec"))
	a.awaitHazard("delivery-blocked", "Application/", "Narrow that rule to /spec/replicas")
	a.argo.Patch(fmt.Sprintf(rules, "/spec/replicas"))
	trip.release(a, "cart:4")
}

func TestHelmRemediesConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	a, migrate := roundTrip{deliver: byHelm()}.start(t)
	s := a.s
	done := s.Expect(0, migrate...)
	wantText(t, done, "Commit the changes above")

	// The control: the chart as it was.
	if _, err := a.upgrade(); err == nil || strings.Contains(err.Error(), `with "signalbox"`) || !strings.Contains(err.Error(), `with "flagger"`) {
		t.Errorf("want a conflict with Flagger alone, got %v", err)
	}
	a.finish(done)
	roundTrip{}.release(a, "cart:2")
	a.wantSettled()

	wantText(t, s.Expect(0, "undo", "cart", "--yes"), "at the next helm upgrade")
	s.AwaitPhase("cart", "Progressing")
	s.AwaitPhase("cart", "Succeeded")
	roundTrip{}.release(a, "cart:3")
}

func TestHelmSecondWriterConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	app := strings.Replace(gitApp.YAML(), "  replicas: 2\n", "", 1)
	a := byHelm("--force-conflicts")(t, suite.New(t, scenario.Flagger(program.Flagger144)), strings.TrimSpace(app)+"\n---\n"+gitCanary.YAML())
	a.s.AwaitPhase("cart", "Initialized")
	a.s.Scale("cart-primary", 2)
	roundTrip{}.release(a, "cart:2")
	// Flagger would have the fields back on its next tick.
	a.s.Expect(0, "pause", "cart", "--yes")
	a.push("Change nothing")

	a.replace("Service", "cart", "selector:\n    app: cart", a.awaitHazard("second-writer", "Service/cart", "Write it in the chart as"))
	keep := a.awaitHazard("second-writer", "TraefikService/cart", "spec.service.apex.annotations")
	a.replace("Canary", "cart", "  service:\n", "  service:\n    apex: {annotations: {"+keep+"}}\n")
	a.push("Look the selector up")
	a.s.Expect(0, "resume", "cart", "--yes")
	a.s.Eventually("the router to have the annotation", func() error {
		if router := a.s.Kubectl("get", "traefikservices.traefik.io/cart", "-o", "yaml"); !strings.Contains(router, keep) {
			return errors.New(router)
		}
		return nil
	})
	a.repo.Remove(a.file("TraefikService", "cart"))
	roundTrip{}.release(a, "cart:3")
	a.wantSettled()
}

func TestMigratingWithoutGitOpsUnderFluxConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	trip := roundTrip{deliver: byFlux, autoscaled: true}
	a, migrate := trip.start(t)
	traffic := a.s.LoadAt(lightRate, "cart")
	done := a.s.Expect(0, migrate...)
	a.finish(done)
	trip.release(a, "cart:2")
	a.wantSettled()
	wantText(t, a.s.Expect(1, "eject", "cart", "--yes"), "would create it again", "Add --gitops")

	a.setImage("Deployment", "cart:bad")
	a.push("Release cart:bad")
	a.s.AwaitWeight("cart", 50)
	a.s.Expect(0, "abort", "cart", "--yes")
	wantText(t, a.s.Expect(1, "eject", "cart", "--yes", "--gitops"), "Revert that in Git first")
	a.setImage("Deployment", "cart:2")
	a.push("Revert")
	a.run("eject", "cart", "--yes", "--drain", "4s")
	a.setImage("Deployment", "cart:3")
	a.push("Release cart:3")
	awaitRunsOn(a.s, "cart", "Deployment", "cart:3", 2)
	wantNoLoss(t, a.s, traffic, lightRate)
}
