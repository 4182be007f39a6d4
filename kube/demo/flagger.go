package demo

import (
	"cmp"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// tick is one run of Flagger's scheduler for one Canary. Only weighted releases of a Deployment behind Traefik are
// simulated, with no tracked configs, autoscalers or finalizer.
type tick struct {
	*Cluster
	cd     *canary
	target *appsv1.Deployment
	label  string // the selector label that tells primary pods from canary pods

	// The Canary and its target, as events name them.
	canaryID, targetID string
}

// schedule runs a Canary's first tick at once, and the others an interval apart.
func (c *Cluster) schedule(cd *canary) {
	if !c.reached(c.nextTick[cd.UID]) {
		return
	}
	c.nextTick[cd.UID] = c.now().Add(cd.Spec.Analysis.interval())
	c.reached(c.nextTick[cd.UID])

	t := &tick{
		Cluster: c, cd: cd, target: c.deployments.get(cd.Namespace, cd.Spec.TargetRef.Name),
		canaryID: cd.Name + "." + cd.Namespace, targetID: cd.Spec.TargetRef.Name + "." + cd.Namespace,
	}
	switch {
	case cd.Spec.Suspend:
		t.info("skipping canary run as object is suspended")
	case t.target == nil:
		t.warn("deployment %s get query error: deployments.apps %q not found", t.targetID, cd.Spec.TargetRef.Name)
	case t.initialize():
		t.advance()
	}
}

func (t *tick) advance() {
	phase, hash := t.cd.Status.Phase, templateHash(t.target)
	revised := hash != t.cd.Status.LastAppliedSpec && hash != t.cd.Status.LastPromotedSpec
	idle := phase == Initialized || phase == Succeeded || phase == Failed
	if phase == Failed {
		t.report(func(s *canaryStatus) { s.LastAppliedSpec = hash })
	}
	if idle && !revised || !t.primaryReady() {
		return
	}
	switch {
	case idle || phase == Waiting:
		t.begin()
	case phase == Promoting:
		t.info("Routing all traffic to primary")
		t.route(0)
		t.enter(Finalising)
	case phase == Finalising:
		t.scaleTarget(0)
		t.enter(Succeeded)
		t.info("Promotion completed! Scaling down %s", t.targetID)
	case revised: // confirm-rollout is not asked again
		t.info("New revision detected! Restarting analysis for %s", t.targetID)
		t.route(0)
		t.enterWithRevision(Progressing)
	default:
		t.analyse()
	}
}

func (t *tick) begin() {
	if hook, ok := t.confirm(ConfirmRollout); !ok {
		if t.cd.Status.Phase != Waiting {
			t.enter(Waiting) // lastAppliedSpec goes on naming the previous revision
			t.warn("Halt %s advancement waiting for approval %s", t.canaryID, hook)
		}
		return
	}
	t.info("New revision detected! Scaling up %s", t.targetID)
	if primary := t.primary(); primary != nil && replicas(t.target.Spec.Replicas) == 0 {
		t.scaleTarget(max(1, replicas(primary.Spec.Replicas)))
	}
	t.enterWithRevision(Progressing)
}

func (t *tick) analyse() {
	if why := unready(t.target); why != "" {
		t.warn("canary deployment %s not ready: %s", t.targetID, why)
		if t.pastDeadline() {
			t.rollBack()
		}
		return
	}
	weight, successRate := t.routedWeight(), 100-t.failurePercent(t.target.Spec.Template.Spec)
	switch {
	case t.cd.Spec.SkipAnalysis:
		t.route(0)
		t.promote()
		t.scaleTarget(0)
		t.enter(Succeeded)
		t.info("Promotion completed! Canary analysis was skipped for %s", t.targetID)
	case t.rollbackRequested():
		t.warn("Rolling back %s manual webhook invoked", t.canaryID)
		t.rollBack()
	case t.cd.Status.FailedChecks >= max(1, t.cd.Spec.Analysis.Threshold):
		t.warn("Rolling back %s failed checks threshold reached %d", t.canaryID, t.cd.Status.FailedChecks)
		t.rollBack()
	case weight == 0:
		t.info("Starting canary analysis for %s", t.targetID)
		t.step(weight)
	case successRate < minSuccessRate:
		t.warn("Halt %s advancement success rate %.2f%% < %d%%", t.canaryID, successRate, minSuccessRate)
		t.report(func(s *canaryStatus) { s.FailedChecks++ })
	default:
		t.step(weight)
	}
}

// step raises the weight, or promotes after the last step.
func (t *tick) step(weight int) {
	if t.cd.Status.Phase != WaitingPromotion {
		if hook, ok := t.confirm(ConfirmTrafficIncrease); !ok {
			t.warn("Halt %s advancement waiting for traffic increase approval %s", t.canaryID, hook)
			return
		}
	}
	if next, ok := t.cd.Spec.Analysis.nextWeight(weight); ok {
		t.route(next)
		t.report(func(s *canaryStatus) { s.CanaryWeight = next })
		t.info("Advance %s canary weight %d", t.canaryID, next)
		return
	}
	if hook, ok := t.confirm(ConfirmPromotion); ok {
		t.promote()
		t.enter(Promoting)
	} else if t.cd.Status.Phase != WaitingPromotion {
		t.enter(WaitingPromotion)
		t.warn("Halt %s advancement waiting for promotion approval %s", t.canaryID, hook)
	}
}

func (t *tick) promote() {
	t.info("Copying %s template spec to %s.%s", t.targetID, t.cd.primaryName(), t.cd.Namespace)
	t.deployments.edit(byFlagger, t.primary(), func(d *appsv1.Deployment) { d.Spec.Template = t.primaryTemplate() })
}

func (t *tick) rollBack() {
	t.route(0)
	t.warn("Canary failed! Scaling down %s", t.canaryID)
	t.scaleTarget(0)
	t.enter(Failed)
}

func (t *tick) scaleTarget(size int32) {
	t.deployments.edit(byFlagger, t.target, func(d *appsv1.Deployment) { d.Spec.Replicas = &size })
}

func (t *tick) primaryReady() bool {
	primary := t.primary()
	if primary == nil {
		return false
	}
	if why := unready(primary); why != "" && !t.cd.Spec.SkipAnalysis {
		t.warn("%s.%s not ready: %s", primary.Name, primary.Namespace, why)
		return false
	}
	return true
}

// unready returns why Flagger would wait for d. As in Flagger, a Deployment with no replicas is ready.
func unready(d *appsv1.Deployment) string {
	const waiting = "waiting for rollout to finish: "
	switch s, desired := d.Status, replicas(d.Spec.Replicas); {
	case s.ObservedGeneration < d.Generation:
		return waiting + "observed deployment generation less than desired generation"
	case condition(d.Status.Conditions, appsv1.DeploymentProgressing).Reason == reasonDeadlineExceeded:
		return fmt.Sprintf("deployment %q exceeded its progress deadline", d.Name)
	case s.UpdatedReplicas < desired:
		return waiting + fmt.Sprintf("%d out of %d new replicas have been updated", s.UpdatedReplicas, desired)
	case s.Replicas > s.UpdatedReplicas:
		return waiting + fmt.Sprintf("%d old replicas are pending termination", s.Replicas-s.UpdatedReplicas)
	case s.AvailableReplicas < s.UpdatedReplicas:
		return waiting + fmt.Sprintf("%d of %d (readyThreshold 100%%) updated replicas are available", s.AvailableReplicas, s.UpdatedReplicas)
	}
	return ""
}

func (t *tick) pastDeadline() bool {
	available := condition(t.target.Status.Conditions, appsv1.DeploymentAvailable)
	deadline := seconds(ptr.Deref(t.cd.Spec.ProgressDeadlineSeconds, defaultDeadlineSeconds))
	return condition(t.target.Status.Conditions, appsv1.DeploymentProgressing).Reason == reasonDeadlineExceeded ||
		available.Status == corev1.ConditionFalse && t.now().Sub(available.LastUpdateTime.Time) > deadline
}

func (t *tick) enter(phase Phase) {
	t.report(func(s *canaryStatus) { s.enter(phase, s.LastTransitionTime) })
}

func (t *tick) enterWithRevision(phase Phase) {
	t.report(func(s *canaryStatus) {
		s.LastAppliedSpec = templateHash(t.target)
		s.enter(phase, s.LastTransitionTime)
	})
}

func (t *tick) report(change func(*canaryStatus)) {
	t.canaries.editStatus(byFlagger, t.cd, func(cd *canary) {
		cd.Status.LastTransitionTime = metav1.NewTime(t.now())
		change(&cd.Status)
	})
	t.cd = cmp.Or(t.canaries.get(t.cd.Namespace, t.cd.Name), t.cd)
}
