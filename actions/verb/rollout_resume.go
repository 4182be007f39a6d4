package verb

import (
	"context"
	"fmt"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/model"
)

// resumeRollout touches nothing but spec.paused. Clearing the controller's own pause
// with it, as the kubectl plugin does, would skip a step.
func (p planner) resumeRollout(ctx context.Context) (actions.Script, error) {
	r := p.Shown
	script := actions.Script{
		Effect: resumeEffect(r), Outcome: "The controller looks after " + r.Path() + " again.", Verify: verifyPaused(false),
		Permissions: []kube.Permission{p.Permission("patch", "")},
		Stages:      []actions.Stage{p.Write("Resume the Rollout", "Resumed", "resumed", p.change(kube.Set(false, "spec", "paused"))), p.untilObserved()},
	}
	if r.Abort.Requested && r.CanaryRouted() {
		rollout, err := find[*argo.Rollout](ctx, p, r.Ref)
		if err != nil {
			return script, err
		}
		script.Effect = fmt.Sprintf("the abort goes ahead: canary goes %s%% → 0%%", r.Share)
		script.Stages = append(script.Stages, p.awaitReturn(rollout))
	}
	p.noteWrittenField(r.Ref, specField("paused"))
	return script, nil
}

// unpause adds a stage to a script that takes traffic from the canary, since the controller scales
// and switches nothing while paused. check keeps it from resuming the run that was to end.
func (p planner) unpause(script *actions.Script, check func(*model.Release) error) {
	script.Permissions = append(script.Permissions, p.Permission("patch", ""))
	script.Stages = append(script.Stages, actions.Stage{
		Title: "Unpause the Rollout, since nothing is scaled while it is paused",
		Run: func(ctx context.Context, _ actions.Reporter) error {
			return actions.RetryConflicts(ctx, func(ctx context.Context) error {
				r, err := actions.Reread(ctx, p.Cluster, p.Shown.Ref)
				if err != nil {
					return err
				}
				if err := check(r); err != nil {
					return err
				}
				return p.change(kube.Set(false, "spec", "paused"))(ctx, r)
			})
		},
		StateIfStopped: "The Rollout is still paused, so the canary keeps its pods; `signalbox resume` unpauses it.",
	})
}
