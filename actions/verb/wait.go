package verb

import (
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

// Wait blocks until a revision is promoted, and refuses if it fails or is replaced.
// With no revision it takes the newest. One that is yet to arrive is waited for.
func Wait(ctx context.Context, cluster *kube.Cluster, ref model.Ref, revision string, report func(state string)) error {
	release, err := actions.Reread(ctx, cluster, ref)
	if err != nil {
		return err
	}
	if err := actions.RequireControlled(release); err != nil {
		return err
	}
	if release.Revision() == "" {
		return actions.CannotTell("the revision cannot be read: %s", release.Summary)
	}
	w := &revisionWait{cluster: cluster, expected: actions.ExpectRevision(release)}
	if revision != "" {
		w.expected.Revision = revision
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watcher := feed.Watch(ctx, cluster, feed.Only(release.Ref))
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
		release = snapshot.Find(release.ID())
		if release == nil {
			return actions.Refuse("the release was deleted")
		}
		report(fmt.Sprintf("%s %s: %s", release.Revision(), release.Phase, release.Summary))
		if done, err := w.check(ctx, release); done || err != nil {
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
}

func (w *revisionWait) check(ctx context.Context, r *model.Release) (done bool, err error) {
	if r.Revision() == "" {
		return false, nil
	}
	if change := w.expected.Replaced(r); change != "" {
		if w.arrived.IsZero() {
			return false, nil
		}
		return false, actions.Refuse("%s: it was replaced before it finished", change)
	}
	if w.arrived.IsZero() {
		w.arrived = time.Now()
	}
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
		return false, actions.Refuse("revision %s failed: %s", r.Revision(), r.Summary)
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
