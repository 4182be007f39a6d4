package migrate_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate"
	"github.com/signalbox-console/signalbox/actions/migrate/generate"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/model"
)

func TestPreflightNamesEachFindingAndWritesNothing(t *testing.T) {
	create := func(resource, manifest string) func(*fixture) {
		return func(f *fixture) { f.create(resource, manifest) }
	}
	service := func(manager, patch string) func(*fixture) {
		return func(f *fixture) { f.patch(services(), manager, patch) }
	}
	router := func(patch string) func(*fixture) {
		return func(f *fixture) { f.patch(traefikServices(), "kubectl", patch) }
	}
	for name, c := range map[string]struct {
		given   func(*fixture)
		finding string
		// forcible findings are losses that a person may accept.
		forcible, note bool
	}{
		"a port of another name": {given: service("kubectl", `spec: {ports: [{name: web, port: 80, targetPort: 8080}]}`), finding: "port-mismatch"},
		"Flux owns the Service":  {given: service("kustomize-controller", `spec: {sessionAffinity: None}`), finding: "gitops", note: true},
		"Helm owns the Service":  {given: service("helm", `spec: {sessionAffinity: None}`), finding: "gitops", note: true},
		"two backends":           {given: router(`spec: {weighted: {services: [{name: cart}, {name: old}]}}`), finding: "traefik-two-backends"},
		"another backend":        {given: router(`spec: {weighted: {services: [{name: old}]}}`), finding: "lost-backends"},
		"sticky sessions":        {given: router(`spec: {weighted: {sticky: {cookie: {name: id}}}}`), finding: "lost-routes", forcible: true},
		"a router's annotation":  {given: router(`metadata: {annotations: {dns.example/host: cart}}`), finding: "lost-annotations", forcible: true},
		"another Service": {
			given:   create("services", `{apiVersion: v1, kind: Service, metadata: {name: admin}, spec: {selector: {app: cart}, ports: [{port: 80}]}}`),
			finding: "orphaned-service", forcible: true,
		},
		"a Service in the way": {given: create("services", `{apiVersion: v1, kind: Service, metadata: {name: cart-primary}}`), finding: "name-taken"},
		"a NetworkPolicy's peer": {
			given: create("networkpolicies", `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: db},
				spec: {podSelector: {matchLabels: {app: db}}, ingress: [{from: [{podSelector: {matchLabels: {app: cart}}}]}]}}`),
			finding: "orphaned-policy", forcible: true,
		},
		"a disruption budget": {
			given: create("poddisruptionbudgets", `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: cart},
				spec: {selector: {matchLabels: {app: cart}}}}`),
			finding: "orphaned-budget", note: true,
		},
		"no room": {
			given:   create("resourcequotas", `{apiVersion: v1, kind: ResourceQuota, metadata: {name: small}, spec: {hard: {pods: "1"}}}`),
			finding: "quota",
		},
		"an autoscaler that the Canary does not name": {
			given: create("horizontalpodautoscalers", `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: cart},
				spec: {scaleTargetRef: {kind: Deployment, name: cart}}}`),
			finding: "autoscaler",
		},
		"Flagger is down": {given: func(f *fixture) { f.ok(f.sim.Scale(demo.FlaggerNamespace, "flagger", 0)) }, finding: "controller-down"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				manifest := f.deployForCanary()
				c.given(f)
				settle()
				cluster := f.connect(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
					if request.Method != http.MethodGet && !strings.Contains(request.URL.String(), "dryRun") && !strings.Contains(request.URL.Path, "selfsubject") {
						t.Errorf("planning wrote: %s %s", request.Method, request.URL.Path)
					}
					return next.RoundTrip(request)
				})
				for _, reason := range []string{"", "accepted"} {
					action, err := plan(t.Context(), cluster, manifest, migrate.Options{Override: actions.Override{Force: reason != "", Reason: reason}})
					f.ok(err)
					got := action.Plan()
					blocks := !c.note && (reason == "" || !c.forcible)
					if len(got.Findings) != 1 || got.Findings[0].Name != c.finding || errors.Is(got.Blocked(), actions.ErrRefused) != blocks {
						t.Errorf("with override %q: want %s, blocking %t; got %+v", reason, c.finding, blocks, got.Findings)
					}
				}
			})
		})
	}
}

func TestAHalfDoneMigrationShowsAndKeepsOthersOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		manifest := f.deployForCanary()
		slow := migrate.Options{Drain: new(time.Hour)}
		ctx, interrupt := context.WithCancel(t.Context())
		first := make(chan error)
		go func() { first <- move(ctx, f.admin, manifest, slow, nil) }()
		time.Sleep(2 * podStartup)

		if running := f.fleet()[0]; running.Kind != model.KindMigration || running.State != model.StateProgressing || running.Share != model.Known(100.0) {
			t.Errorf("while it drains, the fleet shows %s %s at %s%%: %s", running.Ref, running.State, running.Share, running.Summary)
		}
		if err := move(t.Context(), f.admin, manifest, slow, nil); !errors.Is(err, actions.ErrRefused) || !strings.Contains(err.Error(), "migrating or ejecting") {
			t.Errorf("a second operator got %v", err)
		}
		if err := move(t.Context(), f.admin, nil, slow, nil); !errors.Is(err, actions.ErrRefused) {
			t.Errorf("an eject in its middle got %v", err)
		}

		interrupt()
		if err := <-first; !errors.Is(err, actions.ErrInterrupted) {
			t.Errorf("the interrupted run ended in %v", err)
		}
		if left := f.fleet()[0]; left.State != model.StateWaiting || !strings.Contains(left.Summary, "--undo") {
			t.Errorf("once it is left, the fleet shows %s: %s", left.State, left.Summary)
		}
		f.ok(move(t.Context(), f.admin, manifest, quick(), nil))
		if fleet := f.fleet(); len(fleet) != 1 || fleet[0].Kind != model.KindCanary || fleet[0].State != model.StateIdle {
			t.Errorf("once it is resumed, the fleet is %+v", fleet)
		}
	})
}

func TestANewTemplateStopsTheMigration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		manifest := f.deployForCanary()
		time.AfterFunc(time.Second, func() { _ = f.sim.SetImage(namespace, app, "cart:2") })
		if err := move(t.Context(), f.admin, manifest, quick(), nil); !errors.Is(err, actions.ErrRefused) || !strings.Contains(err.Error(), "template") {
			t.Fatalf("it ended in %v", err)
		}
		if err := move(t.Context(), f.admin, manifest, quick(), nil); err == nil || !strings.Contains(err.Error(), "not-rolled-out") {
			t.Fatalf("while the new template rolls out, it ended in %v", err)
		}
		time.Sleep(3 * podStartup)
		f.ok(move(t.Context(), f.admin, manifest, migrate.Options{Drain: new(time.Second)}, nil))
		if images := f.fleet()[0].Stable.Images; !slices.Equal(images, []string{"cart:2"}) {
			t.Errorf("the resumed run left the primary on %v", images)
		}
	})
}

func TestAGeneratedManifestMigratesItsApp(t *testing.T) {
	for _, kind := range []model.Kind{model.KindCanary, model.KindRollout} {
		t.Run(string(kind), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				f.deployForCanary()
				f.patch(services(), "kubectl", `spec: {ports: [{name: web, port: 8000, targetPort: 8080}]}`)
				f.patch(traefikServices(), "kubectl", `spec: {weighted: {services: [{name: cart, port: 8000}]}}`)
				candidates, err := generate.Candidates(t.Context(), f.admin, namespace)
				f.ok(err)
				if len(candidates) != 1 {
					t.Fatalf("the candidates are %v", candidates)
				}
				manifest, err := generate.Manifest(t.Context(), f.admin, candidates[0].Ref, kind)
				f.ok(err)
				f.ok(move(t.Context(), f.admin, manifest, quick(), nil))

				if release := f.fleet()[0]; release.Kind != kind || release.Provider != "traefik" || release.State != model.StateIdle {
					t.Errorf("the release is %s on %s, %s: %s", release.Kind, release.Provider, release.State, release.Summary)
				}
				if candidates, _ = generate.Candidates(t.Context(), f.admin, namespace); len(candidates) != 0 {
					t.Errorf("afterwards, the candidates are %v", candidates)
				}
			})
		})
	}
}

// Flagger rewrites a failed Canary's status on every tick, and the checks before its deletion outlast a tick here.
func TestAFailedCanaryIsEjectedOverASlowConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.ok(move(t.Context(), f.admin, f.deployForCanary(), quick(), nil))
		f.ok(f.sim.SetImage(namespace, app, "cart:faulty"))
		time.Sleep(time.Minute)
		if phase := f.sim.Phase(namespace, app); phase != demo.Failed {
			t.Fatalf("the Canary is %s", phase)
		}
		slow := f.connect(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			time.Sleep(700 * time.Millisecond)
			return next.RoundTrip(request)
		})
		options := quick()
		options.Timeout = time.Minute

		f.ok(move(t.Context(), slow, nil, options, nil))

		if left := f.fleet(); len(left) > 0 {
			t.Errorf("%s is left: %s", left[0].Ref, left[0].Summary)
		}
	})
}

func TestAMigrationWakesASilentRolloutController(t *testing.T) {
	// Slow pods take 30 s, which is one silence of 10 s and most of the next.
	for image, want := range map[string]int{"cart:1": 0, "cart:slow": 1} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			manifest := f.deployForRollout(demo.Rollout{Image: image})
			time.Sleep(time.Minute)
			var nudges atomic.Int32
			counting := f.connect(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
				if request.Method == http.MethodPatch && strings.HasSuffix(request.URL.Path, "/rollouts/cart/status") {
					// A nudge adds a space to the message. The patch that takes it off is not needed if the controller writes first.
					body, _ := request.GetBody()
					if patch, _ := io.ReadAll(body); bytes.Contains(patch, []byte(` "}`)) {
						nudges.Add(1)
					}
				}
				return next.RoundTrip(request)
			})

			f.ok(move(t.Context(), counting, manifest, migrate.Options{Drain: new(time.Second), Timeout: time.Minute}, nil))

			if got := int(nudges.Load()); got != want {
				t.Errorf("with %s the controller was nudged %d times, want %d", image, got, want)
			}
		})
	}
}

// An undo has nothing to switch or drain while the Rollout has no ready pod, which can change at any stage.
func TestAnUndoCatchesUpWithPodsThatGetReadyMeanwhile(t *testing.T) {
	for readyAfter := range 8 {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			manifest := f.deployForRollout(demo.Rollout{Strategy: demo.Traefik})
			hasty := quick()
			hasty.Timeout = time.Millisecond
			if err := move(t.Context(), f.admin, manifest, hasty, nil); !errors.Is(err, actions.ErrRefused) {
				t.Fatalf("the migration did not stop: %v", err)
			}
			f.patch(services(), "night-sync", `spec: {selector: {pod-template-hash: null}}`)

			undo := quick()
			undo.Undo = true
			err := move(t.Context(), f.admin, manifest, undo, func(progress actions.Progress) {
				if progress.Done && progress.Stage == readyAfter {
					time.Sleep(podStartup)
				}
			})
			if err != nil || len(f.fleet()) > 0 {
				t.Errorf("with pods ready after stage %d: %v, and %d releases left", readyAfter+1, err, len(f.fleet()))
			}
		})
	}
}
