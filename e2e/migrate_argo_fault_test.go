package e2e_test

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/signalbox-console/signalbox/e2e/lab/load"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

func TestArgoRefusesARolloutThatWouldStartNoPods(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Argo(program.Argo14))
	empty := sample.Rollout{Name: "cart", Strategy: sample.BlueGreen, Replicas: new(0)}
	s.DeployBeforeRollout(empty)
	subsets := sample.Rollout{Name: "mesh", Strategy: sample.IstioSubsets}
	s.DeployBeforeRollout(subsets)
	paused, emptySubsets := subsets, subsets
	paused.Paused, emptySubsets.Replicas = true, new(0)

	wantText(t, s.Expect(1, migrateRollout(s, empty)...), "zero-replicas", "Set spec.replicas: 2")
	wantText(t, s.Expect(1, migrateRollout(s, emptySubsets)...), "zero-replicas")
	wantText(t, s.Expect(1, migrateRollout(s, paused)...), "Remove spec.paused")
	wantNoWrites(t, s)

	// The control, which is also what the hazard is for.
	traffic := s.Load("cart")
	s.Apply(empty.YAML())
	s.Eventually("requests to fail", func() error {
		if traffic.Report().Failed < load.Rate {
			return errors.New("few have")
		}
		return nil
	})
	t.Log("kubectl apply:", traffic.Stop())
	release := s.Get("cart")
	if hazard, _ := release.Hazard("unsafe-adoption"); !strings.Contains(hazard.Message, "0 replicas") {
		t.Errorf("want unsafe-adoption, got %+v", release.Hazards)
	}
}

func TestArgoMigrationStopsSafely(t *testing.T) {
	t.Parallel()
	start, wait := suite.New(t, scenario.Argo(program.Argo19)).Parallel()
	defer wait()
	// Each fault stops a migration, which is then undone.
	for app, fault := range map[string]func(*testing.T, *scenario.Scenario, sample.Rollout){
		"stuck": podsNeverGetReady,
		"early": selectorIsRestoredFrom("Wait until its pods are ready"), "late": selectorIsRestoredFrom("Drain the old pods"),
	} {
		start(app, func(t *testing.T, s *scenario.Scenario) {
			r := sample.Rollout{Name: app, Strategy: sample.Traefik}
			deployPlainFor(s, r)
			before := inventory(t, s, app)
			const rate = 50
			traffic := s.LoadAt(rate, app)

			fault(t, s, r)

			wantField(t, s, "deploy/"+app, "{.status.readyReplicas}", "2")
			s.Expect(0, migrateRollout(s, r, "--undo")...)
			awaitRunsOn(s, app, "Deployment", app+":1", 2)
			awaitInventory(t, s, app, before)
			wantNoLoss(t, s, traffic, rate)
		})
	}
}

func wantStopped(t *testing.T, result scenario.Result, texts ...string) {
	t.Helper()
	if result.ExitCode != 1 {
		t.Fatalf("want exit status 1, got %s", result)
	}
	wantText(t, result, texts...)
}

func podsNeverGetReady(t *testing.T, s *scenario.Scenario, r sample.Rollout) {
	r.Image = "never-ready"
	wantText(t, s.Expect(1, migrateRollout(s, r)...), "new-revision")
	result := s.Run(migrateRollout(s, r, "--timeout", "8s", "--force", "--reason", "a new image")...)
	wantStopped(t, result, "did not get ready", "Traffic was not switched")
}

// awaitStage waits until a stage has begun. The plan, which is printed first, has its title too.
func awaitStage(migration *scenario.Process, title string) {
	migration.WaitFor("] " + title)
}

func selectorIsRestoredFrom(stage string) func(*testing.T, *scenario.Scenario, sample.Rollout) {
	return func(t *testing.T, s *scenario.Scenario, r sample.Rollout) {
		migration := s.Start(migrateRollout(s, r)...)
		awaitStage(migration, stage)
		restore := fmt.Appendf(nil, `[{"op": "replace", "path": "/spec/selector", "value": {"app": %q}}]`, r.Name)
		s.Eventually("the writer to be named", func() error {
			_, err := s.Client.CoreV1().Services(s.Namespace).Patch(t.Context(), r.Name, types.JSONPatchType, restore, metav1.PatchOptions{FieldManager: "night-sync"})
			if output := migration.Output(); err == nil && !strings.Contains(output, "night-sync") {
				err = errors.New(output)
			}
			return err
		})
		wantStopped(t, migration.Wait(), "night-sync set the selector of Service "+r.Name)
	}
}

func TestArgoMigrationWaitsForGit(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Argo(program.Argo19))
	r := sample.Rollout{Name: "cart", Strategy: sample.Traefik, WorkloadRef: true}
	deployPlainFor(s, r)
	traffic := s.Load("cart")

	migration := s.Start(migrateRollout(s, r, "--gitops")...)
	migration.WaitFor("commit now")
	s.AwaitRequests(traffic, load.Rate)
	wantField(t, s, "deploy/cart", "{.spec.replicas}", "2")
	s.Apply(rolloutManifest(r))
	s.Scale("cart", 0)

	result := migration.Wait()
	if result.ExitCode != 0 {
		t.Fatal(result)
	}
	wantText(t, result, "replicas: 0 on Deployment cart", "@@ Service cart-canary, new", "@@ TraefikService cart", `{"name":"cart-canary","port":80,"weight":0}`)
	awaitRunsOn(s, "cart", "Rollout", "cart:1", 2)
	wantNoLoss(t, s, traffic, load.Rate)
}

func TestArgoMigrateSurvivesAtEveryStage(t *testing.T) {
	eachArgoPlan(t, func(t *testing.T, plan survivalPlan, rollout func(app string) sample.Rollout) {
		plan.deploy = func(s *scenario.Scenario, app string) { deployPlainFor(s, rollout(app)) }
		plan.command = func(s *scenario.Scenario, app string) []string {
			return []string{"migrate", "-f", s.File(app+".yaml", rolloutManifest(rollout(app)))}
		}
		plan.switchStage = "Add the Rollout's strategy"
		plan.resumed, plan.undone = runsOn("Rollout"), runsOn("Deployment")
		testSurvival(t, plan)
	})
}

func TestArgoEjectSurvivesAtEveryStage(t *testing.T) {
	eachArgoPlan(t, func(t *testing.T, plan survivalPlan, rollout func(app string) sample.Rollout) {
		plan.soak = true
		plan.deploy = func(s *scenario.Scenario, app string) { s.DeployRollout(rollout(app)) }
		plan.command = func(_ *scenario.Scenario, app string) []string { return []string{"eject", app} }
		plan.switchStage = "Take the Services and routers away"
		plan.resumed, plan.undone = runsOn("Deployment"), runsOn("Rollout")
		testSurvival(t, plan)
	})
}

func runsOn(kind string) func(*scenario.Scenario, string) error {
	return func(s *scenario.Scenario, app string) error { return podsAre(s, app, kind, app+":1", 2) }
}

// eachArgoPlan runs them one after the other, as each has dozens of apps.
func eachArgoPlan(t *testing.T, test func(*testing.T, survivalPlan, func(app string) sample.Rollout)) {
	t.Helper()
	for _, r := range []sample.Rollout{
		{Strategy: sample.Traefik, WorkloadRef: true}, {Strategy: sample.BlueGreen}, {Strategy: sample.IstioSubsets},
		{Strategy: sample.IstioHost, WorkloadRef: true}, {Strategy: sample.Nginx}, {Strategy: sample.NoRouter},
	} {
		t.Run(cmp.Or(string(r.Strategy), "no-router"), func(t *testing.T) {
			onIstio := r.Strategy == sample.IstioSubsets || r.Strategy == sample.IstioHost
			plan := survivalPlan{stack: scenario.Argo(program.Argo19), soak: r.Strategy != sample.Traefik, istio: onIstio}
			test(t, plan, func(app string) sample.Rollout {
				named := r
				named.Name = app
				return named
			})
		})
	}
}
