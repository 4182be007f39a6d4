package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

// GitTimeout is how long a commit may take to arrive.
const GitTimeout = 24 * time.Hour

// AwaitingCommit checks the new pods while the run waits for a commit. It asks for the commit
// only while that would be safe.
func AwaitingCommit(ctx context.Context, serving Guard, commit string) (GuardResult, error) {
	status, err := serving(ctx)
	if status.Safe {
		return GuardResult{Reason: commit}, err
	}
	return GuardResult{Reason: "do not commit yet: " + status.Reason}, err
}

// VerifyRelease waits until the controller manages the app, and the release has no critical hazard.
func (a *App) VerifyRelease(ctx context.Context, report actions.Reporter, timeout time.Duration) (*model.Release, error) {
	var release *model.Release
	err := actions.Await(ctx, timeout, func(ctx context.Context) (_ bool, err error) {
		if release, err = actions.Reread(ctx, a.Cluster, a.Ref); err != nil {
			return false, err
		}
		report.Detail(fmt.Sprintf("%s; %s ready", release.Summary, release.Stable.Fraction()))
		return release.Lifecycle != model.Initializing && len(release.Unknown) == 0 && !release.Harming(), nil
	})
	if errors.Is(err, actions.ErrTimeout) {
		return nil, NotTakenOver(release, timeout)
	}
	return release, err
}

// NotTakenOver is the error for a release that is not serving under its controller in time.
func NotTakenOver(release *model.Release, timeout time.Duration) error {
	if release.Lifecycle != model.Initializing && release.Harming() {
		return actions.Failed("the controller has taken over, but %s; `signalbox check` has the remedy", release.Hazards[0].Message)
	}
	return actions.CannotTell("the controller did not take over in %s: %s; is it running?", model.Duration(timeout), release.Summary)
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

// CheckStillAtRest also applies to an undo, since a release may have begun after the hand-over.
func (a *App) CheckStillAtRest(ctx context.Context) error {
	found, err := a.CheckAtRest(ctx)
	if len(found) > 0 && found[0].Severity == actions.Unsafe {
		return actions.Refuse("%s", found[0].Message)
	}
	return err
}
