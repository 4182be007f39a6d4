package recording

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/signalbox-console/signalbox/model"
)

func hazard(severity model.Severity, since int) model.Hazard {
	return model.Hazard{Code: model.EmptyBackend, Severity: severity, Since: second(since), Message: "no pods"}
}

func TestSpansHaveAStartAndAnEnd(t *testing.T) {
	last := snapshot(30, release("web", hazard(model.Warning, 28)))
	last.Hazards = []model.Hazard{hazard(model.Critical, 27)}
	recovering := hazard(model.Critical, 1)
	recovering.Cause = "a pod is starting"
	r := recorded(t,
		snapshot(0, release("cart")),
		snapshot(3, release("cart", hazard(model.Warning, 1))),
		snapshot(4, release("cart", hazard(model.Critical, 1))),
		snapshot(5, release("cart", recovering)),
		snapshot(6, release("cart", hazard(model.Warning, 1))),
		snapshot(9, release("cart")),
		snapshot(22, release("cart", hazard(model.Critical, 20))),
		last,
	)
	want := []model.HazardSpan{
		{Hazard: hazard(model.Critical, 1), Release: canary("cart"), Raised: second(3), Until: second(9)},
		{Hazard: hazard(model.Critical, 20), Release: canary("cart"), Raised: second(22), Until: second(30)},
		{Hazard: hazard(model.Critical, 27), Raised: second(30)},
		{Hazard: hazard(model.Warning, 28), Release: canary("web"), Raised: second(30)},
	}
	if d := diff(want, r.Spans()); d != "" {
		t.Error(d)
	}
	if ended, open := r.Length(want[0]), r.Length(want[3]); ended != "8s" || open != "at least 3s" {
		t.Errorf("the lengths are %q and %q", ended, open)
	}
	if cart := r.Sum().Find(canary("cart")); len(cart.Hazards) != 2 {
		t.Errorf("the sum has %+v for a release that was deleted", cart)
	}
}

func TestASourceThatSyncsDuringTheWatchLeavesNoGap(t *testing.T) {
	hasGap := func(cause model.Cause, pending int) bool {
		r := release("cart")
		r.Unknown = []model.Gap{{Source: "traefikservices", Cause: cause}}
		between := snapshot(1, r)
		between.Pending = pending
		return len(recorded(t, snapshot(0), between, snapshot(2, release("cart"))).Sum().Releases[0].Unknown) > 0
	}
	if hasGap(model.CauseSyncing, 1) || !hasGap(model.CauseStale, 0) || !hasGap(model.CauseStale, 1) {
		t.Fatal("only stale data should count")
	}
}

func TestNarrowFollowsAReleaseOutOfTheSelection(t *testing.T) {
	picked := release("cart")
	picked.Labels = model.Labels{"team": "shop"}
	r := recorded(t, snapshot(0, picked, release("web")), snapshot(1, release("cart"))).
		Narrow(func(r *model.Release) bool { return len(r.Labels) > 0 }, func(model.Hazard) bool { return true })
	if first, last := r.Snapshot(0).Releases, r.Last().Releases; len(first) != 1 || len(last) != 0 {
		t.Fatalf("%d releases at first, and %d at last", len(first), len(last))
	}
}

func TestTheRecentPastIsAnExactTail(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		snapshots, recent := history(t), NewRecent(origin())
		recent.Add(&model.Snapshot{Sources: 5, Pending: 1})
		if recent.Until(second(0)) != nil {
			t.Fatal("something is kept from before the first synced snapshot")
		}
		for _, s := range snapshots {
			recent.Add(s)
		}
		horizon := rapid.IntRange(0, len(snapshots)).Draw(t, "horizon")
		var file bytes.Buffer
		must(t, recent.Until(second(horizon).Add(RecentSpan)).Write(&file))
		r, err := Read(&file)
		must(t, err)
		tail := snapshots[max(0, horizon-1):]
		if r.Len() != len(tail) || !r.Time(0).Equal(second(horizon)) {
			t.Fatalf("%d frames from %s, want %d from second %d", r.Len(), r.Time(0), len(tail), horizon)
		}
		for i, want := range tail {
			if d := diff(want.Releases, r.Snapshot(i).Releases); d != "" {
				t.Fatalf("frame %d:\n%s", i, d)
			}
		}
	})
}

func thousand() *model.Snapshot {
	s := snapshot(0)
	for i := range 1000 {
		s.Releases = append(s.Releases, release(fmt.Sprint("app-", i)))
	}
	return s
}

// churned has a new pointer for some releases.
func churned(before *model.Snapshot, round, count int) *model.Snapshot {
	next := *before
	next.At, next.Releases = before.At.Add(time.Millisecond), slices.Clone(before.Releases)
	for i := range count {
		at := (round*count + i) % len(next.Releases)
		next.Releases[at] = new(*next.Releases[at])
	}
	return &next
}

func TestTheRecentPastStaysFlatUnderChurn(t *testing.T) {
	recent, s := NewRecent(origin()), thousand()
	for round := range 300 {
		s = churned(s, round, 100)
		recent.Add(s)
	}
	held := len(recent.oldest)
	for _, f := range recent.ring {
		held += len(f.Releases)
	}
	if held != 1000+RecentChanges || !slices.Contains(recent.Until(s.At).Last().Releases, s.Releases[999]) {
		t.Fatalf("it holds %d releases after 30,000 changes", held)
	}
}

func BenchmarkRecentAdd(b *testing.B) {
	recent, s := NewRecent(origin()), thousand()
	for round := 0; b.Loop(); round++ {
		s = churned(s, round, 8)
		recent.Add(s)
	}
}
