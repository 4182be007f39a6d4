package argo

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// AbortAnnotation stores an [Abort]. The controller copies a Rollout's annotations to its newest
// ReplicaSet and never removes one. So the record stays there after later revisions, and only an
// empty value clears it.
const AbortAnnotation = "signalbox.dev/abort"

// AbortFormat is the version of the stored form of an [Abort].
const AbortFormat = 1

// reasonAborted is how the controller reports an abort, in a condition and in its message.
const reasonAborted = "RolloutAborted"

// ackTimeout is how long a running controller may take to report an abort.
const ackTimeout = interval

// Abort says who aborted a revision, and why. Its JSON is a stored format: add fields, and never
// change existing ones.
type Abort struct {
	Format int `json:"format"`
	// Hash is the revision's, as in status.currentPodHash.
	Hash string `json:"hash"`
	By   string `json:"by"`
	// At is also written to status.abortedAt, which tells this abort from a later one.
	At     time.Time `json:"at"`
	Reason string    `json:"reason,omitempty"`
}

// ReadAbort finds the record among a Rollout's or a ReplicaSet's annotations. It is zero if there is none.
func ReadAbort(annotations map[string]string) (abort Abort) {
	stored := annotations[AbortAnnotation]
	if stored == "" || json.Unmarshal([]byte(stored), &abort) != nil || abort.Format != AbortFormat {
		return Abort{}
	}
	abort.Reason = decode.Message(abort.Reason)
	return abort
}

// HasAbortRecord reports whether the Rollout carries an [Abort] of its newest revision.
func (r *Rollout) HasAbortRecord() bool {
	return r.abort.Hash != "" && r.abort.Hash == r.Status.CurrentPodHash
}

// fillAbort says who has aborted the revision, and whether the controller would act on an abort.
func (r *Rollout) fillAbort(out *model.ControllerStatus, inputs model.Inputs) {
	abort, control := &out.Abort, &out.Control
	if r.Status.Abort && r.Updating() {
		abort.Requested, abort.At = true, r.Status.AbortedAt.Time
		abort.Unacknowledged = r.Status.condition("Progressing").Reason != reasonAborted && !strings.HasPrefix(r.Status.Message, reasonAborted)
	}
	if abort.Requested && r.HasAbortRecord() && r.abort.At.Equal(abort.At) {
		abort.By, abort.Reason = r.abort.By, r.abort.Reason
	}
	control.IgnoresAbort = control.Inactive
	if !abort.Unacknowledged || control.Inactive != "" {
		return
	}
	if due := abort.At.Add(ackTimeout); inputs.Now.Before(due) {
		out.ValidUntil = due
	} else if !abort.At.IsZero() {
		control.IgnoresAbort = "Argo Rollouts has not answered an earlier abort, and may not be running"
	}
}

// WhyAborted gives the evidence that a ReplicaSet's last run was aborted, or "". The controller
// keeps no such record, so this uses its Events while they last, then signalbox's own annotation,
// and then the newest remaining analysis.
func WhyAborted(set *model.Workload, abort Abort, events []*model.Event, analyses []*model.Analysis) string {
	hash := set.Labels[PinLabel]
	for _, event := range slices.Backward(events) {
		var outcome string
		var revision int
		if _, err := fmt.Sscanf(event.Message, "Rollout %s update to revision %d", &outcome, &revision); err != nil || revision != set.Revision {
			continue
		}
		if outcome == "completed" {
			return ""
		}
		if outcome == "aborted" && abort.Hash != hash {
			return "an Event says that it was aborted"
		}
	}
	if abort.Hash == hash {
		return "it was aborted by " + abort.By
	}
	var newest *model.Analysis
	for _, analysis := range analyses {
		if analysis.Hash == hash && (newest == nil || analysis.Created.After(newest.Created)) {
			newest = analysis
		}
	}
	if newest != nil && (newest.Phase == "Failed" || newest.Phase == "Error") {
		return newest.String() + " aborted it"
	}
	return ""
}
