package e2e_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/load"
	"github.com/signalbox-console/signalbox/e2e/lab/node"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

func migrateOnTraefik(s *scenario.Scenario, app string, flags ...string) []string {
	return withShortDrain(onTraefik(program.Flagger144).migrate(s, app), flags...)
}

func TestFlaggerMigrationFaults(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	start, wait := s.Parallel()
	defer wait()
	start("a primary that never gets ready", primaryNeverReady)
	start("unready after the switch", unreadyAfterSwitch)
	start("a writer restores the selector", writerRestoresSelector)
	start("the probe fails", probeFails)
	start("the template changes", templateChanges)
	start("gitops, a second operator and a half-done run", gitOpsInterrupted)
}

// withPodAnnotation edits the pod template of a sample.
func withPodAnnotation(manifest, key, value string) string {
	const metadata = "  template:\n    metadata:\n"
	return strings.Replace(manifest, metadata, fmt.Sprintf("%s      annotations: {%s: %q}\n", metadata, key, value), 1)
}

func primaryNeverReady(t *testing.T, s *scenario.Scenario) {
	const app = "stuck"
	// The old pods serve, while every new pod of their template fails.
	s.Apply(withPodAnnotation(sample.App{Name: app}.YAML(), node.CrashAnnotation, "true"))
	s.Eventually("the pods to exist", func() error { return podsAre(s, app, "Deployment", app+":1", 2) })
	s.Kubectl("annotate", "pods", "--selector=app="+app, node.CrashAnnotation+"-")
	s.AwaitAvailable(app)
	s.AwaitAnswer(app)
	before, traffic := inventory(t, s, app), s.LoadAt(lightRate, app)

	wantText(t, s.Expect(1, migrateOnTraefik(s, app, "--timeout", "20s")...), "did not get ready", "CrashLoopBackOff", "Traffic was not switched")

	s.Expect(0, migrateOnTraefik(s, app, "--undo")...)
	awaitInventory(t, s, app, before)
	wantNoLoss(t, s, traffic, lightRate)
}

// Pods that fail while they have the traffic lose requests whatever signalbox does. It must end that loss.
func unreadyAfterSwitch(t *testing.T, s *scenario.Scenario) {
	const app = "late"
	s.Deploy(sample.App{Name: app})
	before, traffic := inventory(t, s, app), s.LoadAt(lightRate, app)
	run := s.Start(migrateOnTraefik(s, app, "--drain", "15s")...)
	run.WaitFor("] Drain")

	s.SetReady(app+"-primary", false)

	run.WaitFor("going back: Drain")
	s.AwaitRequests(traffic, 4*lightRate)
	t.Logf("until traffic was back: %s", traffic.Stop())
	traffic = s.LoadAt(lightRate, app)
	wantText(t, run.Wait(), "no longer ready", "traffic was returned to the old pods")
	awaitInventory(t, s, app, before)
	wantNoLoss(t, s, traffic, lightRate)
}

func writerRestoresSelector(t *testing.T, s *scenario.Scenario) {
	const app, writer = "fought", "sync-robot"
	s.Deploy(sample.App{Name: app})
	before, traffic := inventory(t, s, app), s.LoadAt(lightRate, app)
	services := s.Client.CoreV1().Services(s.Namespace)
	changes, err := services.Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=" + app})
	if err != nil {
		t.Fatal(err)
	}
	defer changes.Stop()
	go func() {
		for range changes.ResultChan() {
			// If this fails, the migration succeeds and the test says so.
			_, _ = services.Patch(t.Context(), app, types.MergePatchType,
				[]byte(`{"spec": {"selector": {"app": "`+app+`"}}}`), metav1.PatchOptions{FieldManager: writer})
		}
	}()

	wantText(t, s.Expect(1, migrateOnTraefik(s, app)...), writer+" set the selector of Service "+app+" back")

	s.Expect(0, migrateOnTraefik(s, app, "--undo")...)
	awaitInventory(t, s, app, before)
	wantNoLoss(t, s, traffic, lightRate)
}

func probeFails(t *testing.T, s *scenario.Scenario) {
	const app = "probed"
	s.Deploy(sample.App{Name: app})
	before, traffic := inventory(t, s, app), s.LoadAt(lightRate, app)
	// The page breaks while the new pods stay ready, so that only the probe can tell.
	var broken atomic.Bool
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if broken.Load() || r.URL.Path == "/broken" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	defer page.Close()
	wantText(t, s.Expect(1, migrateOnTraefik(s, app, "--probe", page.URL+"/broken")...), "before anything has changed")
	run := s.Start(migrateOnTraefik(s, app, "--probe", page.URL, "--gitops")...)
	run.WaitFor("commit now")

	broken.Store(true)

	wantText(t, run.Wait(), "status 500", "traffic was returned to the old pods")
	awaitInventory(t, s, app, before)
	wantNoLoss(t, s, traffic, lightRate)
}

func templateChanges(t *testing.T, s *scenario.Scenario) {
	const app = "edited"
	s.Deploy(sample.App{Name: app, PreStop: 5}) // for the Deployment's own rolling update
	before, traffic := inventory(t, s, app), s.LoadAt(lightRate, app)
	run := s.Start(migrateOnTraefik(s, app, "--gitops")...)
	run.WaitFor("commit now")

	s.SetImage(app, "edited:2")

	wantText(t, run.Wait(), "changed during the migration")
	s.Expect(0, migrateOnTraefik(s, app, "--undo")...)
	awaitInventory(t, s, app, before)
	if marks := jsonPath(s, "svc/"+app, ".metadata.annotations"); strings.Contains(marks, "fluxcd") {
		t.Errorf("the undo left Flux switched off: %s", marks)
	}
	s.AwaitImages(traffic, "edited:2")
	wantNoLoss(t, s, traffic, lightRate)
}

func gitOpsInterrupted(t *testing.T, s *scenario.Scenario) {
	const app = "synced"
	s.Deploy(sample.App{Name: app})
	args, traffic := migrateOnTraefik(s, app, "--gitops"), s.LoadAt(lightRate, app)
	first := s.Start(args...)
	first.WaitFor("commit now: add Canary " + app)

	wantText(t, s.Expect(1, args...), s.Lab.Operator, "is migrating or ejecting this app now")
	wantText(t, s.Expect(0, "get"), app, "Migrating")

	first.Signal(os.Kill)
	s.Eventually("the fleet to show it half done", func() error {
		if fleet := s.Run("get"); !strings.Contains(fleet.Stdout, "half done") {
			return errors.New(fleet.String())
		}
		return nil
	})
	second := s.Start(args...)
	second.WaitFor("commit now")
	if made := objectsOf(t, s, "canaries.v1beta1.flagger.app", app); len(made) > 0 {
		t.Error("signalbox created the Canary, which was Git's to deliver")
	}
	s.Apply(onTraefik(program.Flagger144).canary(app))
	if result := second.Wait(); result.ExitCode != 0 {
		t.Fatal(result)
	}
	awaitPods(s, app, underFlagger)
	wantNoLoss(t, s, traffic, lightRate)
}

func TestFlaggerMigrationOutlivesTheAPIServer(t *testing.T) {
	t.Parallel()
	r := onTraefik(program.Flagger144)
	s := suite.NewPrivate(t, lab.Options{NoMetrics: true}, r.stack)
	r.deploy(s, "cart")
	traffic := s.Load("cart")
	run := s.Start(withShortDrain(r.migrate(s, "cart"))...)
	run.WaitFor("] Confirm the switch")

	s.Cluster.StopAPIServer()
	s.AwaitRequests(traffic, int(outage.Seconds())*load.Rate)
	if err := s.Cluster.StartAPIServer(t.Context()); err != nil {
		t.Fatal(err)
	}

	// A server that is slow to start can outlast the Lease, which nobody else has taken.
	result := run.Wait()
	wantText(t, result, "trying again")
	if result.ExitCode != 0 {
		t.Fatal(result)
	}
	awaitPods(s, "cart", underFlagger)
	wantNoLoss(t, s, traffic, load.Rate)
	if left := s.Kubectl("get", "configmaps,leases", "-o", "name"); strings.Contains(left, ".migration") {
		t.Errorf("left behind: %s", left)
	}
}
