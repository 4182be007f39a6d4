package verb

import (
	"context"
	"fmt"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/model"
)

func (p planner) pauseRollout(context.Context) (actions.Script, error) {
	r := p.Shown
	p.noteWrittenField(r.Ref, specField("paused"))
	effect := fmt.Sprintf("the canary stays at %s%%, and no step begins", r.Share)
	_, waiting := r.WaitingAt()
	switch {
	case r.Lifecycle.InFlight() && !waiting && r.Canary.HasTooFewReady():
		effect = fmt.Sprintf("no step begins and nothing is scaled, but the canary's %s%% may still rise as the pods that it has get ready", r.Share)
	case r.Lifecycle == model.Promoting:
		effect = "nothing is scaled, but the promotion still ends if the canary has all its pods"
	}
	return actions.Script{
		Effect: effect, Outcome: r.Path() + " stays paused until it is resumed.", Verify: verifyPaused(true),
		Permissions: []kube.Permission{p.Permission("patch", "")},
		Stages:      []actions.Stage{p.Write("Pause the Rollout", "Paused", "paused", p.change(kube.Set(true, "spec", "paused"))), p.untilObserved()},
	}, nil
}

// untilObserved waits for a Rollout's controller to have read its new spec.
func (p planner) untilObserved() actions.Stage {
	return p.WaitForController("Wait for the controller to read the change", p.timeout(), func(ctx context.Context, r *model.Release) (bool, error) {
		rollout, err := find[*argo.Rollout](ctx, p, r.Ref)
		return err == nil && rollout.Observed() && r.Control.Inactive == "", err
	})
}
