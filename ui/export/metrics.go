package export

import (
	"maps"
	"slices"
	"time"

	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

func (w *gaugeWriter) sources(sources []model.Source) {
	w.begin(prometheus.MetricSourceUp, "1 while a resource is watched or is not installed, and 0 while it cannot be seen.")
	for _, source := range sources {
		w.series(upValue(source), label{"source", source.Resource})
	}
}

func upValue(source model.Source) float64 {
	if source.IsCurrent() {
		return 1
	}
	return 0
}

// alerts writes the gauges that outlast the evidence for them.
func (w *gaugeWriter) alerts(states alertStates, now time.Time) {
	refs := slices.SortedFunc(maps.Keys(states), model.Ref.Compare)

	w.begin(prometheus.MetricHazard, "1 while a hazard is raised.")
	for _, ref := range refs {
		w.hazards(ref, states[ref].hazards)
	}

	w.begin(prometheus.MetricGateWaiting, "How long a release has waited for a person at a gate.")
	for _, ref := range refs {
		if gate := states[ref].gate; gate.Waiting {
			w.seriesOf(ref, max(0, now.Sub(gate.Since).Round(time.Second).Seconds()), label{"gate", string(gate.Type)})
		}
	}
}

// hazards writes one series for hazards that differ only in their object.
func (w *gaugeWriter) hazards(release model.Ref, hazards []model.Hazard) {
	for i, h := range hazards {
		if !slices.ContainsFunc(hazards[:i], func(other model.Hazard) bool { return other.Code == h.Code && other.Severity == h.Severity }) {
			w.seriesOf(release, 1, label{"code", string(h.Code)}, label{"severity", string(h.Severity)})
		}
	}
}

func (w *gaugeWriter) releases(all []*model.Release) {
	w.begin(prometheus.MetricState, "1 for the state that a release is in.")
	for _, r := range all {
		w.seriesOf(r.Ref, 1, label{"state", string(r.State)})
	}

	current := slices.DeleteFunc(slices.Clone(all), func(r *model.Release) bool { return !r.IsCurrent() })
	w.begin(prometheus.MetricStep, "The step under way, from 1, or 0 if none is.")
	for _, r := range current {
		w.seriesOf(r.Ref, float64(r.Step))
	}

	w.begin(prometheus.MetricRevision, "A number that stands for the revision, while a step is under way.")
	for _, r := range current {
		if r.Step > 0 && r.Revision() != "" {
			w.seriesOf(r.Ref, float64(r.RevisionNumber()))
		}
	}

	w.begin(prometheus.MetricShare, "The share of requests that the router sends to a side.")
	for _, r := range current {
		writeSides(w, r.Ref, r.StableShare(), r.Share, 100)
	}

	w.begin(prometheus.MetricReady, "The ready pods of a side.")
	for _, r := range current {
		writeSides(w, r.Ref, r.Stable.Ready, r.Canary.Ready, 1)
	}

	w.begin(prometheus.MetricDesired, "The pods that a side's workload asks for.")
	for _, r := range current {
		writeSides(w, r.Ref, r.Stable.Desired, r.Canary.Desired, 1)
	}

	w.begin(prometheus.MetricNeeded, "The pods that a side's share of requests calls for.")
	for _, r := range current {
		writeSides(w, r.Ref, r.Stable.Needed, r.Canary.Needed, 1)
	}
}

// writeSides writes no series for a number that is unknown.
func writeSides[T int | float64](w *gaugeWriter, release model.Ref, stable, canary model.Maybe[T], divisor float64) {
	write := func(role model.Role, number model.Maybe[T]) {
		if value, known := number.Get(); known {
			w.seriesOf(release, float64(value)/divisor, label{"role", string(role)})
		}
	}
	write(model.RoleStable, stable)
	write(model.RoleCanary, canary)
}
