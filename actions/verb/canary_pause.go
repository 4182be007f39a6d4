package verb

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

func (p planner) pauseCanary(context.Context) (actions.Script, error) {
	p.noteWrittenField(p.Shown.Ref, specField("suspend"))
	if finding := p.checkSuspendable(); finding != nil {
		p.Add(*finding)
	}
	return actions.Script{
		Effect:            fmt.Sprintf("the canary stays at %s%%, with no checks and no automatic rollback", p.Shown.Share),
		Outcome:           "Flagger leaves " + p.Shown.Path() + " alone until it is resumed.",
		NeedsNoController: true,
		Permissions:       []kube.Permission{p.Permission("patch", "")},
		Stages: []actions.Stage{
			p.Write("Suspend the Canary", "Paused", "paused", func(ctx context.Context, r *model.Release) error { return p.suspend(ctx, r) }),
		},
		Verify: verifyPaused(true),
	}, nil
}

// checkSuspendable says why this Flagger cannot be suspended, or returns nil.
func (p planner) checkSuspendable() *actions.Finding {
	var tag string
	if p.Shown.Controller != nil {
		tag = p.Shown.Controller.Version
	}
	running, err := version.ParseGeneric(tag)
	if err != nil {
		p.Note("unknown-version", "Flagger's version cannot be read; before 1.32 it cannot be suspended")
	} else if running.LessThan(version.MajorMinor(1, 32)) {
		return cannotSuspend(tag)
	}
	return nil
}

func cannotSuspend(running string) *actions.Finding {
	return actions.Refusal("cannot-hold", "Upgrade Flagger, or put the last good template back",
		"Flagger %s cannot be suspended: spec.suspend came with 1.32", running)
}

// suspend sets spec.suspend. It tries a dry run first, because a CRD before 1.32 drops the field silently.
func (p planner) suspend(ctx context.Context, r *model.Release, annotations ...kube.Field) error {
	field := kube.Set(true, "spec", "suspend")
	tried, err := p.Cluster.DryRunPatch(ctx, &r.Meta, field)
	if err != nil {
		return err
	}
	if kept, _, _ := unstructured.NestedBool(tried.Object, "spec", "suspend"); !kept {
		return actions.Refuse("%s; nothing was written", cannotSuspend("before 1.32").Message)
	}
	return p.change(append(annotations, field)...)(ctx, r)
}
