package verb

import (
	"context"
	"fmt"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/gate"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

func canPromote(r *model.Release) *actions.Finding {
	switch {
	case r.Stage == model.StageQueued:
		return actions.Refusal("not-running", "Approve it first", "Flagger skips nothing while %s waits at confirm-rollout", r.Path())
	case r.Stage != model.StageRunning:
		return actions.Refusal("not-running", "", "%s has no steps left to skip", r.Path())
	case r.Suspended:
		return actions.Refusal("paused", "Resume it first", "%s is paused by hand", r.Path())
	default:
		return nil
	}
}

func (o order) promoteScript() actions.Script {
	r := o.Shown
	return actions.Script{
		Effect:  fmt.Sprintf("this revision goes %s%% → 100%%, and no step, check or gate is left to stop it", r.Share),
		Outcome: fmt.Sprintf("Revision %s is the stable one.", r.Revision()),
	}
}

func (o order) promoted(_ context.Context, r *model.Release) (bool, error) {
	if change := o.Seen.Replaced(r); change != "" {
		return false, actions.Refuse("%s: it changed during the promotion", change)
	}
	if r.Stage == model.StageFailed || r.Degraded {
		return false, actions.Refuse("the release failed: %s", r.Summary)
	}
	return r.Stage == model.StageSucceeded, nil
}

func (o order) promoteRollout(context.Context) (actions.Script, error) {
	// The controller scales up before it switches, but pods that fail now will fail then.
	o.Guard = model.GuardProven
	script := o.promoteScript()
	confirm := o.Confirm("See it become the stable revision", scalingPatience, o.promoted)
	confirm.StateIfStopped = "The controller goes on with the promotion."
	script.Permissions = []kube.Permission{o.May("patch", "status")}
	script.Stages = []actions.Stage{
		o.Write("Skip the remaining steps", "Promoted", "fully promoted", o.changeStatus(kube.Set(true, "status", "promoteFull"))),
		confirm,
	}
	return script, nil
}

// promoteCanary sets skipAnalysis, which would let every later revision through too.
func (o order) promoteCanary(ctx context.Context) (actions.Script, error) {
	canary, err := kube.Find[*flagger.Canary](ctx, o.Cluster, o.Shown.Ref)
	if err != nil {
		return actions.Script{}, err
	}
	if canary != nil && canary.Spec.SkipAnalysis && !o.Shown.SkipsAnalysis {
		return actions.Script{Outcome: "The Canary skips its analysis already."}, nil
	}
	o.Guard = model.GuardProven
	skip := func(ctx context.Context, r *model.Release) error {
		mark := kube.Annotate(flagger.SkipAnnotation, gate.Sign(ctx, o.Operation, r, model.GatePromotion))
		return o.change(kube.Set(true, "spec", "skipAnalysis"), mark)(ctx, r)
	}
	script := o.promoteScript()
	script.Permissions = []kube.Permission{o.May("patch", "")}
	script.Stages = []actions.Stage{
		o.Write("Set skipAnalysis, marked as ours", "Promoted", "fully promoted", skip),
		o.Confirm(fmt.Sprintf("See Flagger promote it (it looks every %s)", model.Duration(o.Shown.Interval)), o.patience(), o.promoted),
		{Title: "Unset skipAnalysis again", Run: o.unskip, Always: true, StateIfStopped: "skipAnalysis IS STILL SET; `signalbox resume` unsets it."},
	}
	return script, o.warnOfGitOps(ctx, o.Shown.Ref, "spec.skipAnalysis")
}

func (o order) unskip(ctx context.Context, _ actions.ReportFunc) error {
	return actions.RetryConflicts(ctx, func(ctx context.Context) error {
		r, err := actions.Reread(ctx, o.Cluster, o.Shown.Ref)
		if err != nil || !r.SkipsAnalysis {
			return err
		}
		return o.change(unskip()...)(ctx, r)
	})
}

func unskip() []kube.Field {
	return []kube.Field{kube.Set(nil, "spec", "skipAnalysis"), kube.Annotate(flagger.SkipAnnotation, nil)}
}
