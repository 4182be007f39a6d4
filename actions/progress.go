package actions

import (
	"fmt"
	"regexp"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// Progress is the state of one stage of a plan. The same one may come many times.
type Progress struct {
	// Stage indexes [Plan.Stages].
	Stage int
	Done  bool
	// Detail is the stage's latest state, as in "1 of 2 pods ready".
	Detail string
	// Gauge is a running count that belongs to no stage, as in "probe: 40 ok, 0 failed".
	Gauge string
}

// Reporter receives progress, on the goroutine that runs Apply.
type Reporter func(Progress)

// Countdown adds the time that is left to a detail.
func Countdown(detail string, left time.Duration) string {
	return fmt.Sprintf("%s; %s left", detail, model.Age(left.Round(time.Second)))
}

var countdown = regexp.MustCompile(`; \w+ left$`)

// Settled is the detail without its [Countdown], for a log that should not grow by the second.
func (p Progress) Settled() string { return countdown.ReplaceAllString(p.Detail, "") }
