package demo

import (
	"cmp"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (p *rolloutSync) report() {
	s := &p.status
	s.Replicas, s.AvailableReplicas, s.UpdatedReplicas = 0, 0, p.current.Status.Replicas
	for _, rs := range p.sets {
		s.Replicas += rs.Status.Replicas
		s.AvailableReplicas += rs.Status.AvailableReplicas
	}
	s.ReadyReplicas = s.AvailableReplicas
	s.Phase, s.Message = p.phase()
	if !s.Abort {
		s.AbortedAt = metav1.Time{}
	} else if !reportsAbort(p.ro.Status) {
		s.AbortedAt = cmp.Or(s.AbortedAt, metav1.NewTime(p.now()))
		p.record(p.rollouts.reference(p.ro), byArgo, corev1.EventTypeWarning, "RolloutAborted", p.abortMessage())
	}
	if !equality.Semantic.DeepEqual(*s, p.ro.Status) {
		s.Conditions = p.conditions()
		p.save()
	}
}

func reportsAbort(s rolloutStatus) bool { return strings.HasPrefix(s.Message, "RolloutAborted") }

func (p *rolloutSync) abortMessage() string {
	return fmt.Sprintf("Rollout aborted update to revision %d%s", rolloutRevision(p.ro), p.abortCause)
}

func (p *rolloutSync) phase() (phase, message string) {
	switch s := p.status; {
	case s.Abort && reportsAbort(s):
		return s.Phase, s.Message
	case s.Abort:
		return "Degraded", "RolloutAborted: " + p.abortMessage()
	case p.ro.Spec.Paused:
		return "Paused", "manually paused"
	case len(s.PauseConditions) > 0:
		return "Paused", s.PauseConditions[0].Reason
	case !p.ro.Spec.RestartAt.IsZero() && !p.ro.Spec.RestartAt.Equal(&s.RestartedAt):
		return "Progressing", "rollout is restarting"
	case s.UpdatedReplicas < p.size:
		return "Progressing", "more replicas need to be updated"
	case !p.isAvailable(p.current):
		return "Progressing", "updated replicas are still becoming available"
	case p.updating():
		return "Progressing", "waiting for all steps to complete"
	}
	return "Healthy", ""
}

func (p *rolloutSync) conditions() []appsv1.DeploymentCondition {
	next := func(kind appsv1.DeploymentConditionType, holds bool, reason string) appsv1.DeploymentCondition {
		status := corev1.ConditionFalse
		if holds {
			status = corev1.ConditionTrue
		}
		return p.transition(condition(p.status.Conditions, kind), status, reason, "")
	}
	progressing := next(appsv1.DeploymentProgressing, !p.status.Abort, "ReplicaSetUpdated")
	progressing.LastUpdateTime = metav1.NewTime(p.now())
	conditions := []appsv1.DeploymentCondition{progressing, next(appsv1.DeploymentAvailable, p.status.AvailableReplicas >= p.size, "AvailableReason")}
	// Healthy is absent until it has first been true.
	if healthy := p.status.Phase == "Healthy"; healthy || len(p.status.Conditions) > len(conditions) {
		conditions = append(conditions, next("Healthy", healthy, "RolloutHealthy"))
	}
	return conditions
}

// save fails on a conflict with a client's write, since abort and promoteFull are set in the status.
func (p *rolloutSync) save() {
	if !equality.Semantic.DeepEqual(p.status, p.ro.Status) {
		next := *p.ro
		next.Status = p.status
		p.rollouts.putStatus(byArgo, &next)
	}
}
