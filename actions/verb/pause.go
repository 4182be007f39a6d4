package verb

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

func canPause(r *model.Release) *actions.Finding {
	if r.Suspended {
		return actions.Refusal("paused", "", "%s is paused by hand already", r.Path())
	}
	return nil
}

func canResume(r *model.Release) *actions.Finding {
	_, waiting := r.WaitingAt()
	switch {
	case r.Suspended, r.SkipsAnalysis:
		return nil
	case waiting:
		return actions.Refusal("not-paused", "Approve it to go on", "%s is not paused by hand: it waits at a gate", r.Path())
	default:
		return actions.Refusal("not-paused", "", "%s is not paused by hand", r.Path())
	}
}

func (o order) pauseCanary(ctx context.Context) (actions.Script, error) {
	o.checkSuspendable()
	return actions.Script{
		Effect:      fmt.Sprintf("the canary stays at %s%%, with no checks and no automatic rollback", o.Shown.Share),
		Outcome:     "Flagger leaves " + o.Shown.Path() + " alone until it is resumed.",
		Permissions: []kube.Permission{o.May("patch", "")},
		Stages: []actions.Stage{
			o.Write("Suspend the Canary", "Paused", "paused", func(ctx context.Context, r *model.Release) error { return o.suspend(ctx, r) }),
			o.until("See that it holds", o.patience(), func(r *model.Release) bool { return r.Suspended }),
		},
	}, o.warnOfGitOps(ctx, o.Shown.Ref, "spec.suspend")
}

func (o order) resumeCanary(ctx context.Context) (actions.Script, error) {
	r := o.Shown
	// Flagger waits for unready pods by itself, but takes a canary of no pods for ready.
	o.Guard = func(r *model.Release) model.Verdict {
		if r.Stage != model.StageRunning || !r.Suspended || r.Canary.Desired.IsPositive() {
			return model.Verdict{Outcome: model.Safe}
		}
		return model.GuardGate(r, model.GateTrafficIncrease)
	}
	fields := []kube.Field{kube.Set(nil, "spec", "suspend"), kube.Annotate(flagger.HoldAnnotation, nil)}
	if r.SkipsAnalysis {
		fields = append(fields, unskip()...)
		o.Note("skip-analysis", "this also unsets the skipAnalysis that a full promotion left")
	}
	script := actions.Script{
		Effect: resumeEffect(r), Outcome: "Flagger looks after " + r.Path() + " again.",
		Permissions: []kube.Permission{o.May("patch", "")},
		Stages: []actions.Stage{
			o.Write("Resume the Canary", "Resumed", "resumed", o.change(fields...)),
			o.until("See that it is resumed", o.patience(), func(r *model.Release) bool { return !r.Suspended }),
		},
	}
	held, err := heldRevision(ctx, o.Cluster, r)
	if err != nil || held != r.Template.Digest {
		return script, err
	}
	if r.Stage != model.StageFailed {
		o.Add(*actions.Refusal("aborted", "Finish `signalbox abort --force --reason TEXT` first",
			"revision %s was aborted, and Flagger would carry on with it", r.Revision()))
	}
	script.Stages[1], script.Permissions = o.keepFailed(), append(script.Permissions, o.May("patch", "status"))
	return script, nil
}

// heldRevision is the digest of the revision that a forced abort stopped, or "".
func heldRevision(ctx context.Context, cluster *kube.Cluster, r *model.Release) (string, error) {
	if !r.Held {
		return "", nil
	}
	canary, err := cluster.Get(ctx, r.Ref)
	if err != nil {
		return "", err
	}
	var hold model.Approval
	if err := json.Unmarshal([]byte(canary.GetAnnotations()[flagger.HoldAnnotation]), &hold); err != nil {
		return "", actions.CannotTell("annotation %s cannot be read: %w", flagger.HoldAnnotation, err)
	}
	return hold.Revision, nil
}

func resumeEffect(r *model.Release) string {
	if _, waiting := r.WaitingAt(); r.Stage != model.StageRunning || waiting {
		return "no traffic moves, and no gate is passed"
	}
	return fmt.Sprintf("the run goes on from step %d, with the canary at %s%%", r.Step, r.Share)
}

func (o order) pauseRollout(ctx context.Context) (actions.Script, error) {
	effect := fmt.Sprintf("the canary stays at %s%%, and no step begins", o.Shown.Share)
	return o.setPaused(ctx, true, effect, o.Write("Pause the Rollout", "Paused", "paused", o.change(kube.Set(true, "spec", "paused"))))
}

// resumeRollout touches nothing but spec.paused. Clearing the controller's own pause
// with it, as the kubectl plugin does, would skip a step.
func (o order) resumeRollout(ctx context.Context) (actions.Script, error) {
	write := o.Write("Resume the Rollout", "Resumed", "resumed", o.change(kube.Set(false, "spec", "paused")))
	return o.setPaused(ctx, false, resumeEffect(o.Shown), write)
}

func (o order) setPaused(ctx context.Context, paused bool, effect string, write actions.Stage) (actions.Script, error) {
	outcome := "The controller looks after " + o.Shown.Path() + " again."
	if paused {
		outcome = o.Shown.Path() + " stays where it is until it is resumed."
	}
	return actions.Script{
		Effect: effect, Outcome: outcome, Permissions: []kube.Permission{o.May("patch", "")},
		Stages: []actions.Stage{write, o.untilObserved()},
	}, o.warnOfGitOps(ctx, o.Shown.Ref, "spec.paused")
}

// untilObserved waits for a Rollout's controller to have read its new spec.
func (o order) untilObserved() actions.Stage {
	return o.Confirm("See the controller take it up", o.patience(), func(ctx context.Context, r *model.Release) (bool, error) {
		rollout, err := kube.Find[*argo.Rollout](ctx, o.Cluster, r.Ref)
		return rollout != nil && rollout.Observed(), err
	})
}
