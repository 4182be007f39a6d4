package model

import (
	"math"
	"time"
)

// Control says how a release's controller would take a person's request.
type Control struct {
	// Inactive says why the controller does nothing for the release, or is "".
	Inactive string
	// IgnoresAbort says why it would not act on an abort, or is "".
	IgnoresAbort string
	// ClearsAbort is set if it takes back every abort of this revision.
	ClearsAbort bool
	// PromotesFully is set while a request to skip the remaining steps stands.
	PromotesFully bool
}

// AbortRequest is a request to end the run.
type AbortRequest struct {
	Requested bool
	// Unacknowledged is set if the controller reports an abort when it reads one, and has not.
	Unacknowledged bool
	// At is zero, and By and Reason are "", if they are not on record.
	At         time.Time
	By, Reason string
	// Gradual is set if traffic returns only as the stable side scales up.
	Gradual bool
}

// credit says who aborted and why, as in "aborted by ana: it leaks".
func (s AbortRequest) credit() string {
	if s.Reason == "" {
		return "aborted by " + s.By
	}
	return "aborted by " + s.By + ": " + s.Reason
}

// ScalesFirst says which sides the controller scales up before it sends them more traffic.
type ScalesFirst struct {
	Stable, Canary bool
	// Pods or Percent, if known, is how many of the canary's pods it waits for, instead of all.
	Pods    Count
	Percent Percent
}

// Awaited is how many of the canary's needed pods must be ready before the controller moves traffic.
func (s ScalesFirst) Awaited(needed Count) Count {
	switch {
	case !needed.IsPositive():
		return needed
	case s.Pods.known:
		return Known(min(needed.value, max(1, s.Pods.value)))
	case s.Percent.known:
		return Known(min(needed.value, max(1, int(math.Ceil(s.Percent.value*float64(needed.value)/100-roundingSlack)))))
	default:
		return needed
	}
}
