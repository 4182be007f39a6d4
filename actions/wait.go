package actions

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

const (
	// nudgeAfter is how long Argo Rollouts may take to answer a write before it is nudged.
	nudgeAfter = 3 * time.Second
	// inactiveTimeout is how long a wait lasts for a controller that is known to do nothing.
	inactiveTimeout = 5 * time.Second
	// endpointsTimeout is how long endpoints may take to catch up with a write that has taken effect.
	endpointsTimeout = 15 * time.Second
)

// Condition says whether a release, freshly read, is as a stage wants it. An error ends the wait.
type Condition func(context.Context, *model.Release) (done bool, err error)

// WaitUntil is the stage that rereads the release until a condition is met. If time runs out,
// its error is both an [ErrCannotTell] and an [ErrTimeout].
func (o *Operation) WaitUntil(title string, timeout time.Duration, done Condition) Stage {
	return Stage{Title: title, Run: func(ctx context.Context, report Reporter) error {
		var last *model.Release
		err := Await(ctx, timeout, func(ctx context.Context) (_ bool, err error) {
			if last, err = Reread(ctx, o.Cluster, o.Shown.Ref); err != nil {
				return false, err
			}
			report.Detail(fmt.Sprintf("%s, canary at %s%%", last.Phase, last.Share))
			return done(ctx, last)
		})
		if errors.Is(err, ErrTimeout) {
			return CannotTell("%w after %s: it is %s, with the canary at %s%% (%s)", err, model.Duration(timeout), last.Phase, last.Share, last.Summary)
		}
		return err
	}}
}

// WaitForController is [Operation.WaitUntil] for what the controller has to do.
func (o *Operation) WaitForController(title string, timeout time.Duration, done Condition) Stage {
	return Stage{Title: title, Run: func(ctx context.Context, report Reporter) error {
		nudger, start := Nudger{After: nudgeAfter}, time.Now()
		return o.WaitUntil(title, timeout, func(ctx context.Context, r *model.Release) (bool, error) {
			if finished, err := done(ctx, r); finished || err != nil {
				return finished, err
			}
			if o.Shown.Control.Inactive != "" && r.Control.Inactive != "" && time.Since(start) >= inactiveTimeout {
				return false, CannotTell("the write is stored, and has had no effect yet: %s", r.Control.Inactive)
			}
			nudger.Nudge(ctx, o.Cluster, &r.Meta)
			return false, nil
		}).Run(ctx, report)
	}}
}

// readResult is the last stage of every operation. The closing sentence comes from it.
func (o *Operation) readResult(script Script) Stage {
	var outcome string
	run := func(ctx context.Context, _ Reporter) error {
		r, err := o.rereadUntilServing(ctx, script.MustServe)
		if err != nil {
			return err
		}
		var remark string
		if script.Verify != nil {
			if remark, err = script.Verify(r); err != nil {
				return err
			}
		}
		outcome = strings.TrimSpace(fmt.Sprintf("%s %s %s", script.Outcome, describe(r), remark))
		switch {
		case r.Harming() && script.MustServe:
			return Failed("%s But %s; `signalbox check` has the remedy", outcome, r.Hazards[0].Message)
		case r.Harming():
			outcome += " But " + r.Hazards[0].Message + "."
		case len(r.Unknown) > 0 && script.MustServe:
			return errors.Join(CannotTell("whether the app serves: %s", r.Unknown[0]), errors.New(outcome))
		}
		return nil
	}
	return Stage{Title: "Read the result from the cluster", Run: run, Outcome: func() string { return outcome }}
}

// rereadUntilServing rereads the release. With mustServe it waits for critical hazards to
// clear, and returns the last reading even if they do not.
func (o *Operation) rereadUntilServing(ctx context.Context, mustServe bool) (r *model.Release, err error) {
	err = Await(ctx, endpointsTimeout, func(ctx context.Context) (_ bool, err error) {
		r, err = Reread(ctx, o.Cluster, o.Shown.Ref)
		return err == nil && (!mustServe || !r.Harming()), err
	})
	if errors.Is(err, ErrTimeout) {
		return r, nil
	}
	return r, err
}

func describe(r *model.Release) string {
	if r.Share.IsKnownZero() {
		return fmt.Sprintf("The stable side has all the traffic, and %s pods ready.", r.Stable.Fraction())
	}
	return fmt.Sprintf("The canary has %s%%, and %s pods ready; the stable side has %s.", r.Share, r.Canary.Fraction(), r.Stable.Fraction())
}
