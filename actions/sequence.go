package actions

import (
	"context"
	"errors"
	"time"

	"github.com/signalbox-console/signalbox/kube"
)

const (
	// pollInterval is how often a stage rereads what it waits for.
	pollInterval = 400 * time.Millisecond
	// cleanupTimeout bounds the stages that run after a failure or an interrupt.
	cleanupTimeout = 15 * time.Second
)

// Stage is one step of an action.
type Stage struct {
	Title string
	Run   func(ctx context.Context, report Reporter) error
	// Always makes the stage run even after a failure or an interrupt.
	Always bool
	// StateIfStopped says how things stand if the action stops in this stage.
	StateIfStopped string
	// Outcome is called once Run has succeeded, for [Progress.Outcome]. It may be nil.
	Outcome func() string
}

// Sequence is an action that runs stages in order, until one fails.
func Sequence(plan Plan, stages ...Stage) Action {
	for _, stage := range stages {
		plan.Stages = append(plan.Stages, stage.Title)
	}
	return sequence{plan, stages}
}

type sequence struct {
	plan   Plan
	stages []Stage
}

func (s sequence) Plan() Plan { return s.plan }

func (s sequence) Apply(ctx context.Context, report Reporter) error {
	if err := s.plan.Blocked(); err != nil {
		return err
	}
	var failure error
	for i, stage := range s.stages {
		if failure == nil || stage.Always {
			failure = errors.Join(failure, stage.run(ctx, i, report))
		}
	}
	return failure
}

func (s Stage) run(ctx context.Context, index int, report Reporter) error {
	if s.Always {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
		defer cancel()
	}
	progress := Progress{Stage: index}
	report(progress)
	err := s.Run(ctx, func(latest Progress) {
		progress.Detail, progress.Left, progress.Diff = latest.Detail, latest.Left, latest.Diff
		report(progress)
		progress.Diff = nil
	})
	if err == nil {
		progress.Done, progress.Left = true, 0
		if s.Outcome != nil {
			progress.Outcome = s.Outcome()
		}
		report(progress)
		return nil
	}
	if errors.Is(err, context.Canceled) {
		err = ErrInterrupted
	}
	if s.StateIfStopped != "" {
		err = errors.Join(err, errors.New(s.StateIfStopped))
	}
	return err
}

// ErrTimeout is what [Await] returns when time runs out.
var ErrTimeout = errors.New("timed out")

// Await calls check until it is done, fails, or has had its last try after timeout.
func Await(ctx context.Context, timeout time.Duration, check func(context.Context) (done bool, err error)) error {
	for deadline := time.Now().Add(timeout); ; {
		late := !time.Now().Before(deadline)
		if done, err := check(ctx); done || err != nil {
			return err
		}
		if late {
			return ErrTimeout
		}
		if err := kube.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}
