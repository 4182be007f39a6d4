package flagger

import (
	"cmp"
	"strconv"

	"github.com/signalbox-console/signalbox/model"
)

// The phases that a [model.Lifecycle] does not tell apart.
const (
	phaseProgressing      = "Progressing"
	phaseWaiting          = "Waiting"
	phaseWaitingPromotion = "WaitingPromotion"
	phasePromoting        = "Promoting"
	phaseFailed           = "Failed"
)

// ControllerStatus implements [model.ReleaseObject].
func (c *Canary) ControllerStatus(inputs model.Inputs) model.ControllerStatus {
	provider := c.Provider(inputs.Controller)
	if provider == "" {
		provider = c.inferProvider(inputs.Read.Optional())
	}
	out := model.ControllerStatus{
		Reported: model.Reported{
			Phase: c.status.Phase, Lifecycle: c.lifecycle(), Strategy: c.strategy(provider), Provider: provider,
			Suspended: c.Spec.Suspend, Interval: c.Interval(),
			Checks: model.Checks{Failed: c.status.FailedChecks, Threshold: max(1, c.Spec.Analysis.Threshold)},
		},
		Capabilities: model.Capabilities{SetsAppSelector: true, RewritesRouter: true, RestartsOnConfigChange: true},
		Since:        c.status.LastTransitionTime.Time, Deadline: c.Deadline(),
		ScalesToZero: c.Spec.AutoscalerRef.Kind == "ScaledObject",
		Stable:       model.SideRefs{Workload: c.Primary(), Service: c.Service(PrimarySuffix)},
		Canary:       model.SideRefs{Workload: c.Target(), Service: c.Service(CanarySuffix)},
		AppService:   c.Service(""), Port: strconv.Itoa(int(c.Spec.Service.Port)),
	}
	out.FirstRevision = out.Lifecycle == model.Initializing || out.Lifecycle == model.Initialized
	out.Routers, out.UnknownRouter = c.routing(provider, inputs.Controller)
	c.fillTarget(&out, inputs.Read)
	c.fillSteps(&out)

	events := c.eventsOfRun(inputs.Events, out.Lifecycle)
	events.fill(&out)
	c.fillGates(&out, inputs, events)
	c.fillAbort(&out, inputs)
	c.fillRisks(&out, inputs.Read.Optional())
	return out
}

// Provider is the Canary's own, or else its controller's. It is "" if unknown.
func (c *Canary) Provider(controller *model.Controller) string {
	if controller == nil {
		return c.Spec.Provider
	}
	return cmp.Or(c.Spec.Provider, controller.Provider)
}

func (c *Canary) lifecycle() model.Lifecycle {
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
