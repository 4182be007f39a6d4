package verb

import (
	"context"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

func canRestart(r *model.Release) *actions.Finding {
	if r.Kind != model.KindRollout {
		return actions.Refusal("unsupported", "Run `kubectl rollout restart` on its target, which starts a release", "Flagger has no restart")
	}
	return nil
}

func (o order) restartRollout(context.Context) (actions.Script, error) {
	o.Guard = model.GuardRestart
	write := func(ctx context.Context, r *model.Release) error {
		return o.change(kube.Set(time.Now().UTC().Format(time.RFC3339), "spec", "restartAt"))(ctx, r)
	}
	return actions.Script{
		Effect:      "the controller replaces every pod, a few at a time, and starts no release",
		Outcome:     "The controller is restarting the pods.",
		Permissions: []kube.Permission{o.May("patch", "")},
		Stages:      []actions.Stage{o.Write("Set restartAt to now", "Restarted", "restarted", write), o.untilObserved()},
	}, nil
}
