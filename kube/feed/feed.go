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

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

const (
	// frameGap is the least time between snapshots while objects keep changing.
	frameGap = 15 * time.Millisecond
	// A watch on a hung server looks like a quiet one, so a probe tells when data is stale.
	probeInterval = 3 * time.Second
	probeTimeout  = 5 * time.Second
)

// ErrCrashed wraps a panic in one of a feed's goroutines.
var ErrCrashed = errors.New("a bug in signalbox stopped the watch")

// Feed watches a cluster, and turns its changes into snapshots.
type Feed struct {
	cluster   *kube.Cluster
	selection Selection
	gates     *poller[model.LoadtesterGates]
	usage     *poller[model.Usages]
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
		gates: gatePoller(c, selection.ReadGates), usage: usagePoller(c),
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

// Go runs work beside the feed. A panic in it becomes the error of [Feed.Next], so
// that the reader can restore the terminal before it is reported.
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

// Wait returns once the feed's context has ended and all its watches have stopped.
func (f *Feed) Wait() { f.running.Wait() }

// update changes the world, and has a snapshot follow.
func (f *Feed) update(change func(now time.Time)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(time.Now())
	signal(f.dirty)
}

// signal never blocks: one signal that is waiting stands for all.
func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (f *Feed) publish(ctx context.Context) {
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
			expired = time.After(time.Until(expires))
		}
		sleep(ctx, frameGap)
	}
}

// takeSnapshot returns when the new snapshot expires.
func (f *Feed) takeSnapshot(ctx context.Context) time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	snapshot := f.world.Snapshot(time.Now())
	if scopes := f.world.MissingSources(); len(scopes) > 0 {
		for _, scope := range scopes {
			f.follow(ctx, f.selection.widen(scope))
		}
		// The first would pass for synced, with sources still to come.
		snapshot = f.world.Snapshot(time.Now())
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
	s := &stream{feed: f, scope: scope, stop: func() {}, apiChanged: make(chan struct{}, 1)}
	f.streams = append(f.streams, s)
	s.setSource(model.Source{Resource: f.cluster.Resource(scope.Kind).Name()})
	if f.outage != nil {
		s.fail(f.outage, time.Now())
		return
	}
	s.start(ctx)
}

// probe stops every stream when the server stops answering, and starts them
// afresh when it is back. It also tells them when a CRD may have appeared.
func (f *Feed) probe(ctx context.Context) {
	var catalogue string
	for lastAnswer := time.Now(); sleep(ctx, probeInterval); {
		version, err := f.ask(ctx, catalogue)
		if version != catalogue {
			catalogue = version
			f.announceAPIChange()
		}
		if err == nil {
			lastAnswer = time.Now()
		}
		// Only this goroutine writes outage.
		if (err == nil) != (f.outage == nil) && ctx.Err() == nil {
			f.update(func(time.Time) { f.setOutage(ctx, err, lastAnswer) })
		}
	}
}

func (f *Feed) ask(ctx context.Context, known string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	version, err := f.cluster.DiscoveryVersion(ctx, known)
	if apierrors.IsUnauthorized(err) {
		// That answer had the credential plugin renew an expired token.
		version, err = f.cluster.DiscoveryVersion(ctx, known)
	}
	if err == nil {
		return version, nil
	}
	if !answered(err) {
		// A connection that hangs would otherwise be used again.
		f.cluster.CloseConnections()
	}
	return known, f.cluster.Unreachable(err)
}

func (f *Feed) announceAPIChange() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.streams {
		signal(s.apiChanged)
	}
}

func (f *Feed) setOutage(ctx context.Context, outage error, since time.Time) {
	f.outage = outage
	for _, s := range f.streams {
		if outage == nil {
			s.start(ctx)
		} else {
			s.stop()
			s.fail(outage, since)
		}
	}
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
