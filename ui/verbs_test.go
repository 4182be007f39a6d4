package ui

import (
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
)

func TestEachKeyPlansItsVerbForWhatIsShown(t *testing.T) {
	failed, paused := crashing(), crashing()
	failed.Lifecycle, paused.Suspended = model.Failed, true
	for _, c := range []struct {
		key   string
		verb  verb.Verb
		shown *model.Release
	}{
		{"a", verb.Approve, waiting("search")},
		{"b", verb.Abort, harming()},
		{"r", verb.Retry, failed},
		{"p", verb.Pause, harming()},
		{"p", verb.Resume, paused},
		{"P", verb.Promote, harming()},
		{"u", verb.Undo, rollout()},
		{"R", verb.Restart, rollout()},
	} {
		want := verb.Request{Verb: c.verb, Request: actions.Request{Release: c.shown.Ref, Expected: actions.ExpectRevision(c.shown)}}
		if c.verb == verb.Approve {
			want.Expected = actions.Expect(c.shown)
		}
		for _, path := range [][]string{nil, {"enter"}} {
			h := start(t, synced(c.shown)).resize(160, 40).keys(path...).sees(c.key + " " + string(c.verb))
			if got := h.keys(c.key).settle().operator.request; got != want {
				t.Errorf("%v %s planned %+v, want %+v", path, c.key, got, want)
			}
		}
	}
}

func TestAnAbortIsThreeKeysFromLaunch(t *testing.T) {
	h := start(t, fleet()).keys("b").settle().keys("tab", "enter")
	if got := h.operator.request; h.task == nil || got.Verb != verb.Abort || got.Release != harming().Ref {
		t.Fatalf("planned %+v:\n%s", got, h.frame)
	}
}

func TestK9sHabitsWriteNothing(t *testing.T) {
	for _, path := range [][]string{nil, {"enter"}} {
		for _, b := range start(t, fleet()).keys(path...).bindings() {
			for _, name := range b.Keys() {
				if b.writes && slices.Contains(strings.Fields("y l d o v c n : / s ctrl+z"), name) {
					t.Errorf("%s writes", name)
				}
			}
		}
	}
}

func TestAVerbThatMakesNoSenseIsNotOfferedAndSaysWhy(t *testing.T) {
	start(t, synced(idle("ledger"))).resize(160, 40).lacks("b abort").lacks("R restart").
		keys("b").sees("no run to abort").keys("R").sees("Flagger has no restart")
	migration := harming()
	migration.Kind = model.KindMigration
	start(t, synced(migration)).lacks("p pause").keys("p").sees("not a Canary or a Rollout")
}

func blockedBy(names ...string) actions.Plan {
	plan := approval()
	for _, name := range names {
		plan.Findings = append(plan.Findings, actions.Finding{Severity: actions.Unsafe, Name: name, Overridable: name != "forbidden"})
	}
	return plan
}

func TestForceAsksForAReasonAndPlansAgain(t *testing.T) {
	shown := waiting("search")
	h := reviewingApproval(t, blockedBy("not-ready")).sees("▸[ Close ]", "[ Force… ]")
	h.keys("tab", "enter", "enter").sees("Type a reason first")
	h.operator.plan = approval()
	moved := waiting("search")
	moved.Step++
	h.show(synced(moved)).keys("INC-12", "enter").settle().sees("▸[ Cancel ]", "[ Approve ]")
	if got := h.operator.request; got.Override.Reason != "INC-12" || got.Expected != actions.Expect(shown) || h.task != nil {
		t.Fatalf("planned %+v", got)
	}
}

func TestAnAbortCanBeGivenAReasonWithoutForce(t *testing.T) {
	h := start(t, fleet()).keys("b").settle().sees("r reason").keys("r", "it leaks", "enter").settle()
	if got := h.operator.request; got.Verb != verb.Abort || got.Override != (actions.Override{Reason: "it leaks"}) || h.task != nil {
		t.Fatalf("planned %+v", got)
	}
}

func TestForceIsOfferedOnlyWhereItWouldHelp(t *testing.T) {
	reviewingApproval(t, blockedBy("not-listening")).sees("Force…")
	reviewingApproval(t, blockedBy("not-ready", "forbidden")).lacks("Force…")
	reviewingApproval(t, approval()).lacks("Force…")
	reviewingApproval(t, blockedBy("not-ready")).keys("tab", "enter", "why", "enter").settle().sees("Blocked").lacks("Force…")
}

func TestGatesSayWhoAnswersThem(t *testing.T) {
	r := waiting("search")
	r.Gates = []model.Gate{
		{Name: "ready", Type: model.GateTrafficIncrease, Handler: model.HandlerReadiness, State: model.GateClosed, Waiting: true},
		{Name: "start", Type: model.GatePreRollout, Handler: model.HandlerSignalbox, State: model.GatePassed, ApprovedBy: "on-call"},
	}
	h := start(t, synced(r)).keys("enter").sees("opens once the canary is ready", "approved by on-call").lacks("cannot operate").lacks("a approve")
	if strings.Index(h.frame, "pre-rollout") > strings.Index(h.frame, "✓ 1") {
		t.Fatalf("pre-rollout is not before the first step:\n%s", h.frame)
	}
}
