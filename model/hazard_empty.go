package model

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// installSpread is how far apart one install may create its objects, as with sync waves.
	installSpread = time.Minute
	// tightInstallSpread applies once a workload has rolled out, and so may have been serving.
	tightInstallSpread = 2 * time.Second
)

// emptyBackends finds traffic that is sent to no ready pod.
func emptyBackends(e *evidence) []finding {
	if isFirstInstall(e) {
		return nil
	}
	var found []finding
	for _, route := range e.release.Routes {
		for _, b := range route.Backends {
			if b.Share.IsPositive() && b.Ready.IsKnownZero() && b.Problem == "" && !isAutoscaledToZero(e, b) {
				found = append(found, emptyRoutedBackend(e, route, b))
			}
		}
	}
	if app := e.appService; app != nil && app.service != nil && app.Ready.IsKnownZero() && !isAutoscaledToZero(e, *app) {
		found = append(found, emptyBackend(e, *app, app.Object.String()+" selects no ready pods"))
	}
	return found
}

func emptyRoutedBackend(e *evidence, route Route, b Backend) finding {
	f := emptyBackend(e, b, fmt.Sprintf("%s %s, which has no ready pods", route.sends(b), b.Name))
	f.Brief = fmt.Sprintf("%s%% %s no ready pods", b.Share, b.verb())
	idle := e.status.Lifecycle != LifecycleUnknown && !e.status.Lifecycle.InFlight()
	switch stable := e.workload(RoleStable); {
	case b.Role != RoleCanary || !b.Desired.IsKnownZero() || !idle:
	case route.ReplacesSplit:
		f.Cause, f.Remedy = "No run is under way, so the canary has no pods", pointAtSplit(e, route)
		f.Repair = nil
	case route.Object.Kind == KindService && stable != nil && b.service != nil:
		f.Cause = fmt.Sprintf("Its selector %s%s selects the canary, which has no pods between runs", b.selector, by(", set by ", route.source.Writers))
		f.Remedy = fmt.Sprintf("Set the selector of %s to %s, and take it out of what the other writer applies", b.Object, stable.Selector)
	default:
		f.Cause = fmt.Sprintf("No run is under way, yet %s gives it a weight%s", route.Object, by(", set by ", route.source.Writers))
		f.Remedy = fmt.Sprintf("Take %s out of %s, or set its weight to 0", b.Name, route.Object)
		if !b.Mirror {
			f.Repair = repairWeights(e, route, 0)
		}
	}
	if b.Mirror {
		f.Severity = Warning
	}
	f.Since = latestIfKnown(f.Since, route.source.Object.Changed)
	return f
}

func emptyBackend(e *evidence, b Backend, message string) finding {
	cause, remedy := explainShortage(e, b)
	if b.Role == RoleCanary {
		remedy += ", or roll the release back"
	}
	explains := []hazardID{{Stalled, e.release.Ref}}
	for _, w := range b.workloads {
		explains = append(explains, hazardID{SecondWriter, w.Ref})
	}
	return finding{explains: explains, Hazard: Hazard{
		Code: EmptyBackend, Severity: Critical, Object: b.Object, Since: b.endpointsChanged,
		Message: message, Cause: cause, Remedy: remedy, Repair: repairShortage(e, b),
	}}
}

// by names the latest writer after a lead-in, or is "" if there is none.
func by(lead string, writers Writers) string {
	if writers.Latest() == "" {
		return ""
	}
	return lead + writers.Latest()
}

func firstUnready(groups []PodGroup) *Pod {
	pod, _ := find(PodsOf(groups...), (*Pod).IsUnready)
	return pod
}

// isFirstInstall reports whether the app has never served, so that nobody is
// harmed by its not serving yet. A Service from before the release means a
// migration, not an install.
func isFirstInstall(e *evidence) bool {
	if !e.status.FirstRevision || e.history.served {
		return false
	}
	if stable := e.workload(RoleStable); stable != nil && stable.RolledOut {
		return false
	}
	if slices.ContainsFunc(e.status.ReplacedWorkloads, func(w *Workload) bool { return w.Ready.IsPositive() }) {
		return false
	}
	spread := installSpread
	if canary := e.workload(RoleCanary); (canary != nil && canary.RolledOut) ||
		slices.ContainsFunc(e.status.ReplacedWorkloads, func(w *Workload) bool { return w.RolledOut }) {
		spread = tightInstallSpread
	}
	return !slices.ContainsFunc(e.backends, func(b Backend) bool {
		return e.isAppService(b) && e.release.Created.Sub(b.service.Created) > spread
	})
}

// isAutoscaledToZero reports whether an autoscaler has scaled a backend to zero, and
// will scale it up when a request comes.
func isAutoscaledToZero(e *evidence, b Backend) bool {
	if e.status.ScalesToZero && b.Role != RoleCanary && !e.release.Stable.Desired.known {
		// Replicas are unknown, so it may be scaled to zero. The gap is reported elsewhere.
		return true
	}
	if b.Role != RoleStable || !b.Desired.IsKnownZero() || len(b.workloads) == 0 {
		return false
	}
	return isScaledByKEDA(e, b) && pausedScaler(e, b) == nil
}

func isScaledByKEDA(e *evidence, b Backend) bool {
	return e.status.ScalesToZero || strings.HasPrefix(b.workloads[0].ScaledBy.Latest(), "keda")
}

// pausedScaler finds the ScaledObject that will not scale a backend up, whatever comes.
func pausedScaler(e *evidence, b Backend) *Scaler {
	target := b.workloads[0].Ref
	if e.status.OwnsReplicaSets {
		target = e.release.Ref
	}
	scalers, _ := List[*Scaler](e.read.BestEffort(), target.QueryInNamespace(KindScaledObject, LeadsTo(target)))
	paused, _ := find(scalers, func(s *Scaler) bool { return s.PausedBy != "" })
	return paused
}

// unverifiedWeights finds a stable side that has been emptied while the load balancer may still use it.
func unverifiedWeights(e *evidence) []finding {
	r := e.release
	if !e.status.Unverified || !r.Stable.Ready.IsKnownZero() || len(r.Routes) == 0 {
		return nil
	}
	return []finding{{Hazard: Hazard{
		Code: EmptyBackend, Severity: Warning, Object: e.status.Stable.Service, Brief: "old weights may lead to no pods",
		Message: "the stable side has no ready pods, and the load balancer may still send it traffic",
		Cause:   fmt.Sprintf("The controller has not verified that it has taken the weights of %s", r.Routes[0].Object),
		Remedy:  fmt.Sprintf("Read the Events of %s. Until the weights are verified, set dynamicStableScale: false", r.Routes[0].Object),
	}}}
}
