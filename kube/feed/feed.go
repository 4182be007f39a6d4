// Package feed fills the model from a cluster, either by watching it ([Watch]) or by
// reading it once ([Read]). It also lists the kinds that are read.
package feed

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// The least time between snapshots while objects keep changing.
const (
	snapshotInterval   = 15 * time.Millisecond
	unattendedInterval = 250 * time.Millisecond
)

// ErrCrashed wraps a panic in one of a feed's goroutines.
var ErrCrashed = errors.New("a bug in signalbox stopped the watch")

// Feed watches a cluster, and turns its changes into snapshots.
type Feed struct {
	cluster   *kube.Cluster
	selection Selection
	gates     *poller[model.LoadtesterGates]
	usage     *poller[model.Usages]
	checks    *poller[[]model.Check]
	exported  *poller[[]model.Scrape]
	traffic   *trafficPoller
	// dirty has room for one signal, so that a burst of changes costs one snapshot.
	dirty   chan struct{}
	running sync.WaitGroup
	// crashed is closed once crash is set.
	crashed   chan struct{}
	crash     error
	crashOnce sync.Once

	mu      sync.Mutex
	world   *model.World
	streams []*stream
	// outage is set while the server does not answer, and no stream runs.
	outage error
	latest *model.Snapshot
	// published is closed, and replaced, whenever latest is.
	published chan struct{}
}

// Watch follows the selected releases until ctx ends. It starts with the kinds
// that every release needs, and adds others as releases turn out to use them.
func Watch(ctx context.Context, c *kube.Cluster, selection Selection) *Feed {
	f := &Feed{
		cluster: c, selection: selection, world: model.NewWorld(selection.worldOptions(c, model.Watch)),
		gates: gatePoller(c, selection.ReadGates), usage: usagePoller(c), checks: checkPoller(c),
		exported: exportedPoller(c, selection), traffic: &trafficPoller{wake: make(chan struct{}, 1)},
		dirty: make(chan struct{}, 1), published: make(chan struct{}), crashed: make(chan struct{}),
	}
	kinds := []model.Kind{model.KindService, model.KindEndpointSlice, model.KindDeployment, model.KindReplicaSet, model.KindPod}
	for _, kind := range releaseKinds() {
		if selection.covers(kind) {
			kinds = append(kinds, kind)
		}
	}
	f.update(func(time.Time) {
		for _, kind := range kinds {
			f.follow(ctx, model.Scope{Kind: kind, Namespace: selection.Namespace})
		}
	})
	f.Go(func() { f.publish(ctx) })
	f.Go(func() { f.probe(ctx) })
	f.Go(func() { f.gates.run(ctx, f) })
	f.Go(func() { f.usage.run(ctx, f) })
	if selection.Measure && !c.Prometheus.IsOff() {
		f.Go(func() { f.traffic.run(ctx, f) })
		f.Go(func() { f.checks.run(ctx, f) })
		f.Go(func() { f.exported.run(ctx, f) })
	}
	return f
}

// Next waits for a snapshot newer than after, or for any if after is nil. A slow
// caller skips snapshots instead of queuing them. It fails when ctx ends, or once
// the feed has crashed.
func (f *Feed) Next(ctx context.Context, after *model.Snapshot) (*model.Snapshot, error) {
	for {
		f.mu.Lock()
		latest, published := f.latest, f.published
		f.mu.Unlock()
		if latest != nil && latest != after {
			return latest, nil
		}
		select {
		case <-published:
		case <-f.crashed:
			return nil, f.crash
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Go runs work in a goroutine that [Feed.Wait] waits for. A panic in it becomes the error
// of [Feed.Next], so that the reader can restore the terminal before it is reported.
func (f *Feed) Go(work func()) {
	f.running.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				f.crashOnce.Do(func() {
					f.crash = fmt.Errorf("%w: %v\n%s", ErrCrashed, cause, debug.Stack())
					close(f.crashed)
				})
			}
		}()
		work()
	})
}

// Now is the time on the clock that dates the snapshots, which is the API server's.
func (f *Feed) Now() time.Time { return f.cluster.Now() }

// Sources is the state of each scope that is watched.
func (f *Feed) Sources() []model.Source {
	f.mu.Lock()
	defer f.mu.Unlock()
	sources := make([]model.Source, len(f.streams))
	for i, s := range f.streams {
		sources[i] = s.source
	}
	return sources
}

// Wait returns once the feed's context has ended and all its watches have stopped.
func (f *Feed) Wait() { f.running.Wait() }

// update changes the world under the lock, and schedules a snapshot.
func (f *Feed) update(change func(now time.Time)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(f.Now())
	signal(f.dirty)
}

// signal never blocks: if a signal is already waiting, another adds nothing.
func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (f *Feed) publish(ctx context.Context) {
	interval := snapshotInterval
	if f.selection.Unattended {
		interval = unattendedInterval
	}
	var expired <-chan time.Time
	for {
		select {
		case <-f.dirty:
		case <-expired:
		case <-ctx.Done():
			return
		}
		expired = nil
		if expires := f.takeSnapshot(ctx); !expires.IsZero() {
			expired = time.After(expires.Sub(f.Now()))
		}
		_ = kube.Sleep(ctx, interval)
	}
}

// takeSnapshot returns when the new snapshot expires.
func (f *Feed) takeSnapshot(ctx context.Context) time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	snapshot := f.world.Snapshot(f.Now())
	if scopes := f.world.MissingSources(); len(scopes) > 0 {
		for _, scope := range scopes {
			f.follow(ctx, f.selection.widen(scope))
		}
		// The snapshot above would read as synced, though these scopes are not listed yet.
		snapshot = f.world.Snapshot(f.Now())
	}
	f.latest = snapshot
	close(f.published)
	f.published = make(chan struct{})
	return snapshot.Expires
}

// follow starts to watch a scope, unless it is watched already. f.mu is held.
func (f *Feed) follow(ctx context.Context, scope model.Scope) {
	for _, s := range f.streams {
		if s.scope == scope {
			return
		}
	}
	s := &stream{feed: f, scope: scope, stop: func() {}, discoveryChanged: make(chan struct{}, 1)}
	f.streams = append(f.streams, s)
	s.setSource(model.Source{Resource: f.cluster.Resource(scope.Kind).Name()})
	if f.outage != nil {
		s.fail(f.outage, time.Now())
		return
	}
	s.start(ctx)
}
