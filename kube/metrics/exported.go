package metrics

import (
	"context"
	"time"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// Exported reads what `signalbox export` saw of a release in the last hour. If a run was under way
// an hour ago it reads further back, for up to a day.
func Exported(ctx context.Context, c *kube.Cluster, r *model.Release) (scrapes []model.Scrape, err error) {
	now := c.Now()
	until := now
	for _, back := range []time.Duration{time.Hour, 3 * time.Hour, 24 * time.Hour} {
		since := now.Add(-back)
		earlier, err := c.Prometheus.Exported(ctx, Hints(r), r.Ref, since, until)
		if err != nil {
			return nil, err
		}
		scrapes, until = append(earlier, scrapes...), since
		if len(earlier) == 0 || earlier[0].At.After(since) || !earlier[0].Step.IsPositive() {
			break
		}
	}
	return scrapes, nil
}
