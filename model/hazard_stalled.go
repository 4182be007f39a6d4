package model

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// stallIntervals is how many of the controller's intervals may pass without progress.
const stallIntervals = 3

// obstacle is what keeps a release from moving on. The check for each returns nil if it finds none.
type obstacle struct {
	cause, remedy string
	// slow is set if it may well pass by itself, and so has until the progress deadline.
	slow bool
}

// stalled finds a release that should be moving and is not.
func stalled(e *evidence) []finding {
	since, due := lastProgress(e)
	if !due || since.IsZero() || e.status.Interval == 0 {
		return nil
	}
	o := cmp.Or(controllerDown(e), gateDown(e), invalidSpec(e), unreadyPods(e, RoleStable), unreadyPods(e, RoleCanary), unusableRouter(e), pendingAnalysis(e))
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
		Cause: o.cause, Remedy: o.remedy,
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
	moving := status.Lifecycle == Initializing || status.Lifecycle == Running || status.Lifecycle == Promoting
	return since, status.Invalid || (moving && !isAnalysing(e))
}

func hidesProgress(gap Gap) bool { return gap.Cause != CauseMissing && gap.Cause != CauseExternal }

// isAnalysing reports whether the step under way is an analysis that runs, or may.
func isAnalysing(e *evidence) bool {
	return (e.status.isAt(StepAnalysis) || e.status.isAt(StepExperiment)) && pendingAnalysis(e) == nil
}

// controllerIdle is the explanation that is left when nothing else is in the way.
func controllerIdle(e *evidence) *obstacle {
	o := &obstacle{
		cause: "Its pods are ready, and the controller has not acted", remedy: "Check that the controller runs, and read its log",
		// A controller that is known to run is likely to be waiting for a slow hook or plugin.
		slow: (e.release.Controller != nil && e.release.Controller.Ready.IsPositive()) || e.status.isAt(StepPlugin),
	}
	if events := e.release.Events; len(events) > 0 {
		if last := events[len(events)-1]; last.Warning && !last.Last.Before(e.status.Since) {
			o.cause, o.remedy = "The controller says: "+last.Message, "Fix the error that the controller reports"
		}
	}
	return o
}

func controllerDown(e *evidence) *obstacle {
	if e.release.Controller == nil || !e.release.Controller.Ready.IsKnownZero() {
		return nil
	}
	return &obstacle{
		cause:  fmt.Sprintf("The controller, Deployment %s, has no ready pod", e.release.Controller.Path()),
		remedy: "Get the controller running",
	}
}

func gateDown(e *evidence) *obstacle {
	gate, waiting := e.release.WaitingAt()
	read := e.read.Optional()
	service, _ := Get[*Service](read, gate.Service)
	if !waiting || service == nil || service.ExternalName != "" {
		return nil
	}
	if parts, known := endpointSlices(read, service.Ref); !known || len(service.ReadyEndpoints(parts, nil)) > 0 {
		return nil
	}
	return &obstacle{cause: fmt.Sprintf("Gate %s asks Service %s, which has no ready pods", gate.Name, service.Path()), remedy: "Get the gate's server running"}
}

func invalidSpec(e *evidence) *obstacle {
	if e.status.Invalid {
		return &obstacle{cause: "The controller says: " + e.status.Message, remedy: "Correct the spec of " + e.release.String()}
	}
	target := e.status.Canary.Workload
	if !target.IsZero() && slices.Contains(e.read.log.gaps, Missing(target)) {
		return &obstacle{cause: "Its target " + target.String() + " does not exist", remedy: "Create it, or correct the spec of " + e.release.String()}
	}
	return nil
}

func unreadyPods(e *evidence, role Role) *obstacle {
	w := e.workload(role)
	if w == nil || (!w.Rolling && !w.readiness().HasTooFewReady()) {
		return nil
	}
	o := &obstacle{
		cause:  fmt.Sprintf("%s %s has not finished rolling out, with %s of %s pods ready", w.Kind, w.Name, w.Ready, w.Desired),
		remedy: fmt.Sprintf("Get the pods of %s %s ready", w.Kind, w.Name), slow: true,
	}
	if pod := firstUnready(w.groups); pod != nil {
		o.cause, o.slow = fmt.Sprintf("The %s pod %s is not ready: %s", role, pod.Name, pod.Why()), !pod.failing()
	}
	return o
}

func unusableRouter(e *evidence) *obstacle {
	if len(e.missingRouters) > 0 {
		router := e.missingRouters[0]
		return &obstacle{cause: router.String() + " does not exist", remedy: "Create it, or correct the spec of " + e.release.String()}
	}
	if route, found := find(e.release.Routes, func(r Route) bool { return r.source.Rejected != "" }); found {
		return &obstacle{cause: route.Object.String() + " is not accepted: " + route.source.Rejected, remedy: "Fix the error in its status"}
	}
	return nil
}

func pendingAnalysis(e *evidence) *obstacle {
	if analysis, found := find(e.status.Analyses, func(a *Analysis) bool { return a.Phase == "Pending" }); found {
		return &obstacle{cause: analysis.String() + " has not started", remedy: "Read its status and Events", slow: true}
	}
	return nil
}
