package flagger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// reconcileGrace is how long to wait for a reconcile that Flagger began before the Canary was deleted.
const reconcileGrace = 2 * time.Second

func (m *Migration) canaryIngress() model.Ref {
	return m.RefTo(router.KindIngress, m.canary.Spec.IngressRef.Name+flagger.CanarySuffix)
}

// StagesOut deletes the Canary first: while it exists, Flagger points the Service
// back at the primary on every tick.
func (m *Migration) StagesOut() []actions.Stage {
	return append(m.git.EjectStages(nil), []actions.Stage{
		{Title: "Delete the Canary, and keep all that it owns", Run: m.deleteCanaryOnly},
		{Title: "Bring Deployment " + m.Journal.Deployment + " back", Run: m.bringBackTarget},
		{Title: fmt.Sprintf("Wait until its pods are ready (at most %s)", model.Duration(m.Timeout)), Run: m.whileOnPrimary(m.awaitTarget)},
		{Title: fmt.Sprintf("Switch Service %s to them", m.Journal.Service), Run: m.whileOnPrimary(m.switchToTarget)},
		{Title: "Confirm the switch, and point the routes at the Service", Run: m.repointRouters},
		{Title: "Drain the primary's pods for " + model.Duration(m.Drain), Run: m.drainPrimary},
		{Title: "Delete the primary, and the rest of what the Canary owned", Run: m.deleteOwned},
	}...)
}

// whileOnPrimary skips a stage if the Service does not select the primary.
func (m *Migration) whileOnPrimary(stage app.StageFunc) app.StageFunc {
	return func(ctx context.Context, report actions.Reporter) error {
		if switched, err := m.switched(ctx); err != nil || !switched {
			return err
		}
		return stage(ctx, report)
	}
}

func (m *Migration) deleteCanaryOnly(ctx context.Context, report actions.Reporter) error {
	// A migration that goes back has no Canary yet, and requests may be failing, so do not wait.
	if live, err := m.liveCanary(ctx); err != nil || (live == nil && m.Journal.Command == journal.Migrate) {
		return err
	}
	// Flagger puts its finalizer back for as long as revertOnDeletion is set.
	err := m.Edit(ctx, m.Ref, func(canary *unstructured.Unstructured) error {
		if canary.GetDeletionTimestamp() == nil {
			if err := m.CheckStillAtRest(ctx); err != nil {
				return err
			}
		}
		unstructured.RemoveNestedField(canary.Object, "spec", "revertOnDeletion")
		if finalizers := canary.GetFinalizers(); len(finalizers) > 0 {
			canary.SetFinalizers(slices.DeleteFunc(finalizers, func(name string) bool { return name == "finalizer.flagger.app" }))
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = actions.RetryConflicts(ctx, func(ctx context.Context) error {
		canary, err := m.Get(ctx, m.Ref)
		if err != nil || canary == nil || canary.GetDeletionTimestamp() != nil {
			return err
		}
		if err := m.noteOwned(ctx, canary); err != nil {
			return err
		}
		if err := m.CheckStillAtRest(ctx); err != nil {
			return err
		}
		return m.deleteSameRun(ctx, canary)
	})
	if err != nil {
		return err
	}
	return m.awaitCanaryGone(ctx, report)
}

// deleteSameRun deletes the Canary that was checked. Flagger rewrites a failed one's status on
// every tick. Such a conflict needs only the latest version, and not the checks, which can outlast a tick.
func (m *Migration) deleteSameRun(ctx context.Context, canary *unstructured.Unstructured) error {
	for tries := 20; ; tries-- {
		latest, err := m.Get(ctx, m.Ref)
		sameRun := err == nil && latest != nil && runFingerprint(latest) == runFingerprint(canary)
		if sameRun {
			canary = latest
		}
		if err := m.Remove(ctx, m.Ref, canary, metav1.DeletePropagationOrphan); !sameRun || tries == 0 || !apierrors.IsConflict(err) {
			return err
		}
	}
}

// runFingerprint changes with a Canary's spec, its finalizers, its phase and the revision that it runs.
func runFingerprint(canary *unstructured.Unstructured) string {
	phase, _, _ := unstructured.NestedString(canary.Object, "status", "phase")
	revision, _, _ := unstructured.NestedString(canary.Object, "status", "lastAppliedSpec")
	return fmt.Sprintln(canary.GetUID(), canary.GetGeneration(), canary.GetFinalizers(), phase, revision)
}

// noteOwned lists what belongs to the Canary, while its ownerReferences still say so.
// The app's Service and its router are not on the list, whoever made them.
func (m *Migration) noteOwned(ctx context.Context, canary metav1.Object) error {
	var candidates []model.Ref
	if scaler := m.canary.Spec.AutoscalerRef; scaler.Name != "" {
		candidates = append(candidates, m.RefTo(model.Kind(scaler.Kind), scaler.Name+flagger.PrimarySuffix))
	}
	candidates = append(candidates, m.canaryIngress(), m.canary.Primary())
	for _, name := range []string{m.primaryService, m.canaryService} {
		candidates = append(candidates, m.RefTo(router.KindDestinationRule, name), m.RefTo(model.KindService, name))
	}
	primary, err := m.Deployment(ctx, m.primary)
	if err != nil {
		return err
	}
	if primary != nil {
		for _, config := range flagger.ConfigsOf(&primary.Spec.Template.Spec) {
			if strings.HasSuffix(*config.Name, flagger.PrimarySuffix) {
				candidates = append(candidates, m.configRef(config, ""))
			}
		}
	}
	for _, ref := range candidates {
		object, err := app.IgnoreNotFound(m.Cluster.Metadata(ctx, ref))
		if err != nil {
			return err
		}
		owned := object != nil && slices.ContainsFunc(object.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == canary.GetUID() })
		if owned && !slices.Contains(m.Journal.Owned, app.ObjectOf(ref)) {
			m.Journal.Owned = append(m.Journal.Owned, app.ObjectOf(ref))
		}
	}
	return m.Save(ctx)
}

func (m *Migration) awaitCanaryGone(ctx context.Context, report actions.Reporter) error {
	gone := app.Guard(func(ctx context.Context) (app.GuardResult, error) {
		if live, err := m.liveCanary(ctx); err != nil || live != nil {
			return app.GuardResult{Reason: "the Canary is still there"}, err
		}
		return app.GuardResult{Safe: true, Reason: "the Canary is gone"}, nil
	})
	return gone.AwaitSteady(ctx, report, reconcileGrace, app.EndpointsTimeout)
}

// bringBackTarget gives an ejected app the promoted template, since the target's own
// may be one that failed. An undone migration never changed the target's template.
func (m *Migration) bringBackTarget(ctx context.Context, _ actions.Reporter) error {
	switched, err := m.switched(ctx)
	if err != nil || (!switched && app.ReplicasOf(m.target) > 0) {
		return err
	}
	primary, err := m.Deployment(ctx, m.primary)
	if err != nil {
		return err
	}
	var template *corev1.PodTemplateSpec
	if primary != nil && m.Journal.Command == journal.Eject {
		template, m.Journal.Replicas = m.promoted(primary), max(m.Journal.Replicas, app.ReplicasOf(primary))
	}
	if err := m.ScaleDeploymentUp(ctx, template); err != nil {
		return err
	}
	scaler := m.canary.Spec.AutoscalerRef
	if scaler.Kind != model.KindScaledObject.Short() {
		return nil
	}
	return m.Edit(ctx, m.RefTo(model.KindScaledObject, scaler.Name), func(object *unstructured.Unstructured) error {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", flagger.PausedReplicasAnnotation)
		return nil
	})
}

// promoted is the primary's template, as the target would have it.
func (m *Migration) promoted(primary *appsv1.Deployment) *corev1.PodTemplateSpec {
	return flagger.Original(&primary.Spec.Template, &m.target.Spec.Template, m.target.Name)
}

// targetPods follows the primary's size, and stops an eject if the template has changed.
func (m *Migration) targetPods(ctx context.Context) (app.PodSet, error) {
	if live, err := m.liveCanary(ctx); err != nil {
		return app.PodSet{}, err
	} else if live != nil {
		return app.PodSet{}, actions.Refuse("%s is back, and Flagger would undo the switch; stop whatever creates it", m.Ref)
	}
	if m.Journal.Command == journal.Eject {
		if _, err := m.CheckUnchanged(ctx); err != nil {
			return app.PodSet{}, err
		}
	}
	if err := m.MatchReplicas(ctx, m.canary.Primary(), m.canary.Target()); err != nil {
		return app.PodSet{}, err
	}
	return m.DeploymentPods(ctx, m.Journal.Deployment)
}

func (m *Migration) awaitTarget(ctx context.Context, report actions.Reporter) error {
	return m.ReadyBehind(m.targetPods, false).Await(ctx, report, m.Timeout, "the Deployment's pods did not get ready")
}

// targetSelector is what the Service had before a migration, or else the one that suits the pods now.
func (m *Migration) targetSelector(ctx context.Context) (model.Labels, error) {
	if m.Journal.Command == journal.Migrate && m.Journal.Selector != nil {
		return m.withoutPrimary(m.Journal.Selector), nil
	}
	target, err := m.Deployment(ctx, m.Journal.Deployment)
	if err != nil {
		return nil, err
	}
	selector, damages, err := m.chooseSelector(ctx, &cmp.Or(target, m.target).Spec.Template)
	if err != nil {
		return nil, err
	}
	return selector, m.RefuseDamage(m.EntryService(), damages)
}

func (m *Migration) switchToTarget(ctx context.Context, _ actions.Reporter) error {
	return m.EditUnchecked(ctx, m.EntryService(), func(entry *unstructured.Unstructured) (err error) {
		if err := m.ReadyBehind(m.targetPods, false).Enforce(ctx, "traffic was not switched"); err != nil {
			return err
		}
		if m.selector, err = m.targetSelector(ctx); err != nil {
			return err
		}
		return app.Set(entry, m.selector, "spec", "selector")
	})
}

// checkStaysOnTarget stops the run if another writer takes the Service off the Deployment's pods.
func (m *Migration) checkStaysOnTarget(ctx context.Context) error {
	// A run that is resumed after the switch takes the selector that it finds.
	if m.selector == nil {
		entry, err := m.Service(ctx, m.Journal.Service)
		if err != nil || entry == nil {
			return err
		}
		m.selector = entry.Spec.Selector
	}
	return m.CheckSelector(ctx, m.Journal.Service, m.selector)
}

// everSwitched is false for a migration that is undone before it moved any traffic.
func (m *Migration) everSwitched() bool {
	return m.Journal.Command == journal.Eject || m.Journal.Selector != nil
}

// servedByTarget is the guard that the app's Service leads to the Deployment's pods alone.
func (m *Migration) servedByTarget() app.Guard {
	return m.ReadyBehind(m.RequireServing(func(ctx context.Context) (app.PodSet, error) {
		if err := m.checkStaysOnTarget(ctx); err != nil {
			return app.PodSet{}, err
		}
		return m.targetPods(ctx)
	}), true, m.Journal.Service)
}

func (m *Migration) repointRouters(ctx context.Context, report actions.Reporter) error {
	if !m.everSwitched() {
		return nil
	}
	if err := m.servedByTarget().Await(ctx, report, app.EndpointsTimeout, "the endpoints did not follow"); err != nil {
		return err
	}
	if m.Journal.Undoing {
		return m.Restore(ctx, func(model.Kind) bool { return true })
	}
	if err := m.keepTrafficPolicy(ctx); err != nil {
		return err
	}
	for _, ref := range m.routersOf(m.provider) {
		err := m.Edit(ctx, ref, func(object *unstructured.Unstructured) error {
			router.Collapse(object, m.primaryService, m.canaryService, m.Journal.Service)
			return m.servedByTarget().Enforce(ctx, ref.String()+" was not changed")
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Migration) drainPrimary(ctx context.Context, report actions.Reporter) error {
	if !m.everSwitched() {
		return nil
	}
	return m.servedByTarget().AwaitSteady(ctx, report, m.Drain, m.Timeout)
}

func (m *Migration) deleteOwned(ctx context.Context, report actions.Reporter) error {
	if m.everSwitched() {
		if err := m.servedByTarget().Enforce(ctx, "the primary was kept"); err != nil {
			return err
		}
	}
	if err := m.Recheck(ctx, m.checkDirectRoutes); err != nil {
		return err
	}
	for _, ref := range m.routersOf(m.provider) {
		object, err := m.Get(ctx, ref)
		if err != nil {
			return err
		}
		if object != nil && router.Mentions(object, m.primaryService, m.canaryService) {
			return actions.Refuse("%s leads to the primary again, so it was kept", ref)
		}
	}
	orphans := m.Journal.Owned
	if m.Journal.Undoing {
		orphans = slices.Concat(orphans, m.Journal.Created)
	}
	if err := m.RemoveAll(ctx, orphans); err != nil {
		return err
	}
	if slices.Contains(orphans, app.ObjectOf(m.canary.Primary())) {
		if err := m.AwaitGone(ctx, report, m.canary.Primary()); err != nil {
			return err
		}
	}
	return m.EditUnchecked(ctx, m.EntryService(), func(entry *unstructured.Unstructured) error {
		for _, key := range m.Journal.AddedAnnotations {
			unstructured.RemoveNestedField(entry.Object, "metadata", "annotations", key)
		}
		if m.Journal.Command == journal.Migrate && m.Journal.Selector != nil {
			return app.Set(entry, m.Journal.Selector, "spec", "selector")
		}
		return nil
	})
}
