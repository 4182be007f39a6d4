package e2e_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// deliveredApp is an app in a repository, with the tool that delivers it.
type deliveredApp struct {
	manifests
	s *scenario.Scenario
	// One of flux and argo is set, or neither for Helm.
	flux      *scenario.Flux
	argo      *scenario.ArgoCD
	helmFlags []string
}

// deliverer starts to deliver some manifests.
type deliverer func(t *testing.T, s *scenario.Scenario, documents string) *deliveredApp

func newDeliveredApp(t *testing.T, s *scenario.Scenario, dir, documents string, others map[string]string) *deliveredApp {
	a := &deliveredApp{s: s, manifests: manifests{t: t, repo: s.NewRepository(others), dir: dir}}
	a.add(documents)
	a.repo.Commit("Add the app")
	return a
}

func byFlux(t *testing.T, s *scenario.Scenario, documents string) *deliveredApp {
	a := newDeliveredApp(t, s, "apps/cart", documents, map[string]string{"README.md": "Apps\n"})
	a.flux = s.DeliverByFlux(a.repo, "./apps")
	a.flux.AwaitApplied(a.repo.Head())
	return a
}

func byArgoCD(t *testing.T, s *scenario.Scenario, documents string) *deliveredApp {
	a := newDeliveredApp(t, s, "apps", documents, map[string]string{"README.md": "Apps\n"})
	a.argo = s.DeliverByArgoCD(a.repo, "apps")
	a.argo.AwaitSynced(a.repo.Head())
	return a
}

func byHelm(flags ...string) deliverer {
	return func(t *testing.T, s *scenario.Scenario, documents string) *deliveredApp {
		a := newDeliveredApp(t, s, "chart/templates", documents, map[string]string{"chart/Chart.yaml": "{apiVersion: v2, name: cart, version: 1.0.0}\n"})
		a.helmFlags = flags
		a.push("Install")
		return a
	}
}

// push commits, and waits for the tool. Argo CD is not waited for, as it is out of sync for as long as it may not prune.
func (a *deliveredApp) push(message string) {
	a.t.Helper()
	switch sha := a.repo.Commit(message); {
	case a.flux != nil:
		a.flux.AwaitApplied(sha)
	case a.argo == nil:
		if out, err := a.upgrade(); err != nil {
			a.t.Fatalf("%s: %v\n%s", message, err, out)
		}
	}
}

func (a *deliveredApp) upgrade() (string, error) {
	return a.s.HelmUpgrade("cart", filepath.Join(a.repo.Dir, "chart"), a.helmFlags...)
}

// wantSettled fails if the tool would still change something, or a hazard is left.
func (a *deliveredApp) wantSettled() {
	a.t.Helper()
	switch {
	case a.flux != nil:
		if changes := a.flux.AwaitReconciles(1); len(changes) > 0 {
			a.t.Errorf("Flux corrected %v", changes)
		}
	case a.argo != nil:
		a.argo.Refresh()
		a.argo.AwaitSynced(a.repo.Head())
	default:
		a.push("Change nothing")
	}
	a.s.Eventually("no hazard to be left", func() error { return noHazard(a.s) })
	if managers := a.s.Kubectl("get", "deploy/cart", "svc/cart", "--ignore-not-found", "-o", "jsonpath={..manager}", "--show-managed-fields"); strings.Contains(managers, "signalbox") {
		a.t.Errorf("signalbox still owns fields: %s", managers)
	}
}

// run does all that a migrate or an eject with --gitops asks for.
func (a *deliveredApp) run(args ...string) {
	a.t.Helper()
	if !slices.Contains(args, "--gitops") {
		args = append(args, "--gitops")
	}
	if plan := a.s.Run(append(args, "--dry-run")...); a.argo != nil && plan.ExitCode != 0 {
		wantText(a.t, plan, "refused (gitops)")
		a.argo.Patch(strings.Join(printedAfter(plan.Stdout, "refused (gitops)"), "\n"))
	}
	run := a.s.Start(args...)
	run.WaitFor("commit now")
	if !a.repo.Dirty() {
		a.follow(printedAfter(run.Output(), "] Wait for Git"))
	}
	a.push(args[0])
	result := run.Wait()
	if result.ExitCode != 0 {
		a.t.Fatal(result)
	}
	if strings.Contains(result.Stdout, "Commit the changes above") {
		if !a.repo.Dirty() {
			a.follow(printedAfter(result.Stdout, "] Remove the journal"))
		}
		a.push("Finish")
	}
	a.t.Log(result.Stdout)
}
