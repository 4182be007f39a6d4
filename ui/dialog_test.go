package ui

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

func reviewingApproval(t *testing.T, plan actions.Plan) *harness {
	t.Helper()
	h := start(t, synced(waiting("search")))
	h.operator.plan = plan
	return h.keys("a").settle()
}

func TestOnlyTheVerbsButtonApplies(t *testing.T) {
	empty := approval()
	empty.Stages = nil
	for _, c := range []struct {
		name    string
		plan    actions.Plan
		keys    []string
		applies bool
	}{
		{"tab", approval(), []string{"tab", "enter"}, true},
		{"right", approval(), []string{"right", "right", "enter"}, true},
		{"Y", approval(), []string{"Y"}, true},
		{"Y on a blocked plan", refusal(), []string{"Y", "esc"}, false},
		{"the default", approval(), []string{"enter"}, false},
		{"y", approval(), []string{"y", "enter"}, false},
		{"there and back", approval(), []string{"right", "left", "enter"}, false},
		{"esc", approval(), []string{"tab", "esc"}, false},
		{"a blocked plan", refusal(), []string{"tab", "enter"}, false},
		{"an empty plan", empty, []string{"right", "enter"}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := reviewingApproval(t, c.plan).keys(c.keys...)
			if applied := h.task != nil; applied != c.applies || (h.modal != nil) != c.applies {
				t.Fatalf("applied is %t, want %t:\n%s", applied, c.applies, h.frame)
			}
		})
	}
}

func TestKeysTypedBeforeThePlanDoNotConfirmIt(t *testing.T) {
	start(t, synced(waiting("search"))).keys("a", "tab", "Y").settle().sees("▸[ Cancel ]")
}

func TestTheTargetIsFrozenAtTheKeyPress(t *testing.T) {
	shown := waiting("search")
	h := start(t, synced(shown)).keys("a")
	h.show(synced(waiting("other"), waiting("search"))).settle()
	if got := h.operator.request; got.Release != shown.Ref || got.Expected != actions.Expect(shown) {
		t.Fatalf("planned for %v, not for the release as it was shown", got)
	}
}

func TestALatePlanDoesNotFillAnotherDialog(t *testing.T) {
	h := start(t, synced(waiting("search"), waiting("other"))).keys("a")
	late := h.pending
	h.keys("esc", "j", "a").send(late()).sees("Approve Canary shop/other", "Reading the cluster").lacks("[ Approve ]")
}

func TestAPlanCannotBeConfirmedOnStaleDataOrATinyScreen(t *testing.T) {
	h := reviewingApproval(t, approval()).keys("tab")
	h.resize(30, 8).keys("enter").resize(80, 24)
	h.show(stale()).keys("enter").sees("The data is stale")
	if h.task != nil {
		t.Fatal("it applied the plan")
	}
}

func TestARefusalForStaleDataGoesWhenTheClusterIsBack(t *testing.T) {
	start(t, stale()).keys("a").show(stale()).sees("The data is stale").show(synced(waiting("search"))).lacks("The data is stale")
}

func TestApproveSaysWhyItCannot(t *testing.T) {
	foreign := waiting("search")
	foreign.Gates[0].Handler, foreign.Gates[0].URL = model.HandlerForeign, "https://cab.example/ok"
	for why, snapshot := range map[string]*model.Snapshot{
		"No release is selected":    synced(),
		"pay/ledger is not waiting": synced(idle("ledger")),
		"https://cab.example/ok":    synced(foreign),
		"The data is stale":         stale(),
	} {
		if h := start(t, snapshot).keys("a").sees(why); h.modal != nil {
			t.Errorf("a dialog opened although %s", why)
		}
	}
	for _, key := range []string{"a", "m"} {
		h := start(t, synced(waiting("search")))
		h.state.options.ReadOnly = "started with --readonly"
		h.keys(key).sees("Read-only: started with --readonly").keys("j").lacks("Read-only:")
	}
}

func TestEscStopsApplyAndWaitsForIt(t *testing.T) {
	cleanedUp := make(chan struct{})
	h := reviewingApproval(t, approval())
	h.operator.apply = func(ctx context.Context, report actions.Reporter) error {
		report(actions.Progress{Stage: 1, Detail: "still Waiting"})
		<-ctx.Done()
		<-cleanedUp
		return errors.New("stopped, and closed the gate")
	}
	h.keys("tab", "enter").step().keys("enter", "q").sees("▸ See the Canary move on · still Waiting", "Applying")
	h.keys("esc", "esc", "enter").sees("Stopping").lacks("[ Close ]")
	close(cleanedUp)
	h.settle().sees("stopped, and closed the gate", "[ Close ]").keys("enter").lacks("[ Close ]")
	if err := h.shutDown(); err != nil {
		t.Fatalf("an error that was shown is returned too: %v", err)
	}
}

func TestReportingNeverWaitsForTheScreen(t *testing.T) {
	h := reviewingApproval(t, approval())
	h.operator.apply = func(_ context.Context, report actions.Reporter) error {
		for i := range 10_000 {
			report(actions.Progress{Stage: i%5 - 1})
		}
		return nil
	}
	if err := h.keys("tab", "enter").task.wait(); err != nil {
		t.Fatal(err)
	}
	h.settle().sees(approval().Outcome)
}

func TestALongPlanScrollsAndItsOutcomeIsInView(t *testing.T) {
	plan := approval()
	plan.Stages = append(slices.Repeat([]string{"Wait"}, 40), "Verify")
	h := reviewingApproval(t, plan).sees("more below", "[ Approve ]").lacks("Verify")
	h.keys("G").sees("Verify").lacks("more below")
	h.keys("g", "tab", "enter").settle().sees(plan.Outcome)
}
