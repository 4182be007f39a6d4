package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// endPause approves a Rollout. Clearing a pause that is no longer there would skip a
// step, so the write is conditional: of any number of callers, one passes the pause.
func (a approval) endPause(script *actions.Script) {
	write := func(ctx context.Context, r *model.Release) error {
		fields := []kube.Field{kube.Set(nil, "status", "pauseConditions")}
		// An inconclusive step would only pause again.
		if gate, _ := r.WaitingAt(); gate.Type == model.GateInconclusive && !gate.Reruns {
			fields = append(fields, kube.Set(false, "status", "controllerPause"), kube.Set(r.Step, "status", "currentStepIndex"))
		}
		return a.Cluster.PatchStatus(ctx, &r.Meta, fields...)
	}
	moved := func(_ context.Context, r *model.Release) (bool, error) {
		if change := a.Expected.Replaced(r); change != "" {
			return false, actions.Refuse("%s; the approval does not cover the new one", change)
		}
		if r.Lifecycle == model.Failed {
			return false, actions.Failed("the release failed meanwhile: %s", r.Summary)
		}
		if a.gate.Reruns && newestAnalysis(r) != newestAnalysis(a.Shown) {
			return true, nil
		}
		if again, waiting := r.WaitingAt(); waiting && r.Step == a.Shown.Step {
			return false, actions.Failed("the controller paused again at %s: %s", again.Name, r.Summary)
		}
		// The write itself moves the step of an inconclusive analysis on.
		return r.Step != a.Shown.Step && r.Control.Inactive == "", nil
	}
	if a.gate.Reruns {
		script.Outcome = fmt.Sprintf("The analysis of revision %s was started again.", a.Shown.Revision())
	}
	script.Permissions = []kube.Permission{a.Permission("patch", "status")}
	script.Stages = []actions.Stage{
		a.Write("End the pause", "Approved", a.eventMessage(), write),
		a.WaitForController("Wait for the controller to go on", 2*time.Minute, moved),
	}
}

// newestAnalysis is the zero Ref if there is none.
func newestAnalysis(r *model.Release) model.Ref {
	if len(r.Analyses) == 0 {
		return model.Ref{}
	}
	return r.Analyses[len(r.Analyses)-1].Ref
}
