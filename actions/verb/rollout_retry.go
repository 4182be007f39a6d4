package verb

import (
	"context"
	"slices"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/model"
)

func (p planner) retryRollout(ctx context.Context) (actions.Script, error) {
	rollout, err := find[*argo.Rollout](ctx, p, p.Shown.Ref)
	if err != nil {
		return actions.Script{}, err
	}
	write := p.Write("Take the abort back", "Retried", "retried", func(ctx context.Context, r *model.Release) error {
		if err := p.Override.Enforce(guardRetry(r, rollout)); err != nil {
			return err
		}
		return p.Cluster.PatchStatus(ctx, &r.Meta, kube.Set(false, "status", "abort"))
	})
	script := p.retryScript(p.Permission("patch", "status"), p.thenAnnotate(write, func(_ context.Context, rollout *argo.Rollout) []kube.Field {
		if !rollout.HasAbortRecord() {
			return nil
		}
		return []kube.Field{kube.Set("", "metadata", "annotations", argo.AbortAnnotation)}
	}))
	if verdict := guardRetry(p.Shown, rollout); verdict.Outcome != model.Safe {
		p.Add(p.Override.Findings("skips-gates", verdict, "Retry once abortScaleDownDelaySeconds has passed, and its pods have gone")...)
		script.Effect = "the aborted revision goes straight to 100%, with no pause and no analysis"
	}
	return script, nil
}

// guardRetry catches a blue/green retry that the controller would take for a rollback to pods that still run.
func guardRetry(r *model.Release, rollout *argo.Rollout) model.Verdict {
	set := inHistory(r, r.Canary.Workload)
	checked := slices.ContainsFunc(r.Steps, func(s model.Step) bool { return s.Type == model.StepPause || s.Type == model.StepAnalysis })
	if set != nil && checked && rollout.FastTrack(set, r.ReplicaSets) == argo.WithinDelay {
		return model.Verdict{Outcome: model.Unsafe, Reason: "the aborted pods have not been scaled down yet, so the controller would switch to them at once"}
	}
	return model.Verdict{Outcome: model.Safe}
}
