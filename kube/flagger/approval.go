package flagger

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// The annotations that signalbox sets on a Canary. Each value is a [model.Approval].
const (
	approvalPrefix = "signalbox.dev/approval."
	// ForcedAbortAnnotation marks the suspension that a forced abort has set.
	ForcedAbortAnnotation = "signalbox.dev/hold"
	// SkipAnnotation marks a skipAnalysis that a full promotion has set.
	SkipAnnotation = "signalbox.dev/skip-analysis"
)

// ApprovalAnnotation is where a gate's approval is stored. An approval of the rollback gate is an abort.
func ApprovalAnnotation(gate model.GateType) string { return approvalPrefix + string(gate) }

// ownAnnotations is what signalbox has written on a Canary.
type ownAnnotations struct {
	approvals                 map[model.GateType]model.Approval
	forcedAbort, skipAnalysis bool
}

func readOwnAnnotations(annotations map[string]string) ownAnnotations {
	m := ownAnnotations{forcedAbort: annotations[ForcedAbortAnnotation] != "", skipAnalysis: annotations[SkipAnnotation] != ""}
	for key, value := range annotations {
		gate, is := strings.CutPrefix(key, approvalPrefix)
		if !is {
			continue
		}
		// An approval that cannot be read stays zero, and so covers nothing.
		var approval model.Approval
		if json.Unmarshal([]byte(value), &approval) != nil || approval.Gate != model.GateType(gate) {
			approval = model.Approval{}
		}
		approval.Override, approval.Reason = decode.Message(approval.Override), decode.Message(approval.Reason)
		if m.approvals == nil {
			m.approvals = map[model.GateType]model.Approval{}
		}
		m.approvals[model.GateType(gate)] = approval
	}
	return m
}

// fillApprovals works out which stored approvals cover the current run. The console and the gate
// server both use it, and so cannot disagree.
func (c *Canary) fillApprovals(out *model.ControllerStatus, inputs model.Inputs) {
	approvals := &out.Approvals
	if target, _ := model.Get[*model.Workload](inputs.Read, c.Target()); target != nil {
		approvals.Draft = model.Approval{
			Format: model.ApprovalFormat, UID: c.UID, Revision: target.Template.Digest, Phase: c.status.Phase, Step: out.Step,
			Tracked: c.trackedDigest(),
			// The condition's time identifies the run. The Deployment's revision changes too if the template
			// is replaced and put back during the run.
			Run: fmt.Sprintf("%s/%d", c.status.promoted().LastTransitionTime.UTC().Format(time.RFC3339), target.Revision),
		}
	}
	for gate, approval := range c.own.approvals {
		if approvals.Given == nil {
			approvals.Given, approvals.Invalidated = map[model.GateType]model.Approval{}, map[model.GateType]string{}
		}
		if why := c.whyInvalidated(approval, out, inputs.Now); why != "" {
			approvals.Invalidated[gate] = why
			continue
		}
		approvals.Given[gate] = approval
		reevaluateAt(out, approval.Expires, inputs.Now)
	}
	_, approved := approvals.Given[model.GateRollout]
	approvals.Unapproved = !approved && c.calls(model.GateRollout, RouteRollout)

	out.SuspendedByAbort, out.SkipsAnalysis = c.own.forcedAbort && c.Spec.Suspend, c.own.skipAnalysis && c.Spec.SkipAnalysis
}

func (c *Canary) whyInvalidated(approval model.Approval, out *model.ControllerStatus, now time.Time) string {
	current := out.Approvals.Draft
	switch {
	case approval.Format != model.ApprovalFormat:
		return "the stored approval cannot be read"
	case current.Revision == "":
		return "the revision cannot be read"
	case approval.Revision != current.Revision:
		return "the approval is for revision " + model.Template{Digest: approval.Revision}.Revision()
	case approval.UID != current.UID, approval.Run != current.Run, !out.Lifecycle.InFlight():
		return "the approval is for an earlier run"
	case approval.Gate == model.GateRollback:
		return ""
	case approval.Gate == model.GateTrafficIncrease && approval.Step != current.Step:
		return fmt.Sprintf("the approval was for leaving step %d", approval.Step)
	case c.configsDiffer(approval):
		return "a ConfigMap has changed since the approval"
	case !approval.Expires.IsZero() && !now.Before(approval.Expires) && !c.hasUsed(approval, out.Strategy):
		return "the approval expired unused"
	default:
		return ""
	}
}

// configsDiffer compares with the status, which in Waiting is still the last run's. The gate
// server also compares with the live ConfigMaps.
func (c *Canary) configsDiffer(approval model.Approval) bool {
	// An empty list may only mean that this Flagger tracks no configs.
	if c.status.Phase == phaseWaiting || len(c.status.TrackedConfigs) == 0 {
		return false
	}
	tracked := maps.Clone(c.status.TrackedConfigs)
	maps.DeleteFunc(tracked, func(name, _ string) bool { return !strings.HasPrefix(name, ConfigMap+"/") })
	return !maps.Equal(tracked, approval.Configs)
}

// hasUsed infers from the Canary's progress whether an approval has let it through, since the gate
// server keeps no state.
func (c *Canary) hasUsed(approval model.Approval, strategy model.Strategy) bool {
	shifted := strategy == model.StrategyBlueGreen && c.status.Iterations > c.Spec.Analysis.Iterations
	if approval.Gate != model.GateRollout {
		return approval.Gate == model.GatePromotion && shifted
	}
	if approval.Phase == phaseWaiting {
		return c.status.Phase != phaseWaiting
	}
	// A new revision restarted the run, which skips confirm-rollout, so a later hook checks the approval.
	if strategy == model.StrategyBlueGreen && !c.calls(model.GatePreRollout, RoutePreRollout) {
		return shifted
	}
	return c.status.CanaryWeight > 0 || c.status.Iterations > 0 || c.status.Phase != phaseProgressing
}

// reevaluateAt makes the status expire at a time, unless it expires sooner.
func reevaluateAt(out *model.ControllerStatus, at, now time.Time) {
	if at.After(now) && (out.ValidUntil.IsZero() || at.Before(out.ValidUntil)) {
		out.ValidUntil = at
	}
}
