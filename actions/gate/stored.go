package gate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// NewApproval fills in an approval of a gate for the release as it is, in the name of our credentials.
func NewApproval(ctx context.Context, operation *actions.Operation, r *model.Release, gate model.GateType) model.Approval {
	approval := r.Approvals.Draft
	approval.Gate, approval.By = gate, operation.Cluster.User(ctx)
	if reason := decode.Message(operation.Override.Reason); operation.Override.Force {
		approval.Override = reason
	} else {
		approval.Reason = reason
	}
	if gate != model.GateRollback {
		approval.Tracked = ""
	}
	approval.At = operation.Cluster.Now().UTC().Truncate(time.Second)
	return approval
}

// store approves through the gate server, by writing the approval on the Canary.
func (a approval) store(ctx context.Context, script *actions.Script) error {
	configs, err := flagger.ConfigDigests(ctx, a.Cluster.Typed, a.Shown.Canary.Workload)
	if err != nil {
		return err
	}
	write := func(ctx context.Context, r *model.Release) error {
		now, err := flagger.ConfigDigests(ctx, a.Cluster.Typed, r.Canary.Workload)
		if err != nil {
			return err
		}
		if !maps.Equal(now, configs) {
			return actions.Refuse("a ConfigMap changed since the plan was shown; nothing was written")
		}
		approval := NewApproval(ctx, a.Operation, r, a.gate.Type)
		approval.Configs, approval.Expires = configs, approval.At.Add(a.expiry)
		_, err = a.Cluster.Patch(ctx, &r.Meta, kube.Annotate(flagger.ApprovalAnnotation(a.gate.Type), approval))
		return err
	}
	moved := a.awaitFlagger(func(_ context.Context, r *model.Release) (bool, error) {
		if change := a.Expected.Replaced(r); change != "" {
			return false, actions.Refuse("%s; the approval does not cover the new one", change)
		}
		// A revision that restarted a run is Progressing already, so its phase will not change.
		_, given := r.Approvals.Given[a.gate.Type]
		return a.passed(r) || (given && a.gate.Type == model.GateRollout && a.Shown.Lifecycle == model.Running), nil
	})
	moved.StateIfStopped = "The approval is stored, and the gate server will honour it until it expires."

	a.noteOtherGates(model.HandlerSignalbox)
	script.Facts = append(script.Facts, actions.Fact{Label: "Configs", Value: strings.Join(slices.Sorted(maps.Keys(configs)), ", ")})
	script.Permissions = []kube.Permission{a.Permission("patch", "")}
	script.Stages = []actions.Stage{
		a.Write(fmt.Sprintf("Store the approval on the Canary, good for %s", model.Duration(a.expiry)), "Approved", a.eventMessage(), write),
		moved,
	}
	return nil
}

// noteOtherGates warns of the gates that must say yes too, and that have another handler.
func (a approval) noteOtherGates(handler model.GateHandler) {
	for _, gate := range a.Shown.Gates {
		if gate.Type == a.gate.Type && gate.Handler != handler && gate.Handler != model.HandlerReadiness && gate.State != model.GateOpen {
			a.Note("other-gate", "%s at %s must say yes too, and this does not open it", gate.Name, gate.URL)
		}
	}
}
