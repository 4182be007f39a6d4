package recording

import (
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// Length is how long a hazard lasted, as in "4.2s" or "at least 3m0s".
func (r *Recording) Length(span model.HazardSpan) string {
	const precision = 100 * time.Millisecond
	if span.Until.IsZero() {
		return "at least " + r.end.Sub(span.Start()).Round(precision).String()
	}
	return span.Until.Sub(span.Start()).Round(precision).String()
}

// WithFullTimeline is the release as last seen, with the changes and Events that had
// dropped off its timeline by then. It is nil if the release was never recorded.
func (r *Recording) WithFullTimeline(id model.ID) *model.Release {
	var (
		last    *model.Release
		changes []model.Change
		events  []*model.Event
	)
	before, index := &model.Release{}, map[model.Ref]int{}
	for _, f := range r.frames {
		release := f.Find(id)
		if release == nil {
			continue
		}
		changes = append(changes, deltaOf(before.Changes, release.Changes).Add...)
		for _, event := range release.Events {
			if at, known := index[event.Ref]; known {
				events[at] = event
			} else {
				index[event.Ref], events = len(events), append(events, event)
			}
		}
		before, last = release, release
	}
	if last == nil {
		return nil
	}
	whole := *last
	whole.Changes, whole.Events = changes, events
	return &whole
}
