package verb

import (
	"context"
	"fmt"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// retryAnnotation makes a new revision of the same pods, since Flagger runs none twice.
const retryAnnotation = "signalbox.dev/retried-at"

func canRetry(r *model.Release) *actions.Finding {
	switch {
	case r.Stage != model.StageFailed:
		return actions.Refusal("not-failed", "", "%s has no aborted or failed run to retry", r.Path())
	case r.Suspended:
		return actions.Refusal("paused", "Resume it first", "%s is paused by hand", r.Path())
	default:
		return nil
	}
}

func (o order) retryScript(write actions.Stage, permission kube.Permission) actions.Script {
	o.Guard = func(r *model.Release) model.Verdict { return model.GuardGate(r, model.GateRollout) }
	return actions.Script{
		Effect: "the run starts again from its first step, with all its gates", Outcome: "A new run has begun.",
		Permissions: []kube.Permission{permission},
		Stages: []actions.Stage{write, o.until("See the run begin", o.patience(), func(r *model.Release) bool {
			return r.Stage != model.StageFailed && r.Phase != o.Shown.Phase
		})},
	}
}

func (o order) retryRollout(context.Context) (actions.Script, error) {
	write := o.Write("Take the abort back", "Retried", "retried", o.changeStatus(kube.Set(false, "status", "abort")))
	return o.retryScript(write, o.May("patch", "status")), nil
}

func (o order) retryCanary(ctx context.Context) (actions.Script, error) {
	target := o.Shown.Canary.Workload
	if !o.hasTemplate() {
		return actions.Script{}, nil
	}
	write := o.Write(fmt.Sprintf("Annotate the pod template of %s", target), "Retried", "retried", func(ctx context.Context, r *model.Release) error {
		workload, err := o.rereadWorkload(ctx, target, r)
		if err != nil {
			return err
		}
		now := time.Now().UTC().Format(time.RFC3339)
		_, err = o.Cluster.Change(ctx, &workload.Meta, kube.Set(now, "spec", "template", "metadata", "annotations", retryAnnotation))
		return err
	})
	script := o.retryScript(write, kube.Permission{Verb: "patch", Kind: target.Kind, Namespace: target.Namespace})
	return script, o.warnOfGitOps(ctx, target, "pod template")
}

// hasTemplate adds to the plan if the Canary's target has no pod template to edit.
func (o order) hasTemplate() bool {
	if o.Shown.Unscaled {
		o.Add(*actions.Refusal("unsupported-target", "Change the target by hand", "only a Deployment's or a DaemonSet's template can be edited"))
		return false
	}
	return true
}

// rereadWorkload makes sure that the version to write against has the revision that was checked.
func (o order) rereadWorkload(ctx context.Context, ref model.Ref, checked *model.Release) (*model.Workload, error) {
	workload, err := kube.Find[*model.Workload](ctx, o.Cluster, ref)
	if err == nil && (workload == nil || workload.Template.Digest != checked.Template.Digest) {
		err = actions.Refuse("%s changed since the plan was shown; nothing was written", ref)
	}
	return workload, err
}
