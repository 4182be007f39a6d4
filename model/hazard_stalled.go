package model

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// stallIntervals is how many of the controller's intervals may pass without progress.
const stallIntervals = 3

// obstacle is what keeps a release from moving on.
type obstacle struct {
	cause, remedy string
	// slow is set if it may well pass by itself, and so has until the progress deadline.
	slow bool
}

// stalls finds a release that should be moving and is not.
func (j *join) stalls() []finding {
	since, due := j.lastProgress()
	if !due || since.IsZero() || j.claim.Interval == 0 {
		return nil
	}
	o, found := j.obstacle()
	if !found && (!j.release.Stable.Ready.known || !j.release.Canary.Ready.known) {
		return nil
	}
	if !found {
		// Nothing is in the way now, but pods may have been until a moment ago.
		for _, b := range j.resolved {
			since = latest(since, b.changed)
		}
	}
	timeout := stallIntervals * j.claim.Interval
	if o.slow {
		timeout = cmp.Or(j.claim.Deadline, timeout)
	}
	if end := since.Add(timeout); end.After(j.now) {
		j.wakeAt(end)
		return nil
	}
	if j.claim.Control.PromotesFully {
		o.cause += "; a full promotion is pending"
		o.remedy += ", or run `signalbox abort`, which takes the promotion back"
	}
	return []finding{{dated: true, Hazard: Hazard{
		Code: Stalled, Severity: Warning, Object: j.release.Ref, Since: since,
		Message: j.release.String() + " is making no progress", Brief: "makes no progress",
		Cause: o.cause, Remedy: o.remedy,
	}}}
}

// lastProgress says when the release last moved, and whether more is due.
func (j *join) lastProgress() (since time.Time, due bool) {
	r, claim := j.release, &j.claim
	// A manifest has no creation time, and no controller to wait for.
	if r.Created.IsZero() || claim.Suspended || slices.ContainsFunc(j.read.trail.gaps, hidesProgress) {
		return since, false
	}
	since = latest(latest(r.Created, r.Changed), claim.Since)
	if gate, waiting := r.WaitingAt(); waiting {
		if !gate.Until.IsZero() {
			return latest(since, gate.Until), true
		}
		// The controller cannot tell a closed gate from one that does not answer.
		_, unreachable := j.deadGate()
		return since, unreachable
	}
	if j.promotionUnfinished() {
		return latest(since, j.pool(RoleStable).Changed), true
	}
	moving := claim.Lifecycle == Initializing || claim.Lifecycle == Running || claim.Lifecycle == Promoting
	return since, claim.Invalid || (moving && !j.analysing())
}

// promotionUnfinished is for Flagger under skipAnalysis, which reports success as soon as it
// has given the primary the new template.
func (j *join) promotionUnfinished() bool {
	stable := j.pool(RoleStable)
	return j.claim.Lifecycle == Succeeded && stable != nil && stable.Kind == KindDeployment && stable.Rolling && !stable.RolledOut
}

func hidesProgress(gap Gap) bool { return gap.Cause != CauseMissing && gap.Cause != CauseExternal }

// analysing reports whether the step under way is an analysis that runs, or may.
func (j *join) analysing() bool {
	if !j.claim.isAt(StepAnalysis) && !j.claim.isAt(StepExperiment) {
		return false
	}
	_, pending := j.pendingAnalysis()
	return !pending
}

// obstacle names the first thing in the way, from the controller outwards.
func (j *join) obstacle() (o obstacle, found bool) {
	for _, look := range []func() (obstacle, bool){
		j.deadController, j.deadGate, j.invalidSpec,
		func() (obstacle, bool) { return j.unreadyPods(RoleStable) },
		func() (obstacle, bool) { return j.unreadyPods(RoleCanary) },
		j.unusableRouter, j.pendingAnalysis,
	} {
		if o, found = look(); found {
			return o, true
		}
	}
	o = obstacle{
		cause: "Its pods are ready, and the controller has not acted", remedy: "Check that the controller runs, and read its log",
		// A controller that is known to run is likely to be waiting for a slow hook or plugin.
		slow: (j.controller != nil && j.controller.Ready.IsPositive()) || j.claim.isAt(StepPlugin),
	}
	if events := j.release.Events; len(events) > 0 {
		if last := events[len(events)-1]; last.Warning && !last.Last.Before(j.claim.Since) {
			o.cause, o.remedy = "The controller says: "+last.Message, "Fix what the controller names"
		}
	}
	return o, false
}

func (j *join) deadController() (obstacle, bool) {
	if j.controller == nil || !j.controller.Ready.IsKnownZero() {
		return obstacle{}, false
	}
	return obstacle{
		cause:  fmt.Sprintf("The controller, Deployment %s, has no ready pod", j.controller.Path()),
		remedy: "Get the controller running",
	}, true
}

func (j *join) deadGate() (obstacle, bool) {
	gate, waiting := j.release.WaitingAt()
	if !waiting {
		return obstacle{}, false
	}
	read := j.read.Optional()
	service, _ := Get[*Service](read, gate.Service)
	if service == nil || service.ExternalName != "" {
		return obstacle{}, false
	}
	parts, known := List[*EndpointSlice](read, service.Beside(KindEndpointSlice, EndpointsOf(service.Name)))
	return obstacle{
		cause:  fmt.Sprintf("Gate %s asks Service %s, which has no ready pods", gate.Name, service.Path()),
		remedy: "Get the gate's server running",
	}, known && len(service.ReadyEndpoints(parts, nil)) == 0
}

func (j *join) invalidSpec() (obstacle, bool) {
	if j.claim.Invalid {
		return obstacle{cause: "The controller says: " + j.claim.Message, remedy: "Correct the spec of " + j.release.String()}, true
	}
	target := j.claim.Canary.Workload
	if !target.IsZero() && slices.Contains(j.read.trail.gaps, Missing(target)) {
		return obstacle{cause: "Its target " + target.String() + " does not exist", remedy: "Create it, or correct the spec of " + j.release.String()}, true
	}
	return obstacle{}, false
}

func (j *join) unreadyPods(role Role) (obstacle, bool) {
	p := j.pool(role)
	if p == nil || (!p.Rolling && !(Readiness{Ready: p.Ready, Desired: p.Desired}).Short()) {
		return obstacle{}, false
	}
	o := obstacle{
		cause:  fmt.Sprintf("%s %s has not finished rolling out, with %s of %s pods ready", p.Kind, p.Name, p.Ready, p.Desired),
		remedy: fmt.Sprintf("Get the pods of %s %s ready", p.Kind, p.Name), slow: true,
	}
	if pod := firstUnready(p.groups); pod != nil {
		o.cause, o.slow = fmt.Sprintf("The %s pod %s is not ready: %s", role, pod.Name, pod.Why()), !pod.failing()
	}
	return o, true
}

func (j *join) unusableRouter() (obstacle, bool) {
	if len(j.missingRouters) > 0 {
		router := j.missingRouters[0]
		return obstacle{cause: router.String() + " does not exist", remedy: "Create it, or correct the spec of " + j.release.String()}, true
	}
	for _, route := range j.release.Routes {
		if route.source.Rejected != "" {
			return obstacle{cause: route.Object.String() + " is not accepted: " + route.source.Rejected, remedy: "Fix what its status names"}, true
		}
	}
	return obstacle{}, false
}

func (j *join) pendingAnalysis() (obstacle, bool) {
	for _, analysis := range j.claim.Analyses {
		if analysis.Phase == "Pending" {
			return obstacle{cause: analysis.String() + " has not started", remedy: "Read its status and Events", slow: true}, true
		}
	}
	return obstacle{}, false
}
