package argo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// observeTimeout leaves room for one nudge.
const observeTimeout = 2 * nudgeAfter

// StagesOut takes the Services and routers back from the controller before the Rollout
// goes, so that no Service stays pinned to deleted pods.
func (m *Migration) StagesOut() []actions.Stage {
	pin := []actions.Stage{{Title: "Keep the Services on the Rollout's pods", Run: m.pinToRollout}}
	return slices.Concat(pin, m.git.EjectStages(m.allowDeployment), []actions.Stage{
		{Title: "Bring Deployment " + m.Journal.Deployment + " back", Run: m.whileRolloutExists(m.bringBackDeployment)},
		{
			Title: fmt.Sprintf("Wait until its pods are ready (at most %s)", model.Duration(m.Timeout)), Run: m.whileRolloutServes(m.awaitDeployment),
			StateIfStopped: "A Service that the controller does not manage will lead to the Deployment's pods too, once they are ready.",
		},
		{Title: "Take the Services and routers away from the controller", Run: m.whileRolloutExists(m.removeRouting)},
		{Title: "Switch every Service to the Deployment's pods", Run: m.whileRolloutServes(m.switchToDeployment)},
		{Title: "Drain the Rollout's pods for " + model.Duration(m.Drain), Run: m.whileRolloutServes(func(ctx context.Context, report actions.Reporter) error {
			return m.servedByDeployment().AwaitSteady(ctx, report, m.Drain, m.Timeout)
		})},
		{Title: "Delete the Rollout", Run: m.deleteRollout},
		{Title: "Unpin the Services", Run: m.unpin, Always: true},
		{Title: "If undoing, restore what was changed and delete what was created", Run: m.finishOut},
	})
}

func (m *Migration) whileRolloutExists(stage app.StageFunc) app.StageFunc {
	return func(ctx context.Context, report actions.Reporter) error {
		if live, err := m.liveRollout(ctx); err != nil || live == nil {
			return err
		}
		return stage(ctx, report)
	}
}

// whileRolloutServes defers a stage of an undo while the Rollout's pods have never
// served, since there is nothing to switch or to drain.
func (m *Migration) whileRolloutServes(stage app.StageFunc) app.StageFunc {
	return m.whileRolloutExists(func(ctx context.Context, report actions.Reporter) error {
		serves, err := m.runDeferred(ctx, report)
		switch {
		case err != nil:
			return err
		case serves:
			return stage(ctx, report)
		}
		m.deferred = append(m.deferred, stage)
		return nil
	})
}

// runDeferred runs the deferred stages, if the Rollout's pods have got ready since.
func (m *Migration) runDeferred(ctx context.Context, report actions.Reporter) (serves bool, err error) {
	if serves, err = m.rolloutServes(ctx); err != nil || !serves {
		return false, err
	}
	for ; len(m.deferred) > 0; m.deferred = m.deferred[1:] {
		if err := m.deferred[0](ctx, report); err != nil {
			return true, err
		}
	}
	return true, nil
}

func (m *Migration) rolloutServes(ctx context.Context) (bool, error) {
	if m.Journal.Command == journal.Eject || len(m.pinsOf(argo.PinLabel)) > 0 || len(m.Journal.Originals) > 0 {
		return true, nil
	}
	services, err := m.Services(ctx)
	if err != nil || slices.ContainsFunc(services, func(s *model.Service) bool { return s.Name == m.stable && s.Selector[argo.PinLabel] != "" }) {
		return true, err
	}
	t, err := m.Topology(ctx)
	return slices.ContainsFunc(t.Pods, func(pods model.PodClass) bool { return pods.Workload == m.Ref && pods.Ready > 0 }), err
}

// awaitObserved gives the controller time to read the Rollout's new spec. The run goes on if it
// is stuck or down, since the guards that follow read the Services and pods.
func (m *Migration) awaitObserved(ctx context.Context, report actions.Reporter) error {
	err := actions.Await(ctx, observeTimeout, func(ctx context.Context) (bool, error) {
		live, err := m.liveRollout(ctx)
		// A controller that has never seen the Rollout has changed no Service.
		if err != nil || live == nil || live.Observed() || live.Status.CurrentPodHash == "" {
			return true, err
		}
		m.nudger.Nudge(ctx, m.Cluster, &live.Meta)
		report.Detail("waiting for the controller")
		return false, nil
	})
	if errors.Is(err, actions.ErrTimeout) {
		report.Detail("the controller has not answered, so this goes on without it")
		return nil
	}
	return err
}

// pinToRollout keeps requests from the Deployment's pods until the switch. A Service that the
// controller does not manage would otherwise lead to each of them as soon as it is ready.
func (m *Migration) pinToRollout(ctx context.Context, report actions.Reporter) error {
	if m.Journal.Undoing || len(m.pinsOf(deploymentPin)) > 0 {
		return nil
	}
	live, err := m.liveRollout(ctx)
	if err != nil || live == nil {
		return err
	}
	stable := app.UpToDesired(func(ctx context.Context) (app.PodSet, error) { return m.stablePods(ctx, live) })
	set, err := stable(ctx)
	if err != nil {
		return err
	}
	if status := set.Ready(); !status.Safe {
		report.Detail("the Rollout has " + status.Reason + ", so new pods will get requests as soon as they are ready")
		return m.removePins(ctx, m.pinsOf(argo.PinLabel))
	}
	return m.pinUnmanaged(ctx, stable)
}

// allowDeployment takes away scaleDown, under which the controller would scale the Deployment down again.
func (m *Migration) allowDeployment(ctx context.Context, report actions.Reporter) error {
	err := m.Edit(ctx, m.Ref, func(rollout *unstructured.Unstructured) error {
		unstructured.RemoveNestedField(rollout.Object, "spec", "workloadRef", "scaleDown")
		return markMigrating(rollout)
	})
	if err != nil {
		return err
	}
	return m.awaitObserved(ctx, report)
}

func (m *Migration) bringBackDeployment(ctx context.Context, report actions.Reporter) error {
	if err := m.allowDeployment(ctx, report); err != nil {
		return err
	}
	deployment, err := m.Deployment(ctx, m.Journal.Deployment)
	switch {
	case err != nil:
		return err
	case deployment == nil:
		return m.createDeployment(ctx)
	case m.Journal.Command == journal.Migrate:
		if kept, err := m.deploymentKeptTraffic(ctx); err != nil || kept {
			return err
		}
		// An undone migration never changed the Deployment's template.
		return m.ScaleDeploymentUp(ctx, nil)
	}
	if err := m.CheckStillAtRest(ctx); err != nil {
		return err
	}
	return m.ScaleDeploymentUp(ctx, m.template)
}

func (m *Migration) createDeployment(ctx context.Context) error {
	err := m.Create(ctx, model.KindDeployment, &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: m.Journal.Deployment, Labels: m.rollout.Spec.Selector.MatchLabels},
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(m.Journal.Replicas)), Selector: &m.rollout.Spec.Selector, Template: *m.template},
	})
	if err != nil {
		return err
	}
	return m.NoteTemplate(ctx, m.template)
}

// deploymentPods also stops the run if the template has changed.
func (m *Migration) deploymentPods(ctx context.Context) (app.PodSet, error) {
	if _, err := m.CheckUnchanged(ctx); err != nil {
		return app.PodSet{}, err
	}
	return m.DeploymentPods(ctx, m.Journal.Deployment)
}

// podsToEjectTo are the Deployment's, which follow the Rollout's size. It stops an eject
// if the Rollout has a new template, which would be lost.
func (m *Migration) podsToEjectTo(ctx context.Context) (app.PodSet, error) {
	kept, err := m.deploymentKeptTraffic(ctx)
	if err != nil {
		return app.PodSet{}, err
	}
	if kept {
		set, err := app.UpToDesired(m.deploymentPods)(ctx)
		m.Journal.Replicas = cmp.Or(set.Required, m.Journal.Replicas)
		return set, err
	}
	if m.Journal.Command == journal.Eject && m.liveTemplate != nil {
		now, err := m.readLiveTemplate(ctx)
		if err != nil {
			return app.PodSet{}, err
		}
		if now != nil && !equality.Semantic.DeepEqual(now, m.liveTemplate) {
			return app.PodSet{}, actions.Refuse("the pod template of %s changed during the eject", m.Ref)
		}
	}
	if err := m.MatchReplicas(ctx, m.Ref, m.deploymentRef()); err != nil {
		return app.PodSet{}, err
	}
	return m.deploymentPods(ctx)
}

// deploymentKeptTraffic reports whether a migration is being undone before its switch.
// The Deployment's size is then its owner's to choose.
func (m *Migration) deploymentKeptTraffic(ctx context.Context) (bool, error) {
	if m.Journal.Command == journal.Eject || len(m.pinsOf(argo.PinLabel)) > 0 || m.deployment == nil || app.ReplicasOf(m.deployment) == 0 {
		return false, nil
	}
	rollout, err := m.Get(ctx, m.Ref)
	return rollout == nil || m.hasPodsOnlyStrategy(rollout), err
}

func (m *Migration) awaitDeployment(ctx context.Context, report actions.Reporter) error {
	return m.ReadyBehind(m.podsToEjectTo, false).Await(ctx, report, m.Timeout, "the Deployment's pods did not get ready")
}

// onlyStablePods fails while another revision has ready pods, as it does for 30 s after a promotion or an
// abort. Only the controller's pins keep requests from them.
func (m *Migration) onlyStablePods(ctx context.Context) (app.GuardResult, error) {
	rollout, err := m.Get(ctx, m.Ref)
	if err != nil || rollout == nil || m.Journal.Command != journal.Eject || m.hasPodsOnlyStrategy(rollout) {
		return app.GuardResult{Safe: true}, err
	}
	if err := m.CheckStillAtRest(ctx); err != nil {
		return app.GuardResult{}, err
	}
	stable, _, _ := unstructured.NestedString(rollout.Object, "status", "stableRS")
	t, err := m.Topology(ctx)
	for _, pods := range t.Pods {
		if hash := pods.Labels[argo.PinLabel]; pods.Workload == m.Ref && pods.Ready > 0 && hash != stable {
			return app.GuardResult{Reason: fmt.Sprintf("ReplicaSet %s-%s is not the stable one, and still has ready pods", m.Ref.Name, hash)}, err
		}
	}
	return app.GuardResult{Safe: true}, err
}

// removeRouting gives the Rollout the pods-only strategy. Taking a pin away moves no traffic
// off ready pods, but the subsets must be unpinned before their Service is pinned elsewhere.
func (m *Migration) removeRouting(ctx context.Context, report actions.Reporter) error {
	if err := app.Guard(m.onlyStablePods).Await(ctx, report, m.Timeout, "the controller did not scale the other revision down"); err != nil {
		return err
	}
	changed := false
	err := m.Edit(ctx, m.Ref, func(rollout *unstructured.Unstructured) error {
		changed = !m.hasPodsOnlyStrategy(rollout)
		if !changed {
			return nil
		}
		// The Deployment's pods get their first requests when the controller removes its pins.
		if m.Journal.Command == journal.Eject {
			if err := m.ReadyBehind(m.podsToEjectTo, false).Enforce(ctx, "traffic was not switched"); err != nil {
				return err
			}
		}
		if err := m.CheckStillAtRest(ctx); err != nil {
			return err
		}
		if err := m.Recheck(ctx, m.checkEject); err != nil {
			return err
		}
		// A change of steps restarts an aborted update, so its template must go first.
		live, err := m.liveRollout(ctx)
		if err == nil && live != nil && live.Updating() {
			if m.rollout.Spec.WorkloadRef.Name != "" || m.Journal.Command != journal.Eject {
				return actions.Refuse("%s still has a revision that was not promoted; undo that first", m.Ref)
			}
			err = app.Set(rollout, m.template, "spec", "template")
		}
		if err != nil {
			return err
		}
		return app.Set(rollout, m.podsOnlyStrategy(), "spec", "strategy")
	})
	if err != nil {
		return err
	}
	if m.liveTemplate, err = m.readLiveTemplate(ctx); err != nil {
		return err
	}
	// With no steps left, a new template would replace at once the pods that these pins name.
	if changed {
		if err := m.removePins(ctx, m.pinsOf(argo.PinLabel)); err != nil {
			return err
		}
	}
	if err := m.awaitObserved(ctx, report); err != nil || m.destinationRule().IsZero() {
		return err
	}
	return m.unpinSubsets(ctx, report)
}

// unpinSubsets also gives the proxies time to follow.
func (m *Migration) unpinSubsets(ctx context.Context, report actions.Reporter) error {
	err := m.EditUnchecked(ctx, m.destinationRule(), func(rule *unstructured.Unstructured) error {
		m.removeSubsetPins(rule)
		unstructured.RemoveNestedField(rule.Object, "metadata", "annotations", argo.ManagedAnnotation)
		return nil
	})
	if err != nil {
		return err
	}
	report.Detail("letting the proxies learn of the subsets")
	// An undo may have no ready pod of the Deployment yet.
	if m.Journal.Undoing {
		return kube.Sleep(ctx, m.Drain)
	}
	return m.ReadyBehind(m.podsToEjectTo, false).AwaitSteady(ctx, report, m.Drain, m.Timeout)
}

func (m *Migration) removeSubsetPins(rule *unstructured.Unstructured) {
	for name, labels := range router.Subsets(rule) {
		if labels[argo.PinLabel] != "" {
			router.SetSubset(rule, name, m.unpinned("", labels))
		}
	}
}

func (m *Migration) switchToDeployment(ctx context.Context, report actions.Reporter) error {
	services, err := m.appServices(ctx)
	if err == nil {
		err = m.pin(ctx, services, deploymentPin, m.podsToEjectTo)
	}
	if err == nil {
		err = m.servedByDeployment().Await(ctx, report, app.EndpointsTimeout, "the endpoints did not follow")
	}
	if err != nil || !m.Journal.Undoing {
		return err
	}
	// Restore the routes now, and the DestinationRule after the drain.
	return m.Restore(ctx, func(kind model.Kind) bool { return kind != router.KindDestinationRule })
}

func (m *Migration) servedByDeployment() app.Guard { return m.pinnedTo(deploymentPin, m.podsToEjectTo) }

func (m *Migration) deleteRollout(ctx context.Context, report actions.Reporter) error {
	if err := m.retarget(ctx, m.Ref, m.deploymentRef(), appsv1.SchemeGroupVersion.String()); err != nil {
		return err
	}
	err := actions.RetryConflicts(ctx, func(ctx context.Context) error {
		rollout, err := m.Get(ctx, m.Ref)
		if err != nil || rollout == nil {
			return err
		}
		serves, err := m.runDeferred(ctx, report)
		if err == nil && serves {
			err = m.servedByDeployment().Enforce(ctx, "the Rollout was kept")
		}
		if err != nil {
			return err
		}
		return m.Remove(ctx, m.Ref, rollout, metav1.DeletePropagationBackground)
	})
	if err != nil {
		return err
	}
	return m.AwaitGone(ctx, report, m.Ref)
}

func (m *Migration) finishOut(ctx context.Context, _ actions.Reporter) error {
	if !m.Journal.Undoing {
		return nil
	}
	if err := m.Restore(ctx, func(model.Kind) bool { return true }); err != nil {
		return err
	}
	return m.RemoveAll(ctx, m.Journal.Created)
}
