package migrate

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

const (
	// A run stops once trafficReadings in a row each have fewestErrors, at twice the earlier rate.
	trafficReadings = 2
	fewestErrors    = 10
)

// trafficWatch follows the requests that the release's router counts.
type trafficWatch struct {
	cluster *kube.Cluster
	release model.Object
	latest  atomic.Pointer[string]
}

// watch reads until ctx ends, or requests fail. Figures that cannot be read stop nothing.
func (w *trafficWatch) watch(ctx context.Context) error {
	var before *model.Tally
	for failing := 0; !w.cluster.Prometheus.IsOff() && kube.Sleep(ctx, model.CountInterval) == nil; {
		r, err := actions.Measure(ctx, w.cluster, w.release)
		if err != nil || r.Traffic.Recent.Requests == 0 {
			w.latest.Store(nil)
			continue
		}
		recent := r.Traffic.Recent
		w.latest.Store(new(fmt.Sprintf("measured: %.0f req/s, %s%% errors", recent.Requests/r.Traffic.RecentTime.Seconds(), recent.ErrorPercent())))
		if before == nil {
			before = &r.Traffic.Earlier
		}
		if failing++; recent.Errors < fewestErrors || before.Requests == 0 || !recent.Exceeds(*before) {
			failing = 0
		}
		if failing == trafficReadings {
			return app.UsersAffected("%s%% of requests fail, where %s%% did before", recent.ErrorPercent(), before.ErrorPercent())
		}
	}
	return nil
}

// annotate adds the latest figures to a report.
func (w *trafficWatch) annotate(progress actions.Progress) actions.Progress {
	if figures := w.latest.Load(); figures != nil {
		if progress.Counter != "" {
			progress.Counter += "; "
		}
		progress.Counter += *figures
	}
	return progress
}
