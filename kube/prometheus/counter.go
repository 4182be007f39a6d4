package prometheus

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	prom "github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"github.com/signalbox-console/signalbox/model"
)

const (
	latencyInterval = 2 * model.CountInterval
	// overlap is read again each time, in case a scrape was stored late.
	overlap = 2 * model.CountInterval
	// serverErrors also has Istio's code for no response, and ingress-nginx's class.
	serverErrors = "5..|0"
)

// Want is what to measure of one release.
type Want struct {
	Meters []Meter
	Since  time.Time
}

// Counter keeps series up to date, and reads only what is new. It is not safe for concurrent use.
type Counter struct {
	client *Client
	read   map[string]kept
	// server names the one that they were read from.
	server string
}

// kept is a series as of some time.
type kept struct {
	model.Series
	since, until time.Time
	// exists is set if the server has any series for it, even with no request.
	exists bool
}

// NewCounter has read nothing yet.
func (c *Client) NewCounter() *Counter { return &Counter{client: c} }

// Refresh answers each want. It takes one query, and two for each family, however many releases there are.
func (c *Counter) Refresh(ctx context.Context, hints Hints, wants []Want, now time.Time) ([]model.Counts, error) {
	until := now.Truncate(model.CountInterval)
	next := map[string]kept{}
	var byFamily [][]Meter
	for _, want := range wants {
		for _, meter := range want.Meters {
			if meter.Family == nil {
				continue
			}
			other, listed := next[meter.key()]
			if !listed || want.Since.Before(other.since) {
				next[meter.key()] = c.resume(meter.key(), want.Since)
			}
			if listed {
				continue
			}
			if at := slices.IndexFunc(byFamily, func(others []Meter) bool { return others[0].Family.key() == meter.Family.key() }); at >= 0 {
				byFamily[at] = append(byFamily[at], meter)
			} else {
				byFamily = append(byFamily, []Meter{meter})
			}
		}
	}
	if len(byFamily) > 0 {
		if err := c.readFamilies(ctx, hints, byFamily, next, until); err != nil {
			return nil, err
		}
	}
	c.read = next
	counts := make([]model.Counts, len(wants))
	for i, want := range wants {
		counts[i] = c.countsOf(want, until)
	}
	return counts, nil
}

// resume is what has been read of a series, if it goes back far enough.
func (c *Counter) resume(key string, since time.Time) kept {
	series, has := c.read[key]
	if !has || since.Before(series.since) || series.until.Before(since) {
		return kept{since: since, until: since}
	}
	series.since = since
	return series
}

func (c *Counter) readFamilies(ctx context.Context, hints Hints, byFamily [][]Meter, series map[string]kept, until time.Time) error {
	server, has, err := c.client.server(ctx, hints, byFamily)
	if err != nil {
		return err
	}
	// What one server lacked, another may have from the start.
	if server.name != c.server {
		for key, old := range series {
			series[key] = kept{since: old.since, until: old.since}
		}
	}
	var queries errgroup.Group
	var merges []func()
	for _, meters := range byFamily {
		b, from := newBatch(meters, has), until
		for _, meter := range b.meters {
			from = slices.MinFunc([]time.Time{from, series[meter.key()].until.Add(-overlap)}, time.Time.Compare)
		}
		from = from.Truncate(latencyInterval)
		var counts, latencies prom.Matrix
		if has[b.Counter] {
			queries.Go(func() (err error) {
				counts, err = server.queryRange(ctx, b.countsQuery(c.client), v1.Range{Start: from, End: until, Step: model.CountInterval})
				return err
			})
		}
		if has[b.Counter] && b.Histogram != "" {
			queries.Go(func() error {
				// Errors matter more, and can be shown without these.
				latencies, _ = server.queryRange(ctx, b.latencyQuery(c.client), v1.Range{Start: from, End: until, Step: latencyInterval})
				return nil
			})
		}
		merges = append(merges, func() {
			for i, meter := range b.meters {
				updated := b.merge(i, series[meter.key()], from, counts, latencies)
				updated.until, updated.Why = until, b.whyNone(server, has, meter)
				series[meter.key()] = updated
			}
		})
	}
	if err := queries.Wait(); err != nil {
		return c.client.lose(ctx, err)
	}
	for _, merge := range merges {
		merge()
	}
	c.server = server.name
	return nil
}

// whyNone is the reason to give if none of a release's meters has a series.
func (b *batch) whyNone(server *Server, has offered, meter Meter) string {
	if !has[b.Counter] {
		return fmt.Sprintf("Prometheus at %s has no metric %s", server.name, b.Counter)
	}
	return fmt.Sprintf("no request yet, or other labels: no series of %s has %s", b.Counter, strings.Join(b.matchers(meter)[1:], ", "))
}

// merge replaces the end of a series. It copies, since snapshots share the old one.
func (b *batch) merge(meter int, old kept, from time.Time, counts, latencies prom.Matrix) kept {
	isOld := func(at time.Time) bool { return at.Before(old.since) || !at.Before(from) }
	next := kept{since: old.since, exists: old.exists, Series: model.Series{
		AtSplit:   b.AtSplit,
		Scrape:    old.Scrape,
		Intervals: slices.DeleteFunc(slices.Clone(old.Intervals), func(i model.Interval) bool { return isOld(i.End) }),
		Latencies: slices.DeleteFunc(slices.Clone(old.Latencies), func(l model.Latency) bool { return isOld(l.At) }),
	}}
	intervals, failures := map[prom.Time]model.Interval{}, whole(cmp.Or(b.Failures, serverErrors))
	b.eachPoint(meter, counts, func(series prom.Metric, at prom.Time, value float64) {
		if next.exists = true; value <= 0 {
			return
		}
		status := string(series[prom.LabelName(b.Status)])
		if status == betweenScrapes {
			// It rounds up, but not for a scrape that was a little late.
			next.Scrape = (time.Duration(value*float64(time.Second)) + model.CountInterval - time.Second).Truncate(model.CountInterval)
			return
		}
		interval := intervals[at]
		interval.End, interval.Requests = at.Time(), interval.Requests+value
		if failures.MatchString(status) {
			interval.Errors += value
		}
		intervals[at] = interval
	})
	points := map[prom.Time]model.Latency{}
	b.eachPoint(meter, latencies, func(series prom.Metric, at prom.Time, value float64) {
		point := points[at]
		field := &point.P99
		if series["quantile"] != "" {
			field = &point.P50
		}
		if !b.InMilliseconds {
			value *= 1000
		}
		// Of several series, such as one for each pod, the slowest counts.
		slowest, _ := field.Get()
		point.At, *field = at.Time(), model.Known(max(slowest, value))
		points[at] = point
	})
	next.Intervals, next.Latencies = appendInOrder(next.Intervals, intervals), appendInOrder(next.Latencies, points)
	return next
}

func (b *batch) eachPoint(meter int, reply prom.Matrix, visit func(series prom.Metric, at prom.Time, value float64)) {
	for _, series := range reply {
		if !b.owns(meter, series.Metric) {
			continue
		}
		for _, point := range series.Values {
			if value := float64(point.Value); !math.IsNaN(value) && !math.IsInf(value, 0) {
				visit(series.Metric, point.Timestamp, value)
			}
		}
	}
}

func appendInOrder[T any](items []T, more map[prom.Time]T) []T {
	for _, at := range slices.Sorted(maps.Keys(more)) {
		items = append(items, more[at])
	}
	return items
}

// countsOf takes a backend with no series to have had no request, if another of the release's has one.
func (c *Counter) countsOf(want Want, until time.Time) model.Counts {
	counts := model.Counts{Until: until, Backends: map[string]model.Series{}}
	found := slices.ContainsFunc(want.Meters, func(m Meter) bool { return m.Family != nil && c.read[m.key()].exists })
	for _, meter := range want.Meters {
		series := model.Series{Why: meter.WhyNot}
		if meter.Family != nil {
			// A proxy has no series for a backend that it has sent nothing, but a pod may just not be scraped.
			read := c.read[meter.key()]
			if series = read.Series; read.exists || (found && meter.Family.AtSplit) {
				series.Why = ""
			}
		}
		counts.Backends[meter.Backend] = series
	}
	return counts
}
