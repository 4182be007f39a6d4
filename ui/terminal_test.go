package ui

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

func TestCopySendsOSC52(t *testing.T) {
	var sent strings.Builder
	h := start(t, fleet())
	h.state.options.Output = &sent
	h.keys("c").settle()
	if want := "\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte("cart")) + "\a"; sent.String() != want {
		t.Fatalf("sent %q, want %q", sent.String(), want)
	}
}

func TestOnlyAChangeAlerts(t *testing.T) {
	var al alerter
	healthy, unknown := running("shop", "cart", ready(1, 1, 1), ready(1, 1, 1)), unreadable("stale", model.Gap{})
	for i, c := range []struct {
		what     string
		snapshot *model.Snapshot
		alerts   int
	}{
		{"syncing", &model.Snapshot{Sources: 2, Pending: 1}, 0},
		{"harming at start-up", synced(harming()), 0},
		{"waiting at start-up, and read late", synced(harming(), waiting("search")), 0},
		{"stale", synced(unknown), 0},
		{"the same after stale", synced(harming()), 0},
		{"recovered", synced(healthy), 0},
		{"harming again", synced(harming()), 1},
		{"recovered", synced(healthy), 0},
		{"flapping", synced(harming()), 0},
		{"waiting", synced(waiting("cart")), 1},
		{"still waiting", synced(waiting("cart")), 0},
	} {
		if got := al.observe(c.snapshot, now().Add(time.Duration(i)*time.Second)); len(got) != c.alerts {
			t.Errorf("%s: %d alerts, want %d", c.what, len(got), c.alerts)
		}
	}
}

func TestAnAlertIsOnlyText(t *testing.T) {
	got := alertSequence("a\a\x1b]52;c;x\u009c✗購")
	if want := "\x1b]9;signalbox: a??]52;c;x?X??\a\a"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestStatesLookDifferentInASCII(t *testing.T) {
	marks := map[string]bool{}
	for _, style := range stateStyles() {
		marks[text.ToASCII(style.glyph)] = true
	}
	if len(marks) != len(stateStyles()) {
		t.Fatalf("the states share marks: %v", marks)
	}
}
