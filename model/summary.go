package model

import (
	"cmp"
	"fmt"
)

// summarize gives the release its state, and one sentence of why.
func (j *join) summarize() {
	r := j.release
	gate, waiting := r.WaitingAt()
	switch {
	case r.Harming():
		r.State, r.Summary, r.Since = StateHarming, r.Hazards[0].Message, r.Hazards[0].Since
		return
	case j.hasGap(CauseStale), r.Lifecycle == LifecycleUnknown:
		r.State, r.Summary = StateUnknown, j.whyUnknown()
		return
	case j.claim.ActionNeeded != "":
		r.State, r.Summary, r.Since = StateWaiting, j.claim.ActionNeeded, j.claim.Since
	case j.claim.Degraded:
		r.State, r.Summary = StateFailed, j.claim.Message
	case waiting && gate.IsManual():
		r.State, r.Summary, r.Since = StateWaiting, waitingFor(gate), gate.Since
	case r.Suspended && r.Lifecycle.InFlight():
		r.State, r.Summary = StateWaiting, "paused by hand in mid-release"
	case r.Lifecycle == Failed:
		r.State, r.Summary = StateFailed, j.whyFailed()
	case len(r.Unknown) > 0:
		r.State, r.Summary = StateUnknown, j.whyUnknown()
	case r.Lifecycle == Initialized, r.Lifecycle == Succeeded:
		r.State, r.Summary = StateIdle, j.whyIdle()
	default:
		r.State, r.Summary = StateProgressing, j.whyProgressing()
	}
	if len(r.Hazards) > 0 && (r.State == StateIdle || r.State == StateProgressing) {
		r.Summary, r.Since = r.Hazards[0].Message, r.Hazards[0].Since
	}
}

func waitingFor(gate Gate) string {
	if gate.ApprovedBy != "" {
		return "approved by " + gate.ApprovedBy + ", yet the controller has not moved"
	}
	return "waits for " + gate.Type.WaitsFor()
}

func (j *join) whyFailed() string {
	r, why := j.release, cmp.Or(j.claim.Message, "the last release failed")
	switch {
	case r.Abort.By != "":
		why = r.Abort.credit()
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

func (j *join) whyUnknown() string {
	gaps := j.release.Unknown
	switch {
	case j.hasGap(CauseStale):
		return "cannot tell: the data is stale"
	case j.hasGap(CauseSyncing):
		return "loading"
	case len(gaps) > 0:
		return "cannot tell: " + gaps[0].String()
	default:
		return fmt.Sprintf("cannot tell: phase %q is new to signalbox", j.claim.Phase)
	}
}

func (j *join) whyIdle() string {
	switch r := j.release; {
	case r.Suspended:
		return "suspended"
	case r.Stable.Short():
		return "stable has " + r.Stable.Fraction() + " pods ready"
	case j.promotionUnfinished():
		return "promoted, but " + r.Stable.Workload.Name + " has not rolled out yet"
	case r.Lifecycle == Succeeded:
		return "promoted"
	default:
		return "no release yet"
	}
}

func (j *join) whyProgressing() string {
	gate, waiting := j.release.WaitingAt()
	switch r := j.release; {
	case r.Lifecycle == Terminating:
		return "being deleted"
	case r.Abort.Requested && r.Abort.By != "":
		return "being " + r.Abort.credit()
	case r.Abort.Requested:
		return "aborting"
	case waiting && gate.ApprovedBy != "":
		return "approved by " + gate.ApprovedBy
	case waiting && gate.Handler == HandlerReadiness:
		return "waits at " + gate.Name + ": " + GuardReadiness(r, gate.Type).Reason
	case r.Lifecycle == Initializing:
		return cmp.Or(j.claim.Message, "being set up") + j.unreadyReason(RoleStable)
	case r.Lifecycle == Promoting && r.Share.IsKnownZero():
		return "promoting: the canary's pods go next"
	case r.Lifecycle == Promoting:
		return "promoting: the new revision becomes the stable one"
	case r.Canary.Short():
		return "canary has " + r.Canary.Fraction() + " pods ready" + j.unreadyReason(RoleCanary)
	case r.Checks.Failed > 0:
		text := fmt.Sprintf("%d of %d checks failed", r.Checks.Failed, r.Checks.Threshold)
		if r.Checks.LastFailure != "" {
			text += ": " + r.Checks.LastFailure
		}
		return text
	case j.claim.Message != "":
		return j.claim.Message
	case r.Step == 0:
		return "starting"
	default:
		return fmt.Sprintf("analysing step %d of %d", r.Step, len(r.Steps))
	}
}

func (j *join) unreadyReason(role Role) string {
	if p := j.pool(role); p != nil {
		if pod := firstUnready(p.groups); pod != nil {
			return ": " + pod.Reason
		}
	}
	return ""
}
