package export

import (
	"cmp"
	"maps"
	"slices"

	"github.com/signalbox-console/signalbox/model"
)

// alertState is the hazards of a release or of a pinned Service, and the manual gate at which a release waits.
type alertState struct {
	hazards []model.Hazard
	// gate is zero unless the release waits there for a person.
	gate model.Gate
	// version is the release's resourceVersion.
	version string
}

func (s alertState) isEmpty() bool { return len(s.hazards) == 0 && !s.gate.Waiting }

// alertStates has each object's state from when its evidence could last be read. A rule raises nothing
// without its evidence, and an alert must not resolve for that reason. A map is replaced, never edited.
type alertStates map[model.Ref]alertState

// raisedIn has the states that a snapshot shows by itself.
func raisedIn(s *model.Snapshot) alertStates {
	states := alertStates{}
	for _, r := range s.Releases {
		now := alertState{hazards: r.Hazards, version: r.ResourceVersion}
		if gate, waiting := r.WaitingAt(); waiting && gate.IsManual() && !gate.Since.IsZero() {
			now.gate = gate
		}
		if !now.isEmpty() {
			states[r.Ref] = now
		}
	}
	for _, h := range s.Hazards {
		states[h.Object] = alertState{hazards: append(states[h.Object].hazards, h)}
	}
	return states
}

func (states alertStates) updatedWith(s *model.Snapshot) alertStates {
	raised := raisedIn(s)
	next := maps.Clone(raised)
	for ref := range states.mergedWith(raised) {
		if lostEvidence(ref, s) {
			next[ref] = states[ref]
		}
	}
	for _, r := range s.Releases {
		now, last := raised[r.Ref], states[r.Ref]
		switch {
		case cannotRead(r):
			now = last
			// A release that has changed may have passed its gate.
			if r.ResourceVersion != last.version {
				now.gate = model.Gate{}
			}
		case r.Polled.Traffic.State == model.Unreachable, r.Polled.Traffic.State == model.Absent:
			// Prometheus is not answering, so keep the earlier hazards that depend on it.
			for _, hazard := range last.hazards {
				if hazard.Code.NeedsPrometheus() {
					now.hazards = append(slices.Clip(now.hazards), hazard)
				}
			}
		}
		next[r.Ref] = now
	}
	maps.DeleteFunc(next, func(_ model.Ref, state alertState) bool { return state.isEmpty() })
	return next
}

// lostEvidence is for an object that may be missing from a snapshot only because something cannot be listed.
func lostEvidence(ref model.Ref, s *model.Snapshot) bool {
	needed := []model.Kind{ref.Kind}
	if ref.Kind == model.KindService {
		needed = append(needed, model.KindRollout, model.KindEndpointSlice, model.KindDeployment)
	}
	return slices.ContainsFunc(needed, func(kind model.Kind) bool { return slices.Contains(s.NotCurrent, kind) })
}

func cannotRead(r *model.Release) bool {
	return !r.IsCurrent() || slices.ContainsFunc(r.Unknown, func(gap model.Gap) bool {
		return gap.Cause == model.CauseForbidden || gap.Cause == model.CauseUnreachable
	})
}

func (states alertStates) mergedWith(newer alertStates) alertStates {
	all := maps.Clone(newer)
	for ref, last := range states {
		all[ref] = alertState{hazards: slices.Concat(newer[ref].hazards, last.hazards), gate: cmp.Or(newer[ref].gate, last.gate)}
	}
	return all
}
