package model

import (
	"cmp"
	"slices"
	"time"
)

// The most changes and samples that are kept for a release.
const (
	maxChanges = 200
	maxSamples = 120
)

// history is what one evaluation of a release passes on to the next. It is a value: its
// slices and maps are shared with older copies, so they are replaced and never edited.
type history struct {
	// commit is the last that was delivered, and commitRevision the release's revision then.
	commit, commitRevision string
	deliveryFailure        string
	// synced is set once the release has been evaluated with every source listed.
	synced bool
	// watchedSince is the time of the first sample, and sawRunStart is set if the run began after that.
	watchedSince time.Time
	sawRunStart  bool
	// served is set once the app's Service has been seen with a ready pod.
	served bool
	// hadEntry is set once something has been seen to lead to the split.
	hadEntry bool
	// resumedAt is when a pause was first seen to have been ended, until the controller moves on.
	resumedAt time.Time
	// firstRevisionOfRun is the revision with which the run was first seen.
	firstRevisionOfRun string

	lifecycle Lifecycle
	step      int
	// steps holds what was seen at each step so far, and stepsRevision is their revision.
	steps         []Observation
	stepsRevision string
	segment       runSegment
	segmentStart  time.Time

	fields  []fieldValue
	changes []Change
	samples []Sample
	// staleSince is when the data went stale; zero while it is current.
	staleSince time.Time
	findings   map[hazardID]findingState
}

// runSegment is a part of a run within which the controller never reverses a change.
type runSegment struct {
	revision  string
	lifecycle Lifecycle
	step      int
}

// advance returns the history with the present added to it.
func advance(h history, e *evidence) history {
	h.served = h.served || slices.ContainsFunc(e.backends, func(b Backend) bool { return e.isAppService(b) && b.Ready.IsPositive() })
	h.hadEntry = h.hadEntry || slices.ContainsFunc(e.release.Routes, Route.entersSplit)
	h.resumedAt = cmp.Or(h.resumedAt, e.now)
	if !e.status.Resumed {
		h.resumedAt = time.Time{}
	}
	h.recordStep(e)
	h.recordSegment(e)
	h.recordFirstRevision(e)
	if !e.isOneShot() {
		h.recordChanges(e)
		h.recordStaleness(e)
		h.recordSample(e)
	}
	return h
}

// recordStep keeps the observations through a fall to step 0, because a rollback resets
// the router before the status says that the run failed.
func (h *history) recordStep(e *evidence) {
	r := e.release
	restarted := r.Lifecycle == Running && r.Step == 0 && r.Revision() != "" && r.Revision() != h.stepsRevision
	if restarted || (r.Lifecycle.InFlight() && !h.lifecycle.InFlight()) {
		h.steps, h.sawRunStart = nil, h.synced
	}
	sameStep := r.Step == h.step && len(h.steps) == r.Step
	h.lifecycle, h.step = r.Lifecycle, r.Step
	if r.Step == 0 {
		return
	}

	current := Observation{Share: r.Share, Stable: r.Stable.Readiness, Canary: r.Canary.Readiness}
	if sameStep {
		current.Started, h.stepsRevision = h.steps[r.Step-1].Started, cmp.Or(h.stepsRevision, r.Revision())
		current.Hazard = h.steps[r.Step-1].Hazard
	} else {
		h.stepsRevision = r.Revision()
		if h.synced {
			current.Started = e.now
		}
	}
	steps := make([]Observation, r.Step)
	copy(steps, h.steps)
	steps[r.Step-1] = current
	// A controller may leave a step the moment it has set the weight. If its status arrives
	// before the router's change, that step would keep the share from before it.
	justBegun := !current.Started.IsZero() && e.now.Sub(current.Started) <= Grace
	if justBegun && r.Step >= 2 && r.Steps[r.Step-2].Weight.known && !r.Steps[r.Step-1].Weight.known {
		current.Started, current.Hazard = steps[r.Step-2].Started, steps[r.Step-2].Hazard
		steps[r.Step-2] = current
	}
	h.steps = steps
}

// recordStepHazard may edit h.steps, since recordStep has just replaced them.
func (h *history) recordStepHazard(r *Release) {
	if r.Step > 0 {
		step := &h.steps[r.Step-1]
		step.Hazard = cmp.Or(step.Hazard, firstCritical(r.Hazards))
		r.Steps[r.Step-1].Hazard = step.Hazard
	}
}

func (h *history) recordSegment(e *evidence) {
	segment := runSegment{revision: e.release.Revision(), lifecycle: e.status.Lifecycle}
	// A plan may step a weight down and up again, so each step is a segment. That cannot
	// apply where the step is derived from the weight.
	if e.status.Strategy == StrategyCanary && !e.status.FollowsRouter {
		segment.step = e.status.Step
	}
	if segment != h.segment {
		h.segment, h.segmentStart = segment, e.now
	}
}

func (h *history) recordFirstRevision(e *evidence) {
	r, stale := e.release, e.hasGap(CauseStale)
	switch {
	case r.Lifecycle != Running && r.Lifecycle != Promoting:
		h.firstRevisionOfRun = ""
	case stale && h.firstRevisionOfRun == r.Revision():
		// While the data is stale, this run may end and the next pass its gate unseen.
		h.firstRevisionOfRun = ""
	case !stale && h.firstRevisionOfRun == "":
		h.firstRevisionOfRun = r.Revision()
	}
}

func (h *history) recordSample(e *evidence) {
	if e.hasGap(CauseSyncing) {
		return
	}
	var sample Sample
	if r := e.release; !e.hasGap(CauseStale) {
		sample = Sample{Share: r.Share, Stable: r.Stable.Readiness, Canary: r.Canary.Readiness}
	}
	if len(h.samples) > 0 {
		last := h.samples[len(h.samples)-1]
		last.At = time.Time{}
		if sample == last {
			return
		}
	}
	sample.At, h.watchedSince = e.now, cmp.Or(h.watchedSince, e.now)
	h.samples = appendShared(h.samples, sample, maxSamples)
}

// appendShared appends a non-zero item and keeps the last limit items. Successive histories
// share one array to save memory, so it copies only if another has already used the next slot.
func appendShared[T comparable](items []T, item T, limit int) []T {
	var unused T
	if spare := items[len(items):cap(items)]; len(spare) > 0 && spare[0] != unused {
		items = slices.Clip(items)
	}
	items = append(items, item)
	return items[max(0, len(items)-limit):]
}

// fill gives a release its timeline, its chart and what was seen at each step.
func (h *history) fill(r *Release) {
	r.Changes, r.Samples = slices.Clip(h.changes), slices.Clip(h.samples)
	reached := len(h.steps)
	for i, step := range r.Steps {
		if !step.Started.IsZero() {
			reached = max(reached, i+1)
		}
	}
	for i := range r.Steps {
		step := &r.Steps[i]
		step.State = r.stepState(i+1, reached)
		switch {
		case step.State == StepPending:
			step.Observation = Observation{}
		case i < len(h.steps) && h.steps[i] != (Observation{}):
			started := cmp.Or(h.steps[i].Started, step.Started)
			step.Observation, step.Started = h.steps[i], started
		}
	}
}
