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
	if entry := e.entry; entry != nil && entry.service != nil && entry.Ready.IsKnownZero() && !isAutoscaledToZero(e, *entry) {
		found = append(found, emptyBackend(e, *entry, entry.Object.String()+" selects no ready pods"))
	}
	return found
}

func emptyRoutedBackend(e *evidence, route Route, b Backend) finding {
	f := emptyBackend(e, b, fmt.Sprintf("%s %s, which has no ready pods", route.sends(b), b.Name))
	f.Brief = fmt.Sprintf("%s%% %s no ready pods", b.Share, b.verb())
	if b.Role == RoleCanary && b.Desired.IsKnownZero() && e.status.Lifecycle != LifecycleUnknown && !e.status.Lifecycle.InFlight() {
		f.Cause = fmt.Sprintf("No run is under way, yet %s gives it a weight%s", route.Object, by(", set by ", route.source.Writers))
		f.Remedy = fmt.Sprintf("Take %s out of %s, or set its weight to 0", b.Name, route.Object)
	}
	if b.Mirror {
		f.Severity = Warning
	}
	f.Since = latestIfKnown(f.Since, route.source.Object.Changed)
	return f
}

func emptyBackend(e *evidence, b Backend, message string) finding {
	cause, remedy := explainShortage(b)
	switch release := e.release.Ref; {
	case !e.status.OwnsReplicaSets || !b.Desired.IsKnownZero():
	case e.status.Size.IsKnownZero():
		cause, remedy = release.String()+" has replicas: 0", "Set the replicas of "+release.String()
	case e.status.Suspended:
		cause, remedy = release.String()+" is paused, so its pods are never started", "Resume "+release.String()
	}
	if b.Role == RoleCanary {
		remedy += ", or roll the release back"
	}
	explains := []hazardID{{Stalled, e.release.Ref}}
	for _, w := range b.workloads {
		explains = append(explains, hazardID{SecondWriter, w.Ref})
	}
	return finding{explains: explains, Hazard: Hazard{
		Code: EmptyBackend, Severity: Critical, Object: b.Object, Since: b.endpointsChanged,
		Message: message, Cause: cause, Remedy: remedy,
	}}
}

// explainShortage says why a backend lacks ready pods, and what would help.
func explainShortage(b Backend) (cause, remedy string) {
	if b.Problem != "" {
		return b.Object.String() + " " + b.Problem, "Point the route at a Service and port that exist"
	}
	if len(b.workloads) == 0 {
		if b.service != nil && len(b.service.Selector) > 0 {
			cause = fmt.Sprintf("Its selector %s%s matches no workload of this release",
				b.service.Selector, by(", set by ", b.service.SelectorBy))
		}
		if subset := b.subset; subset != nil && subset.Object != nil {
			return fmt.Sprintf("Subset %s of %s selects %s%s, which matches no workload of this release",
				subset.Name, subset.Object.Ref, subset.Labels, by(", set by ", subset.Writers)), "Point the subset at pods that are ready"
		}
		return cause, "Point " + b.Object.String() + " at pods that are ready"
	}
	w := b.workloads[0]
	if b.Desired.IsKnownZero() {
		return fmt.Sprintf("%s %s was scaled to 0%s", w.Kind, w.Name, by(" by ", w.ScaledBy)),
			fmt.Sprintf("Scale %s %s up and stop whatever resets its replicas", w.Kind, w.Name)
	}
	if port, lost := unresolvedPort(b, w.Template); lost && firstUnready(b.Groups) == nil {
		return fmt.Sprintf("Port %d of %s has targetPort %s, and %s %s has no container port of that name", port.Port, b.Object, port.Target, w.Kind, w.Name),
			fmt.Sprintf("Name the container port %s again", port.Target)
	}
	remedy = fmt.Sprintf("Get the pods of %s %s ready", w.Kind, w.Name)
	if pod := firstUnready(b.Groups); pod != nil {
		return fmt.Sprintf("Pod %s is not ready: %s", pod.Name, pod.Why()), remedy
	}
	return "", remedy
}

func unresolvedPort(b Backend, template Template) (ServicePort, bool) {
	if b.service == nil {
		return ServicePort{}, false
	}
	return find(b.service.Ports, func(port ServicePort) bool { return (b.port == "" || port.is(b.port)) && !port.ResolvesOn(template) })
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
		return e.isEntry(b) && e.release.Created.Sub(b.service.Created) > spread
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
	return e.status.ScalesToZero || strings.HasPrefix(b.workloads[0].ScaledBy.Latest(), "keda")
}
