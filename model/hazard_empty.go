package model

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// installSpread is how far apart one install may create its objects.
const installSpread = 2 * time.Second

// emptyBackends finds traffic that is sent to no ready pod.
func (j *join) emptyBackends() []finding {
	if j.entry != nil && j.entry.Ready.IsPositive() {
		j.past.served = true
	}
	if j.firstInstall() {
		return nil
	}
	var found []finding
	for _, route := range j.release.Routes {
		for _, b := range route.Backends {
			if b.Share.IsPositive() && b.Ready.IsZero() && !j.resting(b) {
				found = append(found, j.emptyRouted(route, b))
			}
		}
	}
	if entry := j.entry; entry != nil && entry.service != nil && entry.Ready.IsZero() && !j.resting(*entry) {
		found = append(found, j.empty(*entry, entry.Object.String()+" selects no ready pods"))
	}
	return found
}

func (j *join) emptyRouted(route Route, b Backend) finding {
	traffic := b.Share.String() + "%"
	if route.Selective {
		traffic += " of requests with " + route.Match
	}
	verb := "goes to"
	if b.Mirror {
		verb = "is mirrored to"
	}
	f := j.empty(b, fmt.Sprintf("%s %s %s, which has no ready pods", traffic, verb, b.Name))
	f.Brief = fmt.Sprintf("%s%% %s no ready pods", b.Share, verb)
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
	if b.Role == RoleCanary {
		remedy += ", or roll the release back"
	}
	return finding{Hazard: Hazard{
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
		return cause, "Point " + b.Object.String() + " at pods that are ready"
	}
	p := b.pools[0]
	if b.Desired.IsZero() {
		return fmt.Sprintf("%s %s was scaled to 0%s", p.Kind, p.Name, by(" by ", p.ScaledBy)),
			fmt.Sprintf("Scale %s %s up and stop whatever resets its replicas", p.Kind, p.Name)
	}
	remedy = fmt.Sprintf("Get the pods of %s %s ready", p.Kind, p.Name)
	if pod := firstUnready(b.Groups); pod != nil {
		return fmt.Sprintf("Pod %s is not ready: %s", pod.Name, pod.Why()), remedy
	}
	return "", remedy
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
	if stable := j.pool(RoleStable); stable != nil && stable.Proven {
		return false
	}
	if slices.ContainsFunc(j.claim.Originals, func(w *Workload) bool { return w.Ready.IsPositive() }) {
		return false
	}
	if j.entry == nil || j.entry.service == nil {
		return true
	}
	return j.release.Created.Sub(j.entry.service.Created) <= installSpread
}

// resting reports whether an autoscaler has parked a backend, to wake it when a
// request comes.
func (j *join) resting(b Backend) bool {
	if j.claim.ScalesToZero && b.Role != RoleCanary && !j.release.Stable.Desired.known {
		// It may be, and the unread workload is reported as a gap.
		return true
	}
	if b.Role != RoleStable || !b.Desired.IsZero() || len(b.pools) == 0 {
		return false
	}
	return j.claim.ScalesToZero || strings.HasPrefix(b.pools[0].ScaledBy.Latest(), "keda")
}
