package prometheus

import (
	"cmp"
	"context"
	"maps"
	"math"
	"reflect"
	"slices"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	prom "github.com/prometheus/common/model"

	"github.com/signalbox-console/signalbox/model"
)

// The metrics of `signalbox export`. Their names and labels are public interface.
const (
	MetricHazard      = "signalbox_hazard"
	MetricState       = "signalbox_release_state"
	MetricStep        = "signalbox_release_step"
	MetricRevision    = "signalbox_release_revision"
	MetricGateWaiting = "signalbox_gate_waiting_seconds"
	MetricShare       = "signalbox_backend_share_ratio"
	MetricReady       = "signalbox_backend_ready_pods"
	MetricDesired     = "signalbox_backend_desired_pods"
	MetricNeeded      = "signalbox_backend_needed_pods"
	MetricSourceUp    = "signalbox_source_up"
)

const (
	// finestResolution is the scrape interval of the PodMonitor that `export manifests --operator` prints.
	finestResolution = 5 * time.Second
	// maxPoints bounds each series of a reply. A longer span is read at a coarser resolution.
	maxPoints = 1500
)

// Exported reads what exporters said of a release, in one query. It is empty if there are no such series.
func (c *Client) Exported(ctx context.Context, hints Hints, release model.Ref, since, until time.Time) ([]model.Scrape, error) {
	server, err := c.Server(ctx, hints)
	if err != nil {
		return nil, err
	}
	step := finestResolution
	for until.Sub(since) > maxPoints*step {
		step *= 2
	}
	// Aligned, so that the next read gives the same times.
	span := v1.Range{Start: since.Truncate(step), End: until.Truncate(step), Step: step}
	matrix, err := server.queryRange(ctx, c.selector("",
		Matcher(prom.MetricNameLabel, "=~", AnyOf(MetricHazard, MetricStep, MetricRevision, MetricShare, MetricReady, MetricDesired, MetricNeeded)),
		Matcher("namespace", "=", release.Namespace), Matcher("release", "=", release.Name), Matcher("kind", "=", release.Kind.Short()),
	), span)
	return scrapesOf(matrix, span), err
}

// scrapesOf reads from one exporter replica, and switches only when that one reports no step, or a step with no
// revision. Replicas are scraped at different times, so their figures together could describe a state that never was.
func scrapesOf(matrix prom.Matrix, span v1.Range) (scrapes []model.Scrape) {
	moments := byMomentAndReplica(matrix)
	var last model.Scrape
	var replica prom.Fingerprint
	for at := span.Start; !at.After(span.End); at = at.Add(span.Step) {
		replicas := moments[at.Unix()]
		maps.DeleteFunc(replicas, func(_ prom.Fingerprint, s model.Scrape) bool {
			return !s.Step.IsKnown() || s.Step.IsPositive() && s.Revision == 0
		})
		if _, sees := replicas[replica]; !sees && len(replicas) > 0 {
			replica = slices.Min(slices.Collect(maps.Keys(replicas)))
		}
		if s := replicas[replica]; !reflect.DeepEqual(s, last) {
			last, s.At = s, at
			scrapes = append(scrapes, s)
		}
	}
	return scrapes
}

func byMomentAndReplica(matrix prom.Matrix) map[int64]map[prom.Fingerprint]model.Scrape {
	slices.SortFunc(matrix, func(a, b *prom.SampleStream) int { return cmp.Compare(a.Metric.String(), b.Metric.String()) })
	moments := map[int64]map[prom.Fingerprint]model.Scrape{}
	for _, series := range matrix {
		target := series.Metric.Clone()
		for _, own := range []prom.LabelName{prom.MetricNameLabel, "role", "code", "severity"} {
			delete(target, own)
		}
		replica := target.Fingerprint()
		for _, point := range series.Values {
			// This leaves out NaN too. An exporter writes no such value, but others can write these series.
			if value := float64(point.Value); value >= 0 && value <= math.MaxUint32 {
				at := point.Timestamp.Unix()
				if moments[at] == nil {
					moments[at] = map[prom.Fingerprint]model.Scrape{}
				}
				moments[at][replica] = withPoint(moments[at][replica], series.Metric, value)
			}
		}
	}
	return moments
}

func withPoint(s model.Scrape, labels prom.Metric, value float64) model.Scrape {
	side, count := &s.Stable, model.Known(int(value))
	isCanary := model.Role(labels["role"]) == model.RoleCanary
	if isCanary {
		side = &s.Canary
	}
	switch labels[prom.MetricNameLabel] {
	case MetricStep:
		s.Step = count
	case MetricRevision:
		s.Revision = uint32(value)
	case MetricReady:
		side.Ready = count
	case MetricDesired:
		side.Desired = count
	case MetricNeeded:
		side.Needed = count
	case MetricShare:
		if isCanary {
			// Rounded, since 0.07 × 100 is not 7.
			s.Share = model.Known(math.Round(value*1e8) / 1e6)
		}
	case MetricHazard:
		h := model.Hazard{Code: model.Code(labels["code"]), Severity: model.Severity(labels["severity"])}
		if slices.Contains(model.Codes(), h.Code) && (h.Severity == model.Critical || h.Severity == model.Warning) {
			s.Hazards = append(s.Hazards, h)
		}
	}
	return s
}
