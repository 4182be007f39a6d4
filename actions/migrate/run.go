package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// retryTimeout is how long a stage keeps trying through a fault of the API server.
const retryTimeout = 2 * time.Minute

// forbiddenTimeout is shorter: an API server refuses everything only while it starts.
const forbiddenTimeout = 30 * time.Second

// run is a planned migration, with what keeps it safe while it is applied: the Lease,
// the journal, the probe and the measured requests.
type run struct {
	*migration
	controller controller
	probe      *probe
	traffic    *trafficWatch
	plan       actions.Plan
	lease      *lease

	// stop ends the stages with a cause. The watchers outlive them.
	stop     context.CancelCauseFunc
	watching context.Context //nolint:containedctx // it lives only as long as Apply
	watchers sync.WaitGroup
	// begun is set once the run holds the Lease, and finished once its journal is gone.
	begun, finished bool
	// remark says what a person still has to do.
	remark string
}

func (r *run) Plan() actions.Plan { return r.sequence().Plan() }

func (r *run) sequence() actions.Action {
	return actions.Sequence(r.plan, append(r.opening(), r.journalled()...)...)
}

// opening returns the stages that end with the journal's first write.
func (r *run) opening() []actions.Stage {
	stages := []actions.Stage{{Title: "Take the Lease, and write the journal", Run: r.begin}}
	if r.probe != nil {
		stages = slices.Insert(stages, 0, actions.Stage{Title: "Check that the probe passes", Run: r.probe.baseline})
	}
	return stages
}

// journalled returns the controller's stages, each noted in the journal and tried again
// after API errors, followed by the stage that removes the journal.
func (r *run) journalled() []actions.Stage {
	opening, stages := r.opening(), r.stages(r.controller)
	last := actions.Stage{Title: "Remove the journal, and check that the app serves", Run: retryTransient(r.end), Outcome: r.closing}
	// The journal lists the whole plan, so that a stage has one number wherever it is shown.
	r.Journal.Stages = actions.Sequence(actions.Plan{}, slices.Concat(opening, stages, []actions.Stage{last})...).Plan().Stages
	for i, stage := range stages {
		number := len(opening) + i + 1
		stages[i].Run = retryTransient(func(ctx context.Context, report actions.Reporter) error {
			if !r.begun {
				return nil
			}
			// A stage that tidies up after a failure is not where the run got to.
			if !stage.Always || r.Journal.Stage == number-1 {
				r.Journal.Stage = number
			}
			if err := r.Save(ctx); err != nil {
				return err
			}
			if r.Journal.Undoing {
				if err := r.RestoreService(ctx); err != nil {
					return err
				}
			}
			return stage.Run(ctx, report)
		})
	}
	return append(stages, last)
}

func (r *run) Apply(ctx context.Context, report actions.Reporter) error {
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	leased := kube.WithWriteCheck(ctx, r.renewBeforeWrite)
	staged, stop := context.WithCancelCause(leased)
	r.watching, r.stop = watching, stop
	defer func() {
		stop(nil)
		stopWatching()
		r.watchers.Wait()
		if r.lease != nil {
			r.lease.release(ctx)
		}
	}()

	var last actions.Progress
	relay := func(progress actions.Progress) {
		last = progress
		report(r.traffic.annotate(r.probe.annotate(progress)))
	}
	err := r.sequence().Apply(staged, relay)
	if cause := context.Cause(staged); err != nil && cause != nil && ctx.Err() == nil {
		err = cause
	}
	// If another run holds the Lease, that may have caused the error.
	if err != nil && r.begun && !r.finished && r.lease.isLost(ctx) {
		err = errLeaseLost
	}
	if errors.Is(err, app.ErrUsersAffected) && !r.Journal.Undoing && !r.finished {
		err = errors.Join(err, r.undoAfterHarm(leased, func(p actions.Progress) { relay(actions.Progress{Stage: last.Stage, Detail: p.Detail}) }))
	}
	return r.result(ctx, err)
}

// renewBeforeWrite checks the Lease before each write. A timer would not do, since it
// stops while the machine is suspended.
func (r *run) renewBeforeWrite() error {
	if !r.begun {
		return nil
	}
	err := r.lease.renew(r.watching)
	if errors.Is(err, errLeaseLost) {
		r.stop(err)
	}
	return err
}

func (r *run) begin(ctx context.Context, report actions.Reporter) error {
	user := r.Cluster.User(ctx)
	r.lease = r.newLease(user)
	if err := retryTransient(r.lease.acquire)(ctx, report); err != nil {
		return err
	}
	r.watch(r.lease.keepRenewing)
	if err := retryTransient(func(ctx context.Context, _ actions.Reporter) error { return r.CheckNoOtherRun(ctx) })(ctx, report); err != nil {
		return err
	}
	r.Journal.By, r.Journal.Stage, r.begun = user, len(r.opening()), true
	if r.Journal.Started.IsZero() {
		r.Journal.Started = r.Cluster.Now().UTC().Truncate(time.Second)
	}
	if r.probe != nil {
		r.watch(r.probe.watch)
	}
	r.watch(r.traffic.watch)
	return retryTransient(r.writeJournal)(ctx, report)
}

func (r *run) writeJournal(ctx context.Context, report actions.Reporter) error {
	if !r.Resumed() {
		if err := r.RememberService(ctx); err != nil {
			return err
		}
	}
	// A controller copies the autoscaler that it finds, so first restore a minimum that a killed eject raised.
	if r.Journal.TowardController() {
		if err := r.RestoreMinimums(ctx, report); err != nil {
			return err
		}
	}
	return r.Save(ctx)
}

// watch stops the stages if a watcher fails.
func (r *run) watch(watcher func(context.Context) error) {
	r.watchers.Go(func() {
		if err := watcher(r.watching); err != nil {
			r.stop(err)
		}
	})
}

// end removes the journal before it checks the app. Otherwise the run of an app that was
// already down could never finish.
func (r *run) end(ctx context.Context, report actions.Reporter) error {
	// Only on the first try: a later one may find the journal removed.
	if last := len(r.Journal.Stages); r.Journal.Stage != last {
		r.Journal.Stage = last
		if err := r.Save(ctx); err != nil {
			return err
		}
	}
	if !r.finished {
		if err := r.controller.Git().AwaitRest(ctx, report); err != nil {
			return err
		}
		remark, lines, err := r.controller.Git().Finish(ctx)
		if err != nil {
			return err
		}
		r.remark = remark
		report(actions.Progress{Diff: lines})
		subject, message := r.RefTo(model.KindDeployment, r.Journal.Deployment), "ejected the app from "+r.Ref.String()
		if r.Journal.TowardController() {
			subject, message = r.Ref, "migrated Deployment "+r.Journal.Deployment
		}
		if object, err := r.Cluster.Metadata(ctx, subject); err == nil {
			r.Override.Record(ctx, r.Cluster, &model.Meta{Ref: subject, UID: string(object.UID)}, report, "Migrated", message)
		}
		if err := r.RemoveAll(ctx, []journal.Object{app.ObjectOf(r.JournalRef())}); err != nil {
			return err
		}
		r.finished = true
	}
	return r.checkServes(ctx, report)
}

func (r *run) closing() string { return strings.TrimSpace(r.outcome() + " " + r.remark) }

// undoAfterHarm undoes the run, if the pods that served before it are still all ready.
// It always returns an error, which says what it did, to join to the one that stopped the run.
func (r *run) undoAfterHarm(ctx context.Context, report actions.Reporter) error {
	old := r.Journal.ControllerWorkload
	if r.Journal.TowardController() {
		old = journal.Object{Kind: model.KindDeployment, Name: r.Journal.Deployment}
	}
	workload, err := kube.Find[*model.Workload](ctx, r.Cluster, r.RefTo(old.Kind, old.Name))
	if err != nil || workload == nil || !workload.Ready.IsPositive() || workload.Ready != workload.Desired {
		return errors.New("the old pods are not all ready, so traffic was left where it is")
	}
	r.Journal.Undoing, r.GitOps = true, false
	if found, err := app.RunChecks(ctx, r.controller.Git().Checks()); err != nil || slices.ContainsFunc(found, actions.Finding.Blocks) {
		r.Journal.Undoing = false
		return errors.New("Git may have the release already, so traffic was left where it is") //nolint:staticcheck // It is a name.
	}
	back := actions.Sequence(actions.Plan{}, r.journalled()...)
	titles := back.Plan().Stages
	if err := back.Apply(ctx, func(p actions.Progress) { report.Detail("going back: " + titles[p.Stage] + ": " + p.Detail) }); err != nil {
		return fmt.Errorf("going back stopped: %w", err)
	}
	return errors.New(strings.TrimSuffix("traffic was returned to the old pods, and everything was undone. "+r.remark, ". "))
}

// retryTransient tries a stage again while the API server fails. That is safe, as every
// stage starts by reading what is there.
func retryTransient(stage app.StageFunc) app.StageFunc {
	return func(ctx context.Context, report actions.Reporter) error {
		var failingSince time.Time
		for {
			began := time.Now()
			err := stage(ctx, report)
			if !isTransient(ctx, err) {
				return err
			}
			// After a long attempt this is a new fault, so the timeout starts again.
			if failingSince.IsZero() || time.Since(began) > retryTimeout {
				failingSince = time.Now()
			}
			if failing := time.Since(failingSince); failing > retryTimeout || (failing > forbiddenTimeout && apierrors.IsForbidden(err)) {
				return err
			}
			report.Detail("trying again: " + err.Error())
			if err := kube.Sleep(ctx, time.Second); err != nil {
				return err
			}
		}
	}
}

func isTransient(ctx context.Context, err error) bool {
	settled := slices.ContainsFunc([]error{actions.ErrRefused, actions.ErrCannotTell, actions.ErrBadInput, actions.ErrTimeout, errLeaseLost},
		func(kind error) bool { return errors.Is(err, kind) })
	return err != nil && !settled && ctx.Err() == nil && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err)
}
