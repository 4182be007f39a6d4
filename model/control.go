package model

import (
	"math"
	"time"
)

// Control says how a release's controller would respond to a request.
type Control struct {
	// Inactive says why the controller does nothing for the release, or is "".
	Inactive string `json:"inactive,omitempty"`
	// IgnoresAbort says why it would not act on an abort, or is "".
	IgnoresAbort string `json:"ignoresAbort,omitempty"`
	// ClearsAbort is set if it clears every abort of this revision.
	ClearsAbort bool `json:"clearsAbort,omitempty"`
	// PromotesFully is set while a request to skip the remaining steps is pending.
	PromotesFully bool `json:"promotesFully,omitempty"`
}

// AbortRequest is a request to end the run.
type AbortRequest struct {
	Requested bool `json:"asked,omitempty"`
	// Unacknowledged is set if the controller reports an abort when it reads one, and has not.
	Unacknowledged bool `json:"unanswered,omitempty"`
	// At is zero, and By and Reason are "", if they are not on record.
	At     time.Time `json:"at,omitzero"`
	By     string    `json:"by,omitempty"`
	Reason string    `json:"reason,omitempty"`
	// Gradual is set if traffic returns only as the stable side scales up.
	Gradual bool `json:"gradual,omitempty"`
}

// describe says who aborted and why, as in "aborted by ana: it leaks".
func (s AbortRequest) describe() string {
	if s.Reason == "" {
		return "aborted by " + s.By
	}
	return "aborted by " + s.By + ": " + s.Reason
}

// ScalesFirst says which sides the controller scales up before it sends them more traffic.
type ScalesFirst struct {
	Stable bool `json:"stable,omitempty"`
	Canary bool `json:"canary,omitempty"`
	// Pods or Percent, if known, is how many of the canary's pods it waits for, instead of all.
	Pods    Count   `json:"pods,omitzero"`
	Percent Percent `json:"percent,omitzero"`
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
