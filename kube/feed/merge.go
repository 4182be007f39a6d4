package feed

import (
	"context"
	"sync"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// Merged is the feeds of several clusters as one. None of them waits for another.
type Merged struct {
	feeds []*Feed

	mu    sync.Mutex
	parts []model.Part
	// latest is nil until someone asks for the parts as they now are.
	latest *model.Snapshot
	err    error
	// changed is closed, and replaced, whenever a part or err is.
	changed chan struct{}
}

// Merge follows some feeds until ctx ends.
func Merge(ctx context.Context, feeds ...*Feed) *Merged {
	m := &Merged{feeds: feeds, parts: make([]model.Part, len(feeds)), changed: make(chan struct{})}
	for i, f := range feeds {
		m.parts[i].Context = f.cluster.Context
	}
	for i, f := range feeds {
		f.Go(func() { m.follow(ctx, i) })
	}
	return m
}

func (m *Merged) follow(ctx context.Context, i int) {
	var snapshot *model.Snapshot
	for err := error(nil); err == nil; {
		if snapshot, err = m.feeds[i].Next(ctx, snapshot); ctx.Err() != nil {
			return
		}
		m.mu.Lock()
		if part := &m.parts[i]; err == nil {
			part.Snapshot, part.Listed = snapshot, part.Listed || snapshot.Synced()
		} else {
			m.err = err
		}
		close(m.changed)
		m.latest, m.changed = nil, make(chan struct{})
		m.mu.Unlock()
	}
}

// Next is like [Feed.Next].
func (m *Merged) Next(ctx context.Context, after *model.Snapshot) (*model.Snapshot, error) {
	for {
		m.mu.Lock()
		if m.latest == nil {
			m.latest = model.Merge(m.parts)
		}
		latest, err, changed := m.latest, m.err, m.changed
		m.mu.Unlock()
		if err != nil {
			return nil, err
		}
		if latest != after {
			return latest, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Now is the latest of the clusters' clocks, so that no age is negative.
func (m *Merged) Now() (now time.Time) {
	for _, f := range m.feeds {
		if t := f.Now(); t.After(now) {
			now = t
		}
	}
	return now
}

// Poll tells every feed, each of which acts only on its own releases.
func (m *Merged) Poll(demand model.Demand) {
	for _, f := range m.feeds {
		f.Poll(demand)
	}
}

// Go is like [Feed.Go].
func (m *Merged) Go(work func()) { m.feeds[0].Go(work) }
