package verb_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
)

func TestNoVerbIsPlannedForAMigration(t *testing.T) {
	journal := `{kind: ConfigMap, metadata: {name: cart.migration, labels: {signalbox.dev/journal: cart}}, data: {journal.json: '{"format": 1,
		"command": "migrate", "release": {"kind": "Canary", "name": "cart"}, "deployment": "cart", "revision": "9f2c41ab", "stages": ["Wait"], "stage": 1}'}}`
	standStill(t, []string{journal, workload("Deployment", "name: cart", "app: cart", "cart:1", 2, 2)}, func(s still) {
		for _, v := range []verb.Verb{verb.Approve, verb.Abort, verb.Retry, verb.Pause, verb.Resume, verb.Promote, verb.Undo, verb.Restart} {
			_, err := verb.Plan(s.Context(), s.cluster, request(v, "cart.migration", "it is stuck"))
			if !errors.Is(err, actions.ErrRefused) || !strings.Contains(err.Error(), "unfinished migration") {
				s.Errorf("%s: got %v", v, err)
			}
		}
	})
}

func TestAUsersOwnRouteToTheCanaryServiceIsNoRun(t *testing.T) {
	for name, route := range map[string]string{
		"by header": `{name: testers, match: [{headers: {x-beta: {exact: "yes"}}}], route: [{destination: {host: cart-canary}}]},`,
		"by path":   `{name: beta, match: [{uri: {prefix: /beta}}], route: [{destination: {host: cart-canary}}]},`,
		"a mirror":  `{name: copy, match: [{uri: {prefix: /api}}], route: [{destination: {host: cart}}], mirror: {host: cart-canary}},`,
	} {
		t.Run(name, func(t *testing.T) {
			standStill(t, slices.Concat([]string{
				rollout("", istio, "phase: Degraded, message: RolloutAborted, abort: true, stableRS: old, currentPodHash: new, currentStepIndex: 0"),
				replicaSet("old", 1, 6), replicaSet("new", 2, 0), split(route, "cart", 0),
			}, service("cart", pinned("old"), 6), service("cart-canary", pinned("old"), 6)), func(s still) {
				s.wantPlan(s.plan(verb.Abort, ""), true, "no run to abort")
			})
		})
	}
}

func pausedAt10(strategy string) []string {
	const paused = `phase: Paused, stableRS: old, currentPodHash: new, currentStepIndex: 1, controllerPause: true,
		pauseConditions: [{reason: CanaryPauseStep, startTime: "2000-01-01T00:00:00Z"}]`
	return slices.Concat(
		[]string{rollout("", istio+strategy, paused), replicaSet("old", 1, 6), replicaSet("new", 2, 1), split("", "cart", 10)},
		service("cart", pinned("old"), 6), service("cart-canary", pinned("new"), 1))
}

func TestAPlanSaysHowFewPodsAProgressThresholdWaitsFor(t *testing.T) {
	for threshold, want := range map[string]string{
		"{type: Pods, value: 1}":      "replicaProgressThreshold lets the controller move the traffic with only 1 ready",
		"{type: Percent, value: 50}":  "replicaProgressThreshold lets the controller move the traffic with only 3 ready",
		"{type: Percent, value: 100}": "",
	} {
		standStill(t, pausedAt10("replicaProgressThreshold: "+threshold), func(s still) {
			s.wantPlan(s.plan(verb.Approve, ""), false, cmp.Or(want, "the controller scales it first"))
			s.wantPlan(s.plan(verb.Promote, ""), false, want)
		})
	}
}

func TestAnUndoSaysWhetherTheRollbackWindowSkipsTheSteps(t *testing.T) {
	for _, tc := range []struct {
		window, toRevision int
		want               string
	}{
		{0, 0, "through its steps"}, {1, 0, "straight to 100%"}, {1, 1, "through its steps"}, {2, 1, "straight to 100%"},
	} {
		standStill(t, []string{
			rollout(fmt.Sprintf("rollbackWindow: {revisions: %d}", tc.window), "", "phase: Healthy, stableRS: new, currentPodHash: new, currentStepIndex: 4"),
			replicaSet("old", 1, 0), replicaSet("mid", 2, 0), replicaSet("new", 3, 6),
		}, func(s still) {
			undo := request(verb.Undo, "cart", "")
			undo.ToRevision = tc.toRevision
			action, err := verb.Plan(s.Context(), s.cluster, undo)
			s.ok(err)
			s.wantPlan(action, false, tc.want)
		})
	}
}

func TestAnAbortGoesByFlaggersReadyThresholds(t *testing.T) {
	for _, tc := range []struct {
		analysis string
		ready    int
		blocked  bool
	}{
		{"", 3, true}, {"canaryReadyThreshold: 75", 3, false}, {"canaryReadyThreshold: 75", 2, true}, {"primaryReadyThreshold: 200", 4, true},
	} {
		standStill(t, canaryAt20("", tc.analysis, tc.ready), func(s still) { s.wantPlan(s.plan(verb.Abort, ""), tc.blocked) })
	}
}

func TestOnlyAForcedAbortStopsACanaryThatSkipsItsAnalysis(t *testing.T) {
	standStill(t, canaryAt20("skipAnalysis: true", "", 4), func(s still) {
		s.wantPlan(s.plan(verb.Abort, ""), true, "not-listening", "skipAnalysis")
		s.wantPlan(s.plan(verb.Abort, "it is bad"), false, "Suspend the Canary")
	})
}

func TestAForcedAbortPausesTheScaledObject(t *testing.T) {
	objects := append(canaryAt20("autoscalerRef: {kind: ScaledObject, name: cart}", "", 1), `{kind: ScaledObject, metadata: {name: cart}}`)
	standStill(t, objects, func(s still) {
		s.ok(s.plan(verb.Abort, "it crashes").Apply(s.Context(), func(actions.Progress) {}))
		if got := s.get(model.KindScaledObject, "cart").GetAnnotations(); got["autoscaling.keda.sh/paused-replicas"] != "0" {
			s.Errorf("its annotations are %v", got)
		}
	})
}

func TestNoReasonReturnsTrafficToAnotherWorkloadsPods(t *testing.T) {
	const neighbour = `{kind: Pod, metadata: {name: mailer-0, labels: {app: cart-primary}}, status: {conditions: [{type: Ready, status: "True"}]}}`
	standStill(t, canaryAt20("", "", 1), func(s still) {
		planned := s.plan(verb.Abort, "it crashes")
		s.create(neighbour)
		s.wantPlan(s.plan(verb.Abort, "it crashes"), true, "wrong-pods", "mailer-0")
		if err := planned.Apply(s.Context(), func(actions.Progress) {}); !errors.Is(err, actions.ErrRefused) {
			s.Errorf("a plan from before the pod came: got %v", err)
		}
	})
}

func TestAnAbortThatNobodyAnswersCannotTellAndCanThenBeForced(t *testing.T) {
	standStill(t, pausedAt10(""), func(s still) {
		err := s.plan(verb.Abort, "").Apply(s.Context(), func(actions.Progress) {})
		if !errors.Is(err, actions.ErrCannotTell) || !strings.Contains(err.Error(), "--force") {
			s.Fatalf("got %v", err)
		}
		s.wantPlan(s.plan(verb.Abort, ""), true, "has not answered an earlier abort")

		var outcome string
		s.ok(s.plan(verb.Abort, "it is bad").Apply(s.Context(), func(p actions.Progress) { outcome = p.Outcome }))
		pin, _, _ := unstructured.NestedString(s.get(model.KindService, "cart-canary").Object, "spec", "selector", "rollouts-pod-template-hash")
		if pin != "old" || !strings.Contains(outcome, "6/6 pods ready") || !strings.Contains(outcome, "has not answered") {
			s.Errorf("the canary's Service selects %q after %q", pin, outcome)
		}
	})
}

func TestAnAbortFailsIfTheAppDoesNotServeAfterwards(t *testing.T) {
	standStill(t, canaryAt20("", "", 1), func(s still) {
		abort := s.plan(verb.Abort, "it crashes")
		last := len(abort.Plan().Stages) - 1
		err := abort.Apply(s.Context(), func(p actions.Progress) {
			if p.Stage == last-1 && p.Done {
				s.ok(s.cluster.Typed.DiscoveryV1().EndpointSlices("shop").Delete(s.Context(), "cart-primary", metav1.DeleteOptions{}))
			}
		})
		if !errors.Is(err, actions.ErrRefused) || !strings.Contains(err.Error(), "cart-primary") {
			s.Errorf("got %v", err)
		}
	})
}

func TestANudgeLeavesTheStatusMessageAsItWas(t *testing.T) {
	const message = "InvalidSpec: service mistyped not found"
	standStill(t, []string{rollout("", "", fmt.Sprintf("phase: Degraded, message: %q", message))}, func(s still) {
		before := s.get(model.KindRollout, "cart").GetResourceVersion()
		nudger := actions.Nudger{}
		nudger.Nudge(s.Context(), s.cluster, &model.Meta{Ref: model.Ref{Kind: model.KindRollout, Namespace: "shop", Name: "cart"}, ResourceVersion: before})
		after := s.get(model.KindRollout, "cart")
		if got, _, _ := unstructured.NestedString(after.Object, "status", "message"); got != message || after.GetResourceVersion() == before {
			s.Errorf("it has %q at version %s, and was at %s", got, after.GetResourceVersion(), before)
		}
	})
}
