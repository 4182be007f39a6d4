package model

import (
	"math"
	"slices"
)

// builder fills in the evidence, and the release within it, from the cluster's objects.
// It knows nothing of history or hazards.
type builder struct{ *evidence }

func (b builder) build(object ReleaseObject) {
	r, optional := b.release, b.read.Optional()
	r.Controller = findController(optional, &r.Meta)
	r.Events = eventsAbout(optional, &r.Meta)
	b.status = object.ControllerStatus(Inputs{Controller: r.Controller, Events: r.Events, Polled: r.Polled, Read: b.read, Now: b.now})
	b.expireAt(b.status.ValidUntil)
	r.Reported = b.status.Reported

	b.addWorkloads()
	b.addRoutes()
	b.countSides()
	b.addOrigin()
	r.Steps = slices.Clone(b.status.Steps)
	if step := b.currentStep(); step <= len(r.Steps) {
		r.Step = step
	}
}

// currentStep counts from 1, and is 0 if no step is under way.
func (b builder) currentStep() int {
	status := &b.status
	if status.Lifecycle != Running && status.Lifecycle != Promoting {
		return 0
	}
	share, known := b.weight.Get()
	if !status.FollowsRouter || !known {
		return status.Step
	}
	// The nearest step, not an equal one: a router may skew a weight, as Traefik
	// does when it reads an absent 0 as 1.
	step, distance := status.Step, math.Inf(1)
	if status.Lifecycle == Running && !status.isAt(StepMirror) {
		step, distance = 0, share
	}
	for i, planned := range status.Steps {
		if (planned.Type == StepPromotion) != (status.Lifecycle == Promoting) {
			continue
		}
		if d := math.Abs(planned.Weight.value - share); d < distance {
			step, distance = i+1, d
		}
	}
	return step
}
