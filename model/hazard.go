package model

import "time"

// Grace is how long two watches may disagree before a hazard is raised.
const Grace = 2 * time.Second

// Code names a kind of hazard. The values are public interface.
type Code string

// The hazard codes.
const (
	EmptyBackend     Code = "empty-backend"
	GateLeftOpen     Code = "gate-left-open"
	UnreliableGate   Code = "unreliable-gate"
	UngatedRevision  Code = "ungated-revision"
	IgnoredStop      Code = "ignored-stop"
	ThinBackend      Code = "thin-backend"
	BrokenReference  Code = "broken-reference"
	EmptySibling     Code = "empty-sibling"
	StalePin         Code = "stale-pin"
	Bypass           Code = "bypass"
	Flapping         Code = "flapping"
	SecondWriter     Code = "second-writer"
	WeightDrift      Code = "weight-drift"
	LeftoverWorkload Code = "leftover-workload"
	Stalled          Code = "stalled"
	UnsafeAdoption   Code = "unsafe-adoption"
	UnsafeRemoval    Code = "unsafe-removal"
	NoEntry          Code = "no-entry"
	ForeignPods      Code = "foreign-pods"
	FailingBackend   Code = "failing-backend"
	ShareMismatch    Code = "share-mismatch"
	DeliveryBlocked  Code = "delivery-blocked"
)

// Codes lists every hazard code.
func Codes() []Code {
	return []Code{
		BrokenReference, Bypass, DeliveryBlocked, EmptyBackend, EmptySibling, FailingBackend, Flapping, ForeignPods, GateLeftOpen, IgnoredStop,
		LeftoverWorkload, NoEntry, SecondWriter, ShareMismatch, StalePin, Stalled, ThinBackend, UngatedRevision, UnreliableGate,
		UnsafeAdoption, UnsafeRemoval, WeightDrift,
	}
}

// NeedsPrometheus reports whether the hazard is found from measured requests.
func (c Code) NeedsPrometheus() bool { return c == FailingBackend || c == ShareMismatch }

// Severity says whether users are being harmed. The values are public interface.
type Severity string

// The severities.
const (
	Critical Severity = "critical"
	Warning  Severity = "warning"
)

// Hazard is something wrong with a release.
type Hazard struct {
	Code     Code     `json:"code,omitempty"`
	Severity Severity `json:"severity,omitempty"`
	Object   Ref      `json:"object,omitzero"`
	// Context is set on a hazard that belongs to no release, in one cluster among several.
	Context string `json:"context,omitempty"`
	// Role is the side that it is about, where a guard needs to know.
	Role Role `json:"role,omitempty"`
	// Since is zero if its start was not watched and the cluster does not say.
	Since time.Time `json:"since,omitzero"`
	// Message says what is wrong, Cause why, if that is known, and Remedy what to
	// do. Each is one sentence without its full stop.
	Message string `json:"message,omitempty"`
	Cause   string `json:"cause,omitempty"`
	Remedy  string `json:"remedy,omitempty"`
	// Brief is Message in about thirty characters, for a list. It may be empty.
	Brief string `json:"brief,omitempty"`
	// Repair is nil unless the remedy is mechanical. InControllerLog is set if the remedy is to read the
	// controller's log. Both need a cluster, so recordings leave them out.
	Repair          *Repair `json:"-"`
	InControllerLog bool    `json:"-"`
}

// SameOccurrence reports whether two hazards are the same one, seen at different times.
func (h Hazard) SameOccurrence(other Hazard) bool {
	return h.id() == other.id() && h.Context == other.Context && h.Since.Equal(other.Since)
}

// HazardSpan is one hazard of a recording, from its beginning to its end.
type HazardSpan struct {
	// Hazard is as it was first seen at its worst severity. Later, its cause tends to
	// describe the recovery.
	Hazard
	// Release is zero for a hazard that belongs to no release.
	Release ID
	// Raised is when it was first shown, which is usually [Grace] after Since.
	Raised time.Time
	// Until is when it ended. It is zero if it outlasted the recording.
	Until time.Time
}

// Start is when the hazard began, or else when it was first shown.
func (s HazardSpan) Start() time.Time { return earliest(s.Since, s.Raised) }

// Mute keeps one kind of hazard from being raised. An empty Namespace or Release matches any.
type Mute struct {
	Code               Code
	Namespace, Release string
}
