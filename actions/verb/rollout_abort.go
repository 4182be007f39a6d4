package verb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

const (
	// acknowledgeTimeout is how long Argo Rollouts may take to report an abort. It allows for three nudges.
	acknowledgeTimeout = 25 * time.Second
	// forceAfter is how long a forced abort leaves the work to a controller that may be running.
	forceAfter = 10 * time.Second
)

func (p planner) abortRollout(ctx context.Context) (actions.Script, error) {
	r := p.Shown
	script, proceed := p.abortScript()
	if !proceed {
		return script, nil
	}
	rollout, err := find[*argo.Rollout](ctx, p, r.Ref)
	if err != nil {
		return script, err
	}
	if r.Control.PromotesFully {
		p.Note("full-promotion", "this also takes back the pending full promotion (promoteFull), under which the controller clears every abort")
	}
	if hasCanaryOnlyRoute(r) && !rollout.SharesByPods() {
		p.Note("own-route", "a route that leads only to the canary reaches its pods until they are scaled down, after abortScaleDownDelaySeconds; the abort waits for that, unless the controller removes the route")
	}
	script.Verify = p.verifyRolloutAbort
	script.Permissions = []kube.Permission{p.Permission("patch", "status")}
	script.Stages = []actions.Stage{p.setAbort()}
	if !p.Override.Force {
		answer := p.WaitForController("Wait for the controller to acknowledge the abort", acknowledgeTimeout, func(_ context.Context, r *model.Release) (bool, error) {
			return !r.Abort.Unacknowledged, p.checkStillAborted(r)
		})
		answer.StateIfStopped = "The abort is stored. If Argo Rollouts is not running, " + forceHint + "."
		script.Stages = append(script.Stages, answer)
	}
	if r.Suspended {
		p.unpause(&script, p.checkStillAborted)
	}
	if p.Override.Force {
		if err := p.forceRolloutAbort(ctx, &script, rollout); err != nil {
			return script, err
		}
	}
	script.Stages = append(script.Stages, p.awaitReturn(rollout))
	return script, nil
}

// setAbort also dates the abort, which the controller keeps. That date ties the
// annotation with the operator's name to this abort and to no later one.
func (p planner) setAbort() actions.Stage {
	var at time.Time
	stage := p.Write("Tell the controller to abort", "Aborted", "aborted", func(ctx context.Context, r *model.Release) error {
		fields := []kube.Field{kube.Set(true, "status", "abort"), kube.Set(nil, "status", "promoteFull")}
		at = time.Time{}
		// Do not put the operator's name on an abort that the controller has taken already.
		if !r.Abort.Requested || r.Abort.Unacknowledged {
			at = cmp.Or(r.Abort.At, p.Cluster.Now()).UTC().Truncate(time.Second)
			fields = append(fields, kube.Set(at, "status", "abortedAt"))
		}
		return p.Cluster.PatchStatus(ctx, &r.Meta, fields...)
	})
	return p.thenAnnotate(stage, func(ctx context.Context, rollout *argo.Rollout) []kube.Field {
		if at.IsZero() {
			return nil
		}
		return []kube.Field{kube.Annotate(argo.AbortAnnotation, argo.Abort{
			Format: argo.AbortFormat, Hash: rollout.Status.CurrentPodHash, By: p.Cluster.User(ctx), At: at, Reason: decode.Message(p.Override.Reason),
		})}
	})
}

// thenAnnotate follows a write to the status with the annotations that record it, if there are
// any. The write has been made by then, and needs no right to annotate, so a failure is only reported.
func (p planner) thenAnnotate(stage actions.Stage, annotations func(context.Context, *argo.Rollout) []kube.Field) actions.Stage {
	write := stage.Run
	stage.Run = func(ctx context.Context, report actions.Reporter) error {
		if err := write(ctx, report); err != nil {
			return err
		}
		err := actions.RetryConflicts(context.WithoutCancel(ctx), func(ctx context.Context) error {
			rollout, err := find[*argo.Rollout](ctx, p, p.Shown.Ref)
			if err != nil {
				return err
			}
			if fields := annotations(ctx, rollout); fields != nil {
				_, err = p.Cluster.Patch(ctx, &rollout.Meta, fields...)
			}
			return err
		})
		if err != nil {
			report.Detail(fmt.Sprintf("%s was not written: %s", argo.AbortAnnotation, err))
		}
		return nil
	}
	return stage
}

func (p planner) checkStillAborted(r *model.Release) error {
	if _, err := p.trafficReturned(r); err != nil {
		return err
	}
	if !r.Abort.Requested {
		return actions.Failed("the abort has been cleared, and revision %s runs on: %s", r.Revision(), r.Summary)
	}
	return nil
}

// rolloutReturned also waits for the canary's pods to go, where requests can reach them for as long as they run.
func (p planner) rolloutReturned(r *model.Release, rollout *argo.Rollout) (bool, error) {
	if err := p.checkStillAborted(r); err != nil {
		return false, err
	}
	done, err := p.trafficReturned(r)
	switch {
	case rollout.SharesByPods():
		return done && r.Canary.Desired.IsKnownZero(), err
	case hasCanaryOnlyRoute(p.Shown) && keepsCanaryOnlyRoute(r) && !r.Abort.Unacknowledged:
		// Until they have gone, the controller points the canary's Service at each side in turn.
		return done && len(r.Canary.Groups) == 0, err
	default:
		return done, err
	}
}

// hasCanaryOnlyRoute reports whether a route leads to the canary with no weight that an abort would return.
func hasCanaryOnlyRoute(r *model.Release) bool {
	return r.Strategy == model.StrategyCanary &&
		slices.ContainsFunc(r.Routes, func(route model.Route) bool { return !route.HasStableBackend() && route.ReachesCanary() })
}

// keepsCanaryOnlyRoute reports whether such a route is still there. The controller removes those of setHeaderRoute.
func keepsCanaryOnlyRoute(r *model.Release) bool {
	return slices.ContainsFunc(r.Routes, func(route model.Route) bool {
		return !route.HasStableBackend() && slices.ContainsFunc(route.Backends, isCanary)
	})
}

func (p planner) awaitReturn(rollout *argo.Rollout) actions.Stage {
	timeout := p.timeout()
	if p.Shown.ScalesFirst.Stable || hasCanaryOnlyRoute(p.Shown) {
		timeout = scalingTimeout
	}
	await := p.WaitForController
	if p.Override.Force && p.Shown.Control.IgnoresAbort != "" {
		// The forced abort has done the work, and the controller is not waited for.
		await = p.WaitUntil
	}
	stage := await("Wait for the router to return the traffic", timeout, func(_ context.Context, r *model.Release) (bool, error) {
		return p.rolloutReturned(r, rollout)
	})
	stage.StateIfStopped = "`signalbox check` says what is in the way."
	return stage
}

func (p planner) verifyRolloutAbort(r *model.Release) (remark string, err error) {
	pods := r.Canary.Desired
	switch {
	case r.Abort.Unacknowledged && pods.IsPositive():
		remark = fmt.Sprintf("The controller has not answered, and %s keeps its pods (%s) until it does.", r.Canary.Workload, pods)
	case r.Abort.Unacknowledged:
		remark = "The controller has not answered yet."
	case pods.IsPositive():
		remark = fmt.Sprintf("%s keeps its pods (%s) for as long as abortScaleDownDelaySeconds says.", r.Canary.Workload, pods)
	}
	return remark, cmp.Or(p.checkStillAborted(r), p.checkTrafficReturned(r))
}
