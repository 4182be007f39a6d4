package argo

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/model"
)

// interval is about how long the controller takes to retry. Unlike Flagger, it has no fixed interval.
const interval = 10 * time.Second

// ControllerStatus implements [model.ReleaseObject].
func (r *Rollout) ControllerStatus(inputs model.Inputs) model.ControllerStatus {
	out := model.ControllerStatus{
		Reported: model.Reported{
			Phase: r.Status.Phase, Degraded: r.Status.Phase == "Degraded" && !r.Status.Abort, Suspended: r.Spec.Paused,
			Interval: interval, EndsAtFull: true,
		},
		Capabilities:  model.Capabilities{OwnsReplicaSets: true, SetsAppSelector: r.Spec.Strategy.BlueGreen != nil},
		Since:         r.lastProgress(),
		FirstRevision: r.revision <= 1 && !r.Updating() && !r.wasAvailable(),
		RestartAt:     r.Spec.RestartAt.Time,
		ScalesToZero:  strings.HasPrefix(r.scaledBy.Latest(), "keda"),
		PinLabel:      PinLabel, Selector: r.Spec.Selector.MatchLabels, Size: model.Known(r.Replicas()),
		Stable: model.SideRefs{Hash: cmp.Or(r.Status.StableRS, r.Status.CurrentPodHash)},
	}
	// The stored phase lags behind a new spec, and behind a pause that was just ended.
	out.Unobserved, out.Resumed = r.stored && !r.Observed(), r.stored && r.Status.ControllerPause && len(r.Status.PauseConditions) == 0
	if out.Unobserved || out.Resumed {
		out.Phase = "Progressing"
	}
	out.Deadline, out.ScaledBy, out.Invalid = r.Deadline(), r.scaledBy, r.Status.condition("InvalidSpec").Status == "True"
	if r.Updating() {
		out.Canary.Hash = r.Status.CurrentPodHash
	}
	r.fillTemplate(&out, inputs.Read)
	if r.Spec.Strategy.BlueGreen != nil {
		r.fillBlueGreen(&out)
	} else {
		r.fillCanary(&out, inputs.Read)
	}
	out.Lifecycle = r.lifecycle(&out)
	r.fillAnalyses(&out, inputs.Read.Optional())
	r.fillPause(&out)
	r.fillControl(&out, inputs)
	r.fillRisks(&out)
	r.fillStepTimes(&out, inputs.Events)
	out.Message = r.message(&out, inputs.Now)
	return out
}

// lastProgress allows for the controller dating its condition anew when the deadline passes.
func (r *Rollout) lastProgress() time.Time {
	progressing := r.Status.condition("Progressing")
	if progressing.Reason == "ProgressDeadlineExceeded" && !progressing.LastUpdateTime.IsZero() {
		return progressing.LastUpdateTime.Add(-r.Deadline())
	}
	return progressing.LastUpdateTime.Time
}

// wasAvailable reports whether the Rollout has ever been available. The Healthy condition is
// absent until then. Versions before 1.3 lack it, and only say whether it is available now.
func (r *Rollout) wasAvailable() bool {
	return r.Status.condition("Available").Status == "True" || r.Status.condition("Healthy").Status != ""
}

func (r *Rollout) lifecycle(out *model.ControllerStatus) model.Lifecycle {
	switch {
	case r.Deleting:
		return model.Terminating
	case r.Status.StableRS == "", out.FirstRevision:
		return model.Initializing
	case out.RollingBack:
		out.Step = 0
		return model.Promoting
	case !r.Updating() && r.revision <= 1:
		return model.Initialized
	case !r.Updating():
		return model.Succeeded
	case r.Status.Abort:
		return model.Failed
	case !r.Status.PromoteFull && out.Step > len(out.Steps) && slices.ContainsFunc(r.Status.PauseConditions, PauseCondition.inconclusive):
		out.Step = 0
		return model.Running
	case r.Status.PromoteFull, out.Step > len(out.Steps):
		out.Step = 0
		return model.Promoting
	default:
		return model.Running
	}
}

// fillTemplate finds the newest template, and the Deployments whose place the
// Rollout takes.
func (r *Rollout) fillTemplate(out *model.ControllerStatus, read model.Reader) {
	ref := r.Spec.WorkloadRef
	switch {
	case ref.Name == "":
		out.Template = &r.template
		out.ReplacedWorkloads = model.DeploymentsSelecting(read.Optional(), r.Namespace, r.template.Labels)
	case ref.Kind == model.KindDeployment.Short():
		source := r.Sibling(model.KindDeployment, ref.Name)
		deployment, known := model.Get[*model.Workload](read, source)
		if deployment == nil {
			out.Template = new(model.Template)
			if known {
				read.NoteGap(model.Missing(source))
			}
			return
		}
		out.Template, out.TemplateIn, out.ReplacedWorkloads = &deployment.Template, &deployment.Meta, []*model.Workload{deployment}
		if len(out.Selector) == 0 {
			out.Selector = deployment.Selector
		}
	default:
		// The template is in a kind that is not watched, so the controller's hash serves as its digest.
		out.Template = &model.Template{Digest: r.Status.CurrentPodHash, Labels: out.Selector}
	}
}

func (r *Rollout) fillCanary(out *model.ControllerStatus, read model.Reader) {
	strategy := r.Spec.Strategy.Canary
	out.Strategy = model.StrategyCanary
	out.Stable.Service, out.Canary.Service = r.service(strategy.StableService), r.service(strategy.CanaryService)
	if pair := strategy.PingPong; pair != nil {
		out.Previews = r.services(strategy.StableService, strategy.CanaryService)
		out.Stable.Service, out.Canary.Service = r.service(pair.PongService), r.service(pair.PingService)
		if r.Status.Canary.StablePingPong == "ping" {
			out.Stable.Service, out.Canary.Service = out.Canary.Service, out.Stable.Service
		}
	}
	out.Steps = strategy.plan()
	out.Step = len(out.Steps) + 1
	if r.Status.CurrentStepIndex != nil {
		out.Step = min(max(0, *r.Status.CurrentStepIndex), len(out.Steps)) + 1
	}
	routing := strategy.TrafficRouting
	if routing == nil {
		out.Provider, out.AppService = "pod count", cmp.Or(r.rootService(read, out), out.Stable.Service)
		return
	}
	r.fillRouting(out, routing)
	if weights := r.Status.Canary.Weights; weights != nil {
		out.Weight, out.Unverified = model.Known(routing.percent(weights.Canary.Weight)), !ptr.Deref(weights.Verified, true)
		// After an undo, the withdrawn revision keeps its share until the stable side has grown again.
		if withdrawn := weights.Canary.Hash; strategy.DynamicStableScale && !r.Updating() && weights.Canary.Weight > 0 && withdrawn != "" && withdrawn != r.Status.StableRS {
			out.RollingBack, out.Canary.Hash = true, withdrawn
		}
	}
	// With dynamicStableScale the stable side rightly ends with no pods and no traffic.
	if !strategy.DynamicStableScale || !r.Updating() && !out.RollingBack {
		out.AppService = out.Stable.Service
	}
	if r.Updating() && !r.Status.Abort && !r.Status.PromoteFull && out.Step <= len(out.Steps) {
		out.MatchRoute = strategy.matchRoute(out.Step - 1)
	}
}

// rootService finds the Service that spreads traffic over all of the Rollout's pods.
func (r *Rollout) rootService(read model.Reader, out *model.ControllerStatus) model.Ref {
	services, _ := model.ServicesSelecting(read, r.Namespace, out.Template.Labels)
	services = slices.DeleteFunc(services, func(s *model.Service) bool {
		// In a migration, the strategy names these only after they exist.
		sideService := strings.HasSuffix(s.Name, "-canary") || strings.HasSuffix(s.Name, "-preview")
		return s.Ref == out.Stable.Service || s.Ref == out.Canary.Service || (sideService && s.Name != r.Name)
	})
	if len(services) == 0 {
		return model.Ref{}
	}
	rank := func(s *model.Service) int {
		switch {
		case s.Name == r.Name:
			return 0
		case s.Headless, strings.Contains(s.Name, "metrics"):
			return 2
		default:
			return 1
		}
	}
	return slices.MinFunc(services, func(a, b *model.Service) int { return rank(a) - rank(b) }).Ref
}

func (r *Rollout) message(out *model.ControllerStatus, now time.Time) string {
	switch {
	case out.Invalid:
		return r.whyInvalid()
	case r.Status.Phase == "Degraded" && (out.Degraded || out.Lifecycle == model.Failed):
		return cmp.Or(strings.TrimPrefix(r.Status.Message, "RolloutAborted: Rollout "), "degraded")
	case out.Lifecycle == model.Failed:
		return "asked to abort" // status.message is still from before the abort
	case out.Lifecycle == model.Initializing && r.Spec.Paused:
		return "paused before its first pods were ready"
	}
	for _, gate := range out.Gates {
		if gate.Waiting && !gate.Until.IsZero() && now.Before(gate.Until) {
			return "pauses for " + model.Duration(gate.Until.Sub(gate.Since))
		}
	}
	if out.Lifecycle == model.Running && out.Step >= 1 && out.Step <= len(out.Steps) {
		step := out.Steps[out.Step-1]
		return cmp.Or(step.Label, "setting the weight to "+step.Weight.String()+"%")
	}
	return ""
}
