package model

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// State is signalbox's word for a release, the same for every controller. The
// values are public interface.
type State string

// The states.
const (
	StateHarming     State = "harming"
	StateWaiting     State = "waiting"
	StateFailed      State = "failed"
	StateUnknown     State = "unknown"
	StateProgressing State = "progressing"
	StateIdle        State = "idle"
)

func (s State) urgency() int {
	return slices.Index([]State{StateHarming, StateWaiting, StateFailed, StateUnknown, StateProgressing, StateIdle}, s)
}

// ID identifies a release among those of several clusters.
type ID struct {
	// Context is the kubeconfig context of its cluster. It is "" where a file does not say.
	Context string `json:"context,omitempty"`
	Ref
}

// Compare orders IDs by reference, so that one app's releases in several clusters are adjacent.
func (id ID) Compare(other ID) int {
	return cmp.Or(id.Ref.Compare(other.Ref), strings.Compare(id.Context, other.Context))
}

// Release is a Canary or Rollout, joined to its routes and its ready pods.
//
// Its JSON tags, and those of the types in it, are the format of a recording: never rename
// one. Tag a field "-" if it could hold a secret.
type Release struct {
	Meta
	Context string `json:"context,omitempty"`
	Reported
	// State is signalbox's own summary, whereas Phase is the controller's.
	State State `json:"state,omitempty"`
	// Summary says in one sentence why it is in that state, and Since from when.
	// Since is zero if that is unknown or of no interest.
	Summary string    `json:"summary,omitempty"`
	Since   time.Time `json:"since,omitzero"`

	// Controller is nil if it is not known.
	Controller *Controller `json:"controller,omitempty"`
	// Template is the newest revision's; its digest is empty if it is unknown.
	Template Template `json:"template,omitzero"`
	Origin   Origin   `json:"origin,omitzero"`
	// SuspendedDeliveries are those that signalbox has suspended for this release.
	SuspendedDeliveries []Ref `json:"suspendedDeliveries,omitempty"`

	// Share is what the router sends to the canary. If ShareOf is set, it is a
	// share of only the requests that match that condition.
	Share   Percent `json:"share,omitzero"`
	ShareOf string  `json:"shareOf,omitempty"`
	// Size is the number of pods that it takes to serve all the traffic.
	Size   Count `json:"size,omitzero"`
	Stable Side  `json:"stable,omitzero"`
	Canary Side  `json:"canary,omitzero"`

	// Step is the step under way, from 1. It is 0 if none is.
	Step  int    `json:"step,omitempty"`
	Steps []Step `json:"steps,omitempty"`
	// ReplicaSets is the ReplicaSets of the revisions that are kept, newest first.
	ReplicaSets []*Workload `json:"history,omitempty"`
	Routes      []Route     `json:"routes,omitempty"`
	// Bypasses are the routes that reach its pods beside the split.
	Bypasses []Route `json:"bypasses,omitempty"`
	// Preview is the Service at which a blue/green release's new pods can be tried, or nil.
	Preview *Backend `json:"preview,omitempty"`
	Hazards []Hazard `json:"hazards,omitempty"`
	// Unknown lists the gaps that make the release's state uncertain.
	Unknown []Gap `json:"unknown,omitempty"`
	// NotChecked lists the gaps in evidence that its state does not depend on.
	NotChecked []Gap `json:"notChecked,omitempty"`

	// Traffic changes every few seconds, so a recording may store it apart.
	Traffic Measured `json:"traffic,omitzero"`

	// Changes and Events come oldest first. [Release.Timeline] merges them. A recording
	// stores these two and Samples apart, as differences.
	Changes []Change `json:"-"`
	Events  []*Event `json:"-"`
	// Exported is what an exporter saw before the watch began, oldest first. Recordings leave it out.
	Exported []TimelineEntry `json:"-"`
	// Samples are the moments at which share or readiness changed, oldest first.
	Samples []Sample `json:"-"`
	// Polled is for the screens, and gives a loadtester's gates their state. Recordings leave it out.
	Polled Polled `json:"-"`
}

// ID identifies the release.
func (r *Release) ID() ID { return ID{r.Context, r.Ref} }

// Revision identifies the pod template being released, or is "" if unknown.
func (r *Release) Revision() string { return r.Template.Revision() }

// Brief is Summary, shortened for a list if it can be.
func (r *Release) Brief() string {
	if r.SummaryIsHazard() {
		return cmp.Or(r.Hazards[0].Brief, r.Summary)
	}
	return r.Summary
}

// SummaryIsHazard reports whether Summary is the first hazard's message. In the other
// states, the reason for the state matters more than a warning.
func (r *Release) SummaryIsHazard() bool {
	return len(r.Hazards) > 0 && (r.State == StateHarming || r.State == StateIdle || r.State == StateProgressing)
}

// Harming reports whether a critical hazard is active.
func (r *Release) Harming() bool {
	return slices.ContainsFunc(r.Hazards, func(h Hazard) bool { return h.Severity == Critical })
}

// IsCurrent is false while any of the release's evidence is stale or still being listed.
func (r *Release) IsCurrent() bool {
	return !hasCause(r.Unknown, CauseStale) && !hasCause(r.Unknown, CauseSyncing)
}

// StableShare is what the stable side gets of the requests that Share is a part of.
func (r *Release) StableShare() (share Percent) {
	for _, route := range r.Routes {
		if r.Share.known && route.Selective == (r.ShareOf != "") && route.CanaryShare() == r.Share {
			stable := route.sumFor(RoleStable, func(b Backend) Percent { return b.Share })
			if !stable.known {
				return stable
			}
			share = Known(max(share.value, stable.value))
		}
	}
	return share
}

// WaitingAt returns the gate at which the release waits.
func (r *Release) WaitingAt() (Gate, bool) {
	return find(r.Gates, func(g Gate) bool { return g.Waiting })
}

// CanaryRouted reports whether any route sends or mirrors requests to the canary.
func (r *Release) CanaryRouted() bool { return slices.ContainsFunc(r.Routes, Route.ReachesCanary) }

// PodGroups lists each group of the release's pods once: the canary's, the stable
// side's, then any other that a route leads to.
func (r *Release) PodGroups() []PodGroup {
	groups := slices.Concat(r.Canary.Groups, r.Stable.Groups)
	for _, route := range r.Routes {
		for _, backend := range route.Backends {
			groups = append(groups, backend.Groups...)
		}
	}
	return appendNew(nil, groups, func(a, b PodGroup) bool { return a.Owner == b.Owner })
}

// Pod is nil unless ref is one of the release's pods.
func (r *Release) Pod(ref Ref) *Pod {
	pod, _ := find(PodsOf(r.PodGroups()...), func(pod *Pod) bool { return pod.Ref == ref })
	return pod
}

// Side is the stable or the canary half of a release.
type Side struct {
	Workload Ref        `json:"workload,omitzero"`
	Images   []string   `json:"images,omitempty"`
	Groups   []PodGroup `json:"groups,omitempty"`
	// Changed is when its endpoints last changed; zero if the cluster does not say.
	Changed time.Time `json:"changed,omitzero"`
	Readiness
}

// PodGroup is the pods of one ReplicaSet or DaemonSet.
type PodGroup struct {
	Owner  Ref      `json:"owner,omitzero"`
	Images []string `json:"images,omitempty"`
	Readiness
	// Pods is empty, and PodsKnown false, if pods cannot be read.
	Pods      []*Pod `json:"pods,omitempty"`
	PodsKnown bool   `json:"podsKnown,omitempty"`
}

// PodsOf lists the pods of some groups.
func PodsOf(groups ...PodGroup) []*Pod {
	var pods []*Pod
	for _, group := range groups {
		pods = append(pods, group.Pods...)
	}
	return pods
}

// Readiness compares the pods that are ready with those there should be.
type Readiness struct {
	Ready   Count `json:"ready,omitzero"`
	Desired Count `json:"desired,omitzero"`
	// Needed is how many pods the share of traffic calls for.
	Needed Count `json:"needed,omitzero"`
}

// Wanted is Desired, or Needed where traffic calls for more.
func (r Readiness) Wanted() Count {
	if r.Needed.IsPositive() && (!r.Desired.known || r.Needed.value > r.Desired.value) {
		return r.Needed
	}
	return r.Desired
}

// HasTooFewReady reports whether fewer pods are known to be ready than are wanted.
func (r Readiness) HasTooFewReady() bool {
	wanted := r.Wanted()
	return r.Ready.known && wanted.known && r.Ready.value < wanted.value
}

// Fraction reads ready/wanted, as in "0/2" or "?/4".
func (r Readiness) Fraction() string { return r.Ready.String() + "/" + r.Wanted().String() }
