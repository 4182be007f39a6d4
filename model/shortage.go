package model

import (
	"fmt"
	"maps"
	"slices"
)

// explainShortage says why a backend lacks ready pods, and what would help.
func explainShortage(e *evidence, b Backend) (cause, remedy string) {
	switch {
	case b.Problem != "":
		return b.Object.String() + " " + b.Problem, "Point the route at a Service and port that exist"
	case len(b.workloads) == 0:
		return explainSelector(e, b)
	case b.Desired.IsKnownZero():
		return explainZeroReplicas(e, b)
	}
	if w, found := find(b.workloads, func(w *ownWorkload) bool { return w.Failure != "" }); found {
		return cannotCreatePods(w)
	}
	w, _ := find(b.workloads, func(w *ownWorkload) bool { return firstUnready(w.groups) != nil })
	if w != nil {
		return explainUnreadyPod(e, w)
	}
	w = b.workloads[0]
	if port, lost := unresolvedPort(b, w.Template); lost {
		return fmt.Sprintf("Port %d of %s has targetPort %s, and %s %s has no container port of that name", port.Port, b.Object, port.Target, w.Kind, w.Name),
			fmt.Sprintf("Name the container port %s again", port.Target)
	}
	if ready := readyPods(b); b.service != nil && ready > b.Ready.value {
		return fmt.Sprintf("%d of its pods are ready, and the EndpointSlices of %s lag behind them", ready, b.Object),
			"Check that kube-controller-manager runs and keeps up, since it writes the slices"
	}
	return "", fmt.Sprintf("Get the pods of %s %s ready", w.Kind, w.Name)
}

func readyPods(b Backend) (ready int) {
	for _, pod := range PodsOf(b.Groups...) {
		if pod.Ready && b.selector.Selects(pod.Labels) {
			ready++
		}
	}
	return ready
}

// explainSelector is for a backend that selects none of the release's workloads.
func explainSelector(e *evidence, b Backend) (cause, remedy string) {
	if subset := b.subset; subset != nil && subset.Object != nil {
		return fmt.Sprintf("Subset %s of %s selects %s%s, which matches no workload of this release",
			subset.Name, subset.Object.Ref, subset.Labels, by(", set by ", subset.Writers)), "Point the subset at pods that are ready"
	}
	remedy = "Point " + b.Object.String() + " at pods that are ready"
	if b.service == nil || len(b.service.Selector) == 0 {
		return "", remedy
	}
	role := RoleStable
	if b.Role == RoleCanary {
		role = RoleCanary
	}
	if w := e.workload(role); w != nil && w.Ready.IsPositive() && len(w.Selector) > 0 {
		remedy = fmt.Sprintf("Make %s select %s, the labels of the pods of %s", b.Object, w.Selector, w.Ref)
	}
	return fmt.Sprintf("Its selector %s%s matches no workload of this release", b.service.Selector, by(", set by ", b.service.SelectorBy)), remedy
}

func explainZeroReplicas(e *evidence, b Backend) (cause, remedy string) {
	w, release := b.workloads[0], e.release.Ref
	if isScaledByKEDA(e, b) && b.Role != RoleCanary {
		if scaler := pausedScaler(e, b); scaler != nil {
			return scaler.String() + " is paused, so it holds the app at 0", fmt.Sprintf("Remove the annotation %s from %s", scaler.PausedBy, scaler.Ref)
		}
	}
	switch pin := e.status.PinLabel; {
	case !e.status.OwnsReplicaSets:
	case e.status.Size.IsKnownZero() && selectsOriginalButForPin(e, b):
		return fmt.Sprintf("%s has replicas: 0, and the hash in the selector of %s keeps out the Deployment's pods", release, b.Object),
			fmt.Sprintf("Run `signalbox eject %s -n %s`, or delete the Rollout and remove %s from the selector", release.Name, release.Namespace, pin)
	case e.status.Size.IsKnownZero():
		return release.String() + " has replicas: 0", "Set the replicas of " + release.String()
	case e.status.Suspended:
		return release.String() + " is paused, so its pods are never started", "Resume " + release.String()
	}
	return fmt.Sprintf("%s %s was scaled to 0%s", w.Kind, w.Name, by(" by ", w.ScaledBy)),
		fmt.Sprintf("Scale %s %s up and stop whatever resets its replicas", w.Kind, w.Name)
}

func selectsOriginalButForPin(e *evidence, b Backend) bool {
	selector := maps.Clone(b.selector)
	delete(selector, e.status.PinLabel)
	return slices.ContainsFunc(e.status.ReplacedWorkloads, func(w *Workload) bool { return w.Ready.IsPositive() && selector.Selects(w.Template.Labels) })
}

func cannotCreatePods(w *ownWorkload) (cause, remedy string) {
	return fmt.Sprintf("%s %s cannot create pods: %s", w.Kind, w.Name, w.Failure), "Change the pod template, or the quota or policy that refuses it"
}

func explainUnreadyPod(e *evidence, w *ownWorkload) (cause, remedy string) {
	pod := firstUnready(w.groups)
	cause, remedy = fmt.Sprintf("Pod %s is not ready: %s", pod.Name, pod.Why()), fmt.Sprintf("Get the pods of %s %s ready", w.Kind, w.Name)
	restart, canary := e.status.RestartAt, e.workload(RoleCanary)
	switch {
	case !restart.IsZero() && !pod.Created.Before(restart) && pod.Created.Sub(restart) < podStartupTime && !pod.failing():
		return cause + "; it replaces one that a restart evicted", "Wait for it. Before the next restart, set 2 replicas or more"
	case w.role == RoleStable && canary != nil && !e.status.OwnsReplicaSets && !e.status.Lifecycle.InFlight() &&
		e.status.Lifecycle != Failed && !slices.Equal(canary.Template.Images, w.Template.Images):
		return cause + fmt.Sprintf("; %s has a new revision, which the controller will not start until %s is ready", canary.Ref, w.Name),
			"If that revision is the fix, set skipAnalysis: true until it is promoted"
	default:
		return cause, remedy
	}
}

func unresolvedPort(b Backend, template Template) (ServicePort, bool) {
	if b.service == nil {
		return ServicePort{}, false
	}
	return find(b.service.Ports, func(port ServicePort) bool { return (b.port == "" || port.is(b.port)) && !port.ResolvesOn(template) })
}
