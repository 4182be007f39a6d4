package model

import (
	"cmp"
	"math"
	"slices"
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
	// StepUnknown is a step of a failed run that nobody saw.
	StepUnknown StepState = "unknown"
)

// Step is one step of a release's plan, and what was seen at it.
type Step struct {
	Type  StepType
	State StepState
	// Weight is the share that the step gives the canary; unknown if it sets none.
	Weight Percent
	// Label describes a step that is more than its weight, as in "pause 5m".
	Label string
	// NeedsApproval is set if only a person can end the step.
	NeedsApproval bool
	Observation
}

// Observation is the last that was seen while a step was current. For a step that
// ran before signalbox looked, readiness is unknown; the rest may come from Events.
type Observation struct {
	Started time.Time
	// Share is what the router sent to the canary.
	Share          Percent
	Stable, Canary Readiness
}

// locate finds the step under way.
func (j *join) locate() int {
	claim := j.claim
	if claim.Lifecycle != Running && claim.Lifecycle != Promoting {
		return 0
	}
	share, known := j.release.Share.Get()
	if !claim.FollowsRouter || !known {
		return claim.Step
	}
	// The nearest step, not an equal one: a router may skew a weight, as Traefik
	// does when it reads an absent 0 as 1.
	step, distance := claim.Step, math.Inf(1)
	if claim.Lifecycle == Running && !claim.isAt(StepMirror) {
		step, distance = 0, share
	}
	for i, planned := range claim.Steps {
		if (planned.Type == StepPromotion) != (claim.Lifecycle == Promoting) {
			continue
		}
		if d := math.Abs(planned.Weight.value - share); d < distance {
			step, distance = i+1, d
		}
	}
	return step
}

// joinSteps places the release among its steps, and adds what was seen at each.
func (j *join) joinSteps() {
	r := j.release
	r.Steps = slices.Clone(j.claim.Steps)
	if r.Step = j.locate(); r.Step > len(r.Steps) {
		r.Step = 0
	}
	j.recordSighting()

	reached := len(j.past.sightings)
	for i, step := range r.Steps {
		if !step.Started.IsZero() {
			reached = max(reached, i+1)
		}
	}
	for i := range r.Steps {
		step := &r.Steps[i]
		step.State = j.stepState(i+1, reached)
		switch {
		case step.State == StepPending:
			step.Observation = Observation{}
		case i < len(j.past.sightings) && j.past.sightings[i] != (Observation{}):
			claimed := step.Started
			step.Observation = j.past.sightings[i]
			if step.Started.IsZero() {
				step.Started = claimed
			}
		}
	}
}

func (j *join) stepState(step, reached int) StepState {
	current := j.release.Step
	switch stage := j.claim.Lifecycle; {
	case step == current:
		return StepCurrent
	case step < current, stage == Succeeded, stage == Promoting && current == 0:
		return StepDone
	case stage != Failed:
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

// recordSighting remembers the current step. Sightings outlive a fall to step 0,
// because a rollback resets the router before the status says that it failed.
func (j *join) recordSighting() {
	r, past := j.release, j.past
	restarted := r.Lifecycle == Running && r.Step == 0 && r.Revision() != "" && r.Revision() != past.revision
	if restarted || (r.Lifecycle.InFlight() && !past.stage.InFlight()) {
		past.sightings = nil
	}
	if r.Step > 0 {
		if r.Step != past.step || len(past.sightings) != r.Step {
			kept := min(len(past.sightings), r.Step-1)
			past.sightings = append(past.sightings[:kept], make([]Observation, r.Step-kept)...)
			past.revision = r.Revision()
			if past.judged {
				past.sightings[r.Step-1].Started = j.now
			}
		}
		past.revision = cmp.Or(past.revision, r.Revision())
		seen := &past.sightings[r.Step-1]
		seen.Share, seen.Stable, seen.Canary = r.Share, r.Stable.Readiness, r.Canary.Readiness
		j.completeSighting(*seen)
	}
	past.stage, past.step = r.Lifecycle, r.Step
}

// completeSighting is for a controller that leaves a step the moment it has set the
// weight. The status can arrive before the router does, and the step would keep the
// share from before it.
func (j *join) completeSighting(seen Observation) {
	r := j.release
	if r.Step < 2 || r.Steps[r.Step-1].Weight.known || seen.Started.IsZero() || j.now.Sub(seen.Started) > Grace {
		return
	}
	if previous := &j.past.sightings[r.Step-2]; r.Steps[r.Step-2].Weight.known {
		seen.Started = previous.Started
		*previous = seen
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
