package model

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// How far apart one install may create its objects: with sync waves or a slow API
// server, and when a workload that has rolled out may have been serving in between.
const (
	installSpread      = time.Minute
	tightInstallSpread = 2 * time.Second
)

// emptyBackends finds traffic that is sent to no ready pod.
func (j *join) emptyBackends() []finding {
	if j.firstInstall() {
		return nil
	}
	var found []finding
	for _, route := range j.release.Routes {
		for _, b := range route.Backends {
			if b.Share.IsPositive() && b.Ready.IsKnownZero() && b.Problem == "" && !j.resting(b) {
				found = append(found, j.emptyRouted(route, b))
			}
		}
	}
	if entry := j.entry; entry != nil && entry.service != nil && entry.Ready.IsKnownZero() && !j.resting(*entry) {
		found = append(found, j.empty(*entry, entry.Object.String()+" selects no ready pods"))
	}
	return found
}

func (j *join) emptyRouted(route Route, b Backend) finding {
	f := j.empty(b, fmt.Sprintf("%s %s, which has no ready pods", route.sends(b), b.Name))
	f.Brief = fmt.Sprintf("%s%% %s no ready pods", b.Share, b.verb())
	if b.Role == RoleCanary && b.Desired.IsKnownZero() && j.claim.Lifecycle != LifecycleUnknown && !j.claim.Lifecycle.InFlight() {
		f.Cause = fmt.Sprintf("No release is under way, yet %s gives it a weight%s", route.Object, by(", set by ", route.source.Writers))
		f.Remedy = fmt.Sprintf("Take %s out of %s, or set its weight to 0", b.Name, route.Object)
	}
	if b.Mirror {
		f.Severity = Warning
	}
	if !f.Since.IsZero() {
		f.Since = latest(f.Since, route.source.Object.Changed)
	}
	return f
}

func (j *join) empty(b Backend, message string) finding {
	cause, remedy := explainShortage(b)
	switch release := j.release.Ref; {
	case !j.claim.OwnsReplicaSets || !b.Desired.IsKnownZero():
	case j.claim.Size.IsKnownZero():
		cause, remedy = release.String()+" has replicas: 0", "Set the replicas of "+release.String()
	case j.claim.Suspended:
		cause, remedy = release.String()+" is paused, so its pods are never started", "Resume "+release.String()
	}
	if b.Role == RoleCanary {
		remedy += ", or roll the release back"
	}
	explains := []hazardID{{Stalled, j.release.Ref}}
	for _, p := range b.pools {
		explains = append(explains, hazardID{SecondWriter, p.Ref})
	}
	return finding{explains: explains, Hazard: Hazard{
		Code: EmptyBackend, Severity: Critical, Object: b.Object, Since: b.changed,
		Message: message, Cause: cause, Remedy: remedy,
	}}
}

// explainShortage says why a backend lacks ready pods, and what would help.
func explainShortage(b Backend) (cause, remedy string) {
	if b.Problem != "" {
		return b.Object.String() + " " + b.Problem, "Point the route at a Service and port that exist"
	}
	if len(b.pools) == 0 {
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
	p := b.pools[0]
	if b.Desired.IsKnownZero() {
		return fmt.Sprintf("%s %s was scaled to 0%s", p.Kind, p.Name, by(" by ", p.ScaledBy)),
			fmt.Sprintf("Scale %s %s up and stop whatever resets its replicas", p.Kind, p.Name)
	}
	if port, lost := unresolvedPort(b, p.Template); lost && firstUnready(b.Groups) == nil {
		return fmt.Sprintf("Port %d of %s has targetPort %s, and %s %s has no container port of that name", port.Port, b.Object, port.Target, p.Kind, p.Name),
			fmt.Sprintf("Name the container port %s again", port.Target)
	}
	remedy = fmt.Sprintf("Get the pods of %s %s ready", p.Kind, p.Name)
	if pod := firstUnready(b.Groups); pod != nil {
		return fmt.Sprintf("Pod %s is not ready: %s", pod.Name, pod.Why()), remedy
	}
	return "", remedy
}

func unresolvedPort(b Backend, template Template) (ServicePort, bool) {
	if b.service != nil {
		for _, port := range b.service.Ports {
			if (b.port == "" || port.is(b.port)) && !port.ResolvesOn(template) {
				return port, true
			}
		}
	}
	return ServicePort{}, false
}

func by(lead string, writers Writers) string {
	if writers.Latest() == "" {
		return ""
	}
	return lead + writers.Latest()
}

func firstUnready(groups []PodGroup) *Pod {
	for _, group := range groups {
		for _, pod := range group.Pods {
			if !pod.Ready && !pod.Deleting {
				return pod
			}
		}
	}
	return nil
}

// firstInstall reports whether the app has never served, so that nobody is
// harmed by its not serving yet. A Service from before the release means a
// migration, not an install.
func (j *join) firstInstall() bool {
	if !j.claim.FirstRevision || j.past.served {
		return false
	}
	if stable := j.pool(RoleStable); stable != nil && stable.RolledOut {
		return false
	}
	if slices.ContainsFunc(j.claim.ReplacedWorkloads, func(w *Workload) bool { return w.Ready.IsPositive() }) {
		return false
	}
	spread := installSpread
	if canary := j.pool(RoleCanary); (canary != nil && canary.RolledOut) ||
		slices.ContainsFunc(j.claim.ReplacedWorkloads, func(w *Workload) bool { return w.RolledOut }) {
		spread = tightInstallSpread
	}
	return !slices.ContainsFunc(j.resolved, func(b Backend) bool {
		return j.fronts(b) && j.release.Created.Sub(b.service.Created) > spread
	})
}

// noteServing remembers that the app has served, after which no gap is a first install.
func (j *join) noteServing() {
	j.past.served = j.past.served || slices.ContainsFunc(j.resolved, func(b Backend) bool { return j.fronts(b) && b.Ready.IsPositive() })
}

// fronts reports whether users reach the app by this backend while it is idle.
func (j *join) fronts(b Backend) bool {
	return b.Object == j.claim.Entry || (j.claim.Entry.IsZero() && b.subset != nil && b.Share.IsPositive())
}

// resting reports whether an autoscaler has parked a backend, to wake it when a
// request comes.
func (j *join) resting(b Backend) bool {
	if j.claim.ScalesToZero && b.Role != RoleCanary && !j.release.Stable.Desired.known {
		// It may be, and the unread workload is reported as a gap.
		return true
	}
	if b.Role != RoleStable || !b.Desired.IsKnownZero() || len(b.pools) == 0 {
		return false
	}
	return j.claim.ScalesToZero || strings.HasPrefix(b.pools[0].ScaledBy.Latest(), "keda")
}
