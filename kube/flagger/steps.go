package flagger

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/signalbox-console/signalbox/model"
)

const (
	fullWeight = 100
	// maxSteps keeps a mistyped Canary from filling memory with steps.
	maxSteps = 10_000
	// kubernetesIterations is Flagger's default where there is no router to shift.
	kubernetesIterations = 10
)

func (a analysis) validate() error {
	if a.Iterations > maxSteps || len(a.StepWeights) > maxSteps {
		return fmt.Errorf("spec.analysis has more than %d steps", maxSteps)
	}
	numbers := append([]int{a.Iterations, a.StepWeight, a.MaxWeight, a.StepWeightPromotion}, a.StepWeights...)
	if slices.Min(numbers) < 0 {
		return errors.New("spec.analysis has a negative weight or count")
	}
	return nil
}

func (c *Canary) strategy(provider string) model.Strategy {
	switch a := c.Spec.Analysis; {
	case provider == ProviderKubernetes:
		return model.StrategyBlueGreen
	case a.Iterations > 0 && len(a.Match) > 0:
		return model.StrategyAB
	case a.Iterations > 0:
		return model.StrategyBlueGreen
	default:
		return model.StrategyCanary
	}
}

// fillSteps lists the steps, which a Canary only implies, and finds the current one.
func (c *Canary) fillSteps(out *model.ControllerStatus) {
	if c.Spec.SkipAnalysis {
		return
	}
	a := c.Spec.Analysis
	if out.Strategy == model.StrategyCanary {
		out.Steps, out.FollowsRouter = a.weightSteps(), true
		out.WeighsOnlyMatches = len(a.Match) > 0
		out.Step = c.weightedStep(out.Steps)
		if c.status.Phase == phaseProgressing {
			out.Weight = model.Known(float64(c.status.CanaryWeight))
		}
	} else {
		out.Steps = a.iterationSteps(out.Strategy, out.Provider)
		out.Step = c.iteratedStep(out.Steps)
	}
	if out.Lifecycle == model.Promoting {
		out.Step, out.FollowsRouter = 0, c.status.Phase == phasePromoting
	}
	if len(out.Steps) > 0 && a.StepWeightPromotion > 0 {
		peak, _ := out.Steps[len(out.Steps)-1].Weight.Get()
		for weight := int(peak); weight > 0; {
			weight = max(0, weight-a.StepWeightPromotion)
			out.Steps = append(out.Steps, step(model.StepPromotion, weight))
		}
	}
}

func (a analysis) weightSteps() []model.Step {
	var steps []model.Step
	if a.Mirror {
		steps = append(steps, step(model.StepMirror, 0))
	}
	for _, weight := range a.StepWeights {
		steps = append(steps, step(model.StepWeight, min(weight, fullWeight)))
	}
	if len(a.StepWeights) > 0 || a.StepWeight == 0 {
		return steps
	}
	// The last step may overshoot maxWeight: 20 up to 50 runs 20, 40, 60.
	last := min(cmp.Or(a.MaxWeight, fullWeight), fullWeight)
	steps = slices.Grow(steps, max(0, last/a.StepWeight)+1)
	for weight := 0; weight < last; {
		weight += min(a.StepWeight, fullWeight-weight)
		steps = append(steps, step(model.StepWeight, weight))
	}
	return steps
}

func (a analysis) iterationSteps(strategy model.Strategy, provider string) []model.Step {
	each := step(model.StepIteration, 0)
	switch {
	case provider == ProviderKubernetes:
		return slices.Repeat([]model.Step{each}, cmp.Or(a.Iterations, kubernetesIterations))
	case strategy == model.StrategyAB:
		return slices.Repeat([]model.Step{step(model.StepIteration, fullWeight)}, a.Iterations)
	case a.Mirror:
		each.Type = model.StepMirror
	}
	return append(slices.Repeat([]model.Step{each}, a.Iterations), step(model.StepWeight, fullWeight))
}

// weightedStep is the step according to the status, for when the router cannot be read.
func (c *Canary) weightedStep(steps []model.Step) int {
	// WaitingPromotion reports weight 0 while the traffic stays where it was.
	if c.status.Phase == phaseWaitingPromotion {
		return len(steps)
	}
	at := 0
	for i, planned := range steps {
		if weight, _ := planned.Weight.Get(); int(weight) <= c.status.CanaryWeight {
			at = i + 1
		}
	}
	return at
}

func (c *Canary) iteratedStep(steps []model.Step) int {
	at := min(max(0, c.status.Iterations), len(steps))
	if c.status.Phase != phaseWaitingPromotion {
		return at
	}
	// While it waits, Flagger decrements its count and repeats the last iteration.
	if last := len(steps); last > 0 && steps[last-1].Type == model.StepWeight {
		return max(at, last-1)
	}
	return len(steps)
}

func step(kind model.StepType, weight int) model.Step {
	return model.Step{Type: kind, Weight: model.Known(float64(weight))}
}
