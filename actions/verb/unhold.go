package verb

import (
	"context"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// maxRelapses bounds how often an aborted revision may get back to its gate. Once is
// usual. A slow tick that began before the revision was marked as failed adds one.
const maxRelapses = 5

// keepFailed follows the release of a hold. Flagger takes a revision that it never got
// to run for a new one, once. If that waits at a gate, it is marked as failed again.
// If it starts, Flagger must be held again before any traffic follows.
func (o order) keepFailed() actions.Stage {
	return actions.Stage{Title: "See that the aborted revision stays down", Run: func(ctx context.Context, report actions.ReportFunc) error {
		for relapses := 0; ; relapses++ {
			down, err := o.awaitVerdict(ctx, report, relapses < maxRelapses)
			if down || err != nil {
				return err
			}
		}
	}}
}

// awaitVerdict waits until a tick has left the revision failed, or has queued it and
// that has been put right. It goes by Flagger's writes, as a tick can be late or slow.
func (o order) awaitVerdict(ctx context.Context, report actions.ReportFunc, mayQueue bool) (down bool, err error) {
	var before *flagger.Canary
	err = o.Confirm("", o.patience(), func(ctx context.Context, r *model.Release) (bool, error) {
		switch {
		case r.Revision() == "":
			return false, nil
		case o.Seen.Replaced(r) != "":
			down = true
			return true, nil
		case r.Stage == model.StageQueued && mayQueue:
			err := o.markFailed(ctx, r)
			return err == nil, actions.IgnoreConflict(err)
		case r.Stage.InFlight():
			return false, o.holdAgain(ctx, r)
		}
		canary, err := kube.Find[*flagger.Canary](ctx, o.Cluster, r.Ref)
		if canary != nil && before != nil {
			down = canary.LeftFailedSince(before)
		}
		before = canary
		return down, err
	}).Run(ctx, report)
	return down, err
}

func (o order) holdAgain(ctx context.Context, r *model.Release) error {
	if err := o.suspend(ctx, r, o.holdMark(ctx, r)); err != nil {
		return actions.IgnoreConflict(err)
	}
	return actions.Refuse("Flagger took the aborted revision up again, so it is held again; abort it by force once more, then resume")
}
