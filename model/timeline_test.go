package model_test

import (
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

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
