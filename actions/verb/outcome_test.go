package verb_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo/apiserver"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

const running = "phase: Progressing, stableRS: old, currentPodHash: new, currentStepIndex: 1"

func stopped(controller string) string {
	return workload("Deployment", "name: "+controller, "app.kubernetes.io/name: "+controller, controller+":1.44.0", 1, 0)
}

// replaced changes a text in each manifest.
func replaced(manifests []string, pairs ...string) []string {
	changed := make([]string, len(manifests))
	for i, manifest := range manifests {
		changed[i] = strings.NewReplacer(pairs...).Replace(manifest)
	}
	return changed
}

func (s still) patch(kind, name, patch string, subresource ...string) {
	s.Helper()
	resource := s.resources[slices.IndexFunc(s.resources, func(r apiserver.Resource) bool { return r.Kind == kind })]
	client := s.cluster.Dynamic.Resource(resource.GroupVersionResource()).Namespace("shop")
	_, err := client.Patch(s.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	s.ok(err)
}

func (s still) apply(action actions.Action) error {
	return action.Apply(s.Context(), func(actions.Progress) {})
}

// applyWith calls meanwhile once, when the stage with a title begins.
func (s still) applyWith(action actions.Action, title string, meanwhile func()) error {
	s.Helper()
	at := slices.IndexFunc(action.Plan().Stages, func(stage string) bool { return strings.HasPrefix(stage, title) })
	if at < 0 {
		s.Fatalf("no stage %q in %+v", title, action.Plan())
	}
	return action.Apply(s.Context(), func(p actions.Progress) {
		if p.Stage == at {
			at = -1
			meanwhile()
		}
	})
}

func (s still) replicas(set string) int64 {
	replicas, _, _ := unstructured.NestedInt64(s.get(model.KindReplicaSet, set).Object, "spec", "replicas")
	return replicas
}

func (s still) wait() error {
	ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
	defer cancel()
	_, err := verb.Wait(ctx, s.cluster, verb.WaitRequest{Release: model.Ref{Namespace: "shop", Name: "cart"}}, func(*model.Release) {})
	return err
}

func TestARefusalNamesEachCheckOnce(t *testing.T) {
	finding := actions.Finding{Severity: actions.Unsafe, Name: "not-ready"}
	if err := (actions.Plan{Findings: []actions.Finding{finding, finding}}).Blocked(); strings.Count(err.Error(), "not-ready") != 1 {
		t.Errorf("got %v", err)
	}
}

// route gives the canary 10% of a path.
func route(name, stable, canary string) string {
	return fmt.Sprintf(`{name: %s, match: [{uri: {prefix: /%[1]s}}],
		route: [{destination: {%s}, weight: 90}, {destination: {%s}, weight: 10}]},`, name, stable, canary)
}

// bySubsets shares a VirtualService with the app pay. Its stable subset selects the hash given.
func bySubsets(stable string) []string {
	const routing = `trafficRouting: {istio: {virtualService: {name: cart, routes: [main]},
		destinationRule: {name: cart, stableSubsetName: stable, canarySubsetName: canary}}}`
	return slices.Concat([]string{
		rollout("", routing, running), replicaSet("old", 1, 1), replicaSet("new", 2, 1), stopped("argo-rollouts"), pod("old"), pod("new"),
		`{kind: DestinationRule, metadata: {name: cart}, spec: {host: cart, subsets: [
			{name: stable, labels: {` + pinned(stable) + `}}, {name: canary, labels: {` + pinned("new") + `}}]}}`,
		`{kind: VirtualService, metadata: {name: cart}, spec: {hosts: [cart], http: [` +
			route("pay", "host: pay, subset: stable", "host: pay, subset: canary") +
			route("main", "host: cart, subset: stable", "host: cart, subset: canary") + `]}}`,
	}, replaced(service("cart", "app: cart", 2),
		"0.1]", "0.1], targetRef: {kind: Pod, name: cart-old-0}", "0.2]", "0.2], targetRef: {kind: Pod, name: cart-new-0}"))
}

func pod(hash string) string {
	return fmt.Sprintf(`{kind: Pod, metadata: {name: cart-%s-0, labels: {%s},
		ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cart-%[1]s, uid: b, controller: true}]},
		status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`, hash, pinned(hash))
}

func TestNoReasonReturnsTrafficToAnEmptySubset(t *testing.T) {
	standStill(t, bySubsets("gone"), func(s still) { s.wantPlan(s.plan(verb.Abort, "it is bad"), true, "leads to no ready pod") })
}

func TestAForcedAbortLeavesOtherAppsRoutesAlone(t *testing.T) {
	for name, objects := range map[string][]string{
		"the same subsets": replaced(bySubsets("old"), "replicas: 6", "replicas: 1"),
		"the same Services": replaced(pausedAt10(""), "http: [",
			"http: ["+route("pay", "host: cart.staging.svc.cluster.local", "host: cart-canary.staging.svc.cluster.local")),
	} {
		t.Run(name, func(t *testing.T) {
			standStill(t, objects, func(s still) {
				s.ok(s.apply(s.plan(verb.Abort, "it is bad")))
				routes, _, _ := unstructured.NestedSlice(s.get(router.KindVirtualService, "cart").Object, "spec", "http")
				var weights []any
				for _, route := range routes {
					weights = append(weights, route.(map[string]any)["route"].([]any)[1].(map[string]any)["weight"])
				}
				if !slices.Equal(weights, []any{int64(10), int64(0)}) {
					s.Errorf("the other app's canary and ours have the weights %v", weights)
				}
			})
		})
	}
}

func TestAForcedAbortFollowsTheRolloutsSize(t *testing.T) {
	standStill(t, append(pausedAt10("dynamicStableScale: true"), stopped("argo-rollouts")), func(s still) {
		err := s.applyWith(s.plan(verb.Abort, "it is bad"), "Scale", func() { s.patch("Rollout", "cart", `{"spec": {"replicas": 12}}`) })
		if !errors.Is(err, actions.ErrCannotTell) || s.replicas("cart-old") != 12 {
			s.Errorf("with 6 of 12 pods ready: got %v, and %d stable replicas", err, s.replicas("cart-old"))
		}
	})
}

func TestAForcedAbortEmptiesNoService(t *testing.T) {
	standStill(t, slices.Concat(
		[]string{rollout("", "canaryService: cart-canary", running), replicaSet("old", 1, 6), replicaSet("new", 2, 1), stopped("argo-rollouts")},
		service("cart", "app: cart", 7), service("cart-canary", pinned("new"), 1),
	), func(s still) {
		var pods int64
		_ = s.applyWith(s.plan(verb.Abort, "it is bad"), "Point", func() { pods = s.replicas("cart-new") })
		if pods != 1 || s.replicas("cart-new") != 0 {
			s.Errorf("the canary has %d pods while its Service selects them, and %d afterwards", pods, s.replicas("cart-new"))
		}
	})
}

func TestAnAbortWaitsForNoPodsOnceTheControllerHasRemovedItsHeaderRoute(t *testing.T) {
	const header = `{name: testers, match: [{headers: {x-beta: {exact: "yes"}}}], route: [{destination: {host: cart-canary}}]},`
	standStill(t, replaced(pausedAt10("abortScaleDownDelaySeconds: 0"), "http: [", "http: ["+header), func(s still) {
		s.create(pod("new"))
		s.ok(s.applyWith(s.plan(verb.Abort, ""), "Wait for the controller", func() {
			s.patch("Rollout", "cart", `{"status": {"phase": "Degraded", "message": "RolloutAborted"}}`, "status")
			s.patch("VirtualService", "cart", `{"spec": {"http": [{"name": "main", "route": [
				{"destination": {"host": "cart"}, "weight": 100}, {"destination": {"host": "cart-canary"}, "weight": 0}]}]}}`)
		}))
	})
}

func TestAFullPromotionNeedsAPrimaryThatCanTakeTheTraffic(t *testing.T) {
	standStill(t, canaryAt20("", "", 4), func(s still) {
		s.wantPlan(s.plan(verb.Promote, ""), false)
		s.patch("EndpointSlice", "cart-primary", `{"endpoints": []}`)
		s.wantPlan(s.plan(verb.Promote, ""), true, "the stable side has 0 ready")
	})
}

func TestAFullPromotionWaitsForACanaryThatSkipsItsAnalysisAnyway(t *testing.T) {
	standStill(t, canaryAt20("skipAnalysis: true, progressDeadlineSeconds: 30", "", 1), func(s still) {
		if err := s.apply(s.plan(verb.Promote, "")); !errors.Is(err, actions.ErrCannotTell) {
			s.Errorf("with nothing promoted: got %v", err)
		}
	})
}

func TestResumeSaysThatATimedPauseEnds(t *testing.T) {
	paused := replaced(pausedAt10(""), "replicas: 6,\n", "replicas: 6, paused: true,\n")
	standStill(t, paused, func(s still) { s.wantPlan(s.plan(verb.Resume, ""), false, "no traffic moves") })
	standStill(t, replaced(paused, "pause: {}", "pause: {duration: 1s}"), func(s still) { s.wantPlan(s.plan(verb.Resume, ""), false, "the run goes on") })
}

// pushedUnseen has the image cart:new in its template, and a controller that has made no ReplicaSet of it.
func pushedUnseen() []string {
	return slices.Concat([]string{
		rollout("", "", "phase: Healthy, stableRS: mid, currentPodHash: mid, currentStepIndex: 4"),
		replicaSet("old", 1, 0), replicaSet("mid", 2, 6), stopped("argo-rollouts"),
	}, service("cart", "app: cart", 6))
}

func TestAnUndoOfATemplateThatNeverRanGoesBackToTheStableOne(t *testing.T) {
	standStill(t, pushedUnseen(), func(s still) {
		s.wantPlan(s.plan(verb.Undo, ""), false, "cart:mid (history 2)", "Put the template back")
	})
}

func TestWaitTakesNoVerdictFromAControllerThatHasNotLooked(t *testing.T) {
	for name, objects := range map[string][]string{
		"a Rollout": pushedUnseen(),
		"a Canary":  append(replaced(canaryAt20("", "", 4), "phase: Progressing", "phase: Failed"), stopped("flagger")),
	} {
		t.Run(name, func(t *testing.T) {
			standStill(t, objects, func(s still) {
				if err := s.wait(); !errors.Is(err, context.DeadlineExceeded) {
					s.Errorf("got %v", err)
				}
			})
		})
	}
}

func TestAnApprovalDoesNotTakeItsOwnWriteForTheControllers(t *testing.T) {
	objects := replaced(pausedAt10(""), "{setWeight: 10}, {pause: {}}", "{setWeight: 10}, {analysis: {}}", "CanaryPauseStep", "InconclusiveAnalysisRun")
	const run = `{kind: AnalysisRun, metadata: {name: cart-new-2-1, labels: {rollouts-pod-template-hash: new, step-index: "1"},
		ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: cart, uid: a, controller: true}]}, status: {phase: Inconclusive}}`
	standStill(t, append(objects, run, stopped("argo-rollouts")), func(s still) {
		if err := s.apply(s.plan(verb.Approve, "")); !errors.Is(err, actions.ErrCannotTell) {
			s.Errorf("got %v", err)
		}
	})
}

func TestAnUndoNoticesAnotherTemplate(t *testing.T) {
	simulate(t, func(f fixture) {
		f.ok(f.apply(f.plan(verb.Abort, "cart", "")))
		err := f.plan(verb.Undo, "cart", "").Apply(f.Context(), func(p actions.Progress) {
			if p.Stage == 0 && p.Done {
				f.ok(f.sim.SetImage("shop", "cart", "cart:3"))
			}
		})
		if !errors.Is(err, actions.ErrRefused) {
			f.Errorf("got %v", err)
		}
	})
}

func TestAnAbortKeepsItsNameUntilTheNextRun(t *testing.T) {
	simulate(t, func(f fixture) {
		f.settle(f.apply(f.plan(verb.Abort, "cart", "it leaks")))
		f.settle(f.apply(f.plan(verb.Undo, "cart", "")))
		if r := f.read("cart"); r.Abort.Reason != "it leaks" {
			f.Errorf("after an undo it reads %q", r.Summary)
		}

		f.settle(f.sim.SetImage("shop", "cart", "cart:3"))
		f.settle(actions.RetryConflicts(f.Context(), func(ctx context.Context) error {
			return f.cluster.PatchStatus(ctx, &f.read("cart").Meta, kube.Set(100, "status", "failedChecks"))
		}))
		if r := f.read("cart"); r.Lifecycle != model.Failed || r.Abort.By != "" {
			f.Errorf("after a run that failed its checks it is %s, and reads %q", r.Phase, r.Summary)
		}
	})
}
