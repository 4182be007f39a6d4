package ui

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
)

func inContext(context string, snapshot *model.Snapshot) model.Part {
	for _, r := range snapshot.Releases {
		r.Context = context
	}
	return model.Part{Context: context, Snapshot: snapshot, Listed: true}
}

// threeClusters has shop/search waiting in eu and in us, shop/cart harming in us, and ap unreachable.
func threeClusters(t *testing.T) (h *harness, eu, us *fakeOperator) {
	t.Helper()
	eu, us = &fakeOperator{plan: approval()}, &fakeOperator{plan: approval()}
	h = start(t, synced())
	h.state.options.Members = []Connection{{Context: "eu", Operator: eu}, {Context: "us", Operator: us}, {Context: "ap", Operator: &fakeOperator{}}}
	return h.show(model.Merge([]model.Part{
		inContext("eu", synced(waiting("search"))), inContext("us", synced(harming(), waiting("search"))),
		inContext("ap", model.Unreadable(model.CauseUnreachable, "it did not answer")),
	})), eu, us
}

func TestAWriteGoesToTheClusterOfItsRelease(t *testing.T) {
	h, eu, us := threeClusters(t)
	h.sees("3 clusters", "ap unreachable · eu live · us live", "CLUSTER", "shop/cart in us")
	h.keys("jja").settle()
	// The fleet's order changes under the dialog.
	h.show(model.Merge([]model.Part{inContext("eu", synced(waiting("search"))), inContext("us", synced())})).keys("rwhy", "enter").settle()
	if eu.request.Verb != "" || us.request.Verb != verb.Approve || us.request.Override.Reason != "why" {
		t.Errorf("eu was asked %+v, and us %+v", eu.request, us.request)
	}
}

func TestOnlyTheClusterThatIsStaleOrReadOnlyTakesNoWrites(t *testing.T) {
	h, _, us := threeClusters(t)
	h.state.options.Members[0].ReadOnly = "the config file says so"
	h.keys("ja").sees("Read-only: the config file says so")
	old := synced(waiting("search"))
	old.StaleSince = ago(40)
	h.state.options.Members[0].ReadOnly = ""
	h.show(model.Merge([]model.Part{inContext("eu", old), inContext("us", synced(waiting("search")))}))
	h.sees("eu stale 40s").keys("a").sees("writes are off").keys("ja").settle()
	if us.request.Verb != verb.Approve {
		t.Errorf("us was asked %+v", us.request)
	}
}

func TestWhichVersionRunsWhere(t *testing.T) {
	h, _, _ := threeClusters(t)
	h.keys("v").sees("eu  not there", "us  cart:1.8.2 → cart:1.9.0  harming at 40%", "ap  ? unreachable")
	h.keys("j", "enter").sees("us · all namespaces", "shop/cart")
}

func TestMarkedReleasesAreApprovedTogether(t *testing.T) {
	h, eu, us := threeClusters(t)
	us.apply = func(context.Context, actions.Reporter) error { return actions.Refuse("it moved on") }
	h.keys("j  ").sees("a approve 2").keys("a").settle().sees("Approve 2 of 2 releases", "eu, us", "1. shop/search in eu: ", "2. shop/search in us: ")
	h.keys("Y").settle().sees("✓ shop/search in eu", "✗ shop/search in us: refused: it moved on")
	for name, operator := range map[string]*fakeOperator{"eu": eu, "us": us} {
		if operator.request.Expected != actions.Expect(waiting("search")) {
			t.Errorf("%s was asked %+v", name, operator.request)
		}
	}
	h.keys("esc").lacks("approve 2")
}

func TestAMarkedReleaseThatIsRefusedIsLeftOut(t *testing.T) {
	h, eu, us := threeClusters(t)
	eu.plan = refusal()
	eu.apply = func(context.Context, actions.Reporter) error { return errors.New("it was applied") }
	applied := false
	us.apply = func(context.Context, actions.Reporter) error {
		applied = true
		return nil
	}
	h.keys("j  a").settle().sees("Approve 1 of 2 releases", "shop/search in eu: left out: ").keys("Y").settle().lacks("it was applied")
	if !applied {
		t.Error("the other was not approved")
	}
}

func TestMarkedReleasesThatAreAllRefusedAreNotCalledDone(t *testing.T) {
	h, eu, us := threeClusters(t)
	eu.plan, us.plan = refusal(), refusal()
	h.keys("j  a").settle().sees("Approve 0 of 2 releases", "Blocked: nothing was written").lacks("It is done")
}

func TestAMarkThatTheFilterHidesDoesNotCount(t *testing.T) {
	h, _, _ := threeClusters(t)
	h.keys("j  /eu", "enter").sees("a approve 1")
}

func TestAWriteCanBeLeftRunning(t *testing.T) {
	h, finish := start(t, fleet()), make(chan error)
	h.operator.apply = func(context.Context, actions.Reporter) error { return <-finish }
	h.keys("ja").settle().keys("Y")
	running := h.pending
	h.keys("W").sees("▸ Approve Canary shop/search: 1/", "· W").keys("k", "enter").sees("shop/cart", "▸ Approve")
	h.keys("W").sees("Applying").keys("W")
	finish <- actions.Refuse("it moved on")
	h.send(running()).sees("✗ Approve Canary shop/search: refused: it moved on")
	h.keys("W").sees("✗ refused: it moved on").keys("esc").lacks("it moved on")
}

func TestQuittingWaitsForEveryWrite(t *testing.T) {
	h, cleanUp := start(t, fleet()), make(chan struct{})
	h.operator.apply = func(ctx context.Context, _ actions.Reporter) error {
		<-ctx.Done()
		<-cleanUp
		return actions.ErrInterrupted
	}
	h.keys("ja").settle().keys("YW", "a").step().keys("YW")
	if cmd := (quitMsg{}).update(h.app); cmd != nil {
		t.Error("it quit before the writes had cleaned up")
	}
	close(cleanUp)
	if err := h.shutDown(); err == nil || strings.Count(err.Error(), "interrupted") != 2 {
		t.Errorf("got %v", err)
	}
}

func TestTheCursorStaysOnTopUntilAKeyMovesIt(t *testing.T) {
	h := start(t, synced(idle("ledger"))).show(fleet()).sees("▸ ✗ shop/cart")
	h.keys("j").show(synced(waiting("search"), idle("ledger"))).show(fleet()).sees("▸ ◆ shop/search")
}

func TestTheFilterFindsImages(t *testing.T) {
	start(t, fleet()).keys("/search:1.9", "enter").sees("shop/search", "1 of 4")
}

func TestAMigrationStaysInTheClusterWhereItWasBegun(t *testing.T) {
	h, eu, us := threeClusters(t)
	parts := func(inEU ...*model.Release) *model.Snapshot {
		return model.Merge([]model.Part{inContext("eu", synced(append(inEU, halfDone("Ejecting"))...)), inContext("us", synced(harming()))})
	}
	h.show(parts()).keys("m").settle().sees("Migrate in us").lacks("Resume the eject")
	// Another cluster's release comes to the top, where the cursor is.
	h.show(parts(harming())).keys("enter", "enter").settle().keys("enter", "enter").settle()
	if eu.migration.Manifest != nil || us.migration.Manifest == nil {
		t.Errorf("eu was asked %+v, and us %+v", eu.migration, us.migration)
	}
}

func TestAMigrationIsOfferedInItsContextsOwnNamespace(t *testing.T) {
	h, _, us := threeClusters(t)
	h.state.options.Members[1].Namespace = "shop"
	if h.keys("m").settle().sees("Migrate in us"); us.searched != "shop" {
		t.Errorf("it looked in %q", us.searched)
	}
}
