package model

import (
	"cmp"
	"slices"
	"time"
)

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
)

// Codes lists every hazard code.
func Codes() []Code {
	return []Code{
		BrokenReference, Bypass, EmptyBackend, EmptySibling, Flapping, GateLeftOpen, IgnoredStop, LeftoverWorkload, SecondWriter,
		StalePin, Stalled, ThinBackend, UngatedRevision, UnreliableGate, UnsafeAdoption, UnsafeRemoval, WeightDrift,
	}
}

// Severity says whether users are being harmed. The values are public interface.
type Severity string

// The severities.
const (
	Critical Severity = "critical"
	Warning  Severity = "warning"
)

// Hazard is something wrong with a release.
type Hazard struct {
	Code     Code
	Severity Severity
	Object   Ref
	// Since is zero if nobody saw it begin and the cluster does not say.
	Since time.Time
	// Message says what is wrong, Cause why, if that is known, and Remedy what to
	// do. Each is one sentence without its full stop.
	Message, Cause, Remedy string
	// Brief is Message in some thirty characters, for a list. It may be empty.
	Brief string
}

// hazardID tells one hazard from another across evaluations.
type hazardID struct {
	code   Code
	object Ref
}

// episode is an unbroken run of evaluations with the same finding.
type episode struct {
	onset  time.Time
	raised bool
}

// finding is a rule's observation, before time is taken into account. Its Since
// is the cluster's own hint, used only if nobody watched it begin.
type finding struct {
	Hazard
	// after is how long it must last, if that is longer than Grace.
	after time.Duration
	// dated is set if Since is no hint but a fact.
	dated bool
	// explains lists the findings that would only repeat this one.
	explains []hazardID
}

func (j *join) findings() []finding {
	// The other rules are about controllers, and a migration has none.
	if j.release.Kind == KindMigration {
		return slices.Concat(j.emptyBackends(), j.leftPins())
	}
	return slices.Concat(
		j.brokenReferences(),
		j.stalePins(),
		j.emptyBackends(),
		j.unsafeAdoptions(),
		j.unsafeRemovals(),
		j.gateHazards(),
		j.flapping(),
		j.thinBackends(),
		j.emptySiblings(),
		j.weightDrift(),
		j.stalls(),
		j.secondWriters(),
		j.bypasses(),
		j.leftoverWorkloads(),
	)
}

// withoutEchoes leaves one finding for each fault. Only a critical finding can
// stand for another that is critical.
func withoutEchoes(findings []finding) []finding {
	var distinct []finding
	for _, f := range findings {
		if !slices.ContainsFunc(findings, func(other finding) bool {
			return (other.Severity == Critical || f.Severity != Critical) && slices.Contains(other.explains, hazardID{f.Code, f.Object})
		}) {
			distinct = append(distinct, f)
		}
	}
	return distinct
}

// raiseHazards turns the findings that have lasted long enough into hazards.
func (j *join) raiseHazards(findings []finding) {
	findings = withoutEchoes(slices.DeleteFunc(findings, j.isMuted))
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(a.Severity, b.Severity) })

	var episodes map[hazardID]episode
	for _, f := range findings {
		id := hazardID{f.Code, f.Object}
		if _, repeated := episodes[id]; repeated {
			continue
		}
		e, ongoing := j.past.episodes[id]
		// Sources go and come back one by one in an outage, and disagree meanwhile.
		if !e.raised && j.hasGap(CauseStale) {
			continue
		}
		if !ongoing {
			e.onset = j.onset(f)
		}
		e.raised = j.raise(f, e.onset)
		if episodes == nil {
			episodes = map[hazardID]episode{}
		}
		episodes[id] = e
	}
	j.past.episodes = episodes
}

func (j *join) onset(f finding) time.Time {
	if j.mode == OneShot || f.dated || (!j.past.judged && !f.Since.IsZero() && f.Since.Before(j.now)) {
		return f.Since
	}
	return j.now
}

// raise reports whether the finding has lasted long enough.
func (j *join) raise(f finding, onset time.Time) bool {
	hazard := f.Hazard
	hazard.Since = onset
	if j.mode == OneShot {
		if f.after > 0 {
			hazard.Severity = Warning
		}
	} else if due := onset.Add(max(f.after, Grace)); due.After(j.now) {
		j.wakeAt(due)
		return false
	}
	j.release.Hazards = append(j.release.Hazards, hazard)
	return true
}
