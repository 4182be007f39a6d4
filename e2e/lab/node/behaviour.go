package node

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// An image whose name contains one of these words behaves accordingly, as in "cart:2-crashes".
const (
	NeverReady = "never-ready"        // runs, answers 503 and fails its readiness probe
	Crashes    = "crashes"            // is in CrashLoopBackOff, and refuses connections
	Unpullable = "unpullable"         // is in ImagePullBackOff, and refuses connections
	Loadtester = "flagger-loadtester" // runs Flagger's real loadtester
)

// Annotations on a pod.
const (
	UnreadyAnnotation     = "lab.signalbox.dev/unready"      // while "true", the pod acts as NeverReady
	CrashAnnotation       = "lab.signalbox.dev/crash"        // while "true", the pod acts as Crashes
	ReadyAfterAnnotation  = "lab.signalbox.dev/ready-after"  // how long the pod takes to start, such as "500ms"
	FailPercentAnnotation = "lab.signalbox.dev/fail-percent" // while set, the pod answers this many requests in 100 with 500
	CPUAnnotation         = "lab.signalbox.dev/cpu"          // each container's usage in metrics.k8s.io
	MemoryAnnotation      = "lab.signalbox.dev/memory"       // likewise
)

// ForwardAnnotation has a pod pass its requests on to a process that outlives it, at HOST:PORT.
// It is read when the pod starts.
const ForwardAnnotation = "lab.signalbox.dev/forward-to"

const defaultStartUp = 3 * time.Second

type containerState int

const (
	starting containerState = iota
	serving
	failingProbe
	crashLooping
	pullFailing
)

func (s containerState) listens() bool { return s == serving || s == failingProbe }

func stateOf(pod *corev1.Pod, container *corev1.Container, startedUp bool) containerState {
	switch {
	case strings.Contains(container.Image, Unpullable):
		return pullFailing
	case !startedUp:
		return starting
	case strings.Contains(container.Image, Crashes), pod.Annotations[CrashAnnotation] == "true":
		return crashLooping
	case strings.Contains(container.Image, NeverReady), pod.Annotations[UnreadyAnnotation] == "true":
		return failingProbe
	}
	return serving
}

func startUp(pod *corev1.Pod) time.Duration {
	if delay, err := time.ParseDuration(pod.Annotations[ReadyAfterAnnotation]); err == nil {
		return delay
	}
	return defaultStartUp
}

// fails reports whether the pod fails its nth request, counted from 1. Failures are evenly
// spread, so that any 100 requests in a row hold exactly the percentage.
func fails(pod *corev1.Pod, n int64) bool {
	percent, err := strconv.ParseInt(pod.Annotations[FailPercentAnnotation], 10, 32)
	return err == nil && percent > 0 && n*percent%100 < percent
}

var sleepCommand = regexp.MustCompile(`\bsleep (\d+)`)

// preStopSleep returns for how long a deleted pod goes on serving.
func preStopSleep(pod *corev1.Pod) time.Duration {
	var seconds int64
	for _, container := range pod.Spec.Containers {
		if container.Lifecycle == nil || container.Lifecycle.PreStop == nil {
			continue
		}
		switch hook := container.Lifecycle.PreStop; {
		case hook.Sleep != nil:
			seconds = max(seconds, hook.Sleep.Seconds)
		case hook.Exec != nil:
			if match := sleepCommand.FindStringSubmatch(strings.Join(hook.Exec.Command, " ")); match != nil {
				parsed, _ := strconv.ParseInt(match[1], 10, 64) // saturates, and is capped below
				seconds = max(seconds, parsed)
			}
		}
	}
	return time.Duration(min(seconds, ptr.Deref(pod.DeletionGracePeriodSeconds, 0))) * time.Second
}
