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

// ControllerStatus implements [model.ReleaseObject].
func (c *Canary) ControllerStatus(around model.Inputs) model.ControllerStatus {
	provider := c.Provider(around.Controller)
	if provider == "" {
		provider = c.inferProvider(around.Read.Optional())
	}
	claim := model.ControllerStatus{
		Phase: c.status.Phase, Lifecycle: c.stage(), Since: c.status.LastTransitionTime.Time,
		Strategy: c.strategy(provider), Provider: provider, Suspended: c.Spec.Suspend,
		ScalesToZero: c.Spec.AutoscalerRef.Kind == "ScaledObject", Interval: c.Interval(), Deadline: c.Deadline(),
		Checks: model.Checks{Failed: c.status.FailedChecks, Threshold: max(1, c.Spec.Analysis.Threshold)},
		Stable: model.SideRefs{Workload: c.Primary(), Service: c.Service(PrimarySuffix)},
		Canary: model.SideRefs{Workload: c.Target(), Service: c.Service(CanarySuffix)},
		Entry:  c.Service(""), Port: strconv.Itoa(int(c.Spec.Service.Port)),
	}
	claim.FirstRevision = claim.Lifecycle == model.Initializing || claim.Lifecycle == model.Initialized
	claim.Routers, claim.UnknownRouter = c.routing(provider, around.Controller)
	c.claimTarget(&claim, around.Read)
	c.claimSteps(&claim)

	log := c.readLog(around.Events, claim.Lifecycle)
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

func (c *Canary) stage() model.Lifecycle {
	if c.Deleting {
		return model.Terminating
	}
	switch c.status.Phase {
	case "", "Initializing":
		return model.Initializing
	case "Initialized":
		return model.Initialized
	case phaseWaiting:
		return model.Queued
	case phaseProgressing, phaseWaitingPromotion:
		return model.Running
	case phasePromoting, "Finalising":
		return model.Promoting
	case "Succeeded":
		return model.Succeeded
	case phaseFailed:
		return model.Failed
	case "Terminating", "Terminated":
		return model.Terminating
	default:
		return model.LifecycleUnknown
	}
}
