package demo

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	nodeName    = "simulated-node"
	podStartup  = 3 * time.Second
	slowStartup = 30 * time.Second
	creating    = "ContainerCreating"
)

// A word in an image's name decides how its containers behave.
const (
	imageNeverReady = "never-ready" // runs, and fails its readiness probe
	imageCrashes    = "crash"       // CrashLoopBackOff
	imageMissing    = "missing"     // ImagePullBackOff
	imageFaulty     = "faulty"      // gets ready, and fails the success rate check
	imageSlow       = "slow"        // takes slowStartup to start
)

func runsImage(spec corev1.PodSpec, word string) bool {
	return slices.ContainsFunc(spec.Containers, func(c corev1.Container) bool { return strings.Contains(c.Image, word) })
}

func startup(pod *corev1.Pod) time.Duration {
	if runsImage(pod.Spec, imageSlow) {
		return slowStartup
	}
	return podStartup
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func isCreating(pod *corev1.Pod) bool {
	statuses := pod.Status.ContainerStatuses
	return len(statuses) > 0 && statuses[0].State.Waiting != nil && statuses[0].State.Waiting.Reason == creating
}

// runPod starts a pod and then leaves its status alone, so that a test may make it unready.
func (c *Cluster) runPod(pod *corev1.Pod) {
	switch {
	case pod.Status.Phase == "":
		c.podsStarted++
		c.reportPod(pod, fmt.Sprintf("10.244.%d.%d", c.podsStarted/250%256, c.podsStarted%250+2), false)
	case isCreating(pod) && c.reached(pod.CreationTimestamp.Add(startup(pod))):
		c.reportPod(pod, pod.Status.PodIP, true)
	}
}

func (c *Cluster) reportPod(pod *corev1.Pod, ip string, started bool) {
	now := metav1.NewTime(c.now())
	status := corev1.PodStatus{Phase: corev1.PodRunning, PodIP: ip, PodIPs: []corev1.PodIP{{IP: ip}}, StartTime: &pod.CreationTimestamp}
	var unready []string
	for _, container := range pod.Spec.Containers {
		state := containerStatus(container, started, now)
		status.ContainerStatuses = append(status.ContainerStatuses, state)
		if state.State.Waiting != nil && state.RestartCount == 0 {
			status.Phase = corev1.PodPending
		}
		if !state.Ready {
			unready = append(unready, container.Name)
		}
	}
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: now}
	if len(unready) > 0 {
		ready.Status, ready.LastTransitionTime = corev1.ConditionFalse, pod.CreationTimestamp
		ready.Reason, ready.Message = "ContainersNotReady", fmt.Sprintf("containers with unready status: %v", unready)
	}
	containersReady := ready
	containersReady.Type = corev1.ContainersReady
	scheduled := corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: pod.CreationTimestamp}
	status.Conditions = []corev1.PodCondition{ready, containersReady, scheduled}
	c.pods.editStatus(byKubelet, pod, func(pod *corev1.Pod) { pod.Status = status })
}

func containerStatus(container corev1.Container, started bool, now metav1.Time) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: container.Name, Image: container.Image}
	switch {
	case !started:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: creating}
	case strings.Contains(container.Image, imageMissing):
		status.State.Waiting = &corev1.ContainerStateWaiting{
			Reason: "ImagePullBackOff", Message: fmt.Sprintf("Back-off pulling image %q", container.Image),
		}
	case strings.Contains(container.Image, imageCrashes):
		status.State.Waiting = &corev1.ContainerStateWaiting{
			Reason: "CrashLoopBackOff", Message: "back-off 10s restarting failed container=" + container.Name,
		}
		status.RestartCount = 1
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: now, FinishedAt: now}
	default:
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: now}
		status.Ready = !strings.Contains(container.Image, imageNeverReady)
	}
	status.Started = new(status.State.Running != nil)
	return status
}

func podLog(pod *corev1.Pod) string {
	if len(pod.Status.ContainerStatuses) == 0 || pod.Status.Phase == corev1.PodPending {
		return ""
	}
	last := "INFO listening on :8080"
	switch {
	case runsImage(pod.Spec, imageCrashes):
		last = "FATAL load configuration: DATABASE_URL is not set"
	case runsImage(pod.Spec, imageNeverReady):
		last = "WARN GET /readyz 503: still waiting for the database"
	case runsImage(pod.Spec, imageFaulty):
		last += "\n" + "ERROR GET /v1/items 500: connection pool exhausted"
	}
	var log strings.Builder
	started := pod.CreationTimestamp.Add(startup(pod)).UTC().Format(time.RFC3339)
	for line := range strings.SplitSeq("INFO starting "+pod.Status.ContainerStatuses[0].Image+"\n"+last, "\n") {
		fmt.Fprintln(&log, started, line)
	}
	return log.String()
}
