package flagger

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

const combinedPrefix = "(combined from similar events): "

// runEvents is the Events of the latest run, oldest first. Kubernetes drops and merges Events, so
// they only add detail to what the status and the router say.
type runEvents []runEvent

type runEvent struct {
	at      time.Time
	text    string
	warning bool
	// count is how often it happened in this run, or 1 if that is not known.
	count int
}

func (c *Canary) eventsOfRun(events []*model.Event, lifecycle model.Lifecycle) runEvents {
	var start time.Time
	if lifecycle.InFlight() {
		start = c.status.promoted().LastTransitionTime.Time
	}
	for _, event := range events {
		if strings.Contains(event.Message, "New revision detected!") && event.Last.After(start) {
			start = event.Last
		}
	}
	var run runEvents
	for _, event := range events {
		e := runEvent{at: event.Last, text: c.withoutName(event.Message), warning: event.Warning, count: 1}
		// Kubernetes counts an Event across runs, and once combined across messages.
		if !start.IsZero() && !event.First.Before(start) && !strings.HasPrefix(event.Message, combinedPrefix) {
			e.count = event.Count
		}
		if !event.Last.Before(start) {
			run = append(run, e)
		}
	}
	return run
}

// withoutName drops the Canary's name where it follows a message's verb.
func (c *Canary) withoutName(message string) string {
	message = strings.TrimPrefix(message, combinedPrefix)
	for _, verb := range []string{"Advance ", "Halt ", "Rolling back "} {
		if rest, found := strings.CutPrefix(message, verb+c.Name+"."+c.Namespace+" "); found {
			return verb + rest
		}
	}
	return message
}

// last finds the newest message that starts with prefix, and returns the rest of it.
func (run runEvents) last(prefix string) (rest string, at time.Time) {
	for _, e := range slices.Backward(run) {
		if rest, found := strings.CutPrefix(e.text, prefix); found {
			return rest, e.at
		}
	}
	return "", time.Time{}
}

// fill adds when the steps began, the last failed check, and why the run has failed or is stuck.
func (run runEvents) fill(out *model.ControllerStatus) {
	for _, e := range run {
		if at := e.startedStep(out.Steps); at >= 0 {
			out.Steps[at].Started, out.Steps[at].Share = e.at, out.Steps[at].Weight
			if out.Phase == phaseProgressing && out.Strategy == model.StrategyCanary {
				out.Repeats = e.count - 1
			}
		}
		if check, failed := e.failedCheck(); failed {
			out.Checks.LastFailure = check
		}
	}
	switch out.Lifecycle {
	case model.Failed:
		out.Message = run.whyFailed(out.Checks.LastFailure)
	case model.Initializing:
		if len(run) > 0 && run[len(run)-1].warning {
			out.Message = run[len(run)-1].text
		}
	default:
	}
}

// startedStep finds the step whose start the Event announces, or -1.
func (e runEvent) startedStep(steps []model.Step) int {
	if number, is := strings.CutPrefix(e.text, "Advance canary weight "); is {
		weight, err := strconv.Atoi(number)
		return slices.IndexFunc(steps, func(s model.Step) bool {
			return err == nil && s.Type != model.StepPromotion && s.Weight == model.Known(float64(weight))
		})
	}
	if fraction, is := strings.CutPrefix(e.text, "Advance canary iteration "); is {
		number, _, _ := strings.Cut(fraction, "/")
		if iteration, err := strconv.Atoi(number); err == nil && iteration >= 1 && iteration <= len(steps) {
			return iteration - 1
		}
	}
	return -1
}

func (e runEvent) failedCheck() (string, bool) {
	if check, halted := strings.CutPrefix(e.text, "Halt advancement "); halted {
		return check, !strings.HasPrefix(check, "waiting for ")
	}
	return e.text, strings.Contains(e.text, " query failed")
}

func (run runEvents) whyFailed(lastCheck string) string {
	if cause, at := run.last("Promotion of "); !at.IsZero() {
		return "promotion of " + cause
	}
	cause, at := run.last("Rolling back ")
	switch {
	case at.IsZero():
		// A missed deadline ends the run with no "Rolling back" Event.
		for _, e := range slices.Backward(run) {
			if strings.Contains(e.text, "progress deadline") {
				return e.text
			}
		}
		return ""
	case strings.HasPrefix(cause, "failed checks") && lastCheck != "":
		return "rolled back: " + lastCheck
	default:
		return "rolled back: " + cause
	}
}
