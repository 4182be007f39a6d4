package metrics

import (
	"context"
	"time"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// Exported reads what `signalbox export` saw of a release in the last hour, or in a longer run for up to a day.
func Exported(ctx context.Context, c *kube.Cluster, r *model.Release) ([]model.Scrape, error) {
	now, span := c.Now(), time.Hour
	if start := r.RunStart(); r.Lifecycle.InFlight() && !start.IsZero() {
		span = min(max(span, now.Sub(start)+time.Minute), 24*time.Hour)
	}
	return c.Prometheus.Exported(ctx, Hints(r), r.Ref, now.Add(-span), now)
}
