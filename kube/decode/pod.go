package decode

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/signalbox-console/signalbox/model"
)

// Pod trims a pod, and works out why it is not ready.
func Pod(meta model.Meta, pod *corev1.Pod) model.Object {
	trimmed := &model.Pod{Meta: meta}
	for _, container := range pod.Spec.Containers {
		trimmed.Containers = append(trimmed.Containers, container.Name)
	}
	for _, status := range pod.Status.ContainerStatuses {
		trimmed.Restarts += int(status.RestartCount)
	}
	for _, status := range pod.Status.InitContainerStatuses {
		if isSidecar(pod, status.Name) {
			trimmed.Restarts += int(status.RestartCount)
		}
	}
	trimmed.Ready = !meta.Deleting && condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
	trimmed.Since = condition(pod, corev1.PodReady).LastTransitionTime.Time
	if !trimmed.Ready {
		reason, detail := whyUnready(pod)
		trimmed.Reason, trimmed.Detail = reason, Message(detail)
		trimmed.Since = firstSet(trimmed.Since, meta.Created)
	}
	return trimmed
}

// whyUnready names the first step of a pod's startup that has not succeeded.
func whyUnready(pod *corev1.Pod) (reason, detail string) {
	if pod.DeletionTimestamp != nil {
		return "Terminating", ""
	}
	if pod.Status.Reason != "" {
		return pod.Status.Reason, pod.Status.Message
	}
	if scheduled := condition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return cmp.Or(scheduled.Reason, "Unschedulable"), scheduled.Message
	}
	for _, status := range pod.Status.InitContainerStatuses {
		if finished := status.State.Terminated; !status.Ready && (finished == nil || finished.ExitCode != 0) {
			if status.State.Running != nil && !isSidecar(pod, status.Name) {
				return "Init:Running", status.Name + " has not finished"
			}
			reason, detail := whyContainerUnready(status)
			return "Init:" + reason, detail
		}
	}
	for _, status := range pod.Status.ContainerStatuses {
		if !status.Ready {
			return whyContainerUnready(status)
		}
	}
	for _, gate := range pod.Spec.ReadinessGates {
		if condition(pod, gate.ConditionType).Status != corev1.ConditionTrue {
			return "ReadinessGate", string(gate.ConditionType) + " is not true"
		}
	}
	if len(pod.Status.ContainerStatuses) == 0 {
		return "Pending", ""
	}
	ready := condition(pod, corev1.PodReady)
	return cmp.Or(ready.Reason, "NotReady"), ready.Message
}

func isSidecar(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool {
		return c.Name == name && c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
	})
}

func whyContainerUnready(status corev1.ContainerStatus) (reason, detail string) {
	switch state := status.State; {
	case state.Waiting != nil && status.LastTerminationState.Terminated != nil:
		return state.Waiting.Reason, exited(status.Name, status.LastTerminationState.Terminated)
	case state.Waiting != nil:
		return cmp.Or(state.Waiting.Reason, "Waiting"), state.Waiting.Message
	case state.Terminated != nil:
		return cmp.Or(state.Terminated.Reason, "Exited"), exited(status.Name, state.Terminated)
	case status.Started != nil && !*status.Started:
		return "StartupProbe", status.Name + " has not passed its startup probe"
	default:
		return "ReadinessProbe", status.Name + " runs but does not pass its readiness probe"
	}
}

func exited(container string, end *corev1.ContainerStateTerminated) string {
	text := fmt.Sprintf("%s exited with %d", container, end.ExitCode)
	if end.Reason != "" && end.Reason != "Error" {
		text += ", " + end.Reason
	}
	return text
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	at := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if at < 0 {
		return corev1.PodCondition{}
	}
	return pod.Status.Conditions[at]
}
