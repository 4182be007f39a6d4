package export

import (
	"cmp"
	"maps"
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

var help = map[string]string{
	prometheus.MetricHazard:      "1 while a hazard is raised.",
	prometheus.MetricState:       "1 for the state that a release is in.",
	prometheus.MetricStep:        "The step under way, from 1, or 0 if none is.",
	prometheus.MetricRevision:    "A number that stands for the revision, while a step is under way.",
	prometheus.MetricGateWaiting: "How long a release has waited for a person at a gate.",
	prometheus.MetricShare:       "The share of requests that the router sends to a side.",
	prometheus.MetricReady:       "The ready pods of a side.",
	prometheus.MetricDesired:     "The pods that a side's workload asks for.",
	prometheus.MetricNeeded:      "The pods that a side's share of requests calls for.",
	prometheus.MetricSourceUp:    "1 while a resource is watched or is not installed, and 0 while it cannot be seen.",
}

// gauges is one scrape, by metric name. It is built directly, since a Registry's check of
// every series takes longer than all the rest on a large fleet.
type gauges map[string][]*dto.Metric

type labels []*dto.LabelPair

func (l labels) with(name, value string) labels {
	return append(slices.Clip(l), &dto.LabelPair{Name: &name, Value: &value})
}

func labelsOf(ref model.Ref) labels {
	return labels{}.with("namespace", ref.Namespace).with("release", ref.Name).with("kind", ref.Kind.Short())
}

func (g gauges) add(name string, l labels, value float64) {
	g[name] = append(g[name], &dto.Metric{Label: l, Gauge: &dto.Gauge{Value: &value}})
}

// addCount adds no series for a count that is unknown.
func (g gauges) addCount(name string, l labels, count model.Count) {
	if value, known := count.Get(); known {
		g.add(name, l, float64(value))
	}
}

func (g gauges) addSources(sources []model.Source) {
	for _, source := range sources {
		g.add(prometheus.MetricSourceUp, labels{}.with("source", source.Resource), upValue(source))
	}
}

func upValue(source model.Source) float64 {
	if source.IsCurrent() {
		return 1
	}
	return 0
}

func (g gauges) addReading(latest *reading, now time.Time) {
	alerting := alertStates{}
	maps.Copy(alerting, latest.alertStates)
	for _, r := range latest.Releases {
		g.addRelease(r)
		// The stored state is frozen while some evidence cannot be read, so add what the rest raises now.
		if seen, last := alertStateOf(r), alerting[r.Ref]; len(seen.hazards) > 0 || seen.gate.Waiting {
			alerting[r.Ref] = alertState{slices.Concat(seen.hazards, last.hazards), cmp.Or(seen.gate, last.gate)}
		}
	}
	for _, ref := range slices.SortedFunc(maps.Keys(alerting), model.Ref.Compare) {
		g.addHazards(labelsOf(ref), alerting[ref].hazards...)
		if gate := alerting[ref].gate; gate.Waiting {
			g.add(prometheus.MetricGateWaiting, labelsOf(ref).with("gate", string(gate.Type)), max(0, now.Sub(gate.Since).Round(time.Second).Seconds()))
		}
	}
	for _, h := range latest.Hazards {
		g.addHazards(labelsOf(h.Object), h)
	}
}

// addHazards adds one series for hazards that differ only in their object.
func (g gauges) addHazards(release labels, hazards ...model.Hazard) {
	for i, h := range hazards {
		if !slices.ContainsFunc(hazards[:i], func(other model.Hazard) bool { return other.Code == h.Code && other.Severity == h.Severity }) {
			g.add(prometheus.MetricHazard, release.with("code", string(h.Code)).with("severity", string(h.Severity)), 1)
		}
	}
}

func (g gauges) addRelease(r *model.Release) {
	release := labelsOf(r.Ref)
	g.add(prometheus.MetricState, release.with("state", string(r.State)), 1)
	if !r.IsCurrent() {
		return
	}
	g.add(prometheus.MetricStep, release, float64(r.Step))
	if r.Step > 0 && r.Revision() != "" {
		g.add(prometheus.MetricRevision, release, float64(r.RevisionNumber()))
	}
	g.addSide(release.with("role", string(model.RoleStable)), r.Stable.Readiness, r.StableShare())
	g.addSide(release.with("role", string(model.RoleCanary)), r.Canary.Readiness, r.Share)
}

func (g gauges) addSide(side labels, pods model.Readiness, share model.Percent) {
	if percent, known := share.Get(); known {
		g.add(prometheus.MetricShare, side, percent/100)
	}
	g.addCount(prometheus.MetricReady, side, pods.Ready)
	g.addCount(prometheus.MetricDesired, side, pods.Desired)
	g.addCount(prometheus.MetricNeeded, side, pods.Needed)
}

func (g gauges) families() (families []*dto.MetricFamily) {
	for _, name := range slices.Sorted(maps.Keys(g)) {
		families = append(families, &dto.MetricFamily{Name: &name, Help: new(help[name]), Type: dto.MetricType_GAUGE.Enum(), Metric: g[name]})
	}
	return families
}
