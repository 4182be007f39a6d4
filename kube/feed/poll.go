package feed

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger/loadtester"
	"github.com/signalbox-console/signalbox/kube/metrics"
	"github.com/signalbox-console/signalbox/model"
)

// Poll says which release each source is to be polled for, from now on. It does not block.
// The answers arrive in snapshots, and are dropped once they are no longer demanded.
func (f *Feed) Poll(demand model.Demand) {
	f.gates.demand(demand.Gates)
	f.usage.demand(demand.Usage)
	f.traffic.demand(demand.Traffic)
	f.checks.demand(demand.Traffic)
	f.exported.demand(demand.Traffic)
}

// poller fills one field of [model.Polled], from a source that cannot be watched.
type poller[T any] struct {
	field    func(*model.Polled) *model.Poll[T]
	interval time.Duration
	// applies reports whether the source has anything to say of a release.
	applies func(*model.Release) bool
	read    func(context.Context, *model.Release) (T, error)
	// all has every release polled, whatever is demanded.
	all bool

	mu       sync.Mutex
	demanded model.ID
	// interrupt ends the polling for the release that was demanded before.
	interrupt context.CancelFunc
}

func gatePoller(c *kube.Cluster, all bool) *poller[model.LoadtesterGates] {
	return &poller[model.LoadtesterGates]{
		field:    func(p *model.Polled) *model.Poll[model.LoadtesterGates] { return &p.Gates },
		interval: 5 * time.Second, all: all,
		// Reading a gate is a POST, which a read-only connection refuses.
		applies: func(r *model.Release) bool {
			return !c.ReadOnly && slices.ContainsFunc(r.Gates, func(g model.Gate) bool { return g.Handler == model.HandlerLoadtester })
		},
		read: func(ctx context.Context, r *model.Release) (model.LoadtesterGates, error) {
			return loadtester.ReadGates(ctx, c, r)
		},
	}
}

func usagePoller(c *kube.Cluster) *poller[model.Usages] {
	return &poller[model.Usages]{
		field: func(p *model.Polled) *model.Poll[model.Usages] { return &p.Usage },
		// A little under metrics-server's own resolution.
		interval: 10 * time.Second,
		applies: func(r *model.Release) bool {
			return slices.ContainsFunc(r.PodGroups(), func(g model.PodGroup) bool { return len(g.Pods) > 0 })
		},
		read: func(ctx context.Context, r *model.Release) (model.Usages, error) { return metrics.PodUsage(ctx, c, r) },
	}
}

func (p *poller[T]) demand(release model.ID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if release != p.demanded && p.interrupt != nil {
		p.interrupt()
	}
	p.demanded = release
}

// run serves one demand after another, until ctx ends.
func (p *poller[T]) run(ctx context.Context, f *Feed) {
	for ctx.Err() == nil {
		current, interrupt := context.WithCancel(ctx)
		p.mu.Lock()
		release := p.demanded
		p.interrupt = interrupt
		p.mu.Unlock()
		if p.all || !release.IsZero() {
			p.keepPolling(current, f, release)
		}
		<-current.Done()
	}
}

func (p *poller[T]) keepPolling(ctx context.Context, f *Feed, release model.ID) {
	var stored map[model.Ref]model.Poll[T]
	replace := func(answers map[model.Ref]model.Poll[T]) {
		if len(stored)+len(answers) > 0 {
			f.update(func(time.Time) { p.store(f.world, stored, answers) })
		}
		stored = answers
	}
	defer replace(nil)
	for snapshot, err := f.Next(ctx, nil); err == nil && ctx.Err() == nil; snapshot, err = f.Next(ctx, snapshot) {
		if !snapshot.Synced() {
			continue
		}
		replace(p.readAll(ctx, snapshot, release))
		// With nothing to poll, look again at the next snapshot.
		if len(stored) > 0 {
			_ = kube.Sleep(ctx, p.interval)
			snapshot = nil
		}
	}
}

// readAll returns nothing if ctx ends first.
func (p *poller[T]) readAll(ctx context.Context, snapshot *model.Snapshot, release model.ID) map[model.Ref]model.Poll[T] {
	answers := map[model.Ref]model.Poll[T]{}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(parallelLists)
	for _, r := range snapshot.Releases {
		if (!p.all && r.ID() != release) || !p.applies(r) {
			continue
		}
		group.Go(func() error {
			value, err := p.read(ctx, r)
			answer := model.Poll[T]{Source: model.Source{State: model.Live}, Value: value}
			if err != nil {
				answer.Source = model.Source{State: model.Unreachable, Detail: err.Error()}
			}
			mu.Lock()
			defer mu.Unlock()
			answers[r.Ref] = answer
			return ctx.Err()
		})
	}
	if group.Wait() != nil {
		return nil
	}
	return answers
}

// store puts answers in the world, and drops the old ones that they do not replace.
func (p *poller[T]) store(world *model.World, old, answers map[model.Ref]model.Poll[T]) {
	for _, releases := range []map[model.Ref]model.Poll[T]{old, answers} {
		for ref := range releases {
			world.SetPolled(ref, func(polled *model.Polled) { *p.field(polled) = answers[ref] })
		}
	}
}
