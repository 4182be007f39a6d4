package argo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/signalbox-console/signalbox/kube"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// StagesIn withholds the strategy until the pods are ready. Every version of the
// controller then switches to ready pods, whether or not it checks readiness itself.
func (m *Migration) StagesIn() []actions.Stage {
	scaleDown := fmt.Sprintf("Scale Deployment %s to 0", m.Journal.Deployment)
	if m.GitOps {
		scaleDown = fmt.Sprintf("Wait for Git to scale Deployment %s to 0", m.Journal.Deployment)
	}
	return []actions.Stage{
		{Title: "Add the Services and subsets that the Rollout needs", Run: m.prepareBackends},
		{Title: "Keep the Services on the Deployment's pods", Run: m.pinToDeployment},
		{Title: "Create the Rollout, with no Service and no router yet", Run: m.createRollout},
		{Title: fmt.Sprintf("Wait until its pods are ready (at most %s)", model.Duration(m.Timeout)), Run: m.awaitRollout, StateIfStopped: "Traffic was not switched."},
		{Title: "Give the routers a canary backend with no weight", Run: m.prepareRouting},
		{Title: "Add the Rollout's strategy, and switch every Service to its pods", Run: m.switchToRollout},
		{Title: "Confirm the switch from EndpointSlices", Run: func(ctx context.Context, report actions.Reporter) error {
			if err := m.servedByRollout().Await(ctx, report, app.EndpointsTimeout, "the endpoints did not follow"); err != nil {
				return err
			}
			return m.awaitRouted(ctx, report)
		}},
		{Title: "Drain the old pods for " + model.Duration(m.Drain), Run: m.drainDeployment},
		{Title: scaleDown, Run: m.scaleDeploymentDown},
		{Title: "Unpin the Services that the controller does not manage", Run: m.unpin, Always: true},
		{Title: "Finish the Rollout's spec, and verify the routes", Run: m.finishIn},
	}
}

// pinToDeployment keeps requests from the new pods until the switch. It also reveals a writer
// that restores selectors, before traffic depends on them.
func (m *Migration) pinToDeployment(ctx context.Context, report actions.Reporter) error {
	rollout, err := m.Get(ctx, m.Ref)
	if err != nil {
		return err
	}
	if m.Journal.Undoing || m.deployment == nil || len(m.pinsOf(argo.PinLabel)) > 0 || (rollout != nil && !m.hasPodsOnlyStrategy(rollout)) {
		return m.unpinFromDeployment(ctx)
	}
	serving := app.UpToDesired(m.deploymentPods)
	set, err := serving(ctx)
	if err != nil {
		return err
	}
	if status := set.Ready(); !status.Safe {
		report.Detail("the Deployment has " + status.Reason + ", so new pods will get requests as soon as they are ready")
		return m.unpinFromDeployment(ctx)
	}
	services, err := m.appServices(ctx)
	if err != nil {
		return err
	}
	services = slices.DeleteFunc(services, func(name string) bool { return name == m.canary })
	if err := m.pin(ctx, services, deploymentPin, serving); err != nil {
		return err
	}
	m.pinned = map[string]model.Labels{}
	for _, name := range services {
		m.pinned[name] = model.Labels{deploymentPin: set.ReplicaSet.Labels[deploymentPin]}
	}
	return nil
}

func (m *Migration) unpinFromDeployment(ctx context.Context) error {
	m.pinned = nil
	return m.removePins(ctx, m.pinsOf(deploymentPin))
}

func (m *Migration) createRollout(ctx context.Context, _ actions.Reporter) error {
	live, err := m.liveRollout(ctx)
	if err != nil || live != nil {
		return err
	}
	if err := m.Recheck(ctx, m.checkTakeOver); err != nil {
		return err
	}
	if err := m.MatchReplicas(ctx, m.deploymentRef(), m.Ref); err != nil {
		return err
	}
	rollout := m.Release.DeepCopy()
	if m.rollout.Spec.WorkloadRef.Name == "" && m.Journal.Deployment != m.Ref.Name {
		if err := app.Set(rollout, m.Journal.Deployment, "metadata", "annotations", deploymentAnnotation); err != nil {
			return err
		}
	}
	unstructured.RemoveNestedField(rollout.Object, "spec", "workloadRef", "scaleDown")
	// This annotation is out of date if it came from an earlier Rollout, and the controller would not correct it.
	unstructured.RemoveNestedField(rollout.Object, "metadata", "annotations", argo.WorkloadGenerationAnnotation)
	if _, inline, _ := unstructured.NestedSlice(rollout.Object, "spec", "template", "spec", "containers"); !inline && m.rollout.Spec.WorkloadRef.Name == "" {
		if err := app.Set(rollout, m.template, "spec", "template"); err != nil {
			return err
		}
	}
	err = errors.Join(app.Set(rollout, m.podsOnlyStrategy(), "spec", "strategy"), app.Set(rollout, m.Journal.Replicas, "spec", "replicas"), markMigrating(rollout))
	if err != nil {
		return err
	}
	return m.Create(ctx, m.Ref.Kind, rollout)
}

// markMigrating tells the hazard rules that two sets of pods are meant to run.
func markMigrating(rollout *unstructured.Unstructured) error {
	return app.Set(rollout, fmt.Sprintf(`{"format":%d}`, journal.Format), "metadata", "annotations", decode.MigrationAnnotation)
}

// rolloutPods follows the Deployment's size, stops the run if a template has changed, and wakes a controller that is stuck.
func (m *Migration) rolloutPods(ctx context.Context) (app.PodSet, error) {
	if _, err := m.CheckUnchanged(ctx); err != nil {
		return app.PodSet{}, err
	}
	if err := m.MatchReplicas(ctx, m.deploymentRef(), m.Ref); err != nil {
		return app.PodSet{}, err
	}
	live, err := m.liveRollout(ctx)
	switch {
	case err != nil:
		return app.PodSet{}, err
	case live == nil:
		return app.PodSet{}, actions.Refuse("%s was deleted meanwhile", m.Ref)
	case live.Updating():
		return app.PodSet{}, actions.Refuse("%s began a release during the migration; let it finish", m.Ref)
	}
	set, err := m.stablePods(ctx, live)
	if set.ReplicaSet != nil {
		m.Journal.ControllerWorkload = app.ObjectOf(set.ReplicaSet.Ref)
	}
	if !live.Observed() || live.Status.Phase != "Healthy" {
		m.nudger.Nudge(ctx, m.Cluster, &live.Meta)
		// An undo goes back to the Rollout as it was, even if its controller was stuck.
		if !m.Journal.Undoing {
			set.NotRolledOut = fmt.Sprintf("the Rollout is %s: %s", live.Status.Phase, live.Status.Message)
		}
	}
	return set, err
}

// readyBesideOldPods is the guard that the Rollout's pods are ready behind the app's Service,
// which they share with the old ones.
func (m *Migration) readyBesideOldPods() app.Guard {
	return m.ReadyBehind(m.rolloutPods, false, nonEmpty(m.Journal.Service)...)
}

// readyToSwitch is the guard that the Rollout's pods are ready, and that the Services are
// still pinned to the Deployment's.
func (m *Migration) readyToSwitch(services ...string) app.Guard {
	return func(ctx context.Context) (app.GuardResult, error) {
		for name, pin := range m.pinned {
			if err := m.CheckSelector(ctx, name, pin); err != nil {
				return app.GuardResult{}, err
			}
		}
		return m.ReadyBehind(m.rolloutPods, false, nonEmpty(services...)...)(ctx)
	}
}

func nonEmpty(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (m *Migration) awaitRollout(ctx context.Context, report actions.Reporter) error {
	return m.readyToSwitch().Await(ctx, report, m.Timeout, "the new pods did not get ready")
}

// switchToRollout leaves the Services that the strategy names to the controller, and
// pins the others itself: they would otherwise lead to old pods as those are stopped.
func (m *Migration) switchToRollout(ctx context.Context, report actions.Reporter) error {
	if err := m.readyToSwitch().Enforce(ctx, "traffic was not switched"); err != nil {
		return err
	}
	if err := m.Recheck(ctx, m.CheckRolledOut(m.Journal.Deployment), m.checkTakeOver); err != nil {
		return err
	}
	// The controller refuses a Service that selects a label which its template lacks.
	if err := m.unpinFromDeployment(ctx); err != nil {
		return err
	}
	if err := m.readyBesideOldPods().Await(ctx, report, app.EndpointsTimeout, "the endpoints did not follow"); err != nil {
		return err
	}
	strategy, _, _ := unstructured.NestedMap(m.Release.Object, "spec", "strategy")
	err := m.Edit(ctx, m.Ref, func(rollout *unstructured.Unstructured) error {
		if err := m.readyBesideOldPods().Enforce(ctx, "the old pods keep their traffic"); err != nil {
			return err
		}
		return app.Set(rollout, strategy, "spec", "strategy")
	})
	if err != nil {
		return err
	}
	if err := m.readyBesideOldPods().Await(ctx, report, app.EndpointsTimeout, "the controller did not take the strategy"); err != nil {
		return err
	}
	if err := m.pinUnmanaged(ctx, m.rolloutPods); err != nil {
		return err
	}
	return m.retarget(ctx, m.deploymentRef(), m.Ref, argo.GroupVersion().String())
}

// awaitRouted waits until the controller has written the weights. It reads Healthy even
// if it cannot find its router, and the first release would then go nowhere.
func (m *Migration) awaitRouted(ctx context.Context, report actions.Reporter) error {
	if strategy := m.rollout.Spec.Strategy.Canary; strategy == nil || strategy.TrafficRouting == nil || m.Journal.Undoing {
		return nil
	}
	routed := app.Guard(func(ctx context.Context) (app.GuardResult, error) {
		live, err := m.liveRollout(ctx)
		if err != nil || live == nil || live.Status.Canary.Weights != nil {
			return app.GuardResult{Safe: true}, err
		}
		events, err := kube.FindAll[*model.Event](ctx, m.Cluster, m.Ref.QueryInNamespace(model.KindRollout.Events(), model.About(m.Ref)))
		if err != nil && !apierrors.IsForbidden(err) {
			return app.GuardResult{}, err
		}
		for _, event := range events {
			// One such Event may be a lost race, which the controller retries at once.
			if event.SubjectUID == live.UID && event.Reason == "TrafficRoutingError" && event.Count > 2 {
				return app.GuardResult{}, actions.Refuse("the controller cannot use its router (%s: %s); "+
					"for Traefik, check that its --traefik-api-group is that of the TraefikService", event.Reason, event.Message)
			}
		}
		m.nudger.Nudge(ctx, m.Cluster, &live.Meta)
		return app.GuardResult{Reason: "waiting for the controller to write the weights"}, nil
	})
	return routed.Await(ctx, report, app.EndpointsTimeout, "the controller did not take its router")
}

func (m *Migration) servedByRollout() app.Guard { return m.pinnedTo(argo.PinLabel, m.rolloutPods) }

// drainDeployment also checks that the controller's own pin stays.
func (m *Migration) drainDeployment(ctx context.Context, report actions.Reporter) error {
	if down, err := m.deploymentIsDown(ctx); down || err != nil {
		return err
	}
	if m.stable == "" {
		return m.servedByRollout().AwaitSteady(ctx, report, m.Drain, m.Timeout)
	}
	stable, err := m.WatchService(ctx, m.stable)
	if err != nil {
		return err
	}
	defer stable.Stop()
	return keepsPin(stable, m.servedByRollout()).AwaitSteady(ctx, report, m.Drain, m.Timeout)
}

func (m *Migration) scaleDeploymentDown(ctx context.Context, report actions.Reporter) error {
	if m.GitOps {
		if err := m.awaitCommit(ctx, report); err != nil {
			return err
		}
	}
	err := m.Edit(ctx, m.deploymentRef(), func(deployment *unstructured.Unstructured) error {
		if replicas, has, _ := unstructured.NestedInt64(deployment.Object, "spec", "replicas"); has && replicas == 0 && m.GitOps {
			return nil
		}
		if err := m.servedByRollout().Enforce(ctx, "the old pods were kept"); err != nil {
			return err
		}
		return app.Set(deployment, 0, "spec", "replicas")
	})
	if err != nil {
		return err
	}
	return m.AwaitGone(ctx, report, m.deploymentRef())
}

// awaitCommit does not wait for replicas that the tool has been told to ignore.
func (m *Migration) awaitCommit(ctx context.Context, report actions.Reporter) error {
	commit := fmt.Sprintf("add Rollout %s as in %s, and set replicas: 0 on Deployment %s", m.Ref.Name, m.File.File, m.Journal.Deployment)
	return m.git.AwaitCommit(ctx, report, m.servedByRollout(), commit, func(ctx context.Context) (bool, error) {
		if down, err := m.deploymentIsDown(ctx); down || err != nil {
			return down, err
		}
		return m.git.HasRelease(ctx)
	})
}

func (m *Migration) deploymentIsDown(ctx context.Context) (bool, error) {
	deployment, err := m.Deployment(ctx, m.Journal.Deployment)
	return deployment == nil || app.ReplicasOf(deployment) == 0, err
}

func (m *Migration) finishIn(ctx context.Context, report actions.Reporter) error {
	err := m.Edit(ctx, m.Ref, func(rollout *unstructured.Unstructured) error {
		unstructured.RemoveNestedField(rollout.Object, "metadata", "annotations", decode.MigrationAnnotation)
		if policy := m.rollout.Spec.WorkloadRef.ScaleDown; policy != "" {
			return app.Set(rollout, policy, "spec", "workloadRef", "scaleDown")
		}
		return nil
	})
	if err != nil {
		return err
	}
	if _, err := m.VerifyRelease(ctx, report, app.EndpointsTimeout); err != nil || !m.Journal.Undoing {
		return err
	}
	return m.RemoveAll(ctx, m.Journal.Created)
}
