package flagger

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/signalbox-console/signalbox/kube/journal"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/flagger/projection"
	"github.com/signalbox-console/signalbox/model"
)

// awaitTakeOver waits until Flagger has stopped the old pods. All that time the app's
// Service must stay on the primary, or it leads to pods that are going.
func (m *Migration) awaitTakeOver(ctx context.Context, report actions.Reporter, timeout time.Duration) error {
	entry, err := m.WatchService(ctx, m.Journal.Service)
	if err != nil {
		return err
	}
	defer entry.Stop()
	looked := time.Now()
	_, err = m.AwaitRelease(ctx, report, timeout, func(ctx context.Context, release *model.Release) (bool, error) {
		stopped, err := m.oldPodsStopped(ctx, release)
		if err != nil {
			return false, err
		}
		versions, err := entry.Versions()
		if err := m.keepOnPrimary(ctx, versions, looked); err != nil {
			return false, err
		}
		looked = time.Now()
		return stopped, err
	})
	return err
}

// oldPodsStopped is also true once it is clear that Flagger will not stop them.
func (m *Migration) oldPodsStopped(ctx context.Context, release *model.Release) (bool, error) {
	if release.Lifecycle != model.Initialized {
		return release.Lifecycle != model.Initializing, nil
	}
	target, err := kube.Find[*model.Workload](ctx, m.Cluster, m.canary.Target())
	if err != nil || target == nil {
		return true, err
	}
	if !target.Desired.IsPositive() {
		return !target.Running.IsPositive(), nil
	}
	// Flagger scales the target up for a new revision a moment before its status says so.
	if target.Template.Digest == m.Journal.Revision {
		m.Warn("LEFT BEHIND: %s set the replicas of Deployment %s back to %s, and Flagger leaves those pods running with no traffic; "+
			"remove spec.replicas from its manifest, and run `kubectl -n %s scale deployment/%s --replicas=0`",
			cmp.Or(target.ScaledBy.Latest(), "another writer"), target.Name, target.Desired, target.Namespace, target.Name)
	}
	return true, nil
}

// keepOnPrimary restores the Service's selector if another writer has changed it. Flagger would not do so until its next tick.
func (m *Migration) keepOnPrimary(ctx context.Context, versions []*corev1.Service, since time.Time) error {
	adoption, err := projection.Adopt(m.canary, m.target, m.controller)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(versions, func(s *corev1.Service) bool { return !adoption.Selector().Selects(s.Spec.Selector) })
	if at < 0 {
		return nil
	}
	err = m.Edit(ctx, m.EntryService(), func(entry *unstructured.Unstructured) error {
		return app.Set(entry, adoption.Selector(), "spec", "selector")
	})
	if err != nil {
		return err
	}
	m.Warn("%s while Flagger was stopping those pods. It is on the primary again, but requests were lost, or may have been, "+
		"for up to %s and for as long as the proxy took to follow; stop that writer from managing the selector",
		app.WhoSetSelector(versions[at]), model.Age(time.Since(since)+time.Second))
	return nil
}

func (m *Migration) verify(ctx context.Context, report actions.Reporter) error {
	timeout := app.EndpointsTimeout + m.canary.Interval()
	if err := m.awaitTakeOver(ctx, report, timeout); err != nil {
		return err
	}
	release, err := m.VerifyRelease(ctx, report, timeout)
	if err != nil {
		return err
	}
	if m.Journal.Undoing {
		return m.finishUndoneEject(ctx, release)
	}
	return m.setOwner(ctx, release, m.Journal.Created)
}

// setOwner makes the Canary the owner of what Flagger would have built for it.
func (m *Migration) setOwner(ctx context.Context, release *model.Release, objects []journal.Object) error {
	owner := *metav1.NewControllerRef(
		&metav1.ObjectMeta{Name: release.Name, UID: types.UID(release.UID)}, flagger.GroupVersion().WithKind(release.Kind.Short()))
	for _, object := range objects {
		ref := m.RefTo(object.Kind, object.Name)
		err := actions.RetryConflicts(ctx, func(ctx context.Context) error {
			found, err := app.IgnoreNotFound(m.Cluster.Metadata(ctx, ref))
			if err != nil || found == nil || metav1.GetControllerOf(found) != nil {
				return err
			}
			owners := kube.Set(append(slices.Clone(found.OwnerReferences), owner), "metadata", "ownerReferences")
			_, err = m.Cluster.Patch(ctx, &model.Meta{Ref: ref, ResourceVersion: found.ResourceVersion}, owners)
			return err
		})
		if m.Denied(ctx, err, "patch", ref) {
			m.Warn("LEFT BEHIND: %s has no owner, as you may not patch it; delete it when the Canary goes", ref)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// finishUndoneEject puts back what an eject had changed before it deleted the Canary.
func (m *Migration) finishUndoneEject(ctx context.Context, release *model.Release) error {
	if err := m.setOwner(ctx, release, m.Journal.Owned); err != nil {
		return err
	}
	if m.canary.Spec.RevertOnDeletion {
		err := m.Edit(ctx, m.Ref, func(canary *unstructured.Unstructured) error {
			return app.Set(canary, true, "spec", "revertOnDeletion")
		})
		if err != nil {
			return err
		}
	}
	return m.RemoveAll(ctx, m.Journal.Created)
}
