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
	needed := b.Needed.value
	if b.Share.value <= 50 {
		// A canary may be kept small on purpose.
		needed = min(needed, b.Desired.value)
	}
	if 2*b.Ready.value < needed {
		f.Severity = Critical
		if e.isOneShot() && b.Share.value > 50 && hasLasted(e, b, needed, route.source.Object.Changed) {
			f.after = 0
		}
	}
	if w := b.workloads[0]; b.Desired.known && b.Ready.value >= b.Desired.value {
		f.Cause = fmt.Sprintf("%s %s is kept at %s%s, and the full size is %s", w.Kind, w.Name, b.Desired, by(" by ", w.ScaledBy), e.release.Size)
		f.Remedy = fmt.Sprintf("Give it %s pods, or less traffic", b.Needed)
		if len(e.status.Routers) == 0 && b.Object == e.status.Stable.Service {
			f.Cause = "There is no router, and " + b.Object.String() + " selects only the stable pods, which each step scales down"
			f.Remedy = "Add trafficRouting, or send clients to a Service that selects every revision"
		}
	} else {
		f.Cause, f.Remedy = explainShortage(e, b)
		f.Repair = repairShortage(e, b)
	}
	return f
}

// hasLasted reports whether one look shows a backend to have had under half the pods that it
// needs for all of [thinGrace].
func hasLasted(e *evidence, b Backend, needed int, routed time.Time) bool {
	start, pods := e.now.Add(-thinGrace), PodsOf(b.Groups...)
	dated := slices.ContainsFunc(pods, func(p *Pod) bool { return p.IsUnready() && !p.Since.IsZero() && !p.Since.After(start) })
	couldServe := b.Ready.value
	for _, pod := range pods {
		// A new pod may replace one that served, unless an older one shows that the shortage came first.
		if pod.Deleting || !pod.Ready && pod.Since.After(start) && (!dated || pod.Created.Before(start)) {
			couldServe++
		}
	}
	// With no unready pod to go by, the shortage is as old as the last change of endpoints.
	if !dated {
		routed = latest(routed, b.endpointsChanged)
		dated = firstUnready(b.Groups) == nil
	}
	return dated && 2*couldServe < needed && !routed.After(start)
}

// thinApp finds too few ready pods in all, where traffic divides by pod count.
func thinApp(e *evidence) []finding {
	app, size := e.appService, e.release.Size
	if !e.byPods || app == nil || !app.Ready.IsPositive() || !size.known || e.status.ScaledElsewhere || isFirstInstall(e) {
		return nil
	}
	if 2*(app.Ready.value+excusedPods(e, *app)) >= size.value {
		return nil
	}
	return []finding{thinBackend(e, e.release.Routes[0], *app)}
}
