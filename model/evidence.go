package model

import "slices"

// evidence is all that one evaluation knows of a release. A [builder] fills it in, and the
// hazard rules and the summary read it.
type evidence struct {
	read Reader
	clock
	// history is a copy, so nothing that is done to it outlasts the evaluation.
	history history

	release   *Release
	status    ControllerStatus
	workloads []*ownWorkload
	// appService is the Service that clients call, or nil if the release names none.
	appService *Backend
	// backends holds every backend whose Service exists, routed or not.
	backends       []Backend
	missingRouters []Ref
	// weight is the share that the split's weights give the canary, whether or not it gets that.
	weight Percent
	// templateOwner is the object that a commit has to change. delivery delivers it, and may be nil.
	templateOwner *Meta
	delivery      *Delivery
	// counts is nil unless requests have been measured.
	counts *sideCounts
	// byPods is set if traffic divides by pod count, and not by weights.
	byPods bool
}

// ownWorkload is one of the release's workloads, with its pods.
type ownWorkload struct {
	*Workload
	role   Role
	groups []PodGroup
}

// workload is nil if no workload has the role.
func (e *evidence) workload(role Role) *ownWorkload {
	w, _ := find(e.workloads, func(w *ownWorkload) bool { return w.role == role })
	return w
}

// withReader is a copy that reads another way.
func (e *evidence) withReader(read Reader) *evidence {
	other := *e
	other.read = read
	return &other
}

func (e *evidence) isOneShot() bool { return e.read.view.Mode == OneShot }

func (e *evidence) hasGap(cause Cause) bool { return hasCause(e.read.log.gaps, cause) }

// namedRole is the role that the router or the release gives a target, or "".
func (e *evidence) namedRole(target Target) Role {
	switch {
	case target.Role != "":
		return target.Role
	case e.status.Stable.names(target):
		return RoleStable
	case e.status.Canary.names(target):
		return RoleCanary
	default:
		return ""
	}
}

func (s SideRefs) names(target Target) bool {
	if s.Subset != "" && target.Subset != nil {
		return s.Subset == target.Subset.Name
	}
	return !s.Service.IsZero() && s.Service == target.Service
}

// leadsToRelease reports whether a router's rule has one of the release's backends.
func (e *evidence) leadsToRelease(rule Rule) bool {
	return slices.ContainsFunc(rule.Targets, func(target Target) bool {
		return e.namedRole(target) != "" || target.Service == e.status.AppService
	})
}

// isAppService reports whether users reach the app by this backend while the release is idle.
func (e *evidence) isAppService(b Backend) bool {
	return b.Object == e.status.AppService || (e.status.AppService.IsZero() && b.subset != nil && b.Share.IsPositive())
}

// promotionUnfinished is for Flagger under skipAnalysis, which reports success as soon as it
// has given the primary the new template.
func (e *evidence) promotionUnfinished() bool {
	stable := e.workload(RoleStable)
	return e.status.Lifecycle == Succeeded && stable != nil && stable.Kind == KindDeployment && stable.Rolling && !stable.RolledOut
}
