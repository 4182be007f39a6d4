package model

import (
	"cmp"
	"time"
)

// StepType is what a step does. The values are public interface.
type StepType string

// The step types.
const (
	StepWeight    StepType = "weight"
	StepIteration StepType = "iteration"
	StepMirror    StepType = "mirror"
	// StepPromotion hands traffic back from the canary to the promoted stable side.
	StepPromotion  StepType = "promotion"
	StepPause      StepType = "pause"
	StepAnalysis   StepType = "analysis"
	StepExperiment StepType = "experiment"
	// StepScale sizes the canary apart from its traffic.
	StepScale       StepType = "scale"
	StepHeaderRoute StepType = "header-route"
	StepMirrorRoute StepType = "mirror-route"
	StepPlugin      StepType = "plugin"
	// StepStage is a stage of a migration.
	StepStage StepType = "stage"
	// StepPreview brings the new pods up with no traffic.
	StepPreview StepType = "preview"
)

// StepState is how far a step has got. The values are public interface.
type StepState string

// The step states.
const (
	StepPending StepState = "pending"
	StepCurrent StepState = "current"
	StepDone    StepState = "done"
	StepFailed  StepState = "failed"
	// StepUnknown is a step of a failed run that was not watched.
	StepUnknown StepState = "unknown"
)

// Step is one step of a release's plan, and what was seen at it.
type Step struct {
	Type  StepType  `json:"type,omitempty"`
	State StepState `json:"state,omitempty"`
	// Weight is the share that the step gives the canary; unknown if it sets none.
	Weight Percent `json:"weight,omitzero"`
	// Label describes a step that is more than its weight, as in "pause 5m".
	Label string `json:"label,omitempty"`
	// NeedsApproval is set if only a person can end the step.
	NeedsApproval bool `json:"holds,omitempty"`
	Observation
	// StableAtLeast and CanaryAtLeast are the pods whose own timestamps prove that they were ready
	// then. They are 0 for a step that was watched.
	StableAtLeast int `json:"stableAtLeast,omitempty"`
	CanaryAtLeast int `json:"canaryAtLeast,omitempty"`
}

// Observation is the last that was seen while a step was current. For a step that ran before the
// watch began, readiness is unknown unless an exporter saw it; the rest may come from Events.
type Observation struct {
	Started time.Time `json:"started,omitzero"`
	// Share is what the router sent to the canary.
	Share  Percent   `json:"share,omitzero"`
	Stable Readiness `json:"stable,omitzero"`
	Canary Readiness `json:"canary,omitzero"`
	// Hazard is the first critical one that was raised at the step, if any was.
	Hazard Code `json:"hazard,omitempty"`
}

// stepState takes a step and the furthest that the run is known to have reached, both from 1.
func (r *Release) stepState(step, reached int) StepState {
	switch {
	case step == r.Step:
		return StepCurrent
	case step < r.Step, r.Lifecycle == Succeeded, r.Lifecycle == Promoting && r.Step == 0:
		return StepDone
	case r.Lifecycle != Failed:
		return StepPending
	case reached == 0:
		return StepUnknown
	case step < reached:
		return StepDone
	case step == reached:
		return StepFailed
	default:
		return StepPending
	}
}

// NextWeight is the canary's share once the release moves on. It is the current
// share if nothing sets another before a person is asked again.
func (r *Release) NextWeight() Percent {
	for _, step := range r.Steps[r.Step:] {
		switch {
		case step.NeedsApproval:
			return r.Share
		case step.Type != StepPromotion && step.Weight.known:
			return step.Weight
		}
	}
	if r.EndsAtFull {
		return Known(100.0)
	}
	if r.Step > 0 {
		return cmp.Or(r.Share, r.Steps[r.Step-1].Weight)
	}
	return r.Share
}
