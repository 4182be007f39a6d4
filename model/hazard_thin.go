package model

import (
	"fmt"
	"math"
	"slices"
	"time"
)

const (
	// thinGrace is how long a backend may be short of pods.
	thinGrace = 30 * time.Second
	// podStartupTime is how long the pods that an autoscaler adds may take to get ready.
	podStartupTime = 2 * time.Minute
)

// thinBackends finds a share of traffic that goes to too few pods.
func thinBackends(e *evidence) []finding {
	size, known := e.release.Size.Get()
	// A share by pod count is never more than its pods, and sides that are scaled elsewhere have no common size.
	if !known || e.byPods || e.status.ScaledElsewhere || isFirstInstall(e) {
		return nil
	}
	var found []finding
	for _, route := range e.release.Routes {
		for _, b := range route.Backends {
			// The traffic that matches a header is unknown, and so is the capacity of another app's backend.
			if route.Selective || b.Mirror || len(b.workloads) == 0 || !b.Ready.IsPositive() {
				continue
			}
			floor := int(math.Floor(b.Share.value*float64(size)/100 + roundingSlack))
			if b.Ready.value < floor && b.Ready.value+excusedPods(e, b) < floor {
				found = append(found, thinBackend(e, route, b))
			}
		}
	}
	return found
}

// excusedPods counts the pods that a backend may lack for now: those that a rolling
// update may take away, and those that an autoscaler has just asked for.
func excusedPods(e *evidence, b Backend) int {
	excused := 0
	for _, w := range b.workloads {
		if w.Rolling {
			excused += w.MaxUnavailable
		}
		if !isAutoscaled(e, w) {
			continue
		}
		for _, pod := range PodsOf(w.groups...) {
			if pod.IsUnready() && pod.Restarts == 0 && e.isBefore(pod.Created.Add(podStartupTime)) {
				excused++
			}
		}
	}
	return excused
}

func isAutoscaled(e *evidence, w *ownWorkload) bool {
	return slices.ContainsFunc(w.ScaledBy, isAutoscaler) || slices.ContainsFunc(e.status.ScaledBy, isAutoscaler)
}

func thinBackend(e *evidence, route Route, b Backend) finding {
	f := finding{after: thinGrace, Hazard: Hazard{
		Code: ThinBackend, Severity: Warning, Object: b.Object,
		Message: fmt.Sprintf("%s %s, which has %s of the %s ready pods that it needs", route.sends(b), b.Name, b.Ready, b.Needed),
		Brief:   fmt.Sprintf("%s%% goes to %s of %s pods", b.Share, b.Ready, b.Needed),
	}}
	f.Since = latestIfKnown(b.endpointsChanged, route.source.Object.Changed)
	if 2*b.Ready.value < min(b.Needed.value, b.Desired.value) {
		f.Severity = Critical
	}
	if w := b.workloads[0]; b.Desired.known && b.Ready.value >= b.Desired.value {
		f.Cause = fmt.Sprintf("%s %s is kept at %s%s, and the full size is %s", w.Kind, w.Name, b.Desired, by(" by ", w.ScaledBy), e.release.Size)
		f.Remedy = fmt.Sprintf("Give it %s pods, or less traffic", b.Needed)
	} else {
		f.Cause, f.Remedy = explainShortage(b)
	}
	return f
}
