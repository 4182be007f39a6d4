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

// AbortAnnotation holds an [Abort]. The controller copies a Rollout's annotations to its
// newest ReplicaSet and never removes one, so the record outlasts the revision's turn,
// and only an empty value takes it back.
const AbortAnnotation = "signalbox.dev/abort"

// AbortFormat is the version of the stored form of an [Abort].
const AbortFormat = 1

// reasonAborted is how the controller reports an abort, in a condition and in its message.
const reasonAborted = "RolloutAborted"

// ackTimeout is how long a controller that runs may take to report an abort.
const ackTimeout = interval

// Abort says who aborted a revision, and why. Its JSON is a format: add to it, and
// never change what is there.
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
	stop, control := &out.Abort, &out.Control
	if r.Status.Abort && r.Updating() {
		stop.Requested, stop.At = true, r.Status.AbortedAt.Time
		stop.Unacknowledged = r.Status.condition("Progressing").Reason != reasonAborted && !strings.HasPrefix(r.Status.Message, reasonAborted)
	}
	if stop.Requested && r.HasAbortRecord() && r.abort.At.Equal(stop.At) {
		stop.By, stop.Reason = r.abort.By, r.abort.Reason
	}
	control.IgnoresAbort = control.Inactive
	if !stop.Unacknowledged || control.Inactive != "" {
		return
	}
	if due := stop.At.Add(ackTimeout); inputs.Now.Before(due) {
		out.ValidUntil = due
	} else if !stop.At.IsZero() {
		control.IgnoresAbort = "Argo Rollouts has not answered an earlier abort, and may not be running"
	}
}

// WhyAborted says how it is known that a ReplicaSet's last run was aborted, or is "". The
// controller keeps no such record, so this goes by its Events while they last, then by
// signalbox's own annotation, and then by the newest of the analyses that are kept.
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
		if analysis.Pin == hash && (newest == nil || analysis.Created.After(newest.Created)) {
			newest = analysis
		}
	}
	if newest != nil && (newest.Phase == "Failed" || newest.Phase == "Error") {
		return newest.String() + " aborted it"
	}
	return ""
}
