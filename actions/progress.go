package actions

import (
	"fmt"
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
	// Left is how long that state has yet to last, or zero if the stage is not timing it.
	Left time.Duration
	// Counter is a running count that belongs to no stage, as in "probe: 40 ok, 0 failed".
	Counter string
	// Diff is a change for a person to commit. It comes once.
	Diff []string
	// Outcome replaces [Plan.Outcome] with what a finished stage read from the cluster.
	Outcome string
}

// Text is the detail, with the time that is left.
func (p Progress) Text() string {
	if p.Left <= 0 {
		return p.Detail
	}
	return fmt.Sprintf("%s; %s left", p.Detail, model.Age(p.Left.Round(time.Second)))
}

// Reporter receives progress, on the goroutine that runs Apply.
type Reporter func(Progress)

// Detail reports the latest state of the stage that is running.
func (r Reporter) Detail(detail string) { r(Progress{Detail: detail}) }

// Discard is a [Reporter] for a wait that nobody follows.
func Discard(Progress) {}
