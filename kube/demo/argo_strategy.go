package demo

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

func (p *rolloutSync) syncCanary() {
	weight := p.intendedWeight()
	canaryPods, stablePods := p.split(weight)
	scaled := availablePods(p.current) >= canaryPods
	p.syncTraffic(weight, scaled)
	if p.ro.Spec.Paused {
		return // even a first ReplicaSet stays empty
	}
	p.scaleTo(p.stable, stablePods)
	if !p.updating() {
		return
	}
	p.scaleTo(p.current, canaryPods)
	switch steps, index := p.ro.steps(), p.index(); {
	case p.status.Abort:
	case index < len(steps):
		if p.completed(steps[index], scaled) {
			p.info("RolloutStepCompleted", "Rollout step %d/%d completed (%s)", index+1, len(steps), steps[index])
			p.moveTo(index + 1)
		}
	case scaled && p.status.PromoteFull:
		p.promote("Full promotion requested")
	case scaled:
		p.promote(fmt.Sprintf("Completed all %d canary steps", len(steps)))
	}
}

func (p *rolloutSync) intendedWeight() (weight int32) {
	steps, index := p.ro.steps(), p.index()
	switch {
	case !p.updating() || p.status.Abort:
		return 0
	case index == len(steps):
		return 100
	}
	for _, step := range steps[:index+1] {
		weight = ptr.Deref(step.SetWeight, weight)
	}
	return min(max(0, weight), 100)
}

// split sizes the two sides. With no router their sizes are the weight, and a stable pod goes only once a canary pod
// has taken its place.
func (p *rolloutSync) split(weight int32) (canary, stable int32) {
	if p.ro.routed() || weight == 0 {
		return (p.size*weight + 99) / 100, p.size
	}
	canary = min(p.size, max(1, (p.size*weight+50)/100))
	stable = p.size - min(canary, availablePods(p.current))
	if weight < 100 {
		stable = max(stable, min(1, p.size))
	}
	return canary, stable
}

func (p *rolloutSync) completed(step Step, scaled bool) bool {
	switch {
	case step.Pause != nil:
		return p.pauseEnded("CanaryPauseStep", step.Pause)
	case step.Analysis != nil:
		return p.runAnalysis()
	}
	return scaled
}

func (p *rolloutSync) syncBlueGreen() {
	strategy, s := p.ro.Spec.Strategy.BlueGreen, &p.status
	preview := p.current
	if s.Abort {
		preview = p.stable
		p.scaleTo(p.current, 0)
	}
	p.scaleTo(preview, p.size)
	if p.ro.Spec.Paused {
		return
	}
	if p.updating() && !s.Abort && p.isAvailable(p.current) && (s.PromoteFull || p.approved(strategy)) {
		p.promote("Completed blue-green update")
		p.moveTo(0)
	}
	s.BlueGreen.PreviewSelector = p.pinService(strategy.PreviewService, preview, true)
	s.BlueGreen.ActiveSelector = p.pinService(strategy.ActiveService, p.stable, p.isAvailable(p.stable))
}

func (p *rolloutSync) approved(strategy *blueGreenStrategy) bool {
	pause := &pauseStep{}
	if ptr.Deref(strategy.AutoPromotionEnabled, true) {
		if strategy.AutoPromotionSeconds == 0 {
			return true
		}
		pause.Duration = new(intstr.FromInt32(strategy.AutoPromotionSeconds))
	}
	return p.pauseEnded("BlueGreenPause", pause)
}
