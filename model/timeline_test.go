package model_test

import (
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

func TestTimelineFoldsRepeatedEvents(t *testing.T) {
	var r model.Release
	add := func(message string, warning bool, count int) {
		at := epoch().Add(time.Duration(len(r.Events)) * 10 * time.Second)
		r.Events = append(r.Events, &model.Event{Message: message, Reporter: "flagger", Warning: warning, Count: count, First: at, Last: at})
	}
	add("Advance canary weight 20", false, 1)
	add("Halt success rate 80.41% < 99%", true, 1)
	add("Halt request duration 1.2s > 500ms", true, 1)
	add("Halt success rate 79% < 99%", true, 2)
	add("Halt request duration 612ms > 500ms", true, 1)
	add("(combined from similar events): Halt success rate 75.5% < 99%", true, 4)
	add("Advance canary weight 40", false, 1)
	add("Advance canary weight 60", false, 1)
	add("Halt success rate 70% < 99%", true, 3)
	var got []string
	for _, entry := range r.Timeline() {
		got = append(got, entry.Text)
	}
	equal(t, "the timeline", got, []string{
		"Halt success rate 70% < 99% (×3)", "Advance canary weight 60", "Advance canary weight 40",
		"Halt success rate 75.5% < 99% (×7 in 40s)", "Halt request duration 612ms > 500ms (×2 in 20s)", "Advance canary weight 20",
	})
}

func TestTimelineFoldsRepeats(t *testing.T) {
	flips := func(count int, gap time.Duration, names ...string) (changes []model.Change) {
		for i := range count {
			for _, name := range names {
				changes = append(changes, model.Change{
					At: epoch().Add(time.Duration(i) * gap), Object: ref(model.KindService, name), Field: model.FieldSelector, Old: "ab"[i%2:][:1], New: "ba"[i%2:][:1],
				})
			}
		}
		return changes
	}
	const there, back = "Service/cart selector a → b", "Service/cart selector b → a"
	onward := model.Change{At: epoch().Add(10 * time.Second), Object: ref(model.KindService, "cart"), Field: model.FieldSelector, Old: "a", New: "c"}
	for name, c := range map[string]struct {
		changes []model.Change
		want    []string
	}{
		"three changes":      {flips(3, time.Second, "cart"), []string{there, back, there}},
		"a hundred":          {flips(100, time.Second, "cart"), []string{back + ", after 97 more changes between the two", back, there}},
		"far apart":          {flips(4, time.Minute, "cart"), []string{back, there, back, there}},
		"then a third value": {append(flips(6, time.Second, "cart"), onward), []string{"Service/cart selector a → c", back + ", after 3 more changes between the two", back, there}},
	} {
		var got []string
		timeline := (&model.Release{Changes: c.changes}).Timeline()
		for _, entry := range timeline {
			got = append(got, entry.Text)
		}
		equal(t, name, got, c.want)
		equal(t, name+": the newest line's time", timeline[0].At, c.changes[len(c.changes)-1].At)
	}
	equal(t, "lines of two objects that flip in turn", len((&model.Release{Changes: flips(50, time.Second, "cart", "web")}).Timeline()), 6)
}
