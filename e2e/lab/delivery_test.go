package lab_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// checkDelivery delivers a first commit, a release that also removes an object, and drift.
func checkDelivery(t *testing.T, s *scenario.Scenario, repo *scenario.Repository, await func(sha string)) {
	t.Helper()
	want := func(objects string) {
		t.Helper()
		got := s.Kubectl("get", "configmaps,deployments", "--output=jsonpath={.items[*].metadata.name} {..image}")
		if got != objects {
			t.Fatalf("the namespace has %q, want %q", got, objects)
		}
	}
	await(repo.Head())
	want("old cart cart:1")

	repo.Write("apps/cart.yaml", strings.Replace(repo.Read("apps/cart.yaml"), "cart:1", "cart:2", 1))
	repo.Remove("apps/old.yaml")
	if !repo.Dirty() {
		t.Error("the checkout is clean before the commit")
	}
	await(repo.Commit("Release cart 2"))
	if repo.Dirty() {
		t.Error("the checkout is dirty after the commit")
	}
	want("cart cart:2")

	s.SetImage("cart", "cart:drifted")
	awaitOutput(t, s, "cart:2", "get", "deployment/cart", "--output=jsonpath={..image}")
	await(repo.Head())
}

func newCartRepository(s *scenario.Scenario) *scenario.Repository {
	return s.NewRepository(map[string]string{
		"apps/cart.yaml": sample.App{Name: "cart", Route: sample.NoRoute}.YAML(),
		"apps/old.yaml":  "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: old}\n",
	})
}

func TestFluxDeliversCommitsAndCorrectsDrift(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{})
	repo := newCartRepository(s)
	flux := s.DeliverByFlux(repo, "apps", "spec: {interval: 2s}")
	checkDelivery(t, s, repo, flux.AwaitApplied)

	if changes := flux.AwaitReconciles(1); len(changes) > 0 {
		t.Errorf("with nothing to correct, Flux changed %q", changes)
	}
	want := []string{
		"ConfigMap/old created", "Deployment/cart created", "Service/cart created",
		"Deployment/cart configured", "ConfigMap/old deleted", "Deployment/cart configured",
	}
	for i := range want {
		want[i] = strings.Replace(want[i], "/", "/"+s.Namespace+"/", 1)
	}
	if changes := flux.Changes(); !slices.Equal(changes, want) {
		t.Errorf("changes = %q, want %q", changes, want)
	}

	repo.Git("mv", "apps", "shop")
	moved := repo.Commit("Move the manifests")
	if message := flux.AwaitFailed(moved); !strings.Contains(message, "path not found") {
		t.Errorf("with a wrong path, Flux says %q", message)
	}
	flux.Patch("spec: {path: shop}")
	flux.AwaitApplied(moved)
}

func TestArgoCDDeliversCommitsAndCorrectsDrift(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{})
	repo := newCartRepository(s)
	argo := s.DeliverByArgoCD(repo, "apps")
	checkDelivery(t, s, repo, argo.AwaitSynced)
	syncs := argo.Syncs()
	if syncs < 3 {
		t.Errorf("%d syncs, want one for each commit and one for the drift", syncs)
	}

	argo.Patch("spec: {ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]}")
	s.Scale("cart", 3)
	s.AwaitAvailable("cart")
	argo.Refresh()
	argo.AwaitSynced(repo.Head())
	if now := argo.Syncs(); now != syncs {
		t.Errorf("%d more syncs for an ignored field", now-syncs)
	}
}
