package migrate_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/model"
)

var rewriteDiffs = flag.Bool("update", false, "rewrite testdata/gitops")

// appKinds are those of the app's manifests.
func appKinds() map[string]schema.GroupVersionResource {
	istio := schema.GroupVersion{Group: "networking.istio.io", Version: "v1"}
	return map[string]schema.GroupVersionResource{
		"Deployment": deployments(), "Service": services(), "TraefikService": traefikServices(),
		"VirtualService": istio.WithResource("virtualservices"), "DestinationRule": istio.WithResource("destinationrules"),
		"HorizontalPodAutoscaler": {Group: "autoscaling", Version: "v2", Resource: "horizontalpodautoscalers"},
	}
}

// deliverBy marks the objects that are named after the app as a tool would.
func (f *fixture) deliverBy(tool model.GitOpsTool) {
	const ofHelm = "annotations: {meta.helm.sh/release-name: apps, meta.helm.sh/release-namespace: shop}"
	for kind, resource := range appKinds() {
		if _, err := f.admin.Dynamic.Resource(resource).Namespace(namespace).Get(f.Context(), app, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			continue
		}
		f.patch(resource, "kubectl", "metadata: {"+map[model.GitOpsTool]string{
			model.FluxKustomize: "labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: shop}",
			model.FluxHelm:      "labels: {helm.toolkit.fluxcd.io/name: apps, helm.toolkit.fluxcd.io/namespace: shop}, " + ofHelm,
			model.ArgoCD:        fmt.Sprintf(`annotations: {argocd.argoproj.io/tracking-id: "apps:%s/%s:shop/cart"}`, resource.Group, kind),
			model.Helm:          ofHelm,
		}[tool]+"}")
	}
	f.create("kustomizations", `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}, spec: {interval: 5m}}`)
	f.create("helmreleases", `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: apps}, spec: {driftDetection: {mode: enabled}}}`)
	f.create("applications", `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: apps}, spec: {syncPolicy: {automated: {selfHeal: true}}}}`)
	settle()
}

func printedFindings(plan actions.Plan) (text string) {
	for _, finding := range plan.Findings {
		text += strings.Join(slices.Concat([]string{finding.Name + ": " + finding.Message}, finding.Diff), "\n") + "\n"
	}
	return text
}

func TestWhatAPlanAsksOfTheManifests(t *testing.T) {
	rollout := func(strategy demo.Strategy) func(*fixture) []byte {
		return func(f *fixture) []byte { return f.deployForRollout(demo.Rollout{Strategy: strategy}) }
	}
	for name, deploy := range map[string]func(*fixture) []byte{
		"canary": (*fixture).deployForCanary, "traefik": rollout(demo.Traefik), "subsets": rollout(demo.IstioSubsets), "blue-green": rollout(demo.BlueGreen),
		"autoscaled": func(f *fixture) []byte {
			f.create("horizontalpodautoscalers", `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: cart},
				spec: {minReplicas: 2, maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: cart}}}`)
			return rollout(demo.NoRouter)(f)
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, path := "", filepath.Join("testdata", "gitops", name+".txt")
			for _, tool := range []model.GitOpsTool{model.FluxKustomize, model.FluxHelm, model.ArgoCD, model.Helm} {
				synctest.Test(t, func(t *testing.T) {
					f, options := newFixture(t), quick()
					manifest := deploy(f)
					f.deliverBy(tool)
					options.GitOps = true
					action, err := plan(t.Context(), f.admin, manifest, options)
					f.ok(err)
					got += fmt.Sprintf("=== %s\n%s", tool, printedFindings(action.Plan()))
				})
			}
			if *rewriteDiffs {
				if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), got); err != nil || diff != "" {
				t.Errorf("%s is out of date (%v); -update rewrites it (-want +got):\n%s", path, err, diff)
			}
		})
	}
}

// held lists the kinds of the app's objects that Flux has been told to leave alone.
func (f *fixture) held() (kinds []string) {
	for kind, resource := range appKinds() {
		object, err := f.admin.Dynamic.Resource(resource).Namespace(namespace).Get(f.Context(), app, metav1.GetOptions{})
		if err == nil && object.GetAnnotations()[model.FluxReconcile] == "disabled" {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

func TestHoldsLastUntilGitHasTheRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, options := newFixture(t), quick()
		manifest := f.deployForRollout(demo.Rollout{Strategy: demo.Traefik})
		f.deliverBy(model.FluxKustomize)
		options.GitOps = true
		var atCommit, atRest []string
		f.ok(move(t.Context(), f.admin, manifest, options, func(progress actions.Progress) {
			if strings.HasPrefix(progress.Detail, "commit now") && atCommit == nil {
				atCommit = f.held()
				f.ok(f.sim.Scale(namespace, app, 0))
			}
			if strings.HasPrefix(progress.Detail, "commit the rest") && atRest == nil {
				atRest = f.held()
				f.patch(rollouts(), "kustomize-controller", ofFlux)
			}
		}))
		if after := f.held(); !slices.Equal(atCommit, []string{"Service", "TraefikService"}) || !slices.Equal(atRest, atCommit) || after != nil {
			t.Errorf("held while it waited for the commit: %v; while that lacked the Rollout: %v; afterwards: %v", atCommit, atRest, after)
		}
	})
}

func TestWithoutGitOpsTheHoldsStayAndNoSecretIsPrinted(t *testing.T) {
	for name, deploy := range map[string]func(*fixture) []byte{
		"Canary": func(f *fixture) []byte {
			f.deployForCanary()
			return demo.Canary{Namespace: namespace, Name: app, Hooks: []demo.Hook{{Name: "chat", Type: "event", URL: "https://chat.test/hunter2"}}}.YAML()
		},
		"Rollout": func(f *fixture) []byte {
			manifest := string(f.deployForRollout(demo.Rollout{Strategy: demo.Traefik}))
			const env = "env: [{name: PASSWORD, value: hunter2}]"
			f.patch(deployments(), "kubectl", `spec: {template: {spec: {containers: [{name: cart, image: "registry.example/shop/cart:1.0.0", `+env+`,
				ports: [{name: http, containerPort: 8080, protocol: TCP}], readinessProbe: {httpGet: {path: /readyz, port: 8080}}}]}}}`)
			f.awaitRolledOut()
			return []byte(strings.Replace(manifest, "- image:", "- "+env+"\n        image:", 1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				manifest := deploy(f)
				f.deliverBy(model.FluxKustomize)
				action, err := plan(t.Context(), f.admin, manifest, quick())
				f.ok(err)
				printed := fmt.Sprint(action.Plan())
				f.ok(action.Apply(t.Context(), func(progress actions.Progress) { printed += fmt.Sprintln(progress) }))
				if !strings.Contains(string(manifest), "hunter2") || strings.Contains(printed, "hunter2") {
					t.Errorf("of\n%s\nit printed\n%s", manifest, printed)
				}
				if held := f.held(); !slices.Equal(held, []string{"Service", "TraefikService"}) || !strings.Contains(printed, "kubectl -n shop ") {
					t.Errorf("%v are held, and it printed\n%s", held, printed)
				}
			})
		})
	}
}

func (f *fixture) awaitRolledOut() {
	settle()
	f.ok(actions.Await(f.Context(), 10*podStartup, func(ctx context.Context) (bool, error) {
		d, err := f.admin.Dynamic.Resource(deployments()).Namespace(namespace).Get(ctx, app, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		status, _ := d.Object["status"].(map[string]any)
		return status["updatedReplicas"] == status["replicas"] && status["readyReplicas"] == status["replicas"], nil
	}))
}

func TestRepoNeedsGitOpsAndPlainManifests(t *testing.T) {
	for _, c := range []struct {
		tool   model.GitOpsTool
		gitOps bool
		why    string
	}{
		{model.FluxKustomize, false, "--repo needs --gitops"},
		{model.Helm, true, "Helm release shop/apps delivers a chart"},
		{model.FluxHelm, true, "HelmRelease shop/apps delivers a chart"},
	} {
		synctest.Test(t, func(t *testing.T) {
			f, options := newFixture(t), quick()
			manifest := f.deployForCanary()
			f.deliverBy(c.tool)
			options.GitOps, options.Repo = c.gitOps, t.TempDir()
			if _, err := plan(t.Context(), f.admin, manifest, options); !errors.Is(err, actions.ErrBadInput) || !strings.Contains(err.Error(), c.why) {
				t.Errorf("got %v, want bad input with %q", err, c.why)
			}
		})
	}
}

// stopAtCommit interrupts a run when it asks for the commit, and returns the diff that it showed.
func (f *fixture) stopAtCommit(manifest []byte) (diff []string) {
	f.Helper()
	ctx, stop := context.WithCancel(f.Context())
	defer stop()
	options := quick()
	options.GitOps = true
	err := move(ctx, f.admin, manifest, options, func(progress actions.Progress) {
		if diff = append(diff, progress.Diff...); strings.HasPrefix(progress.Detail, "commit now") {
			stop()
		}
	})
	if ctx.Err() == nil {
		f.Fatalf("it never asked for the commit: %v", err)
	}
	return diff
}

func TestAMigrationThatAChartHasDeliveredIsNotUndone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, options := newFixture(t), quick()
		manifest := f.deployForRollout(demo.Rollout{Strategy: demo.Traefik})
		f.deliverBy(model.Helm)
		f.stopAtCommit(manifest)
		options.Undo = true
		planUndo := func() actions.Plan {
			action, err := plan(t.Context(), f.admin, manifest, options)
			f.ok(err)
			return action.Plan()
		}
		f.ok(planUndo().Blocked())
		f.patch(rollouts(), "helm", "spec: {revisionHistoryLimit: 7}")
		if undo := planUndo(); undo.Blocked() == nil || !strings.Contains(printedFindings(undo), "has delivered Rollout/cart already") {
			t.Errorf("after the upgrade: %s", printedFindings(undo))
		}
	})
}

const (
	ofFlux = "metadata: {labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: shop}}"
	ofHelm = "metadata: {annotations: {meta.helm.sh/release-name: apps, meta.helm.sh/release-namespace: shop}}"
)

// deliverCanary runs the app under a Canary, and marks them both as a tool would.
func (f *fixture) deliverCanary(tool model.GitOpsTool, marks string) {
	f.ok(move(f.Context(), f.admin, f.deployForCanary(), quick(), nil))
	f.patch(schema.GroupVersionResource{Group: "flagger.app", Version: "v1beta1", Resource: "canaries"}, "kubectl", marks)
	f.deliverBy(tool)
}

func TestAnUndoneEjectKeepsTheReleaseFromBeingPruned(t *testing.T) {
	for _, deleted := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			f, options, ref := newFixture(t), quick(), model.Ref{Kind: model.KindCanary, Namespace: namespace, Name: app}
			f.deliverCanary(model.Helm, ofHelm)
			f.stopAtCommit(nil)
			if deleted {
				ctx, stop := context.WithCancel(t.Context())
				_ = move(ctx, f.admin, nil, options, func(actions.Progress) {
					if _, err := f.admin.Get(t.Context(), ref); apierrors.IsNotFound(err) {
						stop()
					}
				})
				stop()
			}
			var printed []string
			options.Undo = true
			f.ok(move(t.Context(), f.admin, nil, options, func(progress actions.Progress) { printed = append(printed, progress.Diff...) }))
			canary, err := f.admin.Get(t.Context(), ref)
			f.ok(err)
			if canary.GetAnnotations()["helm.sh/resource-policy"] != "keep" || !slices.Equal(printed, []string{"kubectl -n shop annotate canaries.flagger.app/cart helm.sh/resource-policy-"}) {
				t.Errorf("deleted %t: it has %v, and printed %q", deleted, canary.GetAnnotations(), printed)
			}
		})
	}
}

func TestAnEjectWaitsForTheChartThatItAskedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, options := newFixture(t), quick()
		f.deliverCanary(model.Helm, ofHelm)
		// An upgrade to a chart that has replicas, and still has the Canary.
		f.ok(f.sim.Scale(namespace, app, 2))
		diff := f.stopAtCommit(nil)
		at := slices.IndexFunc(diff, func(line string) bool { return strings.Contains(line, "signalbox.dev/ejected") })
		if at < 0 {
			t.Fatalf("it asked for %q", diff)
		}
		f.patch(deployments(), "helm", "metadata: {annotations: {"+diff[at][1:]+"}}")
		options.GitOps = true
		f.ok(move(t.Context(), f.admin, nil, options, nil))
	})
}

func TestAnEjectWithoutGitOpsSaysHowToGiveFluxTheServiceBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.deliverCanary(model.FluxKustomize, ofFlux)
		var printed []string
		f.ok(move(t.Context(), f.admin, nil, quick(), func(progress actions.Progress) { printed = append(printed, progress.Diff...) }))
		if want := "kubectl -n shop annotate services/cart " + model.FluxReconcile + "-"; !slices.Contains(f.held(), "Service") || !slices.Contains(printed, want) {
			t.Errorf("%v are held, and it printed %q", f.held(), printed)
		}
	})
}
