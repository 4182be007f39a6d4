package ui

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/kube/offline/recording"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// replaying opens 100 seconds in which cart is harming from the 59th to the 80th.
func replaying(t *testing.T) *harness {
	t.Helper()
	cart, other := running("shop", "cart", ready(4, 4, 3), ready(2, 2, 2)), waiting("search")
	recent := recording.NewRecent(recording.Origin{})
	for _, frame := range []struct {
		ago      int
		releases []*model.Release
	}{
		{100, []*model.Release{waiting("search"), cart}},
		{70, []*model.Release{other, cart}},
		{39, []*model.Release{harming(), other}},
		{20, []*model.Release{other, cart}},
	} {
		recent.Add(&model.Snapshot{At: ago(frame.ago), Sources: 8, Releases: frame.releases})
	}
	options := Options{Origin: OriginRecording, Recording: recent.Until(now()), Connection: Connection{Context: "prod-eu", Archive: fakeArchive{}}}
	// The wall clock is years later, and must not show.
	h := &harness{app: newApp(t.Context(), options, text.Theme{}, func() time.Time { return now().AddDate(3, 0, 0) }), tb: t}
	return h.resize(80, 24)
}

func TestReplayJumpsToAHazard(t *testing.T) {
	h := replaying(t).sees("replay", "paused", "14:02:53.000").lacks("harming").keys("n")
	matchFile(t, "testdata/replay.golden", h.frame+"\n")
	h.sees("1 harming", "(2s)", "empty-backend in shop/cart, for 21s").keys("enter").sees("Deployment cart was scaled to 0")
	h.keys("n").sees("No hazard is raised later").keys("]", "]").lacks("Remedy").keys("N").sees("Remedy")
}

func TestReplayStepsAndSeeks(t *testing.T) {
	h := replaying(t).keys(",").sees("There is no earlier change").keys(".").sees("14:03:23.000")
	h.keys("[").sees("14:03:13.000").keys("}").sees("14:03:23.000").keys("[[[[[").sees("14:02:53.000")
	// On a release, the changes of others are skipped.
	h.keys("j", "enter", ".").sees("shop/cart", "14:03:54.000")
	h.keys("]]]]]]").sees("14:04:33.000", "1m40s/1m40s")
}

func TestReplayPlaysByTheWallClockAndStopsAtTheEnd(t *testing.T) {
	h := replaying(t)
	pass := func(d time.Duration) *harness {
		if h.player.schedule(h.clock().Add(-d)) == nil || h.player.schedule(h.clock()) != nil {
			t.Fatal("there is not exactly one timer")
		}
		return h.send(playMsg{})
	}
	h.keys(" ").sees("playing", "space pause")
	pass(65*time.Second).sees("1 harming", "(6s)")
	pass(time.Hour).sees("paused", "14:04:33.000")
	if h.player.schedule(h.clock()) != nil || h.ticking {
		t.Fatal("a timer runs while it is paused")
	}
	h.keys(" ").sees("playing", "14:02:53.000")
}

func TestReplayWritesNothing(t *testing.T) {
	for _, key := range []string{"a", "b", "p", "P", "m"} {
		replaying(t).lacks("approve ").keys(key).sees("there is no cluster to write to")
	}
	replaying(t).keys("w").sees("Only a live cluster can be recorded")
}

type fakeArchive struct{ err error }

func (a fakeArchive) SaveRecording() (string, error) { return "past.jsonl.gz", a.err }

func (fakeArchive) SaveDiff(lines []string) (string, error) {
	return fmt.Sprint(len(lines), "-lines.diff"), nil
}

func (a fakeArchive) SaveTimeline(release model.ID) (string, error) {
	return release.Name + ".md", a.err
}

func TestSavingSaysWhereOrWhyNot(t *testing.T) {
	h := start(t, fleet())
	h.state.options.Archive, h.state.options.ReadOnly = fakeArchive{}, "started with --readonly"
	h.keys("w").settle().sees("Saved the recording to past.jsonl.gz")
	h.keys("enter", "t").settle().sees("Saved the timeline to cart.md")
	h.state.options.Archive = fakeArchive{errors.New("disk full")}
	h.keys("w").settle().sees("Could not save the recording: disk full")
}

func TestQuittingWaitsForAFile(t *testing.T) {
	h := start(t, fleet())
	h.state.options.Archive = fakeArchive{}
	save := h.keys("w").pending
	if h.handle(quitMsg{}) != nil || h.handle(save()) == nil {
		t.Fatal("it does not quit exactly when the file is written")
	}
}

func (fakeArchive) SaveManifest(deployment model.Ref, _ []byte) (string, error) {
	return deployment.Name + ".yaml", nil
}
