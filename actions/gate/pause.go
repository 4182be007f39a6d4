package gate

import (
	"context"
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
		if a.gate.Type == model.GateInconclusive && atJudgingStep(r) {
			fields = append(fields, kube.Set(false, "status", "controllerPause"), kube.Set(r.Step, "status", "currentStepIndex"))
		}
		return a.Cluster.ChangeStatus(ctx, &r.Meta, fields...)
	}
	moved := func(_ context.Context, r *model.Release) (bool, error) {
		if again, waiting := r.WaitingAt(); waiting && r.Step == a.Shown.Step {
			return false, actions.Refuse("the controller paused again at %s: %s", again.Name, r.Summary)
		}
		return r.Step != a.Shown.Step, nil
	}
	script.Permissions = []kube.Permission{a.May("patch", "status")}
	script.Stages = []actions.Stage{
		a.Write("End the pause", "Approved", a.deed(), write),
		a.Confirm("See the controller move on", 2*time.Minute, moved),
	}
}

// atJudgingStep is false for an analysis that runs beside the steps, or without any.
func atJudgingStep(r *model.Release) bool {
	if r.Strategy != model.StrategyCanary || r.Step == 0 {
		return false
	}
	kind := r.Steps[r.Step-1].Type
	return kind == model.StepAnalysis || kind == model.StepExperiment
}
