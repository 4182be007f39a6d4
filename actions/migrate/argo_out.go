package migrate

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// stagesOut takes the Services and routers back from the controller before the Rollout
// goes, so that nothing is left pinned to pods that are about to.
func (a *argoMove) stagesOut() []actions.Stage {
	return []actions.Stage{
		{Title: "Keep the Services on the Rollout's pods", Run: a.holdRollout},
		{Title: "Bring Deployment " + a.journal.Deployment + " back", Run: a.whileRolloutExists(a.bringBackPlain)},
		{Title: fmt.Sprintf("Wait until its pods are ready (at most %s)", model.Age(a.timeout)), Run: a.whileRolloutServes(a.awaitPlain)},
		{Title: "Take the Services and routers away from the controller", Run: a.whileRolloutExists(a.dereference)},
		{Title: "Switch every Service to the Deployment's pods", Run: a.whileRolloutServes(a.switchToPlain)},
		{Title: "Drain the Rollout's pods for " + model.Age(a.drain), Run: a.whileRolloutServes(func(ctx context.Context, report actions.ReportFunc) error {
			return a.onPlain().holds(ctx, report, a.drain, a.timeout)
		})},
		{Title: "Delete the Rollout", Run: a.deleteRollout},
		{Title: "Unpin the Services", Run: a.unpin, Always: true},
		{Title: "Clear what is left", Run: a.finishOut},
	}
}

func (a *argoMove) whileRolloutExists(stage stageFunc) stageFunc {
	return func(ctx context.Context, report actions.ReportFunc) error {
		if live, err := a.liveRollout(ctx); err != nil || live == nil {
			return err
		}
		return stage(ctx, report)
	}
}

// whileRolloutServes puts a stage off in the undoing of a Rollout that has not got as far
// as serving: there is nothing to switch or to drain then.
func (a *argoMove) whileRolloutServes(stage stageFunc) stageFunc {
	return a.whileRolloutExists(func(ctx context.Context, report actions.ReportFunc) error {
		serves, err := a.catchUp(ctx, report)
		switch {
		case err != nil:
			return err
		case serves:
			return stage(ctx, report)
		}
		a.putOff = append(a.putOff, stage)
		return nil
	})
}

// catchUp runs the stages that were put off, if the Rollout's pods have got ready since.
func (a *argoMove) catchUp(ctx context.Context, report actions.ReportFunc) (serves bool, err error) {
	if serves, err = a.rolloutServes(ctx); err != nil || !serves {
		return false, err
	}
	for ; len(a.putOff) > 0; a.putOff = a.putOff[1:] {
		if err := a.putOff[0](ctx, report); err != nil {
			return true, err
		}
	}
	return true, nil
}

func (a *argoMove) rolloutServes(ctx context.Context) (bool, error) {
	if a.journal.Command == journal.Eject || len(a.pinsOf(argo.PinLabel)) > 0 || len(a.journal.Saved) > 0 {
		return true, nil
	}
	services, err := a.services(ctx)
	if err != nil || slices.ContainsFunc(services, func(s *model.Service) bool { return s.Name == a.stable && s.Selector[argo.PinLabel] != "" }) {
		return true, err
	}
	pods, err := a.podsOf(ctx, a.template.Labels)
	return slices.ContainsFunc(pods, func(pod *model.Pod) bool { return pod.Ready && pod.Labels[argo.PinLabel] != "" }), err
}

func (a *argoMove) awaitObserved(ctx context.Context, report actions.ReportFunc) error {
	observed := guard(func(ctx context.Context) (model.Verdict, error) {
		live, err := a.liveRollout(ctx)
		// A controller that has never seen the Rollout has nothing to let go of.
		if err != nil || live == nil || live.Observed() || live.Status.CurrentPodHash == "" {
			return model.Verdict{Outcome: model.Safe}, err
		}
		a.nudger.Nudge(ctx, a.cluster, &live.Meta)
		return model.Verdict{Reason: "waiting for the controller"}, nil
	})
	return observed.await(ctx, report, endpointsTimeout, "the controller did not answer")
}

// holdRollout keeps requests from the Deployment's pods until the switch. A Service that the
// controller does not manage would otherwise lead to each of them as soon as it is ready.
func (a *argoMove) holdRollout(ctx context.Context, report actions.ReportFunc) error {
	if a.journal.Undoing || len(a.pinsOf(plainPin)) > 0 {
		return nil
	}
	live, err := a.liveRollout(ctx)
	if err != nil || live == nil {
		return err
	}
	stable := func(ctx context.Context) (crew, error) { return a.stableCrew(ctx, live) }
	c, err := stable(ctx)
	if err != nil {
		return err
	}
	if verdict := c.ready(); verdict.Outcome != model.Safe {
		report("the Rollout has " + verdict.Reason + ", so new pods will get requests as soon as they are ready")
		return a.removePins(ctx, a.pinsOf(argo.PinLabel))
	}
	return a.pinUnmanaged(ctx, stable)
}

func (a *argoMove) bringBackPlain(ctx context.Context, report actions.ReportFunc) error {
	// With scaleDown set, the controller would scale the Deployment down again.
	err := a.edit(ctx, a.ref, func(rollout *unstructured.Unstructured) error {
		unstructured.RemoveNestedField(rollout.Object, "spec", "workloadRef", "scaleDown")
		return markMigrating(rollout)
	})
	if err == nil {
		err = a.awaitObserved(ctx, report)
	}
	if err == nil {
		err = a.writePlain(ctx)
	}
	if err != nil {
		return err
	}
	if a.plain, err = a.deployment(ctx, a.journal.Deployment); a.plain != nil {
		a.journal.Revision = revisionOf(a.plain)
	}
	return err
}

func (a *argoMove) writePlain(ctx context.Context) error {
	plain, err := a.deployment(ctx, a.journal.Deployment)
	if err != nil {
		return err
	}
	if plain == nil {
		return a.create(ctx, model.KindDeployment, &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Name: a.journal.Deployment, Labels: a.rollout.Spec.Selector.MatchLabels},
			Spec:       appsv1.DeploymentSpec{Replicas: new(int32(a.journal.Replicas)), Selector: &a.rollout.Spec.Selector, Template: *a.template},
		})
	}
	return a.edit(ctx, a.plainRef(), func(object *unstructured.Unstructured) error {
		// An undone migration never changed the Deployment's template.
		if a.journal.Command == journal.Eject {
			if err := a.checkStillAtRest(ctx); err != nil {
				return err
			}
			if err := set(object, a.template, "spec", "template"); err != nil {
				return err
			}
		}
		return scaleUp(object, a.journal.Replicas)
	})
}

func (a *argoMove) plainCrew(ctx context.Context) (crew, error) {
	if err := a.checkPlainUnchanged(ctx); err != nil {
		return crew{}, err
	}
	return a.deploymentCrew(ctx, a.journal.Deployment)
}

func (a *argoMove) awaitPlain(ctx context.Context, report actions.ReportFunc) error {
	return a.behind(a.plainCrew, false).await(ctx, report, a.timeout, "the Deployment's pods did not get ready")
}

// dereference gives the Rollout the bare strategy. Taking a pin away moves no traffic
// off ready pods, but the subsets must be free before their Service is pinned elsewhere.
func (a *argoMove) dereference(ctx context.Context, report actions.ReportFunc) error {
	err := a.edit(ctx, a.ref, func(rollout *unstructured.Unstructured) error {
		if a.isBare(rollout) {
			return nil
		}
		// The Deployment's pods get their first requests as the controller lets go.
		if a.journal.Command == journal.Eject {
			if err := a.behind(a.plainCrew, false).enforce(ctx, "traffic was not switched"); err != nil {
				return err
			}
		}
		if err := a.checkStillAtRest(ctx); err != nil {
			return err
		}
		// A change of steps restarts an aborted update, so its template must go first.
		live, err := a.liveRollout(ctx)
		if err == nil && live != nil && live.Updating() {
			if a.rollout.Spec.WorkloadRef.Name != "" || a.journal.Command != journal.Eject {
				return actions.Refuse("%s still has a revision that was not promoted; undo that first", a.ref)
			}
			err = set(rollout, a.template, "spec", "template")
		}
		if err != nil {
			return err
		}
		return set(rollout, a.bareStrategy(), "spec", "strategy")
	})
	if err == nil {
		err = a.awaitObserved(ctx, report)
	}
	if err != nil || a.destinationRule().IsZero() {
		return err
	}
	err = a.edit(ctx, a.destinationRule(), func(rule *unstructured.Unstructured) error {
		for name, labels := range router.Subsets(rule) {
			if labels[argo.PinLabel] != "" {
				router.SetSubset(rule, name, a.unpinned("", labels))
			}
		}
		unstructured.RemoveNestedField(rule.Object, "metadata", "annotations", argo.ManagedAnnotation)
		return nil
	})
	if err != nil {
		return err
	}
	report("letting the proxies learn of the subsets")
	return actions.Sleep(ctx, a.drain)
}

func (a *argoMove) switchToPlain(ctx context.Context, report actions.ReportFunc) error {
	services, err := a.appServices(ctx)
	if err == nil {
		err = a.pin(ctx, services, plainPin, a.plainCrew)
	}
	if err == nil {
		err = a.onPlain().await(ctx, report, endpointsTimeout, "the endpoints did not follow")
	}
	if err != nil || !a.journal.Undoing {
		return err
	}
	// The routes go back first, and what they led to only after the drain.
	return a.restore(ctx, func(kind model.Kind) bool { return kind != router.KindDestinationRule })
}

func (a *argoMove) onPlain() guard { return a.pinnedTo(plainPin, a.plainCrew) }

func (a *argoMove) deleteRollout(ctx context.Context, report actions.ReportFunc) error {
	if err := a.retarget(ctx, a.ref, a.plainRef(), appsv1.SchemeGroupVersion.String()); err != nil {
		return err
	}
	err := actions.RetryConflicts(ctx, func(ctx context.Context) error {
		rollout, err := a.get(ctx, a.ref)
		if err != nil || rollout == nil {
			return err
		}
		serves, err := a.catchUp(ctx, report)
		if err == nil && serves {
			err = a.onPlain().enforce(ctx, "the Rollout was kept")
		}
		if err != nil {
			return err
		}
		return a.remove(ctx, a.ref, rollout, metav1.DeletePropagationBackground)
	})
	if err != nil {
		return err
	}
	return a.awaitGone(ctx, report, a.template.Labels, func(pod *model.Pod) bool { return pod.Labels[argo.PinLabel] != "" })
}

func (a *argoMove) finishOut(ctx context.Context, _ actions.ReportFunc) error {
	if !a.journal.Undoing {
		return nil
	}
	if err := a.restore(ctx, func(model.Kind) bool { return true }); err != nil {
		return err
	}
	return a.removeAll(ctx, a.journal.Made)
}
