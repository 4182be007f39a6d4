package migrate_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/model"
)

func simulate(t *testing.T, name string, test func(*fixture)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(newFixture(t)) }) })
}

func undoing() migrate.Options {
	options := quick()
	options.Undo = true
	return options
}

// during runs a command, and makes a change as the stage with a title begins.
func (f *fixture) during(title string, manifest []byte, options migrate.Options, change func(interrupt func())) error {
	f.Helper()
	ctx, interrupt := context.WithCancel(f.Context())
	defer interrupt()
	action, err := plan(ctx, f.admin, manifest, options)
	f.ok(err)
	stages, changed := action.Plan().Stages, false
	return action.Apply(ctx, func(progress actions.Progress) {
		if !changed && strings.HasPrefix(stages[progress.Stage], title) {
			changed = true
			change(interrupt)
		}
	})
}

func (f *fixture) interruptAt(title string, manifest []byte) {
	f.Helper()
	if err := f.during(title, manifest, quick(), func(interrupt func()) { interrupt() }); !errors.Is(err, actions.ErrInterrupted) {
		f.Fatalf("at %q it ended in %v", title, err)
	}
}

func (f *fixture) wantRefused(err error, texts ...string) {
	f.Helper()
	if !errors.Is(err, actions.ErrRefused) || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(err.Error(), text) }) {
		f.Fatalf("want a refusal with %q, got %v", texts, err)
	}
}

// wantFinding returns the plan's finding of a name, which must stop it.
func (f *fixture) wantFinding(manifest []byte, name string) actions.Finding {
	f.Helper()
	action, err := plan(f.Context(), f.admin, manifest, quick())
	f.ok(err)
	findings := action.Plan().Findings
	at := slices.IndexFunc(findings, func(finding actions.Finding) bool { return finding.Name == name && finding.Blocks() })
	if at < 0 {
		f.Fatalf("want %s, got %+v", name, findings)
	}
	return findings[at]
}

func (f *fixture) wantReady(kind model.Kind, name string, want int) {
	f.Helper()
	settle()
	object, err := f.admin.Get(f.Context(), model.Ref{Kind: kind, Namespace: namespace, Name: name})
	f.ok(err)
	if got, _, _ := unstructured.NestedInt64(object.Object, "status", "readyReplicas"); int(got) != want {
		f.Errorf("%s %s has %d ready pods, want %d", kind, name, got, want)
	}
}

func (f *fixture) addAutoscaler(deployment string) {
	f.create("horizontalpodautoscalers", fmt.Sprintf(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: %[1]s},
		spec: {minReplicas: 2, maxReplicas: 10, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}}}`, deployment))
}

func (f *fixture) addDeployment(name, labels string, replicas int) {
	f.create("deployments", fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {replicas: %[3]d,
		selector: {matchLabels: %[2]s}, template: {metadata: {labels: %[2]s}, spec: {containers: [{name: app, image: %[1]s}]}}}}`, name, labels, replicas))
	time.Sleep(podStartup)
}

func (f *fixture) deleteDeployment() {
	f.ok(f.admin.Typed.AppsV1().Deployments(namespace).Delete(f.Context(), app, metav1.DeleteOptions{}))
	time.Sleep(podStartup)
}

func (f *fixture) migrateToRollout(rollout demo.Rollout) {
	f.ok(move(f.Context(), f.admin, f.deployForRollout(rollout), quick(), nil))
}

func TestARunGoesOnAfterItsAppWasScaledDown(t *testing.T) {
	simulate(t, "a Rollout's migration is resumed", func(f *fixture) {
		manifest := f.deployForRollout(demo.Rollout{Strategy: demo.Traefik, Replicas: 4})
		f.addAutoscaler(app)
		f.interruptAt("Drain", manifest)
		f.patch(rollouts(), "autoscaler", `spec: {replicas: 2}`)

		f.ok(move(f.Context(), f.admin, manifest, quick(), nil))

		scaler, err := f.admin.Typed.AutoscalingV2().HorizontalPodAutoscalers(namespace).Get(f.Context(), app, metav1.GetOptions{})
		f.ok(err)
		if *scaler.Spec.MinReplicas != 2 {
			f.Errorf("the autoscaler was left with a minimum of %d", *scaler.Spec.MinReplicas)
		}
	})
	simulate(t, "a Rollout's eject is undone", func(f *fixture) {
		f.migrateToRollout(demo.Rollout{Strategy: demo.Traefik, Replicas: 4})
		f.interruptAt("Drain", nil)
		f.patch(rollouts(), "autoscaler", `spec: {replicas: 2}`)
		f.ok(move(f.Context(), f.admin, nil, undoing(), nil))
		f.wantReady(model.KindRollout, app, 4)
	})
	simulate(t, "a Canary's eject is undone", func(f *fixture) {
		f.ok(move(f.Context(), f.admin, f.deployForCanary(), quick(), nil))
		f.interruptAt("Drain", nil)
		f.ok(f.sim.Scale(namespace, app+"-primary", 1))
		f.ok(move(f.Context(), f.admin, nil, undoing(), nil))
		f.wantReady(model.KindDeployment, app+"-primary", 2)
	})
	simulate(t, "an undo before the switch keeps the owner's size", func(f *fixture) {
		manifest := f.deployForRollout(demo.Rollout{Strategy: demo.Traefik, Replicas: 6})
		f.interruptAt("Wait until", manifest)
		f.ok(f.sim.Scale(namespace, app, 2))
		time.Sleep(podStartup)
		f.ok(move(f.Context(), f.admin, manifest, undoing(), nil))
		f.wantReady(model.KindDeployment, app, 2)
	})
}

func TestARolloutsTemplateMustStayWhatWasPlanned(t *testing.T) {
	simulate(t, "a new image during an eject", func(f *fixture) {
		f.migrateToRollout(demo.Rollout{Strategy: demo.IstioSubsets})
		slow := quick()
		slow.Drain = new(20 * time.Second)
		err := f.during("Take the Services", nil, slow, func(func()) {
			time.AfterFunc(2*time.Second, func() { _ = f.sim.SetRolloutImage(namespace, app, unreleased) })
		})
		f.wantRefused(err, "changed during the eject", "still serves")
	})
	simulate(t, "another manifest on resuming", func(f *fixture) {
		manifest := f.deployForRollout(demo.Rollout{Strategy: demo.Traefik, Image: released})
		f.wantRefused(f.during("Wait until", manifest, quick(), func(func()) { f.ok(f.sim.SetImage(namespace, app, unreleased)) }), "template")
		time.Sleep(time.Minute)
		edited := bytes.ReplaceAll(manifest, []byte(released), []byte(unreleased))

		f.wantFinding(edited, "changed")

		f.ok(move(f.Context(), f.admin, edited, undoing(), nil))
		f.ok(move(f.Context(), f.admin, edited, quick(), nil))
		if images := f.fleet()[0].Stable.Images; !slices.Equal(images, []string{unreleased}) {
			f.Errorf("the Rollout runs %v", images)
		}
	})
	simulate(t, "an annotation and a subset's label are left out", func(f *fixture) {
		manifest := f.deployForRollout(demo.Rollout{Strategy: demo.Traefik})
		f.patch(deployments(), "kubectl", `spec: {template: {metadata: {labels: {version: v1}, annotations: {example.com/inject: "true"}}}}`)
		f.create("destinationrules", `{apiVersion: networking.istio.io/v1, kind: DestinationRule, metadata: {name: versions},
			spec: {host: cart, subsets: [{name: v1, labels: {version: v1}}]}}`)
		time.Sleep(time.Minute)

		f.wantFinding(manifest, "orphaned-subset")
		if diff := f.wantFinding(manifest, "new-revision").Diff; !slices.Equal(diff, []string{"~ annotation example.com/inject"}) {
			f.Errorf("the diff is %q", diff)
		}
	})
}

func TestAMigrationGoesOnWithoutItsDeployment(t *testing.T) {
	for kind, options := range map[model.Kind]migrate.Options{model.KindRollout: quick(), model.KindDeployment: undoing()} {
		simulate(t, "to a "+string(kind), func(f *fixture) {
			manifest := f.deployForRollout(demo.Rollout{Strategy: demo.Traefik})
			f.interruptAt("Scale Deployment", manifest)
			f.deleteDeployment()
			f.ok(move(f.Context(), f.admin, manifest, options, nil))
			f.wantReady(kind, app, 2)
		})
	}
}

func TestOtherWorkloadsAreLeftAlone(t *testing.T) {
	simulate(t, "an eject behind a shared Service", func(f *fixture) {
		f.migrateToRollout(demo.Rollout{})
		f.addDeployment("legacy", "{app: cart, generation: old}", 6)
		f.wantFinding(nil, "cut-off-pods")
	})
	simulate(t, "an old Deployment of another name", func(f *fixture) {
		f.migrateToRollout(demo.Rollout{Strategy: demo.Traefik})
		f.deleteDeployment()
		f.addDeployment("cart-old", "{app: cart}", 0)
		if fix := f.wantFinding(nil, "foreign-pods").Fix; !strings.Contains(fix, "--deployment cart-old") {
			f.Errorf("the fix is %q", fix)
		}
		named := quick()
		named.Deployment = "cart-old"
		f.ok(move(f.Context(), f.admin, nil, named, nil))
		f.wantReady(model.KindDeployment, "cart-old", 2)
	})
	simulate(t, "a Service on the same label and another port", func(f *fixture) {
		manifest := f.deployForRollout(demo.Rollout{Strategy: demo.Traefik})
		f.create("services", `{apiVersion: v1, kind: Service, metadata: {name: redis}, spec: {selector: {app: cart}, ports: [{port: 6379, targetPort: redis}]}}`)
		f.ok(move(f.Context(), f.connect(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if request.Method != http.MethodGet && strings.HasSuffix(request.URL.Path, "/redis") {
				f.Errorf("%s %s", request.Method, request.URL.Path)
			}
			return next.RoundTrip(request)
		}), manifest, quick(), nil))
	})
	simulate(t, "force covers only what the plan showed", func(f *fixture) {
		manifest, forced := f.deployForCanary(), quick()
		forced.Override = actions.Override{Force: true, Reason: "nothing in particular"}
		f.wantRefused(f.during("Wait until", manifest, forced, func(func()) { f.addDeployment("late", "{app: cart, role: late}", 1) }), "cut-off-pods")
	})
}

func TestTheLastWordIsRead(t *testing.T) {
	simulate(t, "the route leads nowhere", func(f *fixture) {
		f.migrateToRollout(demo.Rollout{Strategy: demo.Traefik})
		f.wantRefused(f.during("Drain", nil, quick(), func(func()) {
			f.patch(traefikServices(), "sync", `spec: {weighted: {services: [{name: gone, port: 80, weight: 100}]}}`)
		}), "NOT SERVING", "TraefikService/cart")
	})
	simulate(t, "an object may not be deleted", func(f *fixture) {
		f.ok(move(f.Context(), f.admin, f.deployForCanary(), quick(), nil))
		// The plan's own access review passes, as it does for kinds that it does not ask about.
		denied := false
		cluster := f.connect(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			switch {
			case request.Method == http.MethodDelete && strings.HasSuffix(request.URL.Path, "/services/cart-canary"):
				denied = true
				return reply(request, http.StatusForbidden, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "Forbidden", "code": 403}`), nil
			case denied && strings.HasSuffix(request.URL.Path, "/selfsubjectaccessreviews"):
				return reply(request, http.StatusCreated, `{"kind": "SelfSubjectAccessReview", "apiVersion": "authorization.k8s.io/v1"}`), nil
			default:
				return next.RoundTrip(request)
			}
		})

		f.wantRefused(move(f.Context(), cluster, nil, quick(), nil), "LEFT BEHIND", "kubectl -n shop delete Service/cart-canary", "it is done")

		if left := f.fleet(); len(left) > 0 {
			f.Errorf("%s is left", left[0].Ref)
		}
	})
}

func reply(request *http.Request, status int, body string) *http.Response {
	return &http.Response{
		StatusCode: status, Request: request, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body)),
	}
}

func TestAProxys404IsNotTakenForADeletedObject(t *testing.T) {
	for _, resource := range []string{"/services/", "/deployments/", "/configmaps/"} {
		simulate(t, resource, func(f *fixture) {
			manifest := f.deployForCanary()
			var until atomic.Int64
			cluster := f.connect(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
				if time.Now().UnixNano() >= until.Load() || !strings.Contains(request.URL.Path, resource) {
					return next.RoundTrip(request)
				}
				return &http.Response{
					StatusCode: http.StatusNotFound, Header: http.Header{"Content-Type": {"text/plain"}},
					Body: io.NopCloser(strings.NewReader("404 page not found")), Request: request,
				}, nil
			})
			f.ok(move(f.Context(), cluster, manifest, quick(), func(progress actions.Progress) {
				if progress.Stage == 3 {
					until.CompareAndSwap(0, time.Now().Add(2*time.Second).UnixNano())
				}
			}))
			if fleet := f.fleet(); len(fleet) != 1 || fleet[0].Kind != model.KindCanary || fleet[0].Harming() {
				f.Errorf("the fleet is %+v", fleet)
			}
		})
	}
}
