package app

import (
	"context"
	"errors"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// EndpointsTimeout is how long Kubernetes or a controller may take to follow a write.
const EndpointsTimeout = time.Minute

// GuardResult is what a [Guard] found.
type GuardResult struct {
	Safe   bool
	Reason string
	// ScalingUp is set if all that is missing is pods that the app has just been given.
	ScalingUp bool
	// left is how much longer the guard has to keep passing.
	left time.Duration
}

// Guard reads the cluster, and says whether it is safe to go on. Unlike the guards in
// model, it can be polled.
type Guard func(context.Context) (GuardResult, error)

// Enforce runs the guard just before a write. A refusal starts with notDone, as in "traffic
// was not switched". It waits only for an app that is scaling up.
func (g Guard) Enforce(ctx context.Context, notDone string) error {
	last, err := g.poll(ctx, actions.Discard, 0)
	if errors.Is(err, actions.ErrTimeout) {
		return actions.Refuse("%s: %s", notDone, last.Reason)
	}
	return err
}

// Await waits for the guard to pass. If it does not, the error starts with failure.
func (g Guard) Await(ctx context.Context, report actions.Reporter, timeout time.Duration, failure string) error {
	last, err := g.poll(ctx, report, timeout)
	if errors.Is(err, actions.ErrTimeout) {
		return actions.Refuse("%s in %s: %s", failure, model.Duration(timeout), last.Reason)
	}
	return err
}

// AwaitSteady waits until the guard has passed for a whole period without a break.
func (g Guard) AwaitSteady(ctx context.Context, report actions.Reporter, period, timeout time.Duration) error {
	since := time.Now()
	steady := Guard(func(ctx context.Context) (GuardResult, error) {
		status, err := g(ctx)
		if !status.Safe {
			since = time.Now()
		} else if left := period - time.Since(since); left > 0 {
			status.Safe, status.left = false, left
		}
		return status, err
	})
	return steady.Await(ctx, report, period+timeout, "the pods did not stay ready")
}

// poll starts the timeout again for as long as the app is scaling up, which has a limit of its own.
func (g Guard) poll(ctx context.Context, report actions.Reporter, timeout time.Duration) (last GuardResult, err error) {
	for {
		err = actions.Await(ctx, timeout, func(ctx context.Context) (_ bool, err error) {
			last, err = g(ctx)
			report(actions.Progress{Detail: last.Reason, Left: last.left})
			return last.Safe || last.ScalingUp, err
		})
		if err != nil || last.Safe {
			return last, err
		}
		if err := kube.Sleep(ctx, time.Second); err != nil {
			return last, err
		}
	}
}
