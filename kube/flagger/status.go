package flagger

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// FailedStatus is the status of a run that has been rolled back. Flagger does not
// try that revision again.
func FailedStatus(now metav1.Time) Failure {
	return Failure{Phase: "Failed", LastTransitionTime: now, Conditions: []failureCondition{{
		condition: condition{LastUpdateTime: now, LastTransitionTime: now},
		Type:      "Promoted", Status: "False", Reason: "Failed", Message: "Aborted by signalbox.",
	}}}
}
