package model

import (
	"fmt"
	"maps"
	"slices"
)

// RepairKind is a write that ends a hazard.
type RepairKind string

// The repairs.
const (
	RestoreSelector   RepairKind = "selector"
	RestoreWeights    RepairKind = "weights"
	ScaleUp           RepairKind = "replicas"
	ReplacePods       RepairKind = "pods"
	CloseGate         RepairKind = "gate"
	UnsetSkipAnalysis RepairKind = "skipAnalysis"
)

// Repair is the mechanical part of a remedy.
type Repair struct {
	Kind RepairKind
	// Object is what is written, at the version that was evaluated. For pods it is their workload.
	Object *Meta
	// Field is what changes in Object, and Writers own it now.
	Field   Field
	Writers Writers
	// Futile says why the write would not help, or is "".
	Futile string

	// Selector picks the pods that are to answer, which must all be of Groups. With a Subset,
	// only the hash under PinLabel is written.
	Selector         Labels
	Subset, PinLabel string
	Groups           []PodGroup
	// Weight is the canary's percentage, between the two sides as the router names them.
	Weight         int
	Stable, Canary SideRefs
	// Replicas is unknown if the cluster no longer says how many there were.
	Replicas Count
	// Role is the side that is scaled, or whose pods are replaced.
	Role Role
	Gate GateType
}

// Same reports whether two repairs write the same value to the same place. other may be nil.
func (r *Repair) Same(other *Repair) bool {
	return other != nil && r.Kind == other.Kind && r.Object.Ref == other.Object.Ref && r.Object.UID == other.Object.UID && r.Subset == other.Subset &&
		maps.Equal(r.Selector, other.Selector) && r.Weight == other.Weight && r.Replicas == other.Replicas && r.Gate == other.Gate
}

// Helps reports whether there is a repair, and nothing is known against it.
func (r *Repair) Helps() bool { return r != nil && r.Futile == "" }

// Repairable picks the hazard to repair, among those with a code or, for "", among all. A warning
// never comes before a critical hazard, even one whose repair would not help.
func (r *Release) Repairable(code Code) (chosen Hazard, found bool) {
	for _, h := range r.Hazards {
		if h.Repair == nil || code != "" && h.Code != code {
			continue
		}
		if !found || h.Severity == chosen.Severity && h.Repair.Helps() && !chosen.Repair.Helps() {
			chosen, found = h, true
		}
	}
	return chosen, found
}

// offerRepairs names the command in each remedy that it carries out.
func offerRepairs(r *Release) {
	first, _ := r.Repairable("")
	for i := range r.Hazards {
		h, target, flag := &r.Hazards[i], r.Ref, ""
		if !h.Repair.Helps() {
			continue
		}
		if target.IsZero() {
			target = h.Object
		}
		if !h.Repair.Same(first.Repair) {
			flag = " --hazard " + string(h.Code)
		}
		h.Remedy += fmt.Sprintf("; `signalbox fix %s -n %s%s` %s", target.Name, target.Namespace, flag, h.Repair.does())
	}
}

// does ends the sentence that offerRepairs adds to a remedy. "does too" follows a remedy that already names
// a command with the same effect.
func (r *Repair) does() string {
	return map[RepairKind]string{
		RestoreSelector: "corrects the selector", RestoreWeights: "restores the weights", ScaleUp: "scales it up",
		ReplacePods: "replaces those that crash", CloseGate: "closes it", UnsetSkipAnalysis: "does too",
	}[r.Kind]
}

// isSettled is false while a take-over or a removal moves selectors and replicas on purpose.
func isSettled(e *evidence) bool {
	return !slices.Contains([]Lifecycle{LifecycleUnknown, Initializing, Terminating}, e.status.Lifecycle) &&
		!e.release.Migrating && e.release.Migration == nil
}

// repairShortage is the repair for a backend that lacks ready pods, or nil.
func repairShortage(e *evidence, b Backend) *Repair {
	if !isSettled(e) || b.Problem != "" {
		return nil
	}
	if repair := repairSelector(e, b); repair != nil && !slices.ContainsFunc(b.workloads, func(w *ownWorkload) bool { return repair.Selector.Selects(w.Template.Labels) }) {
		return repair
	}
	if len(b.workloads) > 0 && b.Desired.IsKnownZero() {
		return repairReplicas(e, b)
	}
	for _, w := range b.workloads {
		if repair := repairPods(w); repair != nil {
			return repair
		}
	}
	return nil
}

func repairReplicas(e *evidence, b Backend) *Repair {
	w, status := b.workloads[0], &e.status
	if w.Kind == KindDaemonSet || w.role == RoleOther || status.ScaledElsewhere {
		return nil
	}
	repair := &Repair{Kind: ScaleUp, Object: &w.Meta, Field: ReplicasField(), Writers: w.ScaledBy, Role: w.role}
	if e.release.Size.IsPositive() {
		repair.Replicas = e.release.Size
	}
	switch {
	case !status.OwnsReplicaSets:
		if w.role == RoleCanary && status.Lifecycle != Running {
			repair.Futile = "the controller keeps " + w.String() + " at 0 outside a run, and would scale it down again"
		}
	case status.Suspended, status.Size.IsKnownZero() && selectsOriginalButForPin(e, b):
		// The Rollout is paused by hand, or it is at 0 while the Deployment that it replaces has ready pods
		// that only the pin hides. Scaling is not the repair for either.
		return nil
	case status.Size.IsKnownZero():
		repair.Object, repair.Field.APIVersion, repair.Writers = &e.release.Meta, "", status.ScaledBy
	case status.Control.Inactive == "":
		repair.Futile = "the controller sets the replicas of " + w.String() + ", and would scale it down again"
	}
	if writer := repair.Writers.Latest(); isAutoscaler(writer) || w.role != RoleCanary && status.ScalesToZero {
		repair.Futile = "an autoscaler holds " + repair.Object.String() + " at 0, and would scale it down again"
	}
	return repair
}

// repairPods is nil unless a pod crashes, or cannot start.
func repairPods(w *ownWorkload) *Repair {
	repair, pods := &Repair{Kind: ReplacePods, Object: &w.Meta, Groups: w.groups, Role: w.role}, PodsOf(w.groups...)
	stuck, cannotStart := find(pods, (*Pod).CannotStart)
	switch {
	case w.role == RoleOther:
		return nil
	case cannotStart:
		repair.Futile = fmt.Sprintf("pod %s cannot start, and nor could a new one: %s", stuck.Name, stuck.Why())
	case !slices.ContainsFunc(pods, (*Pod).Crashes):
		return nil
	case w.Failure != "":
		repair.Futile, _ = cannotCreatePods(w)
	}
	return repair
}

// Crashes reports whether a container of the pod starts, and then ends.
func (p *Pod) Crashes() bool { return p.isUnreadyFor("CrashLoopBackOff", "Error", "OOMKilled") }

// CannotStart reports whether the pod lacks something that any pod of its template would.
func (p *Pod) CannotStart() bool {
	return p.isUnreadyFor("ImagePullBackOff", "ErrImagePull", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError", "Unschedulable")
}

func (p *Pod) isUnreadyFor(reasons ...string) bool {
	return p.IsUnready() && slices.ContainsFunc(reasons, func(reason string) bool { return p.Reason == reason || p.Reason == "Init:"+reason })
}
