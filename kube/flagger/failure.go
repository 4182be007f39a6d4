package flagger

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const forcedAbortMessage = "Aborted by signalbox."

// Failure is the part of a status that Flagger rewrites when it rolls back.
type Failure struct {
	Phase              string             `json:"phase"`
	CanaryWeight       int                `json:"canaryWeight"`
	Iterations         int                `json:"iterations"`
	FailedChecks       int                `json:"failedChecks"`
	LastTransitionTime metav1.Time        `json:"lastTransitionTime"`
	Conditions         []failureCondition `json:"conditions"`
}

type failureCondition struct {
	condition
	Type   string `json:"type"`
	Status string `json:"status"`
	Reason string `json:"reason"`
}

// FailedStatus is the status of a run that has been rolled back. Flagger does not
// try that revision again.
func FailedStatus(now metav1.Time) Failure {
	return Failure{Phase: phaseFailed, LastTransitionTime: now, Conditions: []failureCondition{{
		condition: condition{LastUpdateTime: now, LastTransitionTime: now, Message: forcedAbortMessage},
		Type:      "Promoted", Status: "False", Reason: "Failed",
	}}}
}

// LeftFailedSince reports whether a tick has come since an earlier reading, and will
// leave the Canary failed. Each tick begins by stamping a failed status with the time
// and the revision that it finds, and goes no further if that revision is no news.
func (c *Canary) LeftFailedSince(earlier *Canary) bool {
	was, is := earlier.status, c.status
	return was.Phase == phaseFailed && is.Phase == phaseFailed && !is.LastTransitionTime.Equal(&was.LastTransitionTime) &&
		is.LastAppliedSpec == was.LastAppliedSpec && maps.Equal(is.TrackedConfigs, was.TrackedConfigs)
}
