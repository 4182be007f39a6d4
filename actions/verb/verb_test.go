package verb_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// fixture has the Canary cart, waiting for promotion at 50%, and the Rollout search at its first of two pauses.
type fixture struct {
	*testing.T
	sim     *demo.Cluster
	cluster *kube.Cluster
}

func simulate(t *testing.T, test func(fixture)) {
	t.Helper()
	kube.DiscardLogs()
	synctest.Test(t, func(t *testing.T) {
		sim, err := demo.StartEmpty(t.Context())
		f := fixture{T: t, sim: sim}
		f.ok(err)
		f.cluster, err = kube.New(sim.Config(), kube.Identity{}, feed.Resources())
		f.ok(err)
		f.ok(errors.Join(
			sim.AddLoadtester(1),
			sim.AddApp(demo.App{Namespace: "shop", Name: "cart"}),
			sim.AddCanary(demo.Canary{Namespace: "shop", Name: "cart", Steps: []int{50}, Hooks: []demo.Hook{
				{Name: "sign-off", Type: demo.ConfirmPromotion, URL: demo.GateURL},
			}}),
			sim.AddRollout(demo.Rollout{Namespace: "shop", Name: "search", Strategy: demo.Traefik, Steps: []demo.Step{
				demo.SetWeight(50), demo.Pause(0), demo.Pause(0),
			}}),
		))
		time.Sleep(time.Minute)
		f.settle(errors.Join(sim.SetImage("shop", "cart", "cart:2"), sim.SetRolloutImage("shop", "search", "search:2")))
		test(f)
	})
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) settle(err error) {
	f.Helper()
	f.ok(err)
	time.Sleep(time.Minute)
}

func (f fixture) read(name string) *model.Release {
	f.Helper()
	release, err := actions.Reread(f.Context(), f.cluster, model.Ref{Namespace: "shop", Name: name})
	f.ok(err)
	return release
}

func (f fixture) plan(v verb.Verb, name, reason string) actions.Action {
	f.Helper()
	action, err := verb.Plan(f.Context(), f.cluster, verb.Request{Verb: v, Request: actions.Request{
		Release: model.Ref{Namespace: "shop", Name: name}, Override: actions.Override{Force: reason != "", Reason: reason},
	}})
	f.ok(err)
	return action
}

func (f fixture) apply(action actions.Action) error {
	return action.Apply(f.Context(), func(actions.Progress) {})
}

func (f fixture) waitForCart() error {
	ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
	defer cancel()
	_, err := verb.Wait(ctx, f.cluster, verb.WaitRequest{Release: model.Ref{Namespace: "shop", Name: "cart"}}, func(*model.Release) {})
	return err
}

func (f fixture) refused(action actions.Action, why string) {
	f.Helper()
	if err := f.apply(action); !errors.Is(err, actions.ErrRefused) || !strings.Contains(err.Error(), why) {
		f.Errorf("%s: got %v, want a refusal with %q", action.Plan().Verb, err, why)
	}
}

func TestNoPlanAppliesToARevisionThatCameAfterIt(t *testing.T) {
	simulate(t, func(f fixture) {
		var planned []actions.Action
		for _, v := range []verb.Verb{verb.Approve, verb.Abort, verb.Pause, verb.Promote} {
			planned = append(planned, f.plan(v, "cart", ""), f.plan(v, "search", ""))
		}
		planned = append(planned, f.plan(verb.Undo, "search", ""))
		f.settle(errors.Join(f.sim.SetImage("shop", "cart", "cart:3"), f.sim.SetRolloutImage("shop", "search", "search:3")))
		for _, action := range planned {
			f.refused(action, "since the plan was shown; nothing was written")
		}
	})
}

func TestAnApprovalOfAPauseCoversNoLaterStepOrRun(t *testing.T) {
	simulate(t, func(f fixture) {
		beforeRetry := f.plan(verb.Approve, "search", "")
		f.settle(f.apply(f.plan(verb.Abort, "search", "")))
		f.settle(f.apply(f.plan(verb.Retry, "search", "")))
		f.refused(beforeRetry, "another run")

		first, second := f.plan(verb.Approve, "search", ""), f.plan(verb.Approve, "search", "")
		f.settle(f.apply(first))
		f.refused(second, "it is at step 3, not 2")
	})
}

func TestAGateThatClosesLateOwnsUpToTheStepsThatPassed(t *testing.T) {
	simulate(t, func(f fixture) {
		f.settle(errors.Join(
			f.sim.AddApp(demo.App{Namespace: "shop", Name: "pay"}),
			f.sim.AddCanary(demo.Canary{Namespace: "shop", Name: "pay", Steps: []int{10, 20, 30, 40, 50, 60}, Hooks: []demo.Hook{
				{Name: "step", Type: demo.ConfirmTrafficIncrease, URL: demo.GateURL},
			}}),
		))
		f.settle(f.sim.SetImage("shop", "pay", "pay:2"))
		f.settle(f.apply(f.plan(verb.Approve, "pay", "")))

		slowly := func(progress actions.Progress) {
			if progress.Stage == 1 {
				time.Sleep(2 * time.Second)
			}
		}
		if err := f.plan(verb.Approve, "pay", "").Apply(f.Context(), slowly); !errors.Is(err, actions.ErrRefused) || !strings.Contains(err.Error(), "went on to step") {
			f.Errorf("got %v, with the canary at step %d", err, f.read("pay").Step)
		}
	})
}

func TestNothingMovesOntoACanaryOfNoPodsWithoutAReason(t *testing.T) {
	simulate(t, func(f fixture) {
		early := f.plan(verb.Approve, "cart", "")
		f.settle(f.sim.Scale("shop", "cart", 0))
		f.refused(early, "0 ready, 1 needed")
		f.refused(f.plan(verb.Approve, "cart", ""), "not-ready")
		f.refused(f.plan(verb.Promote, "cart", ""), "not-ready")
		f.ok(f.apply(f.plan(verb.Pause, "cart", "")))
		f.refused(f.plan(verb.Resume, "cart", ""), "not-ready")

		f.ok(f.apply(f.plan(verb.Resume, "cart", "it is a drill")))
		if !slices.ContainsFunc(f.read("cart").Events, func(e *model.Event) bool { return strings.HasSuffix(e.Message, "it is a drill") }) {
			f.Error("the reason is not among the release's Events")
		}
	})
}

func TestNoReasonReturnsTrafficToAStableSideOfNoPods(t *testing.T) {
	simulate(t, func(f fixture) {
		f.ok(f.apply(f.plan(verb.Pause, "cart", "")))
		f.settle(f.sim.Scale("shop", "cart-primary", 0))
		f.refused(f.plan(verb.Abort, "cart", ""), "not-listening")
		f.refused(f.plan(verb.Abort, "cart", "it is bad"), "not-ready")
	})
}

func TestAPlanWarnsOfGitOps(t *testing.T) {
	simulate(t, func(f fixture) {
		warned := func() bool {
			return slices.ContainsFunc(f.plan(verb.Pause, "cart", "").Plan().Findings, func(n actions.Finding) bool { return n.Name == "gitops" })
		}
		label := func(key, value string) {
			_, err := f.cluster.Patch(f.Context(), &f.read("cart").Meta, kube.Set(value, "metadata", "labels", key))
			f.ok(err)
		}
		label("kustomize.toolkit.fluxcd.io/name", "apps")
		before := warned()
		label("kustomize.toolkit.fluxcd.io/reconcile", "disabled")
		if after := warned(); !before || after {
			f.Errorf("warned while Flux delivers the Canary: %t; once it has opted out: %t", before, after)
		}
	})
}

func TestWaitTellsAnUndoFromAFailedPromotion(t *testing.T) {
	simulate(t, func(f fixture) {
		f.ok(f.apply(f.plan(verb.Abort, "cart", "")))
		f.settle(f.apply(f.plan(verb.Undo, "cart", "")))
		f.ok(f.waitForCart())
		if again := f.plan(verb.Undo, "cart", "").Plan(); len(again.Stages) > 0 {
			f.Errorf("a second undo would write: %v", again.Stages)
		}

		f.ok(f.apply(f.plan(verb.Pause, "cart", "")))
		f.settle(errors.Join(f.sim.SetImage("shop", "cart", "cart:never-ready"), f.sim.SetImage("shop", "cart-primary", "cart:never-ready")))
		if f.waitForCart() == nil {
			f.Error("a template whose pods never got ready counts as promoted")
		}
	})
}

func TestAForcedAbortFailsOnlyTheRevisionThatWasAborted(t *testing.T) {
	simulate(t, func(f fixture) {
		f.ok(f.apply(f.plan(verb.Pause, "cart", "")))
		f.ok(f.apply(f.plan(verb.Abort, "cart", "it is bad")))
		aborted := f.waitForCart()
		f.settle(f.sim.SetImage("shop", "cart", "cart:3"))
		if fixed := f.waitForCart(); !errors.Is(aborted, actions.ErrRefused) || !errors.Is(fixed, context.DeadlineExceeded) {
			f.Errorf("the aborted revision: %v; the next: %v", aborted, fixed)
		}
	})
}

// A tick that read the Canary as Waiting writes that phase back when it ends, over any other.
func TestResumeOutlastsSlowTicksThatQueueTheAbortedRevision(t *testing.T) {
	for slowTicks, wantSuspended := range map[int]bool{0: false, 3: false, 100: true} {
		simulate(t, func(f fixture) {
			f.settle(errors.Join(
				f.sim.AddApp(demo.App{Namespace: "shop", Name: "pay"}),
				f.sim.AddCanary(demo.Canary{Namespace: "shop", Name: "pay", Steps: []int{50}, Hooks: []demo.Hook{
					{Name: "start", Type: demo.ConfirmRollout, URL: demo.GateURL},
				}}),
			))
			f.settle(f.sim.SetImage("shop", "pay", "pay:2"))
			f.ok(f.apply(f.plan(verb.Abort, "pay", "it is bad")))

			left := slowTicks
			err := f.plan(verb.Resume, "pay", "").Apply(f.Context(), func(progress actions.Progress) {
				if left > 0 && strings.HasPrefix(progress.Detail, "Failed") {
					left--
					time.Sleep(20 * time.Second)
					f.ok(actions.RetryConflicts(f.Context(), func(ctx context.Context) error {
						return f.cluster.PatchStatus(ctx, &f.read("pay").Meta, kube.Set("Waiting", "status", "phase"))
					}))
				}
			})
			time.Sleep(time.Minute)
			switch r := f.read("pay"); {
			case wantSuspended && (!errors.Is(err, actions.ErrRefused) || !r.SuspendedByAbort || !r.Suspended):
				f.Errorf("after %d slow ticks: got %v, with the Canary %s; want it suspended again", slowTicks, err, r.Phase)
			case !wantSuspended && (err != nil || r.Suspended || r.Lifecycle != model.Failed):
				f.Errorf("after %d slow ticks: got %v, with the Canary %s; want it Failed", slowTicks, err, r.Phase)
			}
		})
	}
}
