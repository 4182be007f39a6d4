package argo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/model"
)

// step is one of a canary strategy's steps. Arguments and plugin settings, which may contain
// secrets, are left out.
type step struct {
	SetWeight      *int   `json:"setWeight"`
	Pause          *Pause `json:"pause"`
	SetCanaryScale *struct {
		Weight   *int `json:"weight"`
		Replicas *int `json:"replicas"`
	} `json:"setCanaryScale"`
	Analysis   *analysisSpec `json:"analysis"`
	Experiment *struct {
		Templates []named `json:"templates"`
	} `json:"experiment"`
	SetHeaderRoute *routeStep `json:"setHeaderRoute"`
	SetMirrorRoute *routeStep `json:"setMirrorRoute"`
	Plugin         *named     `json:"plugin"`
}

// Pause is a step that waits for a person if it has no duration.
type Pause struct {
	Duration *intstr.IntOrString `json:"duration,omitempty"`
}

// Length reads a bare number as seconds. It is 0 if there is no duration.
func (p Pause) Length() (time.Duration, error) {
	text := ptr.Deref(p.Duration, intstr.FromInt32(0))
	if seconds, err := strconv.ParseInt(text.String(), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, nil
	}
	return time.ParseDuration(text.String())
}

type named struct {
	Name         string `json:"name"`
	TemplateName string `json:"templateName"`
}

type analysisSpec struct {
	Templates []named `json:"templates"`
}

type routeStep struct {
	Name  string     `json:"name"`
	Match []struct{} `json:"match"`
}

func (c *CanaryStrategy) plan() []model.Step {
	return mapSlice(c.Steps, func(s step) model.Step { return s.planned(c.TrafficRouting) })
}

func (s step) planned(routing *TrafficRouting) model.Step {
	switch {
	case s.SetWeight != nil:
		return model.Step{Type: model.StepWeight, Weight: model.Known(routing.percent(*s.SetWeight))}
	case s.Pause != nil:
		return pauseStep(s.duration())
	case s.SetCanaryScale != nil:
		return model.Step{Type: model.StepScale, Label: "scale the canary " + s.scale()}
	case s.Analysis != nil:
		return s.Analysis.planned()
	case s.Experiment != nil:
		return model.Step{Type: model.StepExperiment, Label: "experiment " + names(s.Experiment.Templates)}
	case s.SetHeaderRoute != nil:
		return model.Step{Type: model.StepHeaderRoute, Label: s.SetHeaderRoute.label("header")}
	case s.SetMirrorRoute != nil:
		return model.Step{Type: model.StepMirrorRoute, Label: s.SetMirrorRoute.label("mirror")}
	case s.Plugin != nil:
		return model.Step{Type: model.StepPlugin, Label: "plugin " + s.Plugin.Name}
	default:
		return model.Step{Type: model.StepPlugin, Label: "a step that is new to signalbox"}
	}
}

// duration is how long a pause lasts, and false if it lasts until it is approved.
func (s step) duration() (time.Duration, bool) {
	if s.Pause == nil || s.Pause.Duration == nil {
		return 0, false
	}
	duration, _ := s.Pause.Length()
	return duration, true
}

func pauseStep(duration time.Duration, timed bool) model.Step {
	if !timed {
		return model.Step{Type: model.StepPause, Label: "pause until approved", NeedsApproval: true}
	}
	return model.Step{Type: model.StepPause, Label: "pause " + model.Duration(duration)}
}

func (s step) scale() string {
	switch scale := s.SetCanaryScale; {
	case scale.Replicas != nil:
		return fmt.Sprintf("to %d pods", *scale.Replicas)
	case scale.Weight != nil:
		return fmt.Sprintf("to %d%%", *scale.Weight)
	default:
		return "with its weight"
	}
}

func (a *analysisSpec) planned() model.Step {
	return model.Step{Type: model.StepAnalysis, Label: "analysis " + names(a.Templates)}
}

func (r *routeStep) label(kind string) string {
	if len(r.Match) == 0 {
		return "remove " + kind + " route " + r.Name
	}
	return kind + " route " + r.Name
}

// matchRoute names a header or mirror route that the first steps leave in place, or is "".
func (c *CanaryStrategy) matchRoute(done int) string {
	var set []string
	for _, s := range c.Steps[:done] {
		if route := cmp.Or(s.SetHeaderRoute, s.SetMirrorRoute); route != nil && len(route.Match) > 0 {
			set = append(set, route.Name)
		} else if route != nil {
			set = slices.DeleteFunc(set, func(name string) bool { return name == route.Name })
		}
	}
	return cmp.Or(set...)
}

func names(items []named) string {
	return strings.Join(mapSlice(items, func(item named) string { return cmp.Or(item.Name, item.TemplateName) }), ", ")
}

// fillBlueGreen lists the steps that the strategy only implies.
func (r *Rollout) fillBlueGreen(out *model.ControllerStatus) {
	strategy, status := r.Spec.Strategy.BlueGreen, r.Status.BlueGreen
	out.Strategy, out.Provider, out.AppService = model.StrategyBlueGreen, "selector", r.service(strategy.ActiveService)
	out.Previews = r.services(strategy.PreviewService)
	add := func(step model.Step, reached bool) {
		out.Steps = append(out.Steps, step)
		if reached {
			out.Step = len(out.Steps)
		}
	}
	switched := status.ActiveSelector == r.Status.CurrentPodHash
	analysed := strategy.PrePromotionAnalysis == nil || status.PreAnalysis.Status == phaseSuccessful
	add(model.Step{Type: model.StepPreview, Weight: model.Known(0.0), Label: "bring up the preview"}, true)
	if strategy.PrePromotionAnalysis != nil {
		add(strategy.PrePromotionAnalysis.planned(), status.PreAnalysis.Status != "")
	}
	if duration, timed := strategy.pause(); !timed || duration > 0 {
		add(pauseStep(duration, timed), r.Status.ControllerPause && analysed)
	}
	add(model.Step{Type: model.StepWeight, Weight: model.Known(100.0), Label: "switch " + strategy.ActiveService}, switched || status.Approved)
	if strategy.PostPromotionAnalysis != nil {
		add(strategy.PostPromotionAnalysis.planned(), switched)
	}
}

func (b *BlueGreenStrategy) pause() (duration time.Duration, timed bool) {
	return time.Duration(b.AutoPromotionSeconds) * time.Second, ptr.Deref(b.AutoPromotionEnabled, true)
}

// fillPause shows the current pause as a gate.
func (r *Rollout) fillPause(out *model.ControllerStatus) {
	pauses := r.Status.PauseConditions
	if out.Lifecycle != model.Running || len(pauses) == 0 {
		return
	}
	// A background analysis can turn out inconclusive during a timed pause, which then never ends by itself.
	pause := pauses[max(0, slices.IndexFunc(pauses, PauseCondition.inconclusive))]
	gate := model.Gate{
		Name: fmt.Sprintf("step %d", out.Step), Type: model.GatePause, Handler: model.HandlerController,
		State: model.GateClosed, Waiting: true, Since: pause.StartTime.Time,
	}
	if out.Step == 0 {
		gate.Name = "analysis"
	}
	var duration time.Duration
	var timed bool
	switch strategy := r.Spec.Strategy; {
	case pause.inconclusive():
		gate.Type, gate.Reruns = model.GateInconclusive, !r.stepIsInconclusive(out)
	case strategy.BlueGreen != nil:
		duration, timed = strategy.BlueGreen.pause()
	default:
		duration, timed = strategy.Canary.Steps[out.Step-1].duration()
	}
	if timed {
		gate.Until = gate.Since.Add(duration)
		out.ValidUntil = gate.Until
	}
	if !pause.inconclusive() {
		out.Steps[out.Step-1].Started = gate.Since
	}
	out.Gates = append(out.Gates, gate)
}

// fillStepTimes sets when the steps began that signalbox did not see, which also shows how far a
// failed run got. A step starts when the one before it completes. Only Events since this revision
// began count: an earlier revision's have the same text, and some may have been dropped.
func (r *Rollout) fillStepTimes(out *model.ControllerStatus, events []*model.Event) {
	date := func(index int, at time.Time) {
		if index >= 0 && index < len(out.Steps) && out.Steps[index].Started.IsZero() {
			out.Steps[index].Started = at
		}
	}
	first := func(kind model.StepType) int {
		return slices.IndexFunc(out.Steps, func(s model.Step) bool { return s.Type == kind })
	}
	updated, begun := fmt.Sprintf("Rollout updated to revision %d", r.revision), false
	// A retry has no Event of its own, and starts again from the first step.
	aborted := fmt.Sprintf("Rollout aborted update to revision %d:", r.revision)
	for i, event := range slices.Backward(events) {
		if !r.Status.Abort && strings.HasPrefix(event.Message+":", aborted) {
			events, begun = events[i+1:], true
			break
		}
	}
	for _, event := range events {
		var completed int
		_, err := fmt.Sscanf(event.Message, "Rollout step %d/", &completed)
		switch {
		case begun && err == nil:
			date(completed, event.Last)
		case begun && event.Message == "Rollout is paused (BlueGreenPause)":
			date(first(model.StepPause), event.Last)
		case event.Message == updated:
			begun = true
			date(0, event.Last)
		}
	}
	for _, run := range out.Analyses {
		switch run.Labels[typeLabel] {
		case "PrePromotion":
			date(first(model.StepAnalysis), run.Created)
		case "PostPromotion":
			date(len(out.Steps)-1, run.Created)
		}
	}
}
