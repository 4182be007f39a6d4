package model

import (
	"cmp"
	"time"
)

// ApprovalFormat is the version of the stored form of an [Approval].
const ApprovalFormat = 1

// Approval records a person's decision: an approval of one gate, an abort or a full promotion.
// It is stored on the release, so its
// JSON is a format: add to it, and never change what is there.
type Approval struct {
	Format int `json:"format"`
	// UID, Revision and Configs say what was approved. Revision is the whole digest
	// of the pod template, and Configs maps "configmap/NAME" to that of its data.
	UID      string            `json:"uid"`
	Revision string            `json:"revision"`
	Configs  map[string]string `json:"configs,omitempty"`
	// Tracked digests the configs that Flagger lists for the run. Only an abort has it.
	Tracked string `json:"tracked,omitempty"`
	// Run tells this run of the revision from any other.
	Run string `json:"run"`
	// Gate, Phase and Step say where in its run the release was.
	Gate  GateType `json:"gate"`
	Phase string   `json:"phase"`
	Step  int      `json:"step"`

	By string    `json:"by"`
	At time.Time `json:"at"`
	// Expires limits the first use, and is zero for never.
	Expires time.Time `json:"expires,omitzero"`
	// Override is why readiness is not to be checked, or "".
	Override string `json:"override,omitempty"`
	// Reason is why it was given, where nothing was overridden.
	Reason string `json:"reason,omitempty"`
}

// Why is the reason that came with the approval, or "".
func (a Approval) Why() string { return cmp.Or(a.Override, a.Reason) }

// Approvals holds the approvals of a release's current run.
type Approvals struct {
	// Draft is what an approval given now would name. It is zero if that is unknown.
	Draft Approval `json:"blank,omitzero"`
	// Given holds the approvals that still cover the run.
	Given map[GateType]Approval `json:"given,omitempty"`
	// Invalidated says why a stored approval no longer does.
	Invalidated map[GateType]string `json:"lapsed,omitempty"`
	// Unapproved is set if the revision must pass confirm-rollout, and has not.
	Unapproved bool `json:"unapproved,omitempty"`
}
