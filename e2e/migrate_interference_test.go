package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// hang outlasts the Lease, and a request's timeout.
const hang = 45 * time.Second

func TestARolloutMigrationIsInterferedWith(t *testing.T) {
	t.Parallel()
	start, wait := suite.New(t, scenario.Argo(program.Argo19)).Parallel()
	defer wait()
	for app, test := range map[string]func(*testing.T, *scenario.Scenario, sample.Rollout){
		"hung": theAPIServerHangs, "pinned": aPinIsLeftBehind, "undone": anotherOperatorUndoesIt, "resumed": anotherOperatorDrains,
		"deleted": func(t *testing.T, s *scenario.Scenario, r sample.Rollout) {
			theServiceIsDeleted(t, s, r.Name, migrateRollout(s, r))
		},
	} {
		start(app, func(t *testing.T, s *scenario.Scenario) {
			r := sample.Rollout{Name: app, PreStop: 10} // for the Deployment's own rolling update
			deployPlainFor(s, r)
			test(t, s, r)
		})
	}
	start("a TraefikService in the other API group", theControllerCannotFindItsRouter)
	start("an eject from a controller that is stuck", theControllerIsStuck)
}

func theAPIServerHangs(t *testing.T, s *scenario.Scenario, r sample.Rollout) {
	relay, traffic := startRelay(t, s), s.LoadAt(lightRate, r.Name)
	run := s.StartAndCallAt("] Wait until its pods are ready", func(*scenario.Process) {
		relay.Hang()
		time.AfterFunc(hang, relay.Restore)
	}, migrateRollout(s, r, "--server", relay.URL)...)

	if result := run.Wait(); result.ExitCode != 0 {
		t.Fatal(result)
	}
	wantField(t, s, "svc/"+r.Name, "{.spec.selector}", `{"app":"hung"}`)
	wantNoLoss(t, s, traffic, lightRate)
}

func aPinIsLeftBehind(t *testing.T, s *scenario.Scenario, r sample.Rollout) {
	relay, traffic := startRelay(t, s), s.LoadAt(lightRate, r.Name)
	result := s.StartAndCallAt("] Wait until its pods are ready", func(run *scenario.Process) {
		relay.Cut()
		run.Signal(os.Interrupt)
	}, migrateRollout(s, r, "--server", relay.URL)...).Wait()

	wantText(t, result, "LEFT BEHIND: Service pinned", "cannot tell whether the app serves")
	remedy := regexp.MustCompile("`kubectl (.*)`").FindStringSubmatch(result.Stderr)
	if result.ExitCode != 3 || remedy == nil {
		t.Fatal(result)
	}
	reported := func() bool { return strings.Contains(s.Run("check").Stdout, remedy[0]) }
	s.Eventually("check to report the pin", func() error {
		if !reported() {
			return errors.New("it does not")
		}
		return nil
	})

	s.Kubectl(strings.Fields(strings.ReplaceAll(remedy[1], "'", ""))...)

	if reported() {
		t.Error("check still reports the pin")
	}
	s.Kubectl("rollout", "restart", "deploy/"+r.Name)
	s.AwaitAvailable(r.Name)
	wantNoLoss(t, s, traffic, lightRate)
}

// suspendPastItsLease starts a run of another operator, and returns a function that wakes it and sees it write nothing more.
func suspendPastItsLease(t *testing.T, s *scenario.Scenario, r sample.Rollout) (wake func()) {
	user := s.Namespace + "-" + r.Name
	run := s.SignalAt(" pods ready", syscall.SIGSTOP, migrateRollout(s, r, "--kubeconfig", s.KubeconfigFor(user, lab.Operators))...)
	writes := func() []lab.Request {
		return slices.DeleteFunc(writesBy(s, user), func(write lab.Request) bool { return strings.Contains(write.URI, "/leases") })
	}
	return func() {
		before := len(writes())
		run.Signal(syscall.SIGCONT)
		if result := run.Wait(); result.ExitCode == 0 || len(writes()) > before {
			t.Errorf("with no Lease it wrote %v: %s", writes()[before:], result)
		}
	}
}

func anotherOperatorUndoesIt(t *testing.T, s *scenario.Scenario, r sample.Rollout) {
	before, traffic := inventory(t, s, r.Name), s.LoadAt(lightRate, r.Name)
	wake := suspendPastItsLease(t, s, r)
	s.Expect(0, migrateRollout(s, r, "--undo")...)

	wake()

	awaitInventory(t, s, r.Name, before)
	wantNoLoss(t, s, traffic, lightRate)
}

func anotherOperatorDrains(t *testing.T, s *scenario.Scenario, r sample.Rollout) {
	traffic := s.LoadAt(lightRate, r.Name)
	wake := suspendPastItsLease(t, s, r)
	second := s.SignalAt("] Drain", syscall.SIGSTOP, migrateRollout(s, r)...)

	wake()

	if pin := jsonPath(s, "svc/"+r.Name, ".spec.selector.rollouts-pod-template-hash"); pin == "" {
		t.Error("the second operator's pin is gone")
	}
	second.Signal(syscall.SIGCONT)
	if result := second.Wait(); result.ExitCode != 0 {
		t.Fatal(result)
	}
	wantNoLoss(t, s, traffic, lightRate)
}

func theServiceIsDeleted(t *testing.T, s *scenario.Scenario, app string, migrate []string) {
	before, spec := inventory(t, s, app), jsonPath(s, "svc/"+app, ".spec")
	run := s.SignalAt("] Drain", syscall.SIGSTOP, migrate...)
	s.Kubectl("delete", "svc/"+app)
	run.Signal(syscall.SIGCONT)

	wantStopped(t, run.Wait(), "users are affected", "Service "+app+" was deleted", "everything was undone")

	awaitInventory(t, s, app, before)
	wantField(t, s, "svc/"+app, "{.spec}", spec)
	awaitSteady(s, app)
}

func theControllerCannotFindItsRouter(t *testing.T, s *scenario.Scenario) {
	r := sample.Rollout{Name: "astray", Strategy: sample.Traefik, WorkloadRef: true}
	s.Deploy(sample.App{Name: r.Name, TraefikGroup: lab.TraefikGroup})
	before, traffic := inventory(t, s, r.Name), s.LoadAt(lightRate, r.Name)

	wantText(t, s.Expect(1, migrateRollout(s, r)...), "TrafficRoutingError", lab.LegacyTraefikGroup, "still serves")

	s.Expect(0, migrateRollout(s, r, "--undo")...)
	awaitInventory(t, s, r.Name, before)
	wantNoLoss(t, s, traffic, lightRate)
}

func theControllerIsStuck(t *testing.T, s *scenario.Scenario) {
	r := sample.Rollout{Name: "stuck", Strategy: sample.Traefik, WorkloadRef: true, TraefikGroup: lab.LegacyTraefikGroup}
	s.DeployRollout(r)
	s.Apply(rolloutManifest(r))
	s.AwaitRollout(r.Name, "Healthy")
	r.TraefikGroup = lab.TraefikGroup
	s.Apply(r.Routing())
	s.Kubectl("delete", "traefikservices."+lab.LegacyTraefikGroup+"/stuck")
	awaitSteady(s, r.Name)
	traffic := s.LoadAt(lightRate, r.Name)

	s.Expect(0, ejectRollout(r.Name)...)

	awaitRunsOn(s, r.Name, "Deployment", "stuck:1", 2)
	wantNoLoss(t, s, traffic, lightRate)
}

func TestACanaryMigrationIsInterferedWith(t *testing.T) {
	t.Parallel()
	// Flagger starts late, which keeps a run at the hand-over for as long as the test needs.
	s := suite.New(t, lab.Stack{Traefik: program.Traefik2})
	start, wait := s.Parallel()
	defer wait()

	start("the Service is deleted", func(t *testing.T, s *scenario.Scenario) {
		s.Deploy(sample.App{Name: "deleted", ServiceType: "NodePort"})
		theServiceIsDeleted(t, s, "deleted", migrateOnTraefik(s, "deleted"))
	})
	start("the original manifests are applied again", func(t *testing.T, s *scenario.Scenario) {
		app := sample.App{Name: "again"}
		s.Deploy(app)
		traffic := s.LoadAt(lightRate, app.Name)
		run := s.SignalAt("being set up", syscall.SIGSTOP, migrateOnTraefik(s, app.Name)...)
		if err := s.Lab.Start(t.Context(), lab.Stack{Flagger: program.Flagger144}); err != nil {
			t.Fatal(err)
		}
		s.AwaitPhase(app.Name, "Initialized")
		s.Apply(app.YAML())
		run.Signal(syscall.SIGCONT)

		wantStopped(t, run.Wait(), "kubectl-client-side-apply set the selector of Service again back to app=again", "requests were lost",
			"LEFT BEHIND: kubectl-client-side-apply set the replicas", fmt.Sprintf("kubectl -n %s scale deployment/again --replicas=0", s.Namespace))
		t.Log(traffic.Stop())
		wantText(t, s.Run("check", app.Name), "leftover-workload")
		s.Scale(app.Name, 0)
		awaitPods(s, app.Name, underFlagger)
		awaitSteady(s, app.Name)
	})
}

func TestARolloutMigratesOnEtcd34(t *testing.T) {
	t.Parallel()
	s := suite.NewPrivate(t, lab.Options{OldEtcd: true, Argo: true, NoFlagger: true, NoMetrics: true}, scenario.Argo(program.Argo19))
	r := sample.Rollout{Name: "cart", Strategy: sample.Traefik, WorkloadRef: true}
	deployPlainFor(s, r)
	traffic := s.LoadAt(lightRate, r.Name)

	s.Expect(0, migrateRollout(s, r)...)

	awaitRunsOn(s, r.Name, "Rollout", "cart:1", 2)
	wantNoLoss(t, s, traffic, lightRate)
}
