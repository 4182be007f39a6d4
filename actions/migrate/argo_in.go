package migrate

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// stagesIn withholds the strategy until the pods are ready. Every version of the
// controller then switches to ready pods, guarded or not.
func (a *argoMove) stagesIn() []actions.Stage {
	scaleDown := fmt.Sprintf("Scale Deployment %s to 0", a.journal.Deployment)
	if a.gitOps {
		scaleDown = fmt.Sprintf("Wait for Git to scale Deployment %s to 0", a.journal.Deployment)
	}
	return []actions.Stage{
		{Title: "Add the Services and subsets that the Rollout needs", Run: a.prepareBackends},
		{Title: "Keep the Services on the Deployment's pods", Run: a.holdPlain},
		{Title: "Create the Rollout, with no Service and no router yet", Run: a.createBare},
		{Title: fmt.Sprintf("Wait until its pods are ready (at most %s)", model.Age(a.timeout)), Run: a.awaitRollout, StateIfStopped: "Traffic was not switched."},
		{Title: "Give the routers a canary backend with no weight", Run: a.prepareRouting},
		{Title: "Give it its strategy, and switch every Service to its pods", Run: a.switchToRollout},
		{Title: "Confirm the switch from EndpointSlices", Run: func(ctx context.Context, report actions.ReportFunc) error {
			return a.onRollout().await(ctx, report, endpointsTimeout, "the endpoints did not follow")
		}},
		{Title: "Drain the old pods for " + model.Age(a.drain), Run: a.drainPlain},
		{Title: scaleDown, Run: a.scalePlainDown},
		{Title: "Unpin the Services that the controller does not manage", Run: a.unpin, Always: true},
		{Title: "Finish the Rollout's spec, and verify the routes", Run: a.finishIn},
	}
}

// holdPlain keeps requests from the new pods until the switch. It also brings a writer
// that restores selectors to light while nothing depends on them yet.
func (a *argoMove) holdPlain(ctx context.Context, report actions.ReportFunc) error {
	rollout, err := a.get(ctx, a.ref)
	if err != nil {
		return err
	}
	if a.journal.Undoing || len(a.pinsOf(argo.PinLabel)) > 0 || (rollout != nil && !a.isBare(rollout)) {
		return a.letGoOfPlain(ctx)
	}
	c, err := a.plainCrew(ctx)
	if err != nil {
		return err
	}
	if verdict := c.ready(); verdict.Outcome != model.Safe {
		report("the Deployment has " + verdict.Reason + ", so new pods will get requests as soon as they are ready")
		return a.letGoOfPlain(ctx)
	}
	services, err := a.appServices(ctx)
	if err != nil {
		return err
	}
	services = slices.DeleteFunc(services, func(name string) bool { return name == a.canary })
	if err := a.pin(ctx, services, plainPin, a.plainCrew); err != nil {
		return err
	}
	a.held = map[string]model.Labels{}
	for _, name := range services {
		a.held[name] = model.Labels{plainPin: c.set.Labels[plainPin]}
	}
	return nil
}

func (a *argoMove) letGoOfPlain(ctx context.Context) error {
	a.held = nil
	return a.removePins(ctx, a.pinsOf(plainPin))
}

func (a *argoMove) createBare(ctx context.Context, _ actions.ReportFunc) error {
	live, err := a.liveRollout(ctx)
	if err != nil || live != nil {
		return err
	}
	bare := a.release.DeepCopy()
	unstructured.RemoveNestedField(bare.Object, "spec", "workloadRef", "scaleDown")
	// One from an earlier Rollout is out of date, and the controller would not correct it.
	unstructured.RemoveNestedField(bare.Object, "metadata", "annotations", argo.WorkloadGenerationAnnotation)
	if _, inline, _ := unstructured.NestedSlice(bare.Object, "spec", "template", "spec", "containers"); !inline && a.rollout.Spec.WorkloadRef.Name == "" {
		if err := set(bare, a.template, "spec", "template"); err != nil {
			return err
		}
	}
	for _, err := range []error{
		set(bare, a.bareStrategy(), "spec", "strategy"), set(bare, a.journal.Replicas, "spec", "replicas"), markMigrating(bare),
	} {
		if err != nil {
			return err
		}
	}
	return a.create(ctx, a.ref.Kind, bare)
}

// markMigrating tells the hazard rules that two sets of pods are meant to run.
func markMigrating(rollout *unstructured.Unstructured) error {
	return set(rollout, fmt.Sprintf(`{"format":%d}`, journal.Format), "metadata", "annotations", decode.MigrationAnnotation)
}

// rolloutCrew also stops the run if a template has changed, and wakes a controller that is stuck.
func (a *argoMove) rolloutCrew(ctx context.Context) (crew, error) {
	live, err := a.liveRollout(ctx)
	if err == nil {
		err = a.checkPlainUnchanged(ctx)
	}
	switch {
	case err != nil:
		return crew{}, err
	case live == nil:
		return crew{}, actions.Refuse("%s was deleted meanwhile", a.ref)
	case live.Updating():
		return crew{}, actions.Refuse("%s began a release during the migration; let it finish", a.ref)
	}
	c, err := a.stableCrew(ctx, live)
	if c.set != nil {
		a.journal.Counterpart = objectOf(c.set.Ref)
	}
	if !live.Observed() || live.Status.Phase != "Healthy" {
		c.unsettled = fmt.Sprintf("the Rollout is %s: %s", live.Status.Phase, live.Status.Message)
		a.nudger.Nudge(ctx, a.cluster, &live.Meta)
	}
	return c, err
}

// sharing is the guard that the Rollout's pods are ready behind the app's Service,
// which they share with the old ones.
func (a *argoMove) sharing() guard {
	return a.behind(a.rolloutCrew, false, named(a.journal.Service)...)
}

// standingBy is the guard that the Rollout's pods are ready, and that the hold on the
// Services stands.
func (a *argoMove) standingBy(services ...string) guard {
	return func(ctx context.Context) (model.Verdict, error) {
		for name, pin := range a.held {
			if err := a.selects(ctx, name, pin); err != nil {
				return model.Verdict{}, err
			}
		}
		return a.behind(a.rolloutCrew, false, named(services...)...)(ctx)
	}
}

func named(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (a *argoMove) awaitRollout(ctx context.Context, report actions.ReportFunc) error {
	return a.standingBy().await(ctx, report, a.timeout, "the new pods did not get ready")
}

// switchToRollout leaves the Services that the strategy names to the controller, and
// pins the others itself: they would otherwise lead to old pods as those are stopped.
func (a *argoMove) switchToRollout(ctx context.Context, report actions.ReportFunc) error {
	if err := a.standingBy().enforce(ctx, "traffic was not switched"); err != nil {
		return err
	}
	// The controller refuses a Service that selects a label which its template lacks.
	if err := a.letGoOfPlain(ctx); err != nil {
		return err
	}
	if err := a.sharing().await(ctx, report, endpointsTimeout, "the endpoints did not follow"); err != nil {
		return err
	}
	strategy, _, _ := unstructured.NestedMap(a.release.Object, "spec", "strategy")
	err := a.edit(ctx, a.ref, func(rollout *unstructured.Unstructured) error {
		if err := a.sharing().enforce(ctx, "the old pods keep their traffic"); err != nil {
			return err
		}
		return set(rollout, strategy, "spec", "strategy")
	})
	if err != nil {
		return err
	}
	if err := a.sharing().await(ctx, report, endpointsTimeout, "the controller did not take the strategy"); err != nil {
		return err
	}
	if err := a.pinUnmanaged(ctx, a.rolloutCrew); err != nil {
		return err
	}
	return a.retarget(ctx, a.plainRef(), a.ref, argo.GroupVersion().String())
}

func (a *argoMove) onRollout() guard { return a.pinnedTo(argo.PinLabel, a.rolloutCrew) }

// drainPlain also sees to it that the controller's own pin stays.
func (a *argoMove) drainPlain(ctx context.Context, report actions.ReportFunc) error {
	if plain, err := a.deployment(ctx, a.journal.Deployment); err != nil || plain == nil || replicasOf(plain) == 0 {
		return err
	}
	if a.stable == "" {
		return a.onRollout().holds(ctx, report, a.drain, a.timeout)
	}
	drained, stop, err := a.keepsPin(ctx, a.stable, a.onRollout())
	if err != nil {
		return err
	}
	defer stop()
	return drained.holds(ctx, report, a.drain, a.timeout)
}

func (a *argoMove) scalePlainDown(ctx context.Context, report actions.ReportFunc) error {
	var err error
	if a.gitOps {
		err = a.awaitCommit(ctx, report)
	} else {
		err = a.edit(ctx, a.plainRef(), func(plain *unstructured.Unstructured) error {
			if err := a.onRollout().enforce(ctx, "the old pods were kept"); err != nil {
				return err
			}
			return set(plain, 0, "spec", "replicas")
		})
	}
	if err != nil {
		return err
	}
	return a.awaitGone(ctx, report, a.commonLabels(), func(pod *model.Pod) bool { return pod.Labels[argo.PinLabel] == "" })
}

func (a *argoMove) awaitCommit(ctx context.Context, report actions.ReportFunc) error {
	commit := fmt.Sprintf("commit now: add Rollout %s as in %s with replicas: %d, and set replicas: 0 on Deployment %s",
		a.ref.Name, a.file.File, a.journal.Replicas, a.journal.Deployment)
	for _, made := range a.journal.Made {
		if made.Kind != a.ref.Kind {
			commit += fmt.Sprintf("; add %s %s", made.Kind.Short(), made.Name)
		}
	}
	for _, saved := range a.journal.Saved {
		commit += fmt.Sprintf("; take %s %s as it is now", saved.Kind.Short(), saved.Name)
	}
	if a.autoscaled {
		commit += "; point the autoscaler at the Rollout"
	}
	delivered := guard(func(ctx context.Context) (model.Verdict, error) {
		if plain, err := a.deployment(ctx, a.journal.Deployment); err != nil || plain == nil || replicasOf(plain) == 0 {
			return model.Verdict{Outcome: model.Safe}, err
		}
		return pending(ctx, a.onRollout(), commit)
	})
	return delivered.await(ctx, report, gitTimeout, "Git did not scale the Deployment down")
}

func (a *argoMove) finishIn(ctx context.Context, report actions.ReportFunc) error {
	err := a.edit(ctx, a.ref, func(rollout *unstructured.Unstructured) error {
		unstructured.RemoveNestedField(rollout.Object, "metadata", "annotations", decode.MigrationAnnotation)
		if policy := a.rollout.Spec.WorkloadRef.ScaleDown; policy != "" {
			return set(rollout, policy, "spec", "workloadRef", "scaleDown")
		}
		return nil
	})
	if err != nil {
		return err
	}
	if _, err := a.verifyRelease(ctx, report, endpointsTimeout); err != nil || !a.journal.Undoing {
		return err
	}
	return a.removeAll(ctx, a.journal.Made)
}
