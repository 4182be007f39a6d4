package verb

import (
	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

func canAbortCanary(r *model.Release) *actions.Finding {
	if r.Lifecycle == model.Promoting {
		return actions.Refusal("too-late", "Let it finish, and then undo it", "%s is being promoted: its primary has the new revision already", r.Path())
	}
	return canAbort(r, r.SuspendedByAbort)
}

func canAbortRollout(r *model.Release) *actions.Finding {
	if r.Control.ClearsAbort {
		return actions.Refusal("rollback-window", "`signalbox undo` goes back to the stable revision",
			"Argo Rollouts clears every abort of revision %s, which is within the rollbackWindow", r.Revision())
	}
	return canAbort(r, r.Suspended)
}

// canAbort also admits a failed run that still has traffic, or has pods that a pause keeps.
func canAbort(r *model.Release, paused bool) *actions.Finding {
	unfinished := r.CanaryRouted() || (paused && r.Canary.Desired.IsPositive())
	if r.Lifecycle.InFlight() || (r.Lifecycle == model.Failed && unfinished) {
		return nil
	}
	return actions.Refusal("not-running", "", "%s has no run to abort", r.Path())
}

func canRetry(r *model.Release) *actions.Finding {
	switch {
	case r.Lifecycle != model.Failed:
		return actions.Refusal("not-failed", "", "%s has no aborted or failed run to retry", r.Path())
	case r.Suspended:
		return actions.Refusal("paused", "Resume it first", "%s is paused by hand", r.Path())
	default:
		return nil
	}
}

func canPause(r *model.Release) *actions.Finding {
	if r.Suspended {
		return actions.Refusal("paused", "", "%s is paused by hand already", r.Path())
	}
	return nil
}

func canResume(r *model.Release) *actions.Finding {
	_, waiting := r.WaitingAt()
	switch {
	case r.Suspended, r.SkipsAnalysis, len(r.SuspendedDeliveries) > 0:
		return nil
	case waiting:
		return actions.Refusal("not-paused", "Approve it to go on", "%s is not paused by hand: it waits at a gate", r.Path())
	default:
		return actions.Refusal("not-paused", "", "%s is not paused by hand", r.Path())
	}
}

func canPromote(r *model.Release) *actions.Finding {
	switch {
	case r.Lifecycle == model.Queued:
		return actions.Refusal("not-running", "Approve it first", "Flagger skips nothing while %s waits at confirm-rollout", r.Path())
	case r.Lifecycle != model.Running:
		return actions.Refusal("not-running", "", "%s has no steps left to skip", r.Path())
	case r.Suspended:
		return actions.Refusal("paused", "Resume it first", "%s is paused by hand", r.Path())
	default:
		return nil
	}
}

func canUndoCanary(r *model.Release) *actions.Finding {
	if r.Lifecycle == model.Running || r.Lifecycle == model.Promoting {
		return actions.Refusal("running", "Abort it first, or let it finish", "putting a template back does not stop Flagger's run of %s", r.Path())
	}
	return canUndo(r)
}

func canUndo(r *model.Release) *actions.Finding {
	if len(r.ReplicaSets) == 0 {
		return actions.Refusal("no-history", "", "no earlier revision of %s is kept, or can be read", r.Path())
	}
	return nil
}

func canRestartCanary(*model.Release) *actions.Finding {
	return actions.Refusal("unsupported", "Run `kubectl rollout restart` on its target, which starts a release", "Flagger has no restart")
}

func canRestartRollout(*model.Release) *actions.Finding { return nil }
