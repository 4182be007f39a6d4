package model

import (
	"cmp"
	"fmt"
	"strings"
)

// summarize gives the release its state, and one sentence of why.
func summarize(e *evidence) {
	r := e.release
	gate, waiting := r.WaitingAt()
	switch {
	case r.Harming():
		r.State = StateHarming
	case e.hasGap(CauseStale), r.Lifecycle == LifecycleUnknown:
		r.State, r.Summary = StateUnknown, whyUnknown(e)
	case e.status.ActionNeeded != "":
		r.State, r.Summary, r.Since = StateWaiting, e.status.ActionNeeded, e.status.Since
	case e.status.Degraded:
		r.State, r.Summary = StateFailed, e.status.Message+creationFailure(e)
	case waiting && gate.IsManual():
		r.State, r.Summary, r.Since = StateWaiting, strings.TrimPrefix(r.FailedChecks()+"; "+waitingFor(gate), "; "), gate.Since
	case r.Suspended && r.Lifecycle.InFlight():
		r.State, r.Summary = StateWaiting, "paused by hand in mid-release"
	case r.Lifecycle == Failed:
		r.State, r.Summary = StateFailed, whyFailed(e)
	case len(r.Unknown) > 0:
		r.State, r.Summary = StateUnknown, whyUnknown(e)
	case r.Lifecycle == Initialized, r.Lifecycle == Succeeded:
		r.State, r.Summary = StateIdle, whyIdle(e)
	default:
		r.State, r.Summary = StateProgressing, whyProgressing(e)
	}
	if r.SummaryIsHazard() {
		r.Summary, r.Since = r.Hazards[0].Message, r.Hazards[0].Since
	}
}

func waitingFor(gate Gate) string {
	if gate.ApprovedBy != "" {
		return "approved by " + gate.ApprovedBy + ", yet the controller has not moved"
	}
	return "waits for " + gate.Type.WaitsFor()
}

func whyFailed(e *evidence) string {
	r, why := e.release, cmp.Or(e.status.Message, "the last run failed")
	switch {
	case r.Abort.By != "":
		why = r.Abort.describe()
	case r.SuspendedByAbort:
		why = "aborted by force"
	}
	switch {
	case r.SuspendedByAbort:
		return why + "; suspended until resumed"
	case r.Abort.Unacknowledged:
		return why + "; the controller has not answered"
	default:
		return why
	}
}

func whyUnknown(e *evidence) string {
	gaps := e.release.Unknown
	switch {
	case e.hasGap(CauseStale):
		return "cannot tell: the data is stale"
	case e.hasGap(CauseSyncing):
		return "loading"
	case len(gaps) > 0:
		return "cannot tell: " + gaps[0].String()
	default:
		return fmt.Sprintf("cannot tell: signalbox does not know phase %q", e.status.Phase)
	}
}

func whyIdle(e *evidence) string {
	switch r := e.release; {
	case r.Suspended:
		return "suspended"
	case r.Stable.HasTooFewReady():
		return "stable has " + r.Stable.Fraction() + " pods ready"
	case e.promotionUnfinished():
		return "promoted, but " + r.Stable.Workload.Name + " has not rolled out yet"
	case r.Lifecycle == Succeeded:
		return "promoted"
	default:
		return "no run yet"
	}
}

func whyProgressing(e *evidence) string {
	gate, waiting := e.release.WaitingAt()
	switch r := e.release; {
	case r.Lifecycle == Terminating:
		return "being deleted"
	case r.Abort.Requested && r.Abort.By != "":
		return "being " + r.Abort.describe()
	case r.Abort.Requested:
		return "aborting"
	case waiting && gate.ApprovedBy != "":
		return "approved by " + gate.ApprovedBy
	case waiting && gate.Handler == HandlerReadiness:
		return "waits at " + gate.Name + ": " + GuardReadiness(r, gate.Type).Reason
	case r.Lifecycle == Initializing:
		return cmp.Or(e.status.Message, "being set up") + unreadyReason(e, RoleStable)
	case e.status.RollingBack:
		return "rolling back: traffic returns as the stable side grows"
	case r.Lifecycle == Promoting && r.Share.IsKnownZero():
		return "promoting: the canary is scaled down next"
	case r.Lifecycle == Promoting:
		return "promoting: the new revision becomes the stable one"
	default:
		return whyRunning(e)
	}
}

func whyRunning(e *evidence) string {
	switch r := e.release; {
	case r.Canary.HasTooFewReady():
		return "canary has " + r.Canary.Fraction() + " pods ready" + unreadyReason(e, RoleCanary)
	case r.Stable.HasTooFewReady() && !e.status.OwnsReplicaSets:
		return "waits for the stable side, which has " + r.Stable.Fraction() + " pods ready" + unreadyReason(e, RoleStable)
	case r.FailedChecks() != "":
		text := r.FailedChecks()
		if r.Checks.LastFailure != "" {
			text += ": " + r.Checks.LastFailure
		}
		return text
	case e.status.Message != "":
		return e.status.Message
	case r.Step == 0:
		return "starting"
	default:
		return fmt.Sprintf("analysing step %d of %d", r.Step, len(r.Steps))
	}
}

func unreadyReason(e *evidence, role Role) string {
	if w := e.workload(role); w != nil {
		if pod := firstUnready(w.groups); pod != nil {
			return ": " + pod.Reason
		}
	}
	return creationFailure(e)
}

// creationFailure continues a sentence with why pods cannot be created, or is "".
func creationFailure(e *evidence) string {
	if w, found := find(e.workloads, func(w *ownWorkload) bool { return w.Failure != "" }); found {
		return "; " + w.Name + " cannot create pods: " + w.Failure
	}
	return ""
}
