package model_test

import (
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/model"
)

func TestACheckSaysHowNearItsLimitItIs(t *testing.T) {
	n := model.Known[float64]
	for want, check := range map[string]model.Check{
		"99.4 (≥ 99, 0.4 to spare)":          {Value: n(99.4), Limit: model.Limit{Min: n(99)}},
		"80.4 (≥ 99, 18.6 outside)":          {Value: n(80.4), Limit: model.Limit{Min: n(99)}},
		"99 (≥ 99, 0 to spare)":              {Value: n(99), Limit: model.Limit{Min: n(99)}},
		"620 (≤ 500, 120 outside)":           {Value: n(620), Limit: model.Limit{Max: n(500)}},
		"0.0004 (≤ 0.001, 0.0006 to spare)":  {Value: n(0.0004), Limit: model.Limit{Max: n(0.001)}},
		"9 (1 to 10, 1 to spare)":            {Value: n(9), Limit: model.Limit{Min: n(1), Max: n(10)}},
		"0 (1 to 10, 1 outside)":             {Value: n(0), Limit: model.Limit{Min: n(1), Max: n(10)}},
		"? (≥ 99, no values found)":          {Why: "no values found", Limit: model.Limit{Min: n(99)}},
		"3 (len(result) == 0 || result < 5)": {Value: n(3), Limit: model.Limit{Condition: "len(result) == 0 || result < 5"}},
		"3":                                  {Value: n(3)},
	} {
		check.Name = "rate"
		equal(t, "text", check.Text(), "rate "+want)
		equal(t, want+" fails", check.Fails(), strings.Contains(want, "outside"))
	}
}

func TestChecksAreThePolledOnesOrTheLatestMeasurements(t *testing.T) {
	metric := func(name string, values ...string) model.Metric {
		m := model.Metric{Name: name, Limit: model.Limit{Min: model.Known(0.5)}}
		for _, value := range values {
			m.Measurements = append(m.Measurements, model.Measurement{Value: value})
		}
		return m
	}
	s := newFixture(model.OneShot)
	s.poll(func(p *model.Polled) { p.Checks.Value = []model.Check{{Name: "polled", Value: model.Known(7.0)}} })
	s.status(func(c *model.ControllerStatus) {
		c.Analyses = []*model.Analysis{
			{Metrics: []model.Metric{metric("rate", "[0.1]")}},
			{Metrics: []model.Metric{metric("rate", "[0.2]", "[0.75]"), metric("idle", "[NaN]"), metric("pending")}},
		}
	})
	var got []string
	for _, check := range s.release().MetricChecks() {
		got = append(got, check.Text())
	}
	equal(t, "checks", got, []string{"polled 7", "rate 0.75 (≥ 0.5, 0.25 to spare)", "idle ? (≥ 0.5, it measured NaN)"})
}

func TestFailedChecksAreInTheSummary(t *testing.T) {
	gate := model.Gate{Name: "sign-off", Type: model.GatePromotion, Waiting: true}
	checks := model.Checks{Failed: 3, Threshold: 5}
	analyses := []*model.Analysis{{Metrics: []model.Metric{{Measured: 4, Failed: 1}, {Measured: 9, Failed: 9, DryRun: true}}}}
	for name, tc := range map[string]struct {
		given model.Reported
		want  string
	}{
		"checks":                 {model.Reported{Checks: checks}, "3 of 5 checks failed"},
		"checks, at a gate":      {model.Reported{Checks: checks, Gates: []model.Gate{gate}}, "3 of 5 checks failed"},
		"measurements":           {model.Reported{Analyses: analyses}, "1 of 4 measurements failed"},
		"measurements at a gate": {model.Reported{Analyses: analyses, Gates: []model.Gate{gate}}, "1 of 4 measurements failed"},
		"none":                   {model.Reported{Checks: model.Checks{Threshold: 5}, Gates: []model.Gate{gate}}, ""},
	} {
		s := newFixture(model.OneShot)
		s.status(func(c *model.ControllerStatus) {
			c.Checks, c.Analyses, c.Gates = tc.given.Checks, tc.given.Analyses, tc.given.Gates
		})
		r := s.release()
		equal(t, name, r.FailedChecks(), tc.want)
		if !strings.Contains(r.Summary, tc.want) || strings.HasPrefix(r.Summary, ";") {
			t.Errorf("%s: the summary is %q", name, r.Summary)
		}
	}
}
