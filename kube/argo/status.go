package argo

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// interval stands in for a tick, which this controller does not have: it acts on
// each change, and retries within about this long.
const interval = 10 * time.Second

// ControllerStatus implements [model.ReleaseObject].
func (r *Rollout) ControllerStatus(around model.Inputs) model.ControllerStatus {
	claim := model.ControllerStatus{
		Phase: r.Status.Phase, Since: r.Status.condition("Progressing").LastUpdateTime.Time,
		Degraded: r.Status.Phase == "Degraded" && !r.Status.Abort, Suspended: r.Spec.Paused,
		FirstRevision: r.revision <= 1 && !r.Updating() && !r.wasAvailable(), Interval: interval,
		ScalesToZero: strings.HasPrefix(r.scaledBy.Latest(), "keda"),
		PinLabel:     PinLabel, Selector: r.Spec.Selector.MatchLabels, Size: model.Known(r.Replicas()), EndsAtFull: true,
		Stable: model.SideRefs{Pin: cmp.Or(r.Status.StableRS, r.Status.CurrentPodHash)},
	}
	// The stored phase lags behind a new spec, and behind a pause that was just ended.
	resuming := r.Status.ControllerPause && len(r.Status.PauseConditions) == 0
	if r.stored && (!r.Observed() || resuming) {
		claim.Phase = "Progressing"
	}
	claim.Deadline, claim.ScaledBy, claim.Invalid = r.Deadline(), r.scaledBy, r.Status.condition("InvalidSpec").Status == "True"
	if r.Updating() {
		claim.Canary.Pin = r.Status.CurrentPodHash
	}
	r.claimTemplate(&claim, around.Read)
	if r.Spec.Strategy.BlueGreen != nil {
		r.claimBlueGreen(&claim)
	} else {
		r.claimCanary(&claim, around.Read)
	}
	claim.Lifecycle = r.stage(&claim)
	r.claimAnalyses(&claim, around.Read.Optional())
	r.claimPause(&claim)
	r.claimControl(&claim, around)
	r.claimRisks(&claim)
	r.backfill(&claim, around.Events)
	claim.Message = r.message(&claim, around.Now)
	return claim
}

// wasAvailable reports whether the Rollout has ever had its pods. The Healthy condition
// is absent until then. Versions before 1.3 lack it, and tell only of the present.
func (r *Rollout) wasAvailable() bool {
	return r.Status.condition("Available").Status == "True" || r.Status.condition("Healthy").Status != ""
}

func (r *Rollout) stage(claim *model.ControllerStatus) model.Lifecycle {
	switch {
	case r.Deleting:
		return model.Terminating
	case r.Status.StableRS == "", claim.FirstRevision:
		return model.Initializing
	case !r.Updating() && r.revision <= 1:
		return model.Initialized
	case !r.Updating():
		return model.Succeeded
	case r.Status.Abort:
		return model.Failed
	case r.Status.PromoteFull, claim.Step > len(claim.Steps):
		claim.Step = 0
		return model.Promoting
	default:
		return model.Running
	}
}

// claimTemplate finds the newest template, and the Deployments whose place the
// Rollout takes.
func (r *Rollout) claimTemplate(claim *model.ControllerStatus, read model.Reader) {
	ref := r.Spec.WorkloadRef
	switch {
	case ref.Name == "":
		claim.Template = &r.template
		claim.ReplacedWorkloads = model.DeploymentsSelecting(read.Optional(), r.Namespace, r.template.Labels)
	case ref.Kind == model.KindDeployment.Short():
		source := r.Sibling(model.KindDeployment, ref.Name)
		deployment, known := model.Get[*model.Workload](read, source)
		if deployment == nil {
			claim.Template = new(model.Template)
			if known {
				read.Unknown(model.Missing(source))
			}
			return
		}
		claim.Template, claim.ReplacedWorkloads = &deployment.Template, []*model.Workload{deployment}
		if len(claim.Selector) == 0 {
			claim.Selector = deployment.Selector
		}
	default:
		// The template is in a kind that is not watched. The controller's hash digests it too.
		claim.Template = &model.Template{Digest: r.Status.CurrentPodHash, Labels: claim.Selector}
	}
}

func (r *Rollout) claimCanary(claim *model.ControllerStatus, read model.Reader) {
	strategy := r.Spec.Strategy.Canary
	claim.Strategy = model.StrategyCanary
	claim.Stable.Service, claim.Canary.Service = r.service(strategy.StableService), r.service(strategy.CanaryService)
	if pair := strategy.PingPong; pair != nil {
		claim.Previews = r.services(strategy.StableService, strategy.CanaryService)
		claim.Stable.Service, claim.Canary.Service = r.service(pair.PongService), r.service(pair.PingService)
		if r.Status.Canary.StablePingPong == "ping" {
			claim.Stable.Service, claim.Canary.Service = claim.Canary.Service, claim.Stable.Service
		}
	}
	claim.Steps = strategy.plan()
	claim.Step = len(claim.Steps) + 1
	if r.Status.CurrentStepIndex != nil {
		claim.Step = min(max(0, *r.Status.CurrentStepIndex), len(claim.Steps)) + 1
	}
	routing := strategy.TrafficRouting
	if routing == nil {
		claim.Provider, claim.Entry = "pod count", cmp.Or(r.rootService(read, claim), claim.Stable.Service)
		return
	}
	r.claimRouting(claim, routing)
	// With dynamicStableScale the stable side rightly ends with no pods and no traffic.
	if !strategy.DynamicStableScale || !r.Updating() {
		claim.Entry = claim.Stable.Service
	}
	if weights := r.Status.Canary.Weights; weights != nil {
		claim.Weight = model.Known(routing.percent(weights.Canary.Weight))
	}
}

// rootService finds the Service that spreads traffic over all of the Rollout's pods.
func (r *Rollout) rootService(read model.Reader, claim *model.ControllerStatus) model.Ref {
	services, _ := model.ServicesSelecting(read, r.Namespace, claim.Template.Labels)
	services = slices.DeleteFunc(services, func(s *model.Service) bool {
		// In a migration, the strategy names these only after they exist.
		aside := strings.HasSuffix(s.Name, "-canary") || strings.HasSuffix(s.Name, "-preview")
		return s.Ref == claim.Stable.Service || s.Ref == claim.Canary.Service || (aside && s.Name != r.Name)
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

func (r *Rollout) message(claim *model.ControllerStatus, now time.Time) string {
	switch {
	case claim.Invalid:
		return r.whyInvalid()
	case r.Status.Phase == "Degraded" && (claim.Degraded || claim.Lifecycle == model.Failed):
		return cmp.Or(strings.TrimPrefix(r.Status.Message, "RolloutAborted: Rollout "), "degraded")
	case claim.Lifecycle == model.Failed:
		return "asked to abort" // the status still speaks of what went before
	case claim.Lifecycle == model.Initializing && r.Spec.Paused:
		return "paused before its first pods were ready"
	}
	for _, gate := range claim.Gates {
		if gate.Waiting && !gate.Until.IsZero() && now.Before(gate.Until) {
			return "pauses for " + model.Duration(gate.Until.Sub(gate.Since))
		}
	}
	if claim.Lifecycle == model.Running && claim.Step >= 1 && claim.Step <= len(claim.Steps) {
		step := claim.Steps[claim.Step-1]
		return cmp.Or(step.Label, "setting the weight to "+step.Weight.String()+"%")
	}
	return ""
}
