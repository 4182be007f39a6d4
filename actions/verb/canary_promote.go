package verb

import (
	"context"
	"fmt"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/gate"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// promotedUnchecked is what becomes of a revision under skipAnalysis.
const promotedUnchecked = "promoted as soon as its pods are ready, with no steps or checks: skipAnalysis is set"

// promoteCanary sets skipAnalysis, which would let every later revision through too.
func (p planner) promoteCanary(ctx context.Context) (actions.Script, error) {
	r := p.Shown
	canary, err := find[*flagger.Canary](ctx, p, r.Ref)
	if err != nil {
		return actions.Script{}, err
	}
	script := p.promoteScript(ctx, "all traffic goes to the primary, whose pods are replaced with this revision's")
	title := fmt.Sprintf("Wait for Flagger to promote it (it checks every %s)", model.Duration(r.Interval))
	promoted := func(_ context.Context, r *model.Release) (bool, error) { return p.promoted(r) }
	if canary.Spec.SkipAnalysis && !r.SkipsAnalysis {
		// Nothing is written, so there is nothing to guard.
		p.Guard, script.NeedsNoController = nil, true
		script.Effect = "none, since the revision is already to be " + promotedUnchecked
		script.Stages = append([]actions.Stage{p.WaitForController(title, canary.Deadline(), promoted)}, p.awaitPrimary(canary.Deadline())...)
		return script, nil
	}
	p.Guard = guardSkip
	if why := r.Control.Inactive; why != "" {
		p.Add(*actions.Refusal("controller-inactive", "Get Flagger running", "%s, and leaving skipAnalysis set would let later revisions skip their checks", why))
	}
	skip := func(ctx context.Context, r *model.Release) error {
		mark := kube.Annotate(flagger.SkipAnnotation, gate.NewApproval(ctx, p.Operation, r, model.GatePromotion))
		return p.change(kube.Set(true, "spec", "skipAnalysis"), mark)(ctx, r)
	}
	script.Permissions = []kube.Permission{p.Permission("patch", "")}
	script.Stages = []actions.Stage{
		p.Write("Set skipAnalysis, marked as ours", "Promoted", "fully promoted", skip),
		p.WaitForController(title, p.timeout(), promoted),
		{Title: "Unset skipAnalysis again", Run: p.unsetSkipAnalysis, Always: true, StateIfStopped: "skipAnalysis IS STILL SET; `signalbox resume` unsets it."},
	}
	script.Stages = append(script.Stages, p.awaitPrimary(canary.Deadline())...)
	p.noteWrittenField(r.Ref, specField("skipAnalysis"))
	return script, nil
}

// guardSkip also judges the primary: Flagger gives it all the traffic and scales the canary
// down at once, without looking at its pods.
func guardSkip(r *model.Release) model.Verdict {
	if verdict := model.GuardRolledOut(r); verdict.Outcome != model.Safe {
		return verdict
	}
	return model.GuardStableCapacity(r)
}

// awaitPrimary is needed because Flagger, when it skips the analysis, reports success as
// soon as it has given the primary the new template. A target with no pods has no such stage.
func (p planner) awaitPrimary(timeout time.Duration) []actions.Stage {
	if p.Shown.ScaledElsewhere {
		return nil
	}
	primary := p.Shown.Stable.Workload
	stage := p.WaitUntil(fmt.Sprintf("Wait until %s has rolled out (at most %s)", primary, model.Duration(timeout)), timeout,
		func(ctx context.Context, r *model.Release) (bool, error) {
			progress, err := flagger.ReadProgress(ctx, p.Cluster.Typed, primary)
			if progress.Stuck {
				return false, actions.Failed("%s has passed its progress deadline", primary)
			}
			return progress.Done && !r.Stable.HasTooFewReady(), err
		})
	stage.StateIfStopped = "Flagger counts the revision as promoted, but old pods may still serve. `signalbox check` says what the primary waits for."
	return []actions.Stage{stage}
}

func (p planner) unsetSkipAnalysis(ctx context.Context, _ actions.Reporter) error {
	return actions.RetryConflicts(ctx, func(ctx context.Context) error {
		r, err := actions.Reread(ctx, p.Cluster, p.Shown.Ref)
		if err != nil || !r.SkipsAnalysis {
			return err
		}
		return p.change(noSkipAnalysis()...)(ctx, r)
	})
}

func noSkipAnalysis() []kube.Field {
	return []kube.Field{kube.Set(nil, "spec", "skipAnalysis"), kube.Annotate(flagger.SkipAnnotation, nil)}
}
