package recording

import (
	"slices"
	"sync"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// What [Recent] holds is bounded by both of these.
const (
	// RecentSpan is how far back it reaches.
	RecentSpan = 15 * time.Minute
	// RecentChanges is how many changes of a release it keeps, beyond the releases themselves.
	RecentChanges = 4000
)

// Recent keeps the last minutes of a watch in memory. It is safe for concurrent use.
type Recent struct {
	origin Origin

	mu sync.Mutex
	// oldest holds the releases as of first, the last frame to have left the ring, and newest
	// those of the latest frame.
	oldest, newest releaseSet
	first          frame
	ring           []frame
	changes        int
}

// NewRecent returns an empty Recent.
func NewRecent(origin Origin) *Recent { return &Recent{origin: origin} }

// Add takes the next snapshot. Those before the first that is synced are ignored.
func (r *Recent) Add(snapshot *model.Snapshot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	next := r.newest.frameTo(snapshot)
	if r.newest == nil {
		if snapshot.Synced() {
			r.oldest, r.newest = releaseSet{}, releaseSet{}
			r.newest.apply(next)
			r.makeFirst(next)
		}
		return
	}
	r.newest.apply(next)
	r.ring, r.changes = append(r.ring, next), r.changes+next.changeCount()
	r.forget(snapshot.At)
}

// changeCount is at least 1, so that frames in which no release changed are bounded too.
func (f frame) changeCount() int { return max(1, len(f.Releases)+len(f.Gone)) }

func (r *Recent) forget(now time.Time) {
	for len(r.ring) > 0 && (r.changes > RecentChanges || now.Sub(r.ring[0].At) > RecentSpan) {
		r.changes -= r.ring[0].changeCount()
		r.makeFirst(r.ring[0])
		// The array outlives the reslicing, and must not keep releases alive.
		r.ring[0] = frame{}
		r.ring = r.ring[1:]
	}
}

func (r *Recent) makeFirst(f frame) {
	r.oldest.apply(f)
	f.Releases, f.Gone = nil, nil
	r.first = f
}

// Until is what has been kept, as a recording. It is nil before the first synced snapshot.
func (r *Recent) Until(now time.Time) *Recording {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.newest == nil {
		return nil
	}
	r.forget(now)
	first := frame{Snapshot: *r.oldest.snapshot(r.first)}
	// Nothing changed between that frame and the horizon.
	if horizon := now.Add(-RecentSpan); first.At.Before(horizon) {
		first.At = horizon
	}
	return &Recording{Origin: r.origin, frames: slices.Concat([]frame{first}, r.ring), end: now}
}
