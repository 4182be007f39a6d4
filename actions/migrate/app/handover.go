package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

// VerifyRelease waits until the controller manages the app, and the release has no critical hazard.
func (a *App) VerifyRelease(ctx context.Context, report actions.Reporter, timeout time.Duration) (*model.Release, error) {
	return a.AwaitRelease(ctx, report, timeout, func(_ context.Context, r *model.Release) (bool, error) {
		return r.Lifecycle != model.Initializing && len(r.Unknown) == 0 && !r.Harming(), nil
	})
}

// AwaitRelease rereads the release, while its controller takes over, until a condition is met.
func (a *App) AwaitRelease(ctx context.Context, report actions.Reporter, timeout time.Duration, done actions.Condition) (r *model.Release, err error) {
	err = actions.Await(ctx, timeout, func(ctx context.Context) (_ bool, err error) {
		if r, err = actions.Reread(ctx, a.Cluster, a.Ref); err != nil {
			return false, err
		}
		report.Detail(fmt.Sprintf("%s; %s ready", r.Summary, r.Stable.Fraction()))
		return done(ctx, r)
	})
	switch {
	case !errors.Is(err, actions.ErrTimeout):
		return r, err
	case r.Lifecycle != model.Initializing && r.Harming():
		return nil, actions.Failed("the controller has taken over, but %s; `signalbox check` has the remedy", r.Hazards[0].Message)
	default:
		return nil, actions.CannotTell("the controller did not take over in %s: %s; is it running?", model.Duration(timeout), r.Summary)
	}
}

// CheckAtRest refuses in mid-release.
func (a *App) CheckAtRest(ctx context.Context) (Findings, error) {
	if live, err := a.Get(ctx, a.Ref); err != nil || live == nil || live.GetDeletionTimestamp() != nil {
		return nil, err
	}
	r, err := actions.Reread(ctx, a.Cluster, a.Ref)
	switch {
	case err != nil:
		return nil, err
	case r.Lifecycle.InFlight() || r.CanaryRouted():
		return Unsafe("mid-release", "Let it finish, or abort it", "%s is %s, with the canary at %s%%", a.Ref, r.Phase, r.Share), nil
	case len(r.Unknown) > 0:
		return Findings{{Severity: actions.Unknown, Name: "unknown", Message: r.Unknown[0].String()}}, nil
	default:
		return nil, nil
	}
}

// CheckStillAtRest also applies to an undo, since a new revision may have begun to roll out after the hand-over.
func (a *App) CheckStillAtRest(ctx context.Context) error {
	found, err := a.CheckAtRest(ctx)
	if len(found) > 0 && found[0].Severity == actions.Unsafe {
		return actions.Refuse("%s", found[0].Message)
	}
	return err
}
