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
	case j.hasGap(CauseStale), r.Stage == StageUnknown:
		r.State, r.Summary = StateUnknown, j.whyUnknown()
		return
	case j.claim.Attention != "":
		r.State, r.Summary, r.Since = StateWaiting, j.claim.Attention, j.claim.Since
	case j.claim.Degraded:
		r.State, r.Summary = StateFailed, j.claim.Message
	case waiting && gate.Until.IsZero() && gate.Keeper != KeeperReadiness:
		r.State, r.Summary, r.Since = StateWaiting, waitingFor(gate), gate.Since
	case r.Suspended && r.Stage.InFlight():
		r.State, r.Summary = StateWaiting, "paused by hand in mid-release"
	case r.Stage == StageFailed:
		r.State, r.Summary = StateFailed, j.whyFailed()
	case len(r.Unknown) > 0:
		r.State, r.Summary = StateUnknown, j.whyUnknown()
	case r.Stage == StageReady, r.Stage == StageSucceeded:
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
	switch gate.Type {
	case GateRollout:
		return "waits for approval to start"
	case GateTrafficIncrease:
		return "waits for approval of more traffic"
	case GatePromotion:
		return "waits for approval to promote"
	case GateInconclusive:
		return "waits for a verdict: the analysis was inconclusive"
	default:
		return "waits for approval"
	}
}

func (j *join) whyFailed() string {
	r, why := j.release, cmp.Or(j.claim.Message, "the last release failed")
	switch {
	case r.Stop.By != "":
		why = r.Stop.credit()
	case r.SuspendedByAbort:
		why = "aborted by force"
	}
	switch {
	case r.SuspendedByAbort:
		return why + "; suspended until resumed"
	case r.Stop.Unanswered:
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
	case r.Stage == StageSucceeded:
		return "promoted"
	default:
		return "no release yet"
	}
}

func (j *join) whyProgressing() string {
	gate, waiting := j.release.WaitingAt()
	switch r := j.release; {
	case r.Stage == StageTerminating:
		return "being deleted"
	case r.Stop.Asked && r.Stop.By != "":
		return "being " + r.Stop.credit()
	case r.Stop.Asked:
		return "aborting"
	case waiting && gate.ApprovedBy != "":
		return "approved by " + gate.ApprovedBy
	case waiting && gate.Keeper == KeeperReadiness:
		return "waits at " + gate.Name + ": " + GuardReadiness(r, gate.Type).Reason
	case r.Stage == StageInitializing:
		return cmp.Or(j.claim.Message, "being set up") + j.unreadyReason(RoleStable)
	case r.Stage == StagePromoting && r.Share.IsZero():
		return "promoting: the canary's pods go next"
	case r.Stage == StagePromoting:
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
