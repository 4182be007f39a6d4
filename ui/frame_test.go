package ui

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

var update = flag.Bool("update", false, "rewrite the golden frames and docs/keys.md")

// TestMain seeds the property tests. -rapid.seed still picks another seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func matchFile(t testing.TB, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), got); diff != "" {
		t.Errorf("%s is out of date; `go test ./ui -update` rewrites it (-want +got):\n%s", path, diff)
	}
}

func (h *harness) matches(golden string) *harness {
	h.tb.Helper()
	var trimmed strings.Builder
	for row := range strings.SplitSeq(h.View(), "\n") {
		trimmed.WriteString(strings.TrimRight(row, " ") + "\n")
	}
	matchFile(h.tb, filepath.Join("testdata", golden+".golden"), trimmed.String())
	return h
}

func TestGoldenFrames(t *testing.T) {
	const escapes = "a\x1b[2J\x1b]0;x\a\u202eb\u009b\nc"
	syncing := &model.Snapshot{Sources: 8, Pending: 5, Releases: []*model.Release{idle("ledger")}}
	press := func(keys ...string) func(*harness) { return func(h *harness) { h.keys(keys...) } }
	coloured := func(h *harness) { h.theme = text.Theme{Attributes: true, Colours: true} }
	confirm := func(h *harness) { h.keys("j", "a").settle().keys("tab", "enter").settle() }

	for _, c := range []struct {
		name          string
		snapshot      *model.Snapshot
		width, height int
		act           func(*harness)
	}{
		{"fleet", fleet(), 80, 24, press()},
		{"fleet-large", fleet(), 120, 40, press("j")},
		{"fleet-smallest", fleet(), 40, 12, press()},
		{"fleet-coloured", fleet(), 120, 16, coloured},
		{"fleet-filter", fleet(), 80, 24, press("/!shop")},
		{"fleet-no-match", fleet(), 80, 24, press("/nothing", "enter")},
		{"fleet-scrolled", thousand(), 80, 24, press("G")},
		{"fleet-empty", synced(), 80, 24, press()},
		{"fleet-connecting", &model.Snapshot{}, 80, 24, press()},
		{"fleet-syncing", syncing, 80, 24, press()},
		{"fleet-forbidden", forbidden(), 80, 24, press()},
		{"fleet-stale", stale(), 80, 24, press("a")},
		{"fleet-wide-runes", synced(withText("購物車サービス"), idle("ledger")), 80, 24, press()},
		{"fleet-ascii", fleet(), 80, 16, func(h *harness) { h.theme.ASCII = true }},
		{"inbox", synced(harming(), waiting("search"), halfDone("Migrating")), 80, 24, press("i")},
		{"too-small", fleet(), 20, 5, press()},
		{"release", fleet(), 80, 24, press("enter")},
		{"release-large", fleet(), 120, 40, press("enter", "x")},
		{"release-coloured", fleet(), 120, 24, func(h *harness) { coloured(h.keys("enter")) }},
		{"release-waiting", fleet(), 80, 24, press("j", "enter")},
		{"release-huge", synced(huge()), 80, 24, press("enter")},
		{"release-forbidden", forbidden(), 80, 24, press("enter")},
		{"release-escapes", synced(withText(escapes)), 80, 24, press("enter")},
		{"release-rollout", synced(rollout()), 100, 40, func(h *harness) { h.keys("enter").measured() }},
		{"release-crashing", synced(crashing()), 80, 24, func(h *harness) { h.keys("enter").measured() }},
		{"fleet-traffic", measuredFleet(), 80, 24, press()},
		{"inbox-traffic", measuredFleet(), 80, 24, press("i")},
		{"release-traffic", measuredFleet(), 80, 24, press("enter")},
		{"release-traffic-large", measuredFleet(), 140, 40, press("enter")},
		{"release-traffic-ascii", measuredFleet(), 80, 40, func(h *harness) { h.keys("enter").theme.ASCII = true }},
		{"dialog-traffic", measuredFleet(), 80, 24, func(h *harness) {
			h.operator.plan = failingRefusal()
			h.keys("a").settle()
		}},
		{"fleet-warnings", warned(), 80, 24, press()},
		{"objects", synced(crashing()), 80, 24, func(h *harness) { h.keys("enter", "ojjjjjjj").measured() }},
		{"logs", synced(crashing()), 80, 24, func(h *harness) { h.keys("enter", "l").settle() }},
		{"yaml-coloured", fleet(), 80, 16, func(h *harness) { coloured(h.keys("enter", "y").settle().keys("/NAME", "enter")) }},
		{"diff", fleet(), 80, 16, func(h *harness) { h.keys("enter", "d").settle() }},
		{"help", forbidden(), 80, 24, press("?")},
		{"picker", fleet(), 80, 24, func(h *harness) { h.keys("m").settle() }},
		{"prompt", fleet(), 80, 24, func(h *harness) { h.keys("m").settle().keys("G", "enter") }},
		{"dialog-planning", fleet(), 80, 24, press("j", "a")},
		{"dialog-plan", fleet(), 80, 24, func(h *harness) { h.keys("j", "a").settle() }},
		{"dialog-blocked", fleet(), 80, 24, func(h *harness) {
			h.operator.plan = refusal()
			h.keys("j", "a").settle()
		}},
		{"dialog-failed", fleet(), 80, 24, func(h *harness) {
			h.operator.apply = func(_ context.Context, report actions.Reporter) error {
				report(actions.Progress{Stage: 0, Done: true, Detail: "on 2 of 2 pods"})
				report(actions.Progress{Stage: 1, Detail: "still Waiting"})
				return actions.CannotTell("the Canary did not move on")
			}
			confirm(h)
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := start(t, c.snapshot).resize(c.width, c.height)
			c.act(h)
			h.draw()
			h.matches(c.name)
		})
	}
}

func TestEveryFrameFitsAndIsOnlyText(t *testing.T) {
	pieces := []string{"a", "cart-canary", " ", "  ", "購", "物車", "e\u0301", "👩‍🚀", "\x1b[31m", "\u202e", "\n", "\xff", strings.Repeat("x", 70)}
	keys := []string{"j", "k", "G", "pgdown", "enter", "esc", "x", "?", "/", "!", "a", "m", "tab", "left", "購", "o", "y", "d", "n", "v", "i", ":", "e", "N", "ctrl+z"}
	rapid.Check(t, func(rt *rapid.T) {
		words := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12).Draw(rt, "words"), "")
		snapshot := synced(withText(words), waiting(words), huge(), rollout(), failing())
		snapshot.Unknown = []model.Gap{{Source: words, Detail: words}}
		h := start(t, snapshot)
		h.state.options.Context, h.state.options.Manifest = words, words
		h.inspector.text, h.theme.ASCII = words, rapid.Bool().Draw(rt, "ascii")
		h.operator.plan = actions.Plan{
			Verb: words, Subject: words, Outcome: words, Stages: []string{words},
			Facts:    []actions.Fact{{Label: words, Value: words}},
			Findings: []actions.Finding{{Name: words, Message: words, Fix: words}},
		}
		for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 1, 15).Draw(rt, "keys") {
			width, height := rapid.IntRange(1, 200).Draw(rt, "width"), rapid.IntRange(1, 60).Draw(rt, "height")
			rows := strings.Split(h.resize(100, 30).keys(key).settle().resize(width, height).View(), "\n")
			if len(rows) > height {
				rt.Fatalf("%d rows in a height of %d", len(rows), height)
			}
			for _, row := range rows {
				if ansi.StringWidth(row) > width || row != model.Printable(row) || (h.theme.ASCII && len(row) != ansi.StringWidth(row)) {
					rt.Fatalf("row %q is not plain text within %d cells", row, width)
				}
			}
		}
	})
}

func TestClockTicksOnlyForAnAgeOnScreen(t *testing.T) {
	snapshot := thousand()
	snapshot.Releases = append(snapshot.Releases, waiting("search"))
	h := start(t, snapshot)
	if h.ticking {
		t.Fatal("it ticks for an age that is scrolled out of view")
	}
	if !h.keys("G").ticking {
		t.Fatal("it does not tick for an age in view")
	}
	if h.draw() != nil {
		t.Fatal("it started a second timer")
	}
	if h.keys("g").send(tickMsg{}).ticking {
		t.Fatal("it still ticks after the age has left the screen")
	}
}

func BenchmarkFleetSnapshot(b *testing.B) {
	snapshots := []*model.Snapshot{thousand(), thousand()}
	h := start(b, snapshots[1]).resize(160, 45).keys("G")
	for i := 0; b.Loop(); i++ {
		h.show(snapshots[i%2])
	}
}

func BenchmarkHugeRelease(b *testing.B) {
	h := start(b, synced(huge())).resize(160, 45).keys("enter", "x")
	for b.Loop() {
		h.draw()
	}
}
