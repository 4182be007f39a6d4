package flagger

import (
	"cmp"
	"strconv"

	"github.com/signalbox-console/signalbox/model"
)

// The phases that need telling apart within a stage.
const (
	phaseProgressing      = "Progressing"
	phaseWaiting          = "Waiting"
	phaseWaitingPromotion = "WaitingPromotion"
	phasePromoting        = "Promoting"
	phaseFailed           = "Failed"
)

// Claim implements [model.Subject].
func (c *Canary) Claim(around model.Surroundings) model.Claim {
	provider := c.Provider(around.Controller)
	if provider == "" {
		provider = c.inferProvider(around.Read.Optional())
	}
	claim := model.Claim{
		Phase: c.status.Phase, Stage: c.stage(), Since: c.status.LastTransitionTime.Time,
		Strategy: c.strategy(provider), Provider: provider, Suspended: c.Spec.Suspend,
		ScalesToZero: c.Spec.AutoscalerRef.Kind == "ScaledObject", Interval: c.Interval(), Deadline: c.Deadline(),
		Checks: model.Checks{Failed: c.status.FailedChecks, Threshold: max(1, c.Spec.Analysis.Threshold)},
		Stable: model.SideClaim{Workload: c.Primary(), Service: c.Service(PrimarySuffix)},
		Canary: model.SideClaim{Workload: c.Target(), Service: c.Service(CanarySuffix)},
		Entry:  c.Service(""), Port: strconv.Itoa(int(c.Spec.Service.Port)),
	}
	claim.FirstRevision = claim.Stage == model.StageInitializing || claim.Stage == model.StageReady
	claim.Routers, claim.Unrouted = c.routing(provider, around.Controller)
	c.claimTarget(&claim, around.Read)
	c.claimSteps(&claim)

	log := c.readLog(around.Events, claim.Stage)
	log.explain(&claim)
	c.claimGates(&claim, around, log)
	c.claimAbort(&claim, around)
	c.claimRisks(&claim, around.Read.Optional())
	return claim
}

// Provider is the Canary's own, or else its controller's. It is "" if unknown.
func (c *Canary) Provider(controller *model.Controller) string {
	if controller == nil {
		return c.Spec.Provider
	}
	return cmp.Or(c.Spec.Provider, controller.Provider)
}

func (c *Canary) stage() model.Stage {
	if c.Deleting {
		return model.StageTerminating
	}
	switch c.status.Phase {
	case "", "Initializing":
		return model.StageInitializing
	case "Initialized":
		return model.StageReady
	case phaseWaiting:
		return model.StageQueued
	case phaseProgressing, phaseWaitingPromotion:
		return model.StageRunning
	case phasePromoting, "Finalising":
		return model.StagePromoting
	case "Succeeded":
		return model.StageSucceeded
	case phaseFailed:
		return model.StageFailed
	case "Terminating", "Terminated":
		return model.StageTerminating
	default:
		return model.StageUnknown
	}
}
