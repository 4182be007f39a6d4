package ui

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

func halfDone(phase string) *model.Release {
	r := running("shop", "checkout.migration", ready(3, 3, 3), ready(1, 3, 0))
	r.Kind, r.Phase, r.State, r.Summary = model.KindMigration, phase, model.StateWaiting, "half done"
	r.Migration = &model.Migration{Release: r.Sibling(model.KindCanary, "checkout"), Eject: phase == "Ejecting", ResumeNeedsFile: true, UndoNeedsFile: true}
	return r
}

func (h *harness) askedForAPath() *harness { return h.keys("m").settle().keys("G", "enter") }

func TestMigrateToAGeneratedManifestAndUndoIt(t *testing.T) {
	h := start(t, fleet()).keys("m").settle().sees("▸ shop/checkout", "3/3 ready")
	h.keys("enter", "j", "enter").settle().sees("kind: Rollout")
	h.keys("enter", "http://shop.test/", "enter").settle()
	if got := h.operator.migration; string(got.Manifest) != "kind: Rollout\n" || got.Probe != "http://shop.test/" || got.Undo {
		t.Fatalf("planned %+v", got)
	}
	// Another plan in between must not lose the only copy.
	h.keys("esc", "e", "enter").settle()
	h.keys("esc").show(synced(halfDone("Migrating"))).sees(howToResume)
	h.keys("m").settle().keys("j").sees("▸ Undo the migration of shop/checkout").keys("enter", "enter").settle()
	if got := h.operator.migration; string(got.Manifest) != "kind: Rollout\n" || !got.Undo || got.Release != "checkout" {
		t.Fatalf("planned %+v", got)
	}
}

func TestAPathIsAskedForOnlyIfTheJournalLacksTheManifest(t *testing.T) {
	r := halfDone("Migrating")
	r.Migration.UndoNeedsFile = false
	h := start(t, synced(r)).keys("m").settle().keys("enter").sees("Path of the manifest")
	h.keys("esc", "m").settle().keys("j", "enter").sees("Undo: Migrate shop/checkout", "A URL to probe").keys("enter").settle()
	if got := h.operator.migration; got.Path != "" || !got.Undo || got.Release != "checkout" {
		t.Fatalf("planned %+v", got)
	}
	r.Migration.ResumeNeedsFile = false
	start(t, synced(r)).keys("m").settle().keys("enter").sees("A URL to probe")
}

func TestAPickerTruncatesDetailsBeforeLabels(t *testing.T) {
	h := start(t, fleet()).resize(60, 24).keys("m").settle().sees("▸ shop/checkout ")
	h.keys("enter").sees("▸ A Canary, for Flagger ", "A Rollout, for Argo Rollouts  generated")
}

func TestEjectAndResumeIt(t *testing.T) {
	h := start(t, fleet()).keys("e", "enter").settle()
	if got := h.operator.migration.Eject; got != harming().Ref {
		t.Fatalf("planned to eject %v", got)
	}
	h.keys("esc").show(synced(halfDone("Ejecting"))).keys("m").settle().keys("enter", "enter").settle()
	if got := h.operator.migration; got.Eject.Path() != "shop/checkout" || got.Undo {
		t.Fatalf("planned %+v", got)
	}
}

func TestALossIsShownAndCanBeForced(t *testing.T) {
	h := start(t, fleet())
	h.operator.plan.Findings = []actions.Finding{{
		Severity: actions.Unsafe, Name: "lost-port", Overridable: true, Diff: []string{"- port 9090"},
	}}
	h.keys("e", "enter").settle().sees("- port 9090", "[ Force… ]").keys("tab", "enter", "unused", "enter").settle()
	if got := h.operator.migration.Override.Reason; got != "unused" {
		t.Fatalf("forced with the reason %q", got)
	}
}

func TestAMigrationShowsBothSidesAndItsProbe(t *testing.T) {
	h := start(t, fleet())
	h.operator.plan.Subject, h.operator.plan.Release = "Canary shop/checkout", halfDone("Ejecting").Migration.Release
	h.operator.apply = func(_ context.Context, report actions.Reporter) error {
		report(actions.Progress{Counter: "probe: 40 ok, 0 failed"})
		return nil
	}
	h.keys("e", "enter").settle().keys("tab", "enter").settle().show(synced(halfDone("Ejecting")))
	h.sees("old pods 3/3 ready · new pods 1/3 ready · probe: 40 ok, 0 failed")
}

func TestMigrateKeepsThePathAfterAFailure(t *testing.T) {
	h := start(t, fleet())
	h.operator.planErr = errors.New("no such file")
	h.askedForAPath().keys(".bak", "enter", "enter").settle().sees("no such file", "[ Close ]")
	if got := h.operator.migration.Path; got != "canary.yaml.bak" {
		t.Fatalf("planned for %q", got)
	}
	h.keys("enter").askedForAPath().sees("> canary.yaml.bak")
}

func TestMigrateExpandsHome(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	h := start(t, fleet())
	h.state.options.Manifest = ""
	h.askedForAPath().keys("enter").sees("Type a path first").keys("~/canary.yaml", "enter", "enter").settle()
	if got, want := h.operator.migration.Path, filepath.Join(home, "canary.yaml"); got != want {
		t.Fatalf("planned for %q, want %q", got, want)
	}
}
