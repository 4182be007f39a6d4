package gate

import (
	"context"
	"fmt"
	"slices"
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
		if a.gate.Type == model.GateInconclusive && stepIsInconclusive(r) {
			fields = append(fields, kube.Set(false, "status", "controllerPause"), kube.Set(r.Step, "status", "currentStepIndex"))
		}
		return a.Cluster.ChangeStatus(ctx, &r.Meta, fields...)
	}
	moved := func(_ context.Context, r *model.Release) (bool, error) {
		if change := a.Seen.Replaced(r); change != "" {
			return false, actions.Refuse("%s; the approval does not cover the new one", change)
		}
		if r.Stage == model.StageFailed {
			return false, actions.Refuse("the release failed meanwhile: %s", r.Summary)
		}
		if again, waiting := r.WaitingAt(); waiting && r.Step == a.Shown.Step {
			return false, actions.Refuse("the controller paused again at %s: %s", again.Name, r.Summary)
		}
		return r.Step != a.Shown.Step, nil
	}
	script.Permissions = []kube.Permission{a.May("patch", "status")}
	script.Stages = []actions.Stage{
		a.Write("End the pause", "Approved", a.eventMessage(), write),
		a.Confirm("See the controller move on", 2*time.Minute, moved),
	}
}

// stepIsInconclusive is false if the verdict is that of an analysis beside the steps.
func stepIsInconclusive(r *model.Release) bool {
	if r.Strategy != model.StrategyCanary || r.Step == 0 {
		return false
	}
	own := fmt.Sprintf("step %d", r.Step)
	if r.Steps[r.Step-1].Type == model.StepExperiment {
		own = "experiment"
	}
	return slices.ContainsFunc(r.Analyses, func(run *model.Analysis) bool { return run.Purpose == own && run.Phase == "Inconclusive" })
}
