package model

import (
	"slices"
	"time"
)

// join is one evaluation of one release.
type join struct {
	read  Reader
	past  *history
	flags LoadtesterGates
	mode  Mode
	now   time.Time

	claim      ControllerStatus
	controller *Controller
	release    *Release
	pools      []*pool
	entry      *Backend
	// resolved holds every backend whose Service exists, routed or not.
	resolved       []Backend
	missingRouters []Ref
	// byPods is set if traffic divides by pod count, and not by weights.
	byPods bool
	// wake is when the verdict changes even if no object does.
	wake time.Time
}

// history is what a release's earlier evaluations left behind.
type history struct {
	// judged is set once the release has been evaluated on synced sources.
	judged bool
	// served is set once its own Service has been seen with a ready pod.
	served bool
	// admitted is the revision with which the run was first seen.
	admitted string
	stage    Lifecycle
	step     int
	// revision is the one with which the latest sighting began.
	revision  string
	sightings []Observation
	leg       leg
	legBegan  time.Time
	episodes  map[hazardID]episode
	facts     []fact
	changes   []Change
	samples   []Sample
	// staleSince is when the gap that is still open began.
	staleSince time.Time
}

func (j *join) evaluate(object Object) *Release {
	meta := object.Metadata()
	j.release = &Release{Meta: *meta, State: StateUnknown}
	// Reading the release itself subscribes to it, and notes if it is stale.
	if subject, _ := Get[ReleaseObject](j.read, meta.Ref); subject != nil {
		j.takeClaim(subject)
		j.joinPools()
		j.joinRoutes()
		j.joinSides()
		j.joinSteps()
		j.noteServing()
		j.recordChanges()
		j.raiseHazards(j.findings())
		j.recordSample()
	}
	j.release.Unknown = j.read.trail.gaps
	j.summarize()
	j.past.judged = j.past.judged || !j.hasGap(CauseSyncing)
	return j.release
}

// evaluateStray judges a Service that may belong to no release. Only the hazards
// of the result mean anything.
func (j *join) evaluateStray(ref Ref) *Release {
	j.release = &Release{}
	if service, _ := Get[*Service](j.read, ref); service != nil {
		j.raiseHazards(j.outlivedPins(service))
	}
	return j.release
}

func (j *join) takeClaim(subject ReleaseObject) {
	r, extra := j.release, j.read.Optional()
	j.controller = findController(extra, r.Ref)
	r.Events = eventsAbout(extra, &r.Meta)

	c := subject.ControllerStatus(Inputs{Controller: j.controller, Events: r.Events, Flags: j.flags, Read: j.read, Now: j.now})
	r.Reported, r.Controller = c.Reported, j.controller
	j.claim = c
	j.wakeAt(c.ValidUntil)
}

func (j *join) wakeAt(t time.Time) {
	if t.After(j.now) {
		j.wake = earliest(j.wake, t)
	}
}

func (j *join) hasGap(cause Cause) bool {
	return slices.ContainsFunc(j.read.trail.gaps, func(gap Gap) bool { return gap.Cause == cause })
}

func (j *join) pool(role Role) *pool {
	for _, p := range j.pools {
		if p.role == role {
			return p
		}
	}
	return nil
}
