// Package recording keeps what was watched, in memory and in a file. It records
// evaluated releases and not objects, so no Secret and no env value can be in it.
package recording

import (
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// Origin says what was watched.
type Origin struct {
	Context string
	// Namespace is empty for all namespaces.
	Namespace string
}

// Recording is a series of frames, of which there is at least one. It never changes.
type Recording struct {
	Origin
	frames   []frame
	end      time.Time
	cutShort bool
}

// frame is a snapshot, less the releases that are as they were in the one before.
type frame struct {
	// Snapshot has only the releases that changed.
	model.Snapshot
	gone []model.ID
}

// fleet is every release at one moment.
type fleet map[model.ID]*model.Release

func (f fleet) apply(next frame) {
	for _, ref := range next.gone {
		delete(f, ref)
	}
	for _, release := range next.Releases {
		f[release.ID()] = release
	}
}

// frameTo compares pointers alone, since a release that did not change keeps its own.
func (f fleet) frameTo(snapshot *model.Snapshot) frame {
	next := frame{Snapshot: *snapshot}
	next.Releases = nil
	kept := 0
	for _, release := range snapshot.Releases {
		before := f[release.ID()]
		if before != nil {
			kept++
		}
		if before != release {
			next.Releases = append(next.Releases, release)
		}
	}
	if kept < len(f) {
		gone := maps.Clone(f)
		for _, release := range snapshot.Releases {
			delete(gone, release.ID())
		}
		next.gone = slices.SortedFunc(maps.Keys(gone), model.ID.Compare)
	}
	return next
}

// with is the whole snapshot of a frame that has been applied.
func (f fleet) with(applied frame) *model.Snapshot {
	snapshot := applied.Snapshot
	snapshot.Releases = slices.Collect(maps.Values(f))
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

// Snapshot is the whole picture at a frame.
func (r *Recording) Snapshot(frame int) *model.Snapshot {
	releases := fleet{}
	for _, f := range r.frames[:frame+1] {
		releases.apply(f)
	}
	return releases.with(r.frames[frame])
}

// Last is the picture as recording stopped.
func (r *Recording) Last() *model.Snapshot {
	last := r.Snapshot(len(r.frames) - 1)
	last.At = r.end
	return last
}

// Touches reports whether a release came, changed or went in a frame.
func (r *Recording) Touches(frame int, release model.ID) bool {
	return r.frames[frame].Find(release) != nil || slices.Contains(r.frames[frame].gone, release)
}

// Sum is every release that was ever there, as last seen, with all its blind spots
// and with the hazard of each of its spans, in their order.
func (r *Recording) Sum() *model.Snapshot {
	var spell model.Window
	for _, f := range r.frames {
		spell.Add(&f.Snapshot)
	}
	hazards := map[model.ID][]model.Hazard{}
	for _, span := range r.Spans() {
		hazards[span.Release] = append(hazards[span.Release], span.Hazard)
	}
	sum := spell.Sum(r.end)
	sum.Hazards = hazards[model.ID{}]
	for _, release := range sum.Releases {
		release.Hazards = hazards[release.ID()]
	}
	return sum
}

// Spans lists every hazard, in the order in which they were raised.
func (r *Recording) Spans() []model.HazardSpan {
	var spans []model.HazardSpan
	// lasting indexes spans that have not ended.
	lasting := map[model.ID][]int{}
	see := func(release model.ID, hazards []model.Hazard, now time.Time) {
		before := lasting[release]
		for _, i := range before {
			spans[i].Until = now
		}
		lasting[release] = nil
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
			lasting[release] = append(lasting[release], i)
		}
	}
	for _, f := range r.frames {
		see(model.ID{}, f.Hazards, f.At)
		for _, ref := range f.gone {
			see(ref, nil, f.At)
		}
		for _, release := range f.Releases {
			see(release.ID(), release.Hazards, f.At)
		}
	}
	return spans
}

// Narrow leaves out the releases, and the hazards of no release, that are not wanted.
func (r *Recording) Narrow(wanted func(*model.Release) bool, wantedStray func(model.Hazard) bool) *Recording {
	narrow := *r
	narrow.frames = make([]frame, len(r.frames))
	shown := fleet{}
	for i, f := range r.frames {
		next := frame{Snapshot: f.Snapshot}
		next.Releases = nil
		next.Hazards = slices.DeleteFunc(slices.Clone(f.Hazards), func(h model.Hazard) bool { return !wantedStray(h) })
		next.gone = slices.DeleteFunc(slices.Clone(f.gone), func(ref model.ID) bool { return shown[ref] == nil })
		for _, release := range f.Releases {
			if wanted(release) {
				next.Releases = append(next.Releases, release)
			} else if shown[release.ID()] != nil {
				next.gone = append(next.gone, release.ID())
			}
		}
		shown.apply(next)
		narrow.frames[i] = next
	}
	return &narrow
}
