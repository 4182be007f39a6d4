package demo_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/signalbox-console/signalbox/kube/demo"
)

// release runs test once shop/web is under Flagger and has been given a new image.
func release(t *testing.T, image string, hooks []demo.Hook, test func(f fixture)) {
	t.Helper()
	run(t, demo.StartEmpty, func(f fixture) {
		f.ok(f.AddLoadtester(2))
		f.ok(f.AddApp(demo.App{Namespace: "shop", Name: "web", Image: "web:1"}))
		f.ok(f.AddCanary(demo.Canary{Namespace: "shop", Name: "web", Hooks: hooks}))
		f.awaitPhase("web", demo.Initialized)
		f.ok(f.SetImage("shop", "web", image))
		test(f)
	})
}

func gate(kind demo.HookType) []demo.Hook {
	return []demo.Hook{{Name: "sign-off", Type: kind, URL: demo.GateURL}}
}

func (f fixture) awaitWeight(weight int64) {
	f.Helper()
	f.await("the weight", func() bool { return f.weights("web")["web-canary"] == weight })
}

func TestHealthyRelease(t *testing.T) {
	release(t, "web:2", nil, func(f fixture) {
		var weights []int64
		var phases []demo.Phase
		f.await("success", func() bool {
			f.equal("harmed", f.harmed("web"), false)
			weights, phases = append(weights, f.weights("web")["web-canary"]), append(phases, f.Phase("shop", "web"))
			return f.Phase("shop", "web") == demo.Succeeded
		})
		f.equal("weights", slices.Compact(weights), []int64{0, 20, 40, 60, 0})
		f.equal("phases", slices.Compact(phases), []demo.Phase{demo.Initialized, demo.Progressing, demo.Promoting, demo.Finalising, demo.Succeeded})
		f.equal("end state", []any{f.image("web-primary"), f.ready("web"), f.ready("web-canary")}, []any{"web:2", 2, 0})
		f.sawEvent("Advance web.shop canary weight 40")
		f.sawEvent("Promotion completed! Scaling down web.shop")
	})
}

func TestConfirmRolloutIsNotAskedAgainForANewRevision(t *testing.T) {
	release(t, "web:2", gate(demo.ConfirmRollout), func(f fixture) {
		f.awaitPhase("web", demo.Waiting)
		f.equal("applied revision", f.status("web")["lastAppliedSpec"], f.status("web")["lastPromotedSpec"])
		f.sawEvent("Halt web.shop advancement waiting for approval sign-off")
		f.tellLoadtesters("gate/open", "web")
		f.awaitWeight(20)
		f.tellLoadtesters("gate/close", "web")
		f.ok(f.SetImage("shop", "web", "web:3"))
		f.awaitPhase("web", demo.Succeeded)
		f.sawEvent("New revision detected! Restarting analysis for web.shop")
		f.equal("promoted image", f.image("web-primary"), "web:3")
	})
}

func TestWaitingPromotionReportsWeightZero(t *testing.T) {
	release(t, "web:2", gate(demo.ConfirmPromotion), func(f fixture) {
		f.awaitPhase("web", demo.WaitingPromotion)
		f.equal("status and router", []any{f.status("web")["canaryWeight"], f.weights("web")["web-canary"]}, []any{int64(0), int64(60)})
		f.tellLoadtesters("gate/open", "web")
		f.awaitPhase("web", demo.Succeeded)
	})
}

func TestConfirmTrafficIncreaseHoldsEachStep(t *testing.T) {
	release(t, "web:2", gate(demo.ConfirmTrafficIncrease), func(f fixture) {
		f.tellLoadtesters("gate/open", "web")
		f.awaitWeight(20)
		f.tellLoadtesters("gate/close", "web")
		time.Sleep(time.Minute)
		f.equal("held", []any{f.Phase("shop", "web"), f.weights("web")["web-canary"]}, []any{demo.Progressing, int64(20)})
		f.sawEvent("Halt web.shop advancement waiting for traffic increase approval sign-off")
	})
}

func TestFailuresReturnTrafficToThePrimary(t *testing.T) {
	for image, event := range map[string]string{
		"web:2":      "Rolling back web.shop manual webhook invoked",
		"web:faulty": "Rolling back web.shop failed checks threshold reached 3",
		"web:crash":  "Canary failed! Scaling down web.shop",
	} {
		release(t, image, []demo.Hook{{Name: "abort", Type: demo.Rollback, URL: demo.RollbackURL}}, func(f fixture) {
			if image == "web:2" {
				f.awaitWeight(20)
				f.tellLoadtesters("rollback/open", "web")
			}
			f.awaitPhase("web", demo.Failed)
			f.sawEvent(event)
			f.equal(image, []any{f.weights("web"), f.image("web-primary")}, []any{map[string]int64{"web-primary": 100}, "web:1"})
		})
	}
}

func TestACanaryScaledToZeroIsStillAdvanced(t *testing.T) {
	release(t, "web:2", nil, func(f fixture) {
		f.awaitWeight(20)
		f.ok(f.Scale("shop", "web", 0))
		f.awaitWeight(60)
		f.equal("ready canary pods", f.ready("web-canary"), 0)
	})
}

func TestLoadtesterPodsShareNothing(t *testing.T) {
	release(t, "web:1", nil, func(f fixture) {
		pods := slices.Sorted(maps.Keys(f.OpenGates("shop", "web")))
		f.equal("open", f.post(pods[0], "gate/open", "web"), 202)
		f.equal("flags", f.OpenGates("shop", "web"), map[string]bool{pods[0]: true, pods[1]: false})
		f.equal("replies", []int{
			f.post(pods[0], "gate/check", "web"), f.post(pods[1], "gate/check", "web"),
			f.post(pods[0], "gate/check", "other"), f.post(pods[0], "rollback/check", "web"), f.post(pods[0], "run", "web"),
		}, []int{200, 403, 403, 403, 404})
	})
}

func TestInitializationAcceptsAnExistingPrimary(t *testing.T) {
	run(t, demo.StartEmpty, func(f fixture) {
		f.ok(f.AddApp(demo.App{Namespace: "shop", Name: "web"}))
		f.ok(f.AddApp(demo.App{Namespace: "shop", Name: "web-primary", Image: "web:never-ready"}))
		f.ok(f.AddCanary(demo.Canary{Namespace: "shop", Name: "web"}))
		time.Sleep(time.Minute)
		f.equal("while it is unready", []any{f.Phase("shop", "web"), f.ready("web")}, []any{demo.Initializing, 2})
		f.ok(f.SetImage("shop", "web-primary", "web:mine"))
		f.awaitPhase("web", demo.Initialized)
		f.equal("afterwards", []any{f.image("web-primary"), f.ready("web"), *f.deployment("web").Spec.Replicas}, []any{"web:mine", 2, int32(0)})
	})
}

func TestATwoBackendRouterIsRewrittenToAnEvenSplit(t *testing.T) {
	run(t, demo.StartEmpty, func(f fixture) {
		f.ok(f.AddApp(demo.App{Namespace: "shop", Name: "web"}))
		patch := `[{"op":"add","path":"/spec/weighted/services/-","value":{"name":"legacy","port":80,"weight":1}}]`
		must(f.routers().Patch(f.Context(), "web", types.JSONPatchType, []byte(patch), metav1.PatchOptions{}))
		f.ok(f.AddCanary(demo.Canary{Namespace: "shop", Name: "web"}))
		f.awaitPhase("web", demo.Initialized)
		f.equal("weights", f.weights("web"), map[string]int64{"web-primary": 100, "web-canary": 100})
	})
}

func TestAWaitingCanaryWritesNothing(t *testing.T) {
	release(t, "web:2", gate(demo.ConfirmRollout), func(f fixture) {
		version := func() string {
			synctest.Wait()
			return must(f.canaries("").List(f.Context(), metav1.ListOptions{})).GetResourceVersion()
		}
		f.awaitPhase("web", demo.Waiting)
		before := version()
		time.Sleep(time.Minute)
		f.equal("cluster version", version(), before)
	})
}

func TestFlaggerActsOnPatchesToACanary(t *testing.T) {
	for _, tc := range []struct {
		patch, subresource string
		want               demo.Phase
	}{
		{`{"spec": {"suspend": true}}`, "", demo.Progressing},
		{`{"spec": {"skipAnalysis": true}}`, "", demo.Succeeded},
		{`{"status": {"failedChecks": 3}}`, "status", demo.Failed},
	} {
		run(t, demo.StartEmpty, func(f fixture) {
			f.ok(f.AddApp(demo.App{Namespace: "shop", Name: "web"}))
			f.ok(f.AddCanary(demo.Canary{Namespace: "shop", Name: "web"}))
			f.awaitPhase("web", demo.Initialized)
			f.ok(f.SetImage("shop", "web", "web:2"))
			f.await("traffic", func() bool { return f.weights("web")["web-canary"] == 20 })
			must(f.canaries("shop").Patch(f.Context(), "web", types.MergePatchType, []byte(tc.patch), metav1.PatchOptions{}, strings.Fields(tc.subresource)...))
			time.Sleep(4 * time.Second)
			f.equal(tc.patch, []any{f.Phase("shop", "web"), f.weights("web")["web-canary"] <= 20}, []any{tc.want, true})
		})
	}
}
