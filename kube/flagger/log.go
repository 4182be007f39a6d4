package flagger

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// runLog is the Events of the latest run, oldest first. Kubernetes drops and merges
// Events, so they only ever add detail to what status and router say.
type runLog []logLine

type logLine struct {
	at      time.Time
	text    string
	warning bool
}

func (c *Canary) readLog(events []*model.Event, stage model.Lifecycle) runLog {
	var start time.Time
	if stage.InFlight() {
		start = c.status.promoted().LastTransitionTime.Time
	}
	for _, event := range events {
		if strings.Contains(event.Message, "New revision detected!") && event.Last.After(start) {
			start = event.Last
		}
	}
	var log runLog
	for _, event := range events {
		if !event.Last.Before(start) {
			log = append(log, logLine{at: event.Last, text: c.plain(event.Message), warning: event.Warning})
		}
	}
	return log
}

// plain drops the Canary's name where it follows a message's verb.
func (c *Canary) plain(message string) string {
	message = strings.TrimPrefix(message, "(combined from similar events): ")
	for _, verb := range []string{"Advance ", "Halt ", "Rolling back "} {
		if rest, found := strings.CutPrefix(message, verb+c.Name+"."+c.Namespace+" "); found {
			return verb + rest
		}
	}
	return message
}

// last finds the newest line that starts with prefix, and returns the rest of it.
func (l runLog) last(prefix string) (rest string, at time.Time) {
	for _, line := range slices.Backward(l) {
		if rest, found := strings.CutPrefix(line.text, prefix); found {
			return rest, line.at
		}
	}
	return "", time.Time{}
}

// explain adds to a claim when its steps began and why it is held up.
func (l runLog) explain(claim *model.ControllerStatus) {
	for _, line := range l {
		if at := line.reached(claim.Steps); at >= 0 {
			claim.Steps[at].Started, claim.Steps[at].Share = line.at, claim.Steps[at].Weight
		}
		if check, failed := line.failedCheck(); failed {
			claim.Checks.LastFailure = check
		}
	}
	switch claim.Lifecycle {
	case model.Failed:
		claim.Message = l.whyFailed(claim.Checks.LastFailure)
	case model.Initializing:
		if len(l) > 0 && l[len(l)-1].warning {
			claim.Message = l[len(l)-1].text
		}
	default:
	}
}

// reached finds the step whose start the line announces, or -1.
func (line logLine) reached(steps []model.Step) int {
	if number, is := strings.CutPrefix(line.text, "Advance canary weight "); is {
		weight, err := strconv.Atoi(number)
		return slices.IndexFunc(steps, func(s model.Step) bool {
			return err == nil && s.Type != model.StepPromotion && s.Weight == model.Known(float64(weight))
		})
	}
	if fraction, is := strings.CutPrefix(line.text, "Advance canary iteration "); is {
		number, _, _ := strings.Cut(fraction, "/")
		if iteration, err := strconv.Atoi(number); err == nil && iteration >= 1 && iteration <= len(steps) {
			return iteration - 1
		}
	}
	return -1
}

func (line logLine) failedCheck() (string, bool) {
	if check, halted := strings.CutPrefix(line.text, "Halt advancement "); halted {
		return check, !strings.HasPrefix(check, "waiting for ")
	}
	return line.text, strings.Contains(line.text, " query failed")
}

func (l runLog) whyFailed(lastCheck string) string {
	if cause, at := l.last("Promotion of "); !at.IsZero() {
		return "promotion of " + cause
	}
	cause, at := l.last("Rolling back ")
	switch {
	case at.IsZero():
		// A missed deadline ends the run with no word of a rollback.
		for _, line := range slices.Backward(l) {
			if strings.Contains(line.text, "progress deadline") {
				return line.text
			}
		}
		return ""
	case strings.HasPrefix(cause, "failed checks") && lastCheck != "":
		return "rolled back: " + lastCheck
	default:
		return "rolled back: " + cause
	}
}
