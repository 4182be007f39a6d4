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

func (p planner) retryCanary(context.Context) (actions.Script, error) {
	target := p.Shown.Canary.Workload
	if !p.hasTemplate() {
		return actions.Script{}, nil
	}
	write := p.Write(fmt.Sprintf("Annotate the pod template of %s", target), "Retried", "retried", func(ctx context.Context, r *model.Release) error {
		workload, err := p.rereadWorkload(ctx, target, r)
		if err != nil {
			return err
		}
		now := p.Cluster.Now().UTC().Format(time.RFC3339)
		_, err = p.Cluster.Patch(ctx, &workload.Meta, kube.Set(now, "spec", "template", "metadata", "annotations", retryAnnotation))
		return err
	})
	script := p.retryScript(patchPermission(target), write)
	if len(p.Shown.Steps) == 0 {
		script.Effect = "the revision is " + promotedUnchecked
	}
	return script, nil
}

// hasTemplate adds to the plan if the Canary's target has no pod template to edit.
func (p planner) hasTemplate() bool {
	if p.Shown.ScaledElsewhere {
		p.Add(*actions.Refusal("unsupported-target", "Change the target by hand", "only a Deployment's or a DaemonSet's template can be edited"))
	}
	return !p.Shown.ScaledElsewhere
}
