package model

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"time"
)

// If a run's start is unknown, scrapes from before an exporter outage longer than this count as another run's.
const maxExporterOutage = 2 * time.Minute

// Scrape is what `signalbox export` said of a release, from At until the next scrape that differs.
type Scrape struct {
	Sample
	// Step is unknown, and so is all the rest, while no exporter could see the release.
	Step Count
	// Revision is a [Release.RevisionNumber].
	Revision uint32
	// Hazards have only a code and a severity.
	Hazards []Hazard
}

// RevisionNumber stands for the revision as a metric's value. As a label it would make new series for each run.
func (r *Release) RevisionNumber() uint32 { return crc32.ChecksumIEEE([]byte(r.Revision())) }

// fillFromExporter gives a release what an exporter saw before the watch began. It runs after the hazard
// rules, so that series forged by another pod cannot raise or hide a hazard.
func fillFromExporter(e *evidence) {
	r, scrapes := e.release, e.release.Polled.Exported.Value
	if len(scrapes) == 0 {
		return
	}
	if !e.history.sawRunStart {
		fillSteps(r, lastRun(r, scrapes, e.now))
	}
	watched := cmp.Or(e.history.watchedSince, e.now)
	var samples []Sample
	var entries []TimelineEntry
	var last Scrape
	for _, s := range scrapes {
		if s.At.Before(watched) {
			samples, entries, last = append(samples, s.Sample), append(entries, s.entriesSince(last)...), s
		}
	}
	r.Samples = slices.Concat(samples[max(0, len(samples)-maxSamples):], r.Samples)
	r.Exported = entries[max(0, len(entries)-maxChanges):]
}

// fillSteps gives each step that was not watched the last that the exporter saw of it.
func fillSteps(r *Release, run []Scrape) {
	seen := make([]Observation, len(r.Steps))
	previous := Known(0)
	for _, s := range run {
		number := s.Step.value
		if number == 0 {
			previous = s.Step
			continue
		}
		step := &seen[number-1]
		step.Share, step.Stable, step.Canary = s.Share, s.Stable, s.Canary
		step.Hazard = cmp.Or(step.Hazard, firstCritical(s.Hazards))
		if previous.known && previous != s.Step {
			step.Started = cmp.Or(step.Started, s.At)
			// A weight step can end before any scrape sees its weight. If the next step sets none,
			// that step's first scrape stands for it, as in recordStep.
			if number >= 2 && r.Steps[number-2].Weight.known && !r.Steps[number-1].Weight.known {
				before := &seen[number-2]
				before.Share, before.Stable, before.Canary = s.Share, s.Stable, s.Canary
			}
		}
		previous = s.Step
	}
	for i := range r.Steps {
		step := &r.Steps[i]
		if step.State == StepPending {
			continue
		}
		step.Started, step.Hazard = cmp.Or(step.Started, seen[i].Started), cmp.Or(seen[i].Hazard, step.Hazard)
		if step.State != StepCurrent && !step.Stable.Ready.known && seen[i].Stable.Ready.known {
			step.Share, step.Stable, step.Canary = seen[i].Share, seen[i].Stable, seen[i].Canary
			step.StableAtLeast, step.CanaryAtLeast = 0, 0
		}
	}
}

// lastRun returns the scrapes of the run that the release shows. A retry has the same revision, so it walks
// backwards, and stops at another revision, a higher step number, or the idle time before the run.
func lastRun(r *Release, scrapes []Scrape, until time.Time) []Scrape {
	latestStep, ended := cmp.Or(r.Step, len(r.Steps)), r.Step == 0
	revision, start := r.RevisionNumber(), r.RunStart()
	for i, s := range slices.Backward(scrapes) {
		switch step := s.Step.value; {
		case !s.Step.known, step == 0 && ended:
			// An outage, or idle time after the run. Stop if it began before the run did, or if the
			// run's start is unknown and the outage was long.
			if s.At.Before(start) || start.IsZero() && !s.Step.known && until.Sub(s.At) > maxExporterOutage {
				return scrapes[i:]
			}
		case step <= 0, step > latestStep, s.Revision != revision:
			return scrapes[i+1:]
		default:
			latestStep, ended = step, false
		}
		until = s.At
	}
	// An unknown scrape goes first, so that fillSteps does not take the first real one for a step's start.
	return append([]Scrape{{}}, scrapes...)
}

func firstCritical(hazards []Hazard) Code {
	hazard, _ := find(hazards, func(h Hazard) bool { return h.Severity == Critical })
	return hazard.Code
}

// entriesSince is the timeline's lines for a scrape.
func (s Scrape) entriesSince(last Scrape) (entries []TimelineEntry) {
	add := func(text string, warning bool) {
		entries = append(entries, TimelineEntry{At: s.At, Text: text, Writer: "signalbox export", Warning: warning})
	}
	if !s.Step.known {
		add("gap begins: no exporter could see the release", true)
		return entries
	}
	if text := s.describe(); !last.Step.known || text != last.describe() {
		add(text, false)
	}
	for _, h := range s.Hazards {
		if !slices.Contains(last.Hazards, h) {
			add(fmt.Sprintf("%s raised (%s)", h.Code, h.Severity), true)
		}
	}
	for _, h := range last.Hazards {
		if !slices.ContainsFunc(s.Hazards, func(other Hazard) bool { return other.Code == h.Code }) {
			add(string(h.Code)+" ended", false)
		}
	}
	return entries
}

func (s Scrape) describe() string {
	text := fmt.Sprintf("canary %s%%; ready %s stable, %s canary", s.Share, s.Stable.Fraction(), s.Canary.Fraction())
	if s.Step.IsPositive() {
		return fmt.Sprintf("step %s: %s", s.Step, text)
	}
	return text
}
