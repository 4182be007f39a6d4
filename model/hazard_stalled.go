package model

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// stallIntervals is how many of the controller's intervals may pass without progress.
const stallIntervals = 3

// stalled finds a release that should be moving and is not.
func stalled(e *evidence) []finding {
	since, due := lastProgress(e)
	if !due || since.IsZero() || e.status.Interval == 0 {
		return nil
	}
	o := cmp.Or(controllerDown(e), gateDown(e), invalidSpec(e), unobservedSpec(e), unreadySide(e), unusableRouter(e), pendingAnalysis(e))
	if o == nil {
		if !e.release.Stable.Ready.known || !e.release.Canary.Ready.known {
			return nil
		}
		o = controllerIdle(e)
		// Nothing is in the way now, but pods may have been until a moment ago.
		for _, b := range e.backends {
			since = latest(since, b.endpointsChanged)
		}
	}
	since = earliest(since, o.since)
	timeout := stallIntervals * e.status.Interval
	if o.slow {
		timeout = cmp.Or(e.status.Deadline, timeout)
	}
	if e.isBefore(since.Add(timeout)) {
		return nil
	}
	if e.status.Control.PromotesFully {
		o.cause += "; a full promotion is pending"
		o.remedy += ", or run `signalbox abort`, which cancels the promotion"
	}
	return []finding{{exactSince: true, Hazard: Hazard{
		Code: Stalled, Severity: Warning, Object: e.release.Ref, Since: since,
		Message: e.release.String() + " is making no progress", Brief: "makes no progress",
		Cause: o.cause, Remedy: o.remedy, Repair: o.repair, InControllerLog: o.inLog,
	}}}
}

// lastProgress says when the release last moved, and whether more is due.
func lastProgress(e *evidence) (since time.Time, due bool) {
	r, status := e.release, &e.status
	// A manifest has no creation time, and no controller to wait for.
	if r.Created.IsZero() || status.Suspended || slices.ContainsFunc(e.read.log.gaps, hidesProgress) {
		return since, false
	}
	since = latest(latest(r.Created, r.Changed), status.Since)
	if controllerDown(e) == nil {
		since = latest(since, e.history.resumedAt)
	}
	if status.Unobserved && !r.Changed.IsZero() {
		return since, true
	}
	if gate, waiting := r.WaitingAt(); waiting {
		if !gate.Until.IsZero() {
			return latest(since, gate.Until), true
		}
		// The controller cannot tell a closed gate from one that does not answer.
		return since, gateDown(e) != nil
	}
	if e.promotionUnfinished() {
		return latest(since, e.workload(RoleStable).Changed), true
	}
	if status.Lifecycle == Terminating {
		return since, lacksTarget(e)
	}
	moving := status.Lifecycle == Initializing || status.Lifecycle == Running || status.Lifecycle == Promoting
	return since, status.Invalid || (moving && !isAnalysing(e))
}

func hidesProgress(gap Gap) bool { return gap.Cause != CauseMissing && gap.Cause != CauseExternal }

// isAnalysing reports whether the step under way is an analysis that runs, or may.
func isAnalysing(e *evidence) bool {
	return (e.status.isAt(StepAnalysis) || e.status.isAt(StepExperiment)) && pendingAnalysis(e) == nil
}

// repeatedStep finds a run that keeps starting over, though each tick looks like progress.
func repeatedStep(e *evidence) []finding {
	if e.status.Repeats < stallIntervals {
		return nil
	}
	r := e.release
	return []finding{{Hazard: Hazard{
		Code: Stalled, Severity: Warning, Object: r.Ref, Brief: "keeps starting over",
		Message: fmt.Sprintf("%s is in a loop: it has begun the same step again %d times", r.Ref, e.status.Repeats),
		Cause:   "The controller takes its step from the router's weight, which keeps being reset",
		Remedy:  "Find what else changes the router's object. If it adds an annotation or a label, give it under spec.service.apex too",
	}}}
}
