package migrate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

// gitTimeout is how long a commit may take to arrive.
const gitTimeout = 24 * time.Hour

// pending keeps watch over the new pods while Git has yet to deliver. It asks for the
// commit only while that would be safe.
func pending(ctx context.Context, serving guard, commit string) (model.Verdict, error) {
	verdict, err := serving(ctx)
	if verdict.Outcome == model.Safe {
		return model.Verdict{Reason: commit}, err
	}
	return model.Verdict{Reason: "do not commit yet: " + verdict.Reason}, err
}

// verifyRelease waits until the controller has the app, and the join finds nothing wrong.
func (m *migration) verifyRelease(ctx context.Context, report actions.ReportFunc, patience time.Duration) (*model.Release, error) {
	var release *model.Release
	err := actions.Await(ctx, patience, func(ctx context.Context) (_ bool, err error) {
		if release, err = actions.Reread(ctx, m.cluster, m.ref); err != nil {
			return false, err
		}
		report(fmt.Sprintf("%s; %s ready", release.Summary, release.Stable.Fraction()))
		return release.Stage != model.StageInitializing && len(release.Unknown) == 0 && !release.Harming(), nil
	})
	if errors.Is(err, actions.ErrTimeout) {
		return nil, actions.CannotTell("the controller did not take over in %s: %s; is it running?", model.Age(patience), release.Summary)
	}
	return release, err
}

// checkAtRest refuses in mid-release.
func (m *migration) checkAtRest(ctx context.Context) (findings, error) {
	if live, err := m.get(ctx, m.ref); err != nil || live == nil || live.GetDeletionTimestamp() != nil {
		return nil, err
	}
	r, err := actions.Reread(ctx, m.cluster, m.ref)
	switch {
	case err != nil:
		return nil, err
	case r.Stage.InFlight() || r.CanaryRouted():
		return unsafe("mid-release", "Let it finish, or abort it", "%s is %s, with the canary at %s%%", m.ref, r.Phase, r.Share), nil
	case len(r.Unknown) > 0:
		return findings{{Severity: actions.Unknown, Name: "unknown", Message: r.Unknown[0].String()}}, nil
	default:
		return nil, nil
	}
}

// checkStillAtRest holds for an undo too: a release may have begun since the hand-over.
func (m *migration) checkStillAtRest(ctx context.Context) error {
	found, err := m.checkAtRest(ctx)
	if len(found) > 0 && found[0].Severity == actions.Unsafe {
		return actions.Refuse("%s", found[0].Message)
	}
	return err
}
