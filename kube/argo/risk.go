package argo

import (
	"fmt"
	"slices"

	"github.com/signalbox-console/signalbox/model"
)

// LostReplicas names the one risk that a migration takes care of by itself.
const LostReplicas = "lost-replicas"

// Risks lists what a new Rollout would cost an app. live is how many pods the app has ready.
func (r *Rollout) Risks(live int) []model.Risk {
	risk := func(name, fix, message string) []model.Risk {
		return []model.Risk{{Name: name, Object: r.Ref, Fix: fix, Message: message}}
	}
	switch keep := fmt.Sprintf("Set spec.replicas: %d", live); {
	case r.Replicas() == 0:
		return risk("zero-replicas", keep, "the Rollout has 0 replicas, and the controller would still move the traffic to it")
	case r.Spec.Paused:
		return risk("paused", "Remove spec.paused", "a paused Rollout starts no pods, and older controllers still move the traffic to it")
	case r.replicasLeftOut() && live > 1:
		return risk(LostReplicas, keep, fmt.Sprintf("spec.replicas is left out, so 1 pod would take the traffic of %d", live))
	default:
		return nil
	}
}

// fillRisks is for a first revision that will take traffic away from a Deployment.
func (r *Rollout) fillRisks(out *model.ControllerStatus) {
	takesOver := r.Spec.Strategy.BlueGreen != nil || len(out.Routers) > 0 || !out.Stable.Service.IsZero()
	if r.revision > 1 || !takesOver {
		return
	}
	for _, original := range out.ReplacedWorkloads {
		if live, _ := original.Ready.Get(); live > 0 {
			out.Risks = append(out.Risks, r.Risks(live)...)
		}
	}
}

// replicasLeftOut still holds once the controller has written the default, which it does first of all.
func (r *Rollout) replicasLeftOut() bool {
	return r.Spec.Replicas == nil || r.Replicas() == 1 && slices.Equal(r.scaledBy, model.Writers{"rollouts-controller"})
}
