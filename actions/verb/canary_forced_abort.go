package verb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// drain is how long the canary's pods outlive its traffic. It also outlasts a
// tick that Flagger had begun before it was suspended.
const drain = 5 * time.Second

// forcedCanaryAbort does Flagger's rollback for it: suspend it, return the traffic, mark
// the run as failed so that resuming does not carry it on, and scale the canary down.
func (p planner) forcedCanaryAbort(ctx context.Context) (forcedAbort, error) {
	r := p.Shown
	canary, err := find[*flagger.Canary](ctx, p, r.Ref)
	if err != nil {
		return forcedAbort{}, err
	}
	forced := forcedAbort{permissions: []kube.Permission{p.Permission("patch", "status"), patchPermission(r.Canary.Workload)}}
	for _, ref := range routersToCanary(r) {
		forced.permissions = append(forced.permissions, updatePermission(ref))
	}
	forced.refusal = p.checkSuspendable()
	if forced.refusal == nil {
		if forced.refusal, err = p.checkPrimary(ctx, r, canary); err != nil {
			return forced, err
		}
	}

	suspend := func(ctx context.Context, r *model.Release) error {
		if err := enforce(p.checkPrimary(ctx, r, canary)); err != nil {
			return err
		}
		return p.suspend(ctx, r, p.abortAnnotation(ctx, r, flagger.ApprovalAnnotation(model.GateRollback)), p.abortAnnotation(ctx, r, flagger.ForcedAbortAnnotation))
	}
	pauseScaler, err := p.pauseScaler(ctx, canary)
	rest := slices.Concat([]actions.Stage{p.returnTraffic(canary)}, pauseScaler, p.scaleTargetDown())
	for i := range rest {
		rest[i].StateIfStopped = "The Canary is suspended. Run the same abort again to go on."
	}
	forced.stages = append([]actions.Stage{p.Write("Suspend the Canary", "Aborted", "suspended Flagger and aborted", suspend)}, rest...)
	return forced, err
}

// checkPrimary says why the primary may not be given the canary's traffic, or returns nil.
func (p planner) checkPrimary(ctx context.Context, r *model.Release, canary *flagger.Canary) (*actions.Finding, error) {
	switch {
	case !r.Share.IsKnown():
		return unknownRouter(r), nil
	case !r.CanaryRouted():
		return nil, nil
	}
	if finding := checkRouter(r); finding != nil {
		return finding, nil
	}
	return p.checkStablePods(ctx, r, canary.Service(flagger.PrimarySuffix), nil)
}

// returnTraffic is done once router and status have both stayed as it set them.
func (p planner) returnTraffic(canary *flagger.Canary) actions.Stage {
	var settled time.Time
	return p.WaitUntil("Return the traffic to the stable pods, and mark the run as failed", p.timeout(), func(ctx context.Context, r *model.Release) (bool, error) {
		done, err := p.trafficReturned(r)
		if !done || settled.IsZero() {
			settled = time.Now()
		}
		switch {
		case done, err != nil:
			return time.Since(settled) >= drain, err
		case !r.Suspended:
			return false, actions.Refuse("someone has resumed the Canary meanwhile")
		}
		if err := cmp.Or(enforce(canAbortCanary(r), nil), enforce(p.checkPrimary(ctx, r, canary))); err != nil {
			return false, err
		}
		return false, actions.IgnoreConflict(p.rollBack(ctx, r, canary))
	})
}

func (p planner) rollBack(ctx context.Context, r *model.Release, canary *flagger.Canary) error {
	for _, ref := range routersToCanary(r) {
		err := p.edit(ctx, ref, func(object *unstructured.Unstructured) {
			router.Withdraw(object, canary.Service(flagger.PrimarySuffix).Name, canary.Service(flagger.CanarySuffix).Name)
		})
		if err != nil {
			return err
		}
	}
	if r.Lifecycle == model.Failed {
		return nil
	}
	return p.markFailed(ctx, r)
}

func (p planner) markFailed(ctx context.Context, r *model.Release) error {
	return p.Cluster.PatchStatus(ctx, &r.Meta, kube.Set(flagger.FailedStatus(metav1.NewTime(p.Cluster.Now())), "status"))
}

// pauseScaler is the stage that keeps KEDA from bringing the canary's pods back, if there
// is need of one. A ScaledObject that is out of reach does not stop the abort.
func (p planner) pauseScaler(ctx context.Context, canary *flagger.Canary) ([]actions.Stage, error) {
	if canary.Spec.AutoscalerRef.Kind != model.KindScaledObject.Short() {
		return nil, nil
	}
	scaler := canary.Sibling(model.KindScaledObject, canary.Spec.AutoscalerRef.Name)
	_, err := p.Cluster.Get(ctx, scaler)
	if apierrors.IsNotFound(err) || errors.Is(err, kube.ErrNotInstalled) {
		return nil, nil
	}
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	lacking, lackErr := p.Cluster.MissingPermissions(ctx, updatePermission(scaler))
	if err != nil || lacking != nil {
		p.Add(actions.Finding{
			Name: "scaler-not-paused", Message: fmt.Sprintf("you may not change %s, so KEDA may start the canary's pods again, with no traffic", scaler),
			Fix: fmt.Sprintf("Have someone run `kubectl -n %s annotate scaledobject %s %s=0`", scaler.Namespace, scaler.Name, flagger.PausedReplicasAnnotation),
		})
		return nil, lackErr
	}
	pause := func(ctx context.Context, _ actions.Reporter) error {
		return actions.RetryConflicts(ctx, func(ctx context.Context) error {
			return p.edit(ctx, scaler, func(object *unstructured.Unstructured) {
				_ = unstructured.SetNestedField(object.Object, "0", "metadata", "annotations", flagger.PausedReplicasAnnotation)
			})
		})
	}
	return []actions.Stage{{Title: fmt.Sprintf("Set paused-replicas to 0 on %s", scaler), Run: pause}}, lackErr
}

// scaleTargetDown has no stage for a target that has no replicas to set.
func (p planner) scaleTargetDown() []actions.Stage {
	target := p.Shown.Canary.Workload
	if target.Kind != model.KindDeployment || p.Shown.ScaledElsewhere {
		return nil
	}
	gone := p.WaitUntil("", p.timeout(), func(_ context.Context, r *model.Release) (bool, error) {
		// If something has scaled it up again, waiting is of no use, and the closing sentence says so.
		return len(r.Canary.Groups) == 0 || r.Canary.Desired.IsPositive(), nil
	})
	return []actions.Stage{{Title: "Scale the canary down", Run: func(ctx context.Context, report actions.Reporter) error {
		if err := p.scale(ctx, target, 0, p.checkTrafficReturned); err != nil {
			return err
		}
		return gone.Run(ctx, report)
	}}}
}
