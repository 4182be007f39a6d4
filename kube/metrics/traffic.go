package metrics

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// ingestTime is how long a scrape may take to be stored.
const ingestTime = time.Second

// Traffic counts the requests of releases. It is not safe for concurrent use.
type Traffic struct {
	cluster *kube.Cluster
	counter *prometheus.Counter
	// horizon is how far back a run is read.
	horizon time.Duration
}

// NewTraffic reads runs as far back as horizon.
func NewTraffic(c *kube.Cluster, horizon time.Duration) *Traffic {
	return &Traffic{cluster: c, counter: c.Prometheus.NewCounter(), horizon: horizon}
}

// NextInterval is how long it is until there is another interval to read.
func (t *Traffic) NextInterval() time.Duration {
	now := t.cluster.Now().Add(-ingestTime)
	return now.Truncate(model.CountInterval).Add(model.CountInterval).Sub(now)
}

// Read has an answer for each release.
func (t *Traffic) Read(ctx context.Context, releases []*model.Release) map[model.Ref]model.Poll[model.Counts] {
	now := t.cluster.Now().Add(-ingestTime)
	wants := make([]prometheus.Want, len(releases))
	for i, r := range releases {
		since := r.RunStart()
		if since.IsZero() || !r.HasTraffic() && now.Sub(since) > t.horizon {
			since = now
		}
		wants[i] = prometheus.Want{Meters: t.meters(r), Since: slices.MaxFunc([]time.Time{since.Add(-model.Baseline), now.Add(-t.horizon)}, time.Time.Compare)}
	}
	counts, err := t.counter.Refresh(ctx, Hints(releases...), wants, now)
	answers := map[model.Ref]model.Poll[model.Counts]{}
	for i, r := range releases {
		switch {
		case errors.Is(err, prometheus.ErrNotFound):
			answers[r.Ref] = model.Poll[model.Counts]{Source: model.Source{State: model.Absent, Detail: err.Error()}}
		case err != nil:
			answers[r.Ref] = model.Poll[model.Counts]{Source: model.Source{State: model.Unreachable, Detail: err.Error()}}
		default:
			answers[r.Ref] = model.Poll[model.Counts]{Source: model.Source{State: model.Live}, Value: counts[i]}
		}
	}
	return answers
}

func (t *Traffic) meters(r *model.Release) (meters []prometheus.Meter) {
	for _, route := range r.Routes {
		for _, b := range route.Backends {
			meter, custom := t.cluster.Prometheus.CustomMeter(r.Provider, b)
			if !custom {
				meter = router.Meter(r, route, b)
			}
			if !slices.ContainsFunc(meters, func(m prometheus.Meter) bool { return m.Backend == b.Name }) {
				meters = append(meters, meter)
			}
		}
	}
	return meters
}

// Hints takes addresses only from the controllers. One in a Canary is a tenant's, who could
// otherwise supply the figures of other releases.
func Hints(releases ...*model.Release) (hints prometheus.Hints) {
	for _, r := range releases {
		hints.Namespace = r.Namespace
		if r.Controller == nil {
			continue
		}
		if address, valid := flagger.MetricsAddress(r.Controller.MetricsServer, r.Controller); valid && !slices.Contains(hints.Addresses, address) {
			hints.Addresses = append(hints.Addresses, address)
		}
	}
	return hints
}
