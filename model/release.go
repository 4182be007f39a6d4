package model

import (
	"cmp"
	"slices"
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
	return cmp.Or(id.Ref.Compare(other.Ref), cmp.Compare(id.Context, other.Context))
}

// Release is a Canary or Rollout, joined to its routes and its ready pods.
type Release struct {
	Meta
	Context string
	Reported
	State State
	// Summary says in one sentence why it is in that state, and Since from when.
	// Since is zero if that is unknown or of no interest.
	Summary string
	Since   time.Time

	// Controller is nil if it is not known.
	Controller *Controller
	// Template is the newest revision's; its digest is empty if it is unknown.
	Template Template

	// Share is what the router sends to the canary. If ShareOf is set, it is a
	// share of only the requests that match that condition.
	Share   Percent
	ShareOf string
	// Size is the number of pods that carry all the traffic.
	Size           Count
	Stable, Canary Side

	// Step is the step under way, from 1. It is 0 if none is.
	Step  int
	Steps []Step
	// History is the ReplicaSets of the revisions that are kept, newest first.
	History []*Workload
	Routes  []Route
	Hazards []Hazard
	// Unknown lists the gaps that keep the release from being judged.
	Unknown []Gap

	// Changes and Events come oldest first. [Release.Timeline] merges them.
	Changes []Change
	Events  []*Event
	// Samples are the moments at which share or readiness changed, oldest first.
	Samples []Sample
}

// ID identifies the release.
func (r *Release) ID() ID { return ID{r.Context, r.Ref} }

// Revision identifies the pod template being released, or is "" if unknown.
func (r *Release) Revision() string { return r.Template.Revision() }

// SummaryIsHazard reports whether Summary is the message of the first hazard.
func (r *Release) SummaryIsHazard() bool {
	return len(r.Hazards) > 0 && (r.State == StateHarming || r.State == StateIdle || r.State == StateProgressing)
}

// Brief is Summary, shortened for a list if it can be.
func (r *Release) Brief() string {
	if r.SummaryIsHazard() && r.Hazards[0].Brief != "" {
		return r.Hazards[0].Brief
	}
	return r.Summary
}

// Harming reports whether a critical hazard is active.
func (r *Release) Harming() bool {
	return slices.ContainsFunc(r.Hazards, func(h Hazard) bool { return h.Severity == Critical })
}

// WaitingAt returns the gate that holds the release up.
func (r *Release) WaitingAt() (Gate, bool) {
	for _, gate := range r.Gates {
		if gate.Waiting {
			return gate, true
		}
	}
	return Gate{}, false
}

// Side is the stable or the canary half of a release.
type Side struct {
	Workload Ref
	Images   []string
	Groups   []PodGroup
	// Changed is when its endpoints last changed; zero if the cluster does not say.
	Changed time.Time
	Readiness
}

// Readiness compares the pods that are ready with those there should be.
type Readiness struct {
	Ready   Count
	Desired Count
	// Needed is how many pods the share of traffic calls for.
	Needed Count
}

// Wanted is Desired, or Needed where traffic calls for more.
func (r Readiness) Wanted() Count {
	if r.Needed.IsPositive() && (!r.Desired.known || r.Needed.value > r.Desired.value) {
		return r.Needed
	}
	return r.Desired
}

// Short reports whether fewer pods are known to be ready than are wanted.
func (r Readiness) Short() bool {
	wanted := r.Wanted()
	return r.Ready.known && wanted.known && r.Ready.value < wanted.value
}

// Fraction reads ready/wanted, as in "0/2" or "?/4".
func (r Readiness) Fraction() string { return r.Ready.String() + "/" + r.Wanted().String() }
