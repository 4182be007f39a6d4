package model

import (
	"fmt"
	"slices"
)

// GuardSwitch judges whether traffic may rest on a set of pods: enough of them
// must be ready, by their own account and among a Service's ready endpoints, and
// no other pod may be left among those endpoints.
func GuardSwitch(pods []*Pod, endpoints []string, required int) Verdict {
	ready, ours := 0, 0
	for _, pod := range pods {
		if slices.Contains(endpoints, pod.Name) {
			ours++
			if pod.Ready {
				ready++
			}
		}
	}
	reason := fmt.Sprintf("%d of %d pods ready", ready, required)
	switch {
	case ready < max(1, required):
		if pod := firstUnready([]PodGroup{{Pods: pods}}); pod != nil {
			reason += fmt.Sprintf("; %s: %s", pod.Name, pod.Why())
		}
		return Verdict{Unsafe, reason}
	case len(endpoints) > ours:
		return Verdict{Unsafe, fmt.Sprintf("%s, with %d others still among the endpoints", reason, len(endpoints)-ours)}
	default:
		return Verdict{Safe, reason}
	}
}
