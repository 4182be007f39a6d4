package verb

import (
	"context"
	"encoding/json"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// maxRequeues bounds how often an aborted revision may get back to its gate. Once is
// usual. A slow tick that began before the revision was marked as failed adds one.
const maxRequeues = 5

func (p planner) resumeCanary(ctx context.Context) (actions.Script, error) {
	r := p.Shown
	// Flagger waits for unready pods by itself, but treats a canary with no pods as ready.
	p.Guard = func(r *model.Release) model.Verdict {
		if r.Lifecycle != model.Running || !r.Suspended || r.Canary.Desired.IsPositive() {
			return model.Verdict{Outcome: model.Safe}
		}
		return model.GuardGate(r, model.GateTrafficIncrease)
	}
	fields := []kube.Field{kube.Set(nil, "spec", "suspend"), kube.Annotate(flagger.ForcedAbortAnnotation, nil)}
	effect := resumeEffect(r)
	if r.SkipsAnalysis {
		fields = append(fields, noSkipAnalysis()...)
		p.Note("skip-analysis", "this also unsets the skipAnalysis that a full promotion left")
	} else if r.Lifecycle == model.Running && len(r.Steps) == 0 {
		effect = "the revision is " + promotedUnchecked
	}
	script := actions.Script{
		Effect: effect, Outcome: r.Path() + " is no longer suspended.", Verify: verifyPaused(false),
		Permissions: []kube.Permission{p.Permission("patch", "")},
		Stages:      []actions.Stage{p.Write("Resume the Canary", "Resumed", "resumed", p.change(fields...))},
	}
	aborted, err := forciblyAborted(ctx, p.Cluster, r)
	if err != nil || aborted != r.Template.Digest {
		return script, err
	}
	if r.Lifecycle != model.Failed {
		p.Add(*actions.Refusal("aborted", "Finish `signalbox abort --force --reason TEXT` first",
			"revision %s was aborted, and Flagger would carry on with it", r.Revision()))
	}
	if why := r.Control.Inactive; why != "" {
		p.Add(*actions.Refusal("controller-inactive", "Get Flagger running first",
			"%s, so signalbox cannot check that it does not restart the aborted revision", why))
	}
	script.Stages = append(script.Stages, actions.Stage{Title: "Check that Flagger does not restart the aborted revision", Run: p.keepFailed})
	script.Permissions = append(script.Permissions, p.Permission("patch", "status"))
	return script, nil
}

// forciblyAborted is the digest of the revision for which a forced abort has suspended the Canary, or "".
func forciblyAborted(ctx context.Context, cluster *kube.Cluster, r *model.Release) (string, error) {
	if !r.SuspendedByAbort {
		return "", nil
	}
	canary, err := cluster.Get(ctx, r.Ref)
	if err != nil {
		return "", err
	}
	var abort model.Approval
	if err := json.Unmarshal([]byte(canary.GetAnnotations()[flagger.ForcedAbortAnnotation]), &abort); err != nil {
		return "", actions.CannotTell("annotation %s cannot be read: %w", flagger.ForcedAbortAnnotation, err)
	}
	return abort.Revision, nil
}

// keepFailed follows the resumption after a forced abort. Flagger may then treat the aborted
// revision as new, once. If that waits at a gate, it is marked as failed again.
// If it starts, the Canary must be suspended again before any traffic follows.
func (p planner) keepFailed(ctx context.Context, report actions.Reporter) error {
	for requeues := 0; ; requeues++ {
		settled, err := p.awaitTick(ctx, report, requeues < maxRequeues)
		if settled || err != nil {
			return err
		}
	}
}

// awaitTick waits until a tick has left the revision failed, or has queued it and
// it has been marked as failed again. It goes by Flagger's writes, as a tick can be late or slow.
func (p planner) awaitTick(ctx context.Context, report actions.Reporter, mayQueue bool) (settled bool, err error) {
	var before *flagger.Canary
	err = p.WaitForController("", p.timeout(), func(ctx context.Context, r *model.Release) (bool, error) {
		switch {
		case r.Revision() == "":
			return false, nil
		case p.Expected.Replaced(r) != "":
			settled = true
			return true, nil
		case r.Lifecycle == model.Queued && mayQueue:
			err := p.markFailed(ctx, r)
			return err == nil, actions.IgnoreConflict(err)
		case r.Lifecycle.InFlight():
			return false, p.suspendAgain(ctx, r)
		}
		canary, err := kube.Find[*flagger.Canary](ctx, p.Cluster, r.Ref)
		if canary != nil && before != nil {
			settled = canary.LeftFailedSince(before)
		}
		before = canary
		return settled, err
	}).Run(ctx, report)
	return settled, err
}

func (p planner) suspendAgain(ctx context.Context, r *model.Release) error {
	if err := p.suspend(ctx, r, p.abortAnnotation(ctx, r, flagger.ForcedAbortAnnotation)); err != nil {
		return actions.IgnoreConflict(err)
	}
	return actions.Failed("Flagger took the aborted revision up again, so the Canary is suspended again; abort it by force once more, then resume")
}
