package verb

import (
	"fmt"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

// verifyPaused catches a tool that has put the field back already.
func verifyPaused(want bool) func(*model.Release) (string, error) {
	return func(r *model.Release) (string, error) {
		if r.Suspended != want {
			return "", actions.Failed("another writer has put %s back as it was", r.Path())
		}
		return "", nil
	}
}

func resumeEffect(r *model.Release) string {
	// A timed pause, a readiness gate and a gate that is approved all open by themselves.
	gate, waiting := r.WaitingAt()
	if waiting && gate.IsManual() && gate.ApprovedBy == "" {
		return "no traffic moves, and no gate is passed"
	}
	switch r.Lifecycle {
	case model.Queued:
		return "the run begins once Flagger is let through confirm-rollout"
	case model.Running:
		return fmt.Sprintf("the run goes on from step %d, with the canary at %s%%", r.Step, r.Share)
	case model.Promoting:
		return "the promotion goes on"
	default:
		return "no traffic moves until a new revision is released, and no gate is passed"
	}
}
