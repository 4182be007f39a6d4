package feed

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/metrics"
	"github.com/signalbox-console/signalbox/model"
)

const (
	// A watch, or a read of one release, goes back longHorizon into a run, and a read of many shortHorizon.
	longHorizon, shortHorizon = time.Hour, 10 * time.Minute
	// readBudget is all that a slow Prometheus may add to a [Read].
	readBudget = 1500 * time.Millisecond
	// refreshBudget bounds one refresh of a watch.
	refreshBudget = 20 * time.Second
)

// trafficPoller measures every release that is running, and the one that is demanded, in shared queries.
type trafficPoller struct {
	demanded atomic.Pointer[model.ID]
	// wake has room for one signal that the demand has changed.
	wake chan struct{}
}

func (p *trafficPoller) demand(release model.ID) {
	if old := p.demanded.Swap(&release); !release.IsZero() && (old == nil || *old != release) {
		signal(p.wake)
	}
}

func (p *trafficPoller) run(ctx context.Context, f *Feed) {
	traffic := metrics.NewTraffic(f.cluster, longHorizon)
	var stored map[model.Ref]model.Poll[model.Counts]
	for snapshot, err := f.Next(ctx, nil); err == nil && ctx.Err() == nil; snapshot, err = f.Next(ctx, snapshot) {
		if !snapshot.Synced() {
			continue
		}
		demanded := p.demanded.Load()
		releases := slices.DeleteFunc(slices.Clone(snapshot.Releases), func(r *model.Release) bool {
			return !r.HasTraffic() && (demanded == nil || r.ID() != *demanded)
		})
		refresh, cancel := context.WithTimeout(ctx, refreshBudget)
		answers := traffic.Read(refresh, releases)
		cancel()
		if len(stored)+len(answers) > 0 {
			f.update(func(time.Time) { storeTraffic(f.world, stored, answers) })
		}
		stored, snapshot = answers, nil
		select {
		case <-time.After(traffic.NextInterval()):
		case <-p.wake:
		case <-ctx.Done():
		}
	}
}

func storeTraffic(world *model.World, old, answers map[model.Ref]model.Poll[model.Counts]) {
	for _, ref := range slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(answers)) {
		world.SetPolled(ref, func(polled *model.Polled) { polled.Traffic = answers[ref] })
	}
}

func checkPoller(c *kube.Cluster) *poller[[]model.Check] {
	return &poller[[]model.Check]{
		field:    func(p *model.Polled) *model.Poll[[]model.Check] { return &p.Checks },
		interval: 10 * time.Second,
		applies: func(r *model.Release) bool {
			return r.Kind == model.KindCanary && r.Lifecycle == model.Running && !c.Prometheus.IsOff()
		},
		read: func(ctx context.Context, r *model.Release) ([]model.Check, error) {
			ctx, cancel := context.WithTimeout(ctx, refreshBudget)
			defer cancel()
			return metrics.CanaryChecks(ctx, c, r)
		},
	}
}

func exportedPoller(c *kube.Cluster, selection Selection) *poller[[]model.Scrape] {
	return &poller[[]model.Scrape]{
		field: func(p *model.Polled) *model.Poll[[]model.Scrape] { return &p.Exported },
		// The past does not change, so a read that fails keeps the last answer.
		interval: time.Minute,
		applies:  func(*model.Release) bool { return selection.ReadExported },
		read: func(ctx context.Context, r *model.Release) ([]model.Scrape, error) {
			ctx, cancel := context.WithTimeout(ctx, refreshBudget)
			defer cancel()
			scrapes, err := metrics.Exported(ctx, c, r)
			if err != nil {
				return r.Polled.Exported.Value, err
			}
			return scrapes, nil
		},
	}
}

// withTraffic measures the releases that are running. One that is named is measured anyway, its checks are
// run, and its past is read.
func (r *reader) withTraffic(ctx context.Context, snapshot *model.Snapshot) *model.Snapshot {
	named, horizon := r.selection.Name != "", shortHorizon
	releases := slices.DeleteFunc(slices.Clone(snapshot.Releases), func(r *model.Release) bool { return !named && !r.HasTraffic() })
	if !r.selection.Measure || r.cluster.Prometheus.IsOff() || len(releases) == 0 {
		return snapshot
	}
	ctx, cancel := context.WithTimeout(ctx, readBudget)
	defer cancel()
	checks, exported := checkPoller(r.cluster), exportedPoller(r.cluster, r.selection)
	var checked map[model.Ref]model.Poll[[]model.Check]
	var scraped map[model.Ref]model.Poll[[]model.Scrape]
	var reading sync.WaitGroup
	if named {
		horizon = longHorizon
		reading.Go(func() { checked = checks.readAll(ctx, snapshot, releases[0].ID()) })
		reading.Go(func() { scraped = exported.readAll(ctx, snapshot, releases[0].ID()) })
	}
	answers := metrics.NewTraffic(r.cluster, horizon).Read(ctx, releases)
	reading.Wait()
	storeTraffic(r.world, nil, answers)
	checks.store(r.world, nil, checked)
	exported.store(r.world, nil, scraped)
	return r.world.Snapshot(r.cluster.Now())
}
