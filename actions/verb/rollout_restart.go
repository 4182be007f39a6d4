package verb

import (
	"context"
	"slices"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/model"
)

func (p planner) restartRollout(context.Context) (actions.Script, error) {
	p.Guard = model.GuardRestart
	var at time.Time
	write := func(ctx context.Context, r *model.Release) error {
		at = p.Cluster.Now().UTC().Truncate(time.Second)
		return p.change(kube.Set(at, "spec", "restartAt"))(ctx, r)
	}
	restarted := p.WaitForController("Wait until every pod is new and ready", scalingTimeout, func(ctx context.Context, r *model.Release) (bool, error) {
		rollout, err := find[*argo.Rollout](ctx, p, r.Ref)
		return err == nil && !rollout.Status.RestartedAt.Time.Before(at) && replacedSince(r, at), err
	})
	restarted.StateIfStopped = "The controller goes on with the restart."
	return actions.Script{
		Effect:      "the controller replaces every pod, a few at a time, and starts no release",
		Outcome:     "Every pod has been replaced.",
		MustServe:   true,
		Permissions: []kube.Permission{p.Permission("patch", "")},
		Stages:      []actions.Stage{p.Write("Set restartAt to now", "Restarted", "restarted", write), restarted},
	}, nil
}

// replacedSince reports whether each side has all its pods ready, and none of them is older than a time.
func replacedSince(r *model.Release, at time.Time) bool {
	for _, group := range slices.Concat(r.Stable.Groups, r.Canary.Groups) {
		if slices.ContainsFunc(group.Pods, func(pod *model.Pod) bool { return !pod.Deleting && pod.Created.Before(at) }) {
			return false
		}
	}
	return !r.Stable.HasTooFewReady() && !r.Canary.HasTooFewReady()
}
