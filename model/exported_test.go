package model_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/signalbox-console/signalbox/model"
)

// scrape is what an exporter says of the fixture's release, once hazards have had time to be raised.
func (s *fixture) scrape() model.Scrape {
	s.release()
	r := s.after(5 * time.Second)
	scrape := model.Scrape{
		Sample: model.Sample{At: s.now, Share: r.Share, Stable: r.Stable.Readiness, Canary: r.Canary.Readiness},
		Step:   model.Known(r.Step), Revision: r.RevisionNumber(),
	}
	for _, h := range r.Hazards {
		scrape.Hazards = append(scrape.Hazards, model.Hazard{Code: h.Code, Severity: h.Severity})
	}
	return scrape
}

func (s *fixture) export(scrapes ...model.Scrape) *model.Release {
	s.SetPolled(ref(model.KindCanary, s.app), func(p *model.Polled) {
		p.Exported = model.Poll[[]model.Scrape]{Source: model.Source{State: model.Live}, Value: scrapes}
	})
	return s.release()
}

func openedAtStepThree(mode model.Mode) *fixture {
	s := newFixture(mode)
	s.now = s.now.Add(time.Hour)
	s.setWeight(60)
	s.release()
	return s
}

func pastSteps(r *model.Release) (steps []string) {
	for _, step := range r.Steps[:2] {
		steps = append(steps, fmt.Sprint(step.Share, "% ", step.Stable.Fraction(), " ", step.Canary.Fraction(), " ", step.Hazard))
	}
	return steps
}

func TestAConsoleOpenedLateShowsTheStepsThatOneOpenAllAlongDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		early := newFixture(model.Watch)
		var scrapes []model.Scrape
		for _, weight := range []float64{20, 40, 60} {
			for range rapid.IntRange(1, 3).Draw(t, "changes") {
				early.setWeight(weight)
				early.scaleStable(rapid.IntRange(0, 4).Draw(t, "stable"), 4)
				early.scaleCanary(rapid.IntRange(0, 3).Draw(t, "canary"), 3)
				scrapes = append(scrapes, early.scrape())
			}
		}
		late := openedAtStepThree(rapid.SampledFrom([]model.Mode{model.Watch, model.OneShot}).Draw(t, "mode"))
		before := late.release()
		after := late.export(scrapes...)
		equal(t, "steps 1 and 2", pastSteps(after), pastSteps(early.release()))
		equal(t, "state", after.State, before.State)
		equal(t, "hazards", raisedBy(after), raisedBy(before))
	})
}

func TestStepsTakeNothingFromAnotherRun(t *testing.T) {
	const gap, unknown = -1, "?% ?/? ?/? "
	revision := openedAtStepThree(model.Watch).release().RevisionNumber()
	for name, c := range map[string]struct {
		steps []int
		// others is how many of the first scrapes are of another revision.
		others int
		// noPods leaves the start of the run unknown.
		noPods bool
		want   []string
	}{
		"the whole run":                 {steps: []int{0, 1, 2, 3}, want: []string{"1% 1/1 ?/? ", "2% 2/2 ?/? "}},
		"another revision":              {steps: []int{1, 2, 3}, others: 1, want: []string{unknown, "1% 1/1 ?/? "}},
		"an earlier try":                {steps: []int{1, 0, 2, 3}, want: []string{unknown, "2% 2/2 ?/? "}},
		"a try that got further":        {steps: []int{1, 2, 3, 2, 3}, want: []string{unknown, "3% 3/3 ?/? "}},
		"a retry not scraped yet":       {steps: []int{1, 2, 0}, want: []string{unknown, unknown}},
		"a step between scrapes":        {steps: []int{0, 1, 3}, want: []string{"1% 1/1 ?/? ", unknown}},
		"an exporter that stopped":      {steps: []int{0, 1, gap, 3}, want: []string{"1% 1/1 ?/? ", unknown}},
		"a gap that could hide a retry": {steps: []int{0, 1, 2, gap}, noPods: true, want: []string{unknown, unknown}},
		"a step past the plan":          {steps: []int{1, 2, 99}, want: []string{unknown, unknown}},
	} {
		t.Run(name, func(t *testing.T) {
			scrapes := make([]model.Scrape, len(c.steps))
			for i, step := range c.steps {
				if scrapes[i].At = epoch().Add(time.Duration(i) * time.Minute); step != gap {
					scrapes[i].Step, scrapes[i].Revision, scrapes[i].Share = model.Known(step), revision, model.Known(float64(i))
					scrapes[i].Stable = model.Readiness{Ready: model.Known(i), Desired: model.Known(i)}
				}
				if i < c.others {
					scrapes[i].Revision++
				}
			}
			s := openedAtStepThree(model.Watch)
			if c.noPods {
				s.source(model.KindPod, model.Forbidden)
			}
			equal(t, "steps 1 and 2", pastSteps(s.export(scrapes...)), c.want)
		})
	}
}

func TestTheTimelineHasWhatTheExporterSawUntilTheWatchBegan(t *testing.T) {
	early := newFixture(model.Watch)
	scrapes := []model.Scrape{early.scrape()}
	early.scaleCanary(0, 2)
	scrapes = append(scrapes, early.scrape(), model.Scrape{Sample: model.Sample{At: early.now.Add(time.Second)}})
	early.now = early.now.Add(2 * time.Hour)
	scrapes = append(scrapes, early.scrape())

	r := openedAtStepThree(model.Watch).export(scrapes...)
	var lines []string
	for _, entry := range r.Timeline() {
		lines = append(lines, entry.Text)
	}
	equal(t, "the timeline", lines, []string{
		"gap begins: no exporter could see the release",
		"empty-backend raised (critical)",
		"step 2: canary 40%; ready 4/4 stable, 0/2 canary",
		"step 2: canary 40%; ready 4/4 stable, 2/2 canary",
	})
	equal(t, "samples, with the watch's own", len(r.Samples), 4)
}
