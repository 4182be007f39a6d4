// Package recording keeps what was watched, in memory and in a file. It records
// evaluated releases and not objects, so no Secret and no env value can be in it.
package recording

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"sort"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// Origin says what was watched.
type Origin struct {
	Context string `json:"context"`
	// Namespace is empty for all namespaces.
	Namespace string `json:"namespace"`
}

// Recording is a series of frames, of which there is at least one. It never changes.
type Recording struct {
	Origin
	frames   []frame
	end      time.Time
	cutShort bool
}

// frame is a snapshot without the releases that have not changed since the one before.
type frame struct {
	// Snapshot has only the releases that changed.
	model.Snapshot
	Gone []model.ID `json:"gone,omitempty"`
}

// releaseSet is every release at one moment.
type releaseSet map[model.ID]*model.Release

func (s releaseSet) orEmpty(id model.ID) *model.Release { return cmp.Or(s[id], &model.Release{}) }

func (s releaseSet) apply(next frame) {
	for _, id := range next.Gone {
		delete(s, id)
	}
	for _, release := range next.Releases {
		s[release.ID()] = release
	}
}

// frameTo compares pointers alone, since a release that did not change keeps its own.
func (s releaseSet) frameTo(snapshot *model.Snapshot) frame {
	next := frame{Snapshot: *snapshot}
	next.Releases = nil
	kept := 0
	for _, release := range snapshot.Releases {
		before := s[release.ID()]
		if before != nil {
			kept++
		}
		if before != release && !onlyRefreshed(before, release) {
			next.Releases = append(next.Releases, release)
		}
	}
	if kept < len(s) {
		gone := maps.Clone(s)
		for _, release := range snapshot.Releases {
			delete(gone, release.ID())
		}
		next.Gone = slices.SortedFunc(maps.Keys(gone), model.ID.Compare)
	}
	return next
}

// trafficInterval is how often a release is stored if only its measured figures change.
const trafficInterval = 30 * time.Second

// onlyRefreshed reports whether a release differs from one that was stored a moment ago only by newer figures.
func onlyRefreshed(before, now *model.Release) bool {
	if before == nil || before.Traffic.Until.IsZero() || now.Traffic.Until.IsZero() || now.Traffic.Until.Sub(before.Traffic.Until) >= trafficInterval {
		return false
	}
	same := *now
	same.Traffic, same.Polled = before.Traffic, before.Polled
	return reflect.DeepEqual(&same, before)
}

// snapshot is the whole snapshot of a frame that has been applied.
func (s releaseSet) snapshot(applied frame) *model.Snapshot {
	snapshot := applied.Snapshot
	snapshot.Releases = slices.Collect(maps.Values(s))
	model.SortByUrgency(snapshot.Releases)
	return &snapshot
}

// Of is a recording of one moment.
func Of(origin Origin, snapshot *model.Snapshot) *Recording {
	return &Recording{Origin: origin, frames: []frame{{Snapshot: *snapshot}}, end: snapshot.At}
}

// Len is the number of frames.
func (r *Recording) Len() int { return len(r.frames) }

// Time is when a frame began.
func (r *Recording) Time(frame int) time.Time { return r.frames[frame].At }

// End is when recording stopped, or the last frame's time if it was cut short.
func (r *Recording) End() time.Time { return r.end }

// CutShort reports whether the file stops before its end, as after a crash.
func (r *Recording) CutShort() bool { return r.cutShort }

// FrameAt finds the frame that was current at a moment, or else the first.
func (r *Recording) FrameAt(moment time.Time) int {
	return max(0, sort.Search(len(r.frames), func(i int) bool { return r.frames[i].At.After(moment) })-1)
}

// Snapshot is every release at a frame.
func (r *Recording) Snapshot(frame int) *model.Snapshot {
	releases := releaseSet{}
	for _, f := range r.frames[:frame+1] {
		releases.apply(f)
	}
	return releases.snapshot(r.frames[frame])
}

// Last is the snapshot as recording stopped.
func (r *Recording) Last() *model.Snapshot {
	last := r.Snapshot(len(r.frames) - 1)
	last.At = r.end
	return last
}

// Touches reports whether a release came, changed or went in a frame.
func (r *Recording) Touches(frame int, release model.ID) bool {
	return r.frames[frame].Find(release) != nil || slices.Contains(r.frames[frame].Gone, release)
}

// Sum is every release that was ever there, as last seen, with all its gaps
// and with the hazard of each of its spans, in their order.
func (r *Recording) Sum() *model.Snapshot {
	var window model.Window
	for _, f := range r.frames {
		window.Add(&f.Snapshot)
	}
	hazards := map[model.ID][]model.Hazard{}
	for _, span := range r.Spans() {
		hazards[span.Release] = append(hazards[span.Release], span.Hazard)
	}
	sum := window.Sum(r.end)
	sum.Hazards = hazards[model.ID{}]
	for _, release := range sum.Releases {
		release.Hazards = hazards[release.ID()]
	}
	return sum
}

// Spans lists every hazard, in the order in which they were raised.
func (r *Recording) Spans() []model.HazardSpan {
	var spans []model.HazardSpan
	// open holds the indexes of the spans that have not ended.
	open := map[model.ID][]int{}
	update := func(release model.ID, hazards []model.Hazard, now time.Time) {
		before := open[release]
		for _, i := range before {
			spans[i].Until = now
		}
		open[release] = nil
		for _, hazard := range hazards {
			i := len(spans)
			if at := slices.IndexFunc(before, func(i int) bool { return spans[i].SameOccurrence(hazard) }); at >= 0 {
				i = before[at]
			} else {
				spans = append(spans, model.HazardSpan{Hazard: hazard, Release: release, Raised: now})
			}
			if hazard.Severity == model.Critical && spans[i].Severity != model.Critical {
				spans[i].Hazard = hazard
			}
			spans[i].Until = time.Time{}
			open[release] = append(open[release], i)
		}
	}
	for _, f := range r.frames {
		update(model.ID{}, f.Hazards, f.At)
		for _, id := range f.Gone {
			update(id, nil, f.At)
		}
		for _, release := range f.Releases {
			update(release.ID(), release.Hazards, f.At)
		}
	}
	return spans
}

// Narrow leaves out the releases, and the hazards of no release, that are not wanted.
func (r *Recording) Narrow(wanted func(*model.Release) bool, wantedHazard func(model.Hazard) bool) *Recording {
	narrow := *r
	narrow.frames = make([]frame, len(r.frames))
	shown := releaseSet{}
	for i, f := range r.frames {
		next := frame{Snapshot: f.Snapshot}
		next.Releases = nil
		next.Hazards = slices.DeleteFunc(slices.Clone(f.Hazards), func(h model.Hazard) bool { return !wantedHazard(h) })
		next.Gone = slices.DeleteFunc(slices.Clone(f.Gone), func(id model.ID) bool { return shown[id] == nil })
		for _, release := range f.Releases {
			if wanted(release) {
				next.Releases = append(next.Releases, release)
			} else if shown[release.ID()] != nil {
				next.Gone = append(next.Gone, release.ID())
			}
		}
		shown.apply(next)
		narrow.frames[i] = next
	}
	return &narrow
}
