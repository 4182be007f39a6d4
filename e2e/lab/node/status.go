package node

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// runningStatus returns the status that a kubelet would report for containers in these states.
// It changes nothing when the states have not changed, so that an idle pod causes no writes.
func runningStatus(pod *corev1.Pod, ip string, states []containerState, now metav1.Time) *corev1.PodStatus {
	status := pod.Status.DeepCopy()
	status.HostIP, status.HostIPs = hostIP, []corev1.HostIP{{IP: hostIP}}
	status.PodIP, status.PodIPs = ip, []corev1.PodIP{{IP: ip}}
	if status.StartTime == nil {
		status.StartTime = &now
	}
	status.Phase = corev1.PodRunning
	if slices.Contains(states, pullFailing) {
		status.Phase = corev1.PodPending
	}

	var unready []string
	status.ContainerStatuses = nil
	for i, spec := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, containerStatus(pod, &spec, states[i], *status.StartTime))
		if states[i] != serving {
			unready = append(unready, spec.Name)
		}
	}

	var containers problem
	if len(unready) > 0 {
		containers = problem{"ContainersNotReady", fmt.Sprintf("containers with unready status: %v", unready)}
	}
	ready := containers
	if ready == (problem{}) {
		ready = readinessGates(pod)
	}
	setCondition(status, corev1.PodScheduled, problem{}, now)
	setCondition(status, corev1.PodReadyToStartContainers, problem{}, now)
	setCondition(status, corev1.PodInitialized, problem{}, now)
	setCondition(status, corev1.ContainersReady, containers, now)
	setCondition(status, corev1.PodReady, ready, now)
	return status
}

func unschedulableStatus(pod *corev1.Pod, now metav1.Time) *corev1.PodStatus {
	status := pod.Status.DeepCopy()
	setCondition(status, corev1.PodScheduled, problem{
		corev1.PodReasonUnschedulable, "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.",
	}, now)
	return status
}

func containerStatus(pod *corev1.Pod, spec *corev1.Container, state containerState, since metav1.Time) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: spec.Name, Image: spec.Image, Ready: state == serving, Started: new(false)}
	switch state {
	case pullFailing:
		status.State.Waiting = &corev1.ContainerStateWaiting{
			Reason: "ImagePullBackOff", Message: fmt.Sprintf("Back-off pulling image %q", spec.Image),
		}
	case crashLooping:
		status.RestartCount = 3
		status.State.Waiting = &corev1.ContainerStateWaiting{
			Reason:  "CrashLoopBackOff",
			Message: fmt.Sprintf("back-off 40s restarting failed container=%s pod=%s_%s(%s)", spec.Name, pod.Name, pod.Namespace, pod.UID),
		}
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
			ExitCode: 1, Reason: "Error", StartedAt: since, FinishedAt: since,
		}
	case starting, serving, failingProbe:
		status.Started = new(true)
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: since}
	}
	return status
}

// problem says why a condition is false. The zero value makes it true.
type problem struct{ reason, message string }

func readinessGates(pod *corev1.Pod) problem {
	for _, gate := range pod.Spec.ReadinessGates {
		if !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == gate.ConditionType && c.Status == corev1.ConditionTrue
		}) {
			return problem{"ReadinessGatesNotReady", fmt.Sprintf("the status of pod readiness gate %q is not \"True\"", gate.ConditionType)}
		}
	}
	return problem{}
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, why problem, now metav1.Time) {
	value := corev1.ConditionFalse
	if why == (problem{}) {
		value = corev1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		i = len(status.Conditions)
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: kind})
	}
	condition := &status.Conditions[i]
	if condition.Status != value {
		condition.Status, condition.LastTransitionTime = value, now
	}
	condition.Reason, condition.Message = why.reason, why.message
}
