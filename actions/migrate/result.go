package migrate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
)

// resultTimeout bounds the reading of how things stand when a run has ended.
const resultTimeout = 10 * time.Second

// result adds to how a run ended what it saw on the way, and how things stand now.
func (r *run) result(ctx context.Context, stopped error) error {
	warnings := errors.Join(r.Warnings...)
	switch {
	case stopped == nil && warnings != nil:
		return errors.Join(warnings, errors.New("apart from that, it is done: "+r.closing()))
	case !r.begun || r.finished || errors.Is(stopped, errLeaseLost):
		return errors.Join(stopped, warnings)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), resultTimeout)
	defer cancel()
	next := "run " + r.Journal.HowToFinish(r.Ref.Namespace)
	state := fmt.Errorf("the run stopped, and the app still serves; %s", next)
	if err := r.checkServes(ctx, actions.Discard); err != nil {
		state = fmt.Errorf("%w; %s", err, next)
	}
	return errors.Join(stopped, warnings, r.Leftovers(ctx), state)
}

// checkServes gives EndpointSlices a moment to follow the last write.
func (r *run) checkServes(ctx context.Context, report actions.Reporter) error {
	var last app.GuardResult
	err := actions.Await(ctx, resultTimeout/2, func(ctx context.Context) (_ bool, err error) {
		last, err = r.Serves(ctx)
		report.Detail(last.Reason)
		return last.Safe, err
	})
	switch {
	case errors.Is(err, actions.ErrTimeout):
		return actions.Refuse("THE APP IS NOT SERVING: %s", last.Reason)
	case err != nil:
		return fmt.Errorf("cannot tell whether the app serves: %w", err)
	default:
		return nil
	}
}
