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
	EmptyBackend Code = "empty-backend"
)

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
}

// hazardID tells one hazard from another across evaluations.
type hazardID struct {
	code   Code
	object Ref
}

// finding is a rule's observation, before time is taken into account. Its Since
// is the cluster's own hint, used only if nobody watched it begin.
type finding struct {
	Hazard
	// after is how long it must last, if that is longer than Grace.
	after time.Duration
}

func (j *join) findings() []finding {
	return slices.Concat(
		j.emptyBackends(),
	)
}

// raiseHazards turns the findings that have lasted long enough into hazards.
func (j *join) raiseHazards() {
	findings := j.findings()
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(a.Severity, b.Severity) })

	var onsets map[hazardID]time.Time
	for _, f := range findings {
		id := hazardID{f.Code, f.Object}
		if _, repeated := onsets[id]; repeated {
			continue
		}
		onset, ongoing := j.past.onsets[id]
		if !ongoing {
			// Sources come back one by one after an outage, and disagree until all have.
			if j.hasGap(CauseStale) {
				continue
			}
			onset = j.onset(f)
		}
		if onsets == nil {
			onsets = map[hazardID]time.Time{}
		}
		onsets[id] = onset
		j.raise(f, onset)
	}
	j.past.onsets = onsets
}

func (j *join) onset(f finding) time.Time {
	if j.mode == Glance || (!j.past.judged && !f.Since.IsZero() && f.Since.Before(j.now)) {
		return f.Since
	}
	return j.now
}

func (j *join) raise(f finding, onset time.Time) {
	hazard := f.Hazard
	hazard.Since = onset
	if j.mode == Glance {
		if f.after > 0 {
			hazard.Severity = Warning
		}
	} else if due := onset.Add(max(f.after, Grace)); due.After(j.now) {
		j.wakeAt(due)
		return
	}
	j.release.Hazards = append(j.release.Hazards, hazard)
}
