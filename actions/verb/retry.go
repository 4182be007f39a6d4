package verb

import (
	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

func (p planner) retryScript(permission kube.Permission, writes ...actions.Stage) actions.Script {
	p.Guard = func(r *model.Release) model.Verdict { return model.GuardGate(r, model.GateRollout) }
	return actions.Script{
		Effect: "the run starts again from its first step, with all its gates", Outcome: "A new run has begun.",
		Permissions: []kube.Permission{permission},
		Stages: append(writes, p.untilControllerReaches("Wait for the run to begin", func(r *model.Release) bool {
			return r.Lifecycle != model.Failed && r.Phase != p.Shown.Phase
		})),
	}
}
