package verb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// waitSlack is added to an interval, for the tick itself.
const waitSlack = 5 * time.Second

// WaitRequest names a revision, and how far it has to get.
type WaitRequest struct {
	Release model.Ref
	// Revision is "" for the newest. One that is yet to arrive is waited for.
	Revision string
	Goal     Goal
}

// WaitReason is why a wait ended. The values are public interface.
type WaitReason string

// The reasons.
const (
	WaitReached  WaitReason = "reached"
	WaitPromoted WaitReason = "promoted"
	WaitFailed   WaitReason = "failed"
	WaitReplaced WaitReason = "replaced"
	WaitDeleted  WaitReason = "deleted"
)

// WaitEnd is what became of a revision, and is zero if that is not known. Message is set on success.
type WaitEnd struct {
	Reason  WaitReason
	Message string
}

// Wait blocks until a revision reaches a goal, and refuses if its run ends short of it.
func Wait(ctx context.Context, cluster *kube.Cluster, request WaitRequest, report func(*model.Release)) (WaitEnd, error) {
	w := &revisionWait{cluster: cluster, goal: request.Goal}
	err := w.watch(ctx, request, report)
	return w.end, err
}

func (w *revisionWait) watch(ctx context.Context, request WaitRequest, report func(*model.Release)) error {
	release, err := actions.Reread(ctx, w.cluster, request.Release)
	if err != nil {
		return err
	}
	if err := actions.RequireControlled(release); err != nil {
		return err
	}
	if release.Revision() == "" {
		return actions.CannotTell("the revision cannot be read: %s", release.Summary)
	}
	w.expected = actions.ExpectRevision(release)
	w.expected.Revision = cmp.Or(request.Revision, w.expected.Revision)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watcher := feed.Watch(ctx, w.cluster, feed.Only(release.Ref))
	for snapshot := (*model.Snapshot)(nil); ; {
		// Some verdicts rest on nothing having happened for a while.
		pause, cancel := context.WithTimeout(ctx, time.Second)
		next, err := watcher.Next(pause, snapshot)
		cancel()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, feed.ErrCrashed):
			return err
		case err == nil:
			snapshot = next
		}
		if snapshot == nil || !snapshot.Synced() || snapshot.Unlisted {
			continue
		}
		latest := snapshot.Find(release.ID())
		if latest == nil {
			// The watch starts from the API server's cache, which may not have a new release yet.
			if _, err := actions.Reread(ctx, w.cluster, release.Ref); errors.Is(err, actions.ErrBadInput) {
				return w.refuse(WaitDeleted, "the release was deleted")
			}
			continue
		}
		report(latest)
		if done, err := w.check(ctx, latest); done || err != nil {
			return err
		}
	}
}

// revisionWait tells this revision's outcome from the last one's, which the status keeps
// showing until the controller next looks.
type revisionWait struct {
	cluster  *kube.Cluster
	expected actions.Expectation
	// arrived is when the revision was first seen, and ran whether its run was.
	arrived time.Time
	ran     bool

	goal Goal
	// sawShort is set once the revision was seen short of the goal. rolledOut is since when its pods are all up.
	sawShort  bool
	rolledOut time.Time
	end       WaitEnd
}

func (w *revisionWait) refuse(reason WaitReason, format string, args ...any) error {
	w.end.Reason = reason
	return actions.Refuse(format, args...)
}

func (w *revisionWait) check(ctx context.Context, r *model.Release) (done bool, err error) {
	if r.Revision() == "" {
		return false, nil
	}
	if change := w.expected.Replaced(r); change != "" {
		if w.arrived.IsZero() {
			return false, nil
		}
		return false, w.refuse(WaitReplaced, "%s: it was replaced before it finished", change)
	}
	if w.arrived.IsZero() {
		w.arrived = time.Now()
		if err := w.goal.checkGate(r); err != nil {
			return false, err
		}
	}
	message, err := w.reached(ctx, r)
	if message != "" {
		w.end = WaitEnd{WaitReached, message}
	}
	if message != "" || err != nil {
		return true, err
	}
	if done, err := w.promoted(ctx, r); !done || err != nil {
		return false, err
	}
	if w.goal.atGate {
		return true, w.refuse(WaitPromoted, "revision %s is promoted, and was not seen to %s", r.Revision(), w.goal)
	}
	// It has all the traffic, which is past any weight.
	w.end = WaitEnd{WaitPromoted, fmt.Sprintf("Revision %s is promoted.", r.Revision())}
	return true, nil
}

func (w *revisionWait) promoted(ctx context.Context, r *model.Release) (bool, error) {
	w.ran = w.ran || r.Lifecycle.InFlight()
	// A Canary's status names no revision, so assume a reconcile after one interval, unless Flagger is down.
	ticks := !r.Suspended && (r.Control.Inactive == "" || r.Kind == model.KindRollout)
	reconciled := w.ran || (ticks && time.Since(w.arrived) > r.Interval+waitSlack)
	switch {
	case r.Lifecycle == model.Failed || r.Degraded:
		return w.checkFailure(ctx, r, reconciled)
	case r.Lifecycle != model.Succeeded && r.Lifecycle != model.Initialized:
		return false, nil
	case r.Kind == model.KindRollout:
		// A workloadRef's change reaches the Rollout a moment after the template has it.
		return r.Phase == "Healthy" && !unseenTemplate(r) && (w.ran || time.Since(w.arrived) > model.Grace), nil
	default:
		return w.primaryHasTemplate(ctx, r, reconciled)
	}
}

func (w *revisionWait) checkFailure(ctx context.Context, r *model.Release, reconciled bool) (done bool, err error) {
	// Flagger stays Failed when the stable template is put back.
	if r.Kind == model.KindCanary && !r.CanaryRouted() {
		if undone, err := w.primaryHasTemplate(ctx, r, false); undone || err != nil {
			return undone, err
		}
	}
	aborted, err := forciblyAborted(ctx, w.cluster, r)
	if err != nil {
		return false, err
	}
	if reconciled || aborted == r.Template.Digest {
		return false, w.refuse(WaitFailed, "revision %s failed: %s", r.Revision(), r.Summary)
	}
	return false, nil
}

// primaryHasTemplate compares the templates. A change to a config alone shows in neither,
// so a target that has configs must also have been looked at by Flagger.
func (w *revisionWait) primaryHasTemplate(ctx context.Context, r *model.Release, reconciled bool) (bool, error) {
	if r.Canary.Workload.Kind != model.KindDeployment || r.ScaledElsewhere {
		return reconciled, nil
	}
	// A primary whose new pods never get ready has the template too, and its old pods serve.
	if r.Stable.Workload.IsZero() {
		return false, nil
	}
	if progress, err := flagger.ReadProgress(ctx, w.cluster.Typed, r.Stable.Workload); err != nil || !progress.Done {
		return false, err
	}
	_, target, err := flagger.PodTemplate(ctx, w.cluster.Typed, r.Canary.Workload)
	if err != nil {
		return false, err
	}
	_, primary, err := flagger.PodTemplate(ctx, w.cluster.Typed, r.Stable.Workload)
	if err != nil {
		return false, err
	}
	same := equality.Semantic.DeepEqual(flagger.Original(primary, target, r.Canary.Workload.Name), target)
	return same && !r.Stable.HasTooFewReady() && (reconciled || len(flagger.ConfigsOf(&target.Spec)) == 0), nil
}
