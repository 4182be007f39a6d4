package export

import (
	"cmp"
	"maps"
	"slices"

	"github.com/signalbox-console/signalbox/model"
)

// alertState is a release's hazards, and the manual gate at which it waits.
type alertState struct {
	hazards []model.Hazard
	// gate is zero unless the release waits there for a person.
	gate model.Gate
}

// alertStates has each release's state from when its evidence could last be read. A rule raises nothing
// without its evidence, and an alert must not resolve for that reason. A map is replaced, never edited.
type alertStates map[model.Ref]alertState

func alertStateOf(r *model.Release) alertState {
	now := alertState{hazards: r.Hazards}
	if gate, waiting := r.WaitingAt(); waiting && gate.IsManual() && !gate.Since.IsZero() {
		now.gate = gate
	}
	return now
}

func cannotRead(r *model.Release) bool {
	return !r.IsCurrent() || slices.ContainsFunc(r.Unknown, func(gap model.Gap) bool {
		return gap.Cause == model.CauseForbidden || gap.Cause == model.CauseUnreachable
	})
}

func (states alertStates) updatedWith(s *model.Snapshot) alertStates {
	next := alertStates{}
	for ref, last := range states {
		if s.Unlisted && !slices.ContainsFunc(s.Releases, func(r *model.Release) bool { return r.Ref == ref }) {
			next[ref] = last
		}
	}
	for _, r := range s.Releases {
		now := alertStateOf(r)
		switch {
		case cannotRead(r):
			now = states[r.Ref]
		case r.Polled.Traffic.State == model.Unreachable, r.Polled.Traffic.State == model.Absent:
			// Prometheus is not answering, so keep the earlier hazards that depend on it.
			for _, hazard := range states[r.Ref].hazards {
				if hazard.Code.NeedsPrometheus() {
					now.hazards = append(slices.Clip(now.hazards), hazard)
				}
			}
		}
		if len(now.hazards) > 0 || now.gate.Waiting {
			next[r.Ref] = now
		}
	}
	return next
}

// withPresent adds what is raised now. A stored state is frozen while some evidence cannot be read,
// but the rest of the evidence can still raise a hazard.
func (states alertStates) withPresent(releases []*model.Release) alertStates {
	all := maps.Clone(states)
	for _, r := range releases {
		if now, last := alertStateOf(r), states[r.Ref]; len(now.hazards) > 0 || now.gate.Waiting {
			all[r.Ref] = alertState{slices.Concat(now.hazards, last.hazards), cmp.Or(now.gate, last.gate)}
		}
	}
	return all
}
