package verb

import (
	"context"
	"fmt"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/gate"
	"github.com/signalbox-console/signalbox/model"
)

// promoted fails once the promotion cannot succeed any more.
func (p planner) promoted(r *model.Release) (bool, error) {
	if change := p.Expected.Replaced(r); change != "" {
		return false, actions.Failed("%s: it changed during the promotion", change)
	}
	if r.Lifecycle == model.Failed || r.Degraded {
		return false, actions.Failed("the release failed: %s", r.Summary)
	}
	return r.Lifecycle == model.Succeeded, nil
}

func (p planner) promoteScript(ctx context.Context, effect string) actions.Script {
	// Pods that fail now will fail when there are more of them.
	p.Guard = model.GuardRolledOut
	return actions.Script{
		Facts:     gate.ChangeFacts(ctx, p.Operation),
		Effect:    effect + ", and no step, check or gate is left to stop it",
		Outcome:   fmt.Sprintf("Revision %s is the stable one.", p.Shown.Revision()),
		MustServe: true,
	}
}
