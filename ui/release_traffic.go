package ui

import (
	"slices"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// notableErrors is the percentage from which errors are coloured.
const notableErrors = 1

func errorRate(errors model.Percent) text.Line {
	if value, _ := errors.Get(); value >= notableErrors {
		return percent(text.Bad, errors)
	}
	return percent(text.Plain, errors)
}

// sideBySide aligns the canary's figure to the right of a width, after the stable side's.
func sideBySide(stable, canary text.Line, width int) text.Line {
	return text.Concat(stable, text.Spaces(1+max(0, width-canary.Width())), canary)
}

// showsRun reports whether the figures are those of a run. Once one has ended, a canary
// that the router no longer names is not counted, and would seem to have had no share.
func (p releasePage) showsRun() bool {
	return p.release.HasTraffic() || slices.ContainsFunc(p.release.Traffic.Chart, func(c model.ChartCell) bool { return c.Canary.IsKnown() })
}

// trafficColumns are empty unless some step has been measured.
func (p releasePage) trafficColumns() (share, rest []text.Column[numberedStep]) {
	measured := p.release.Traffic
	if len(measured.Steps) == 0 || !p.showsRun() {
		return nil, nil
	}
	bothSides := func(figure func(model.Traffic) text.Line) func(numberedStep) text.Line {
		return func(s numberedStep) text.Line {
			sides := measured.Step(s.number - 1)
			return sideBySide(figure(sides.Stable), figure(sides.Canary), len("310ms")).If(sides != model.Sides{})
		}
	}
	share = []text.Column[numberedStep]{{Title: "MEASURED", Right: true, Cell: func(s numberedStep) text.Line {
		return percent(stepTone(s), measured.Step(s.number-1).Canary.Share).If(s.started())
	}}}
	return share, []text.Column[numberedStep]{
		{Title: "ERRORS s/c", Right: true, Cell: bothSides(func(t model.Traffic) text.Line { return errorRate(t.Errors) })},
		{Title: "P99 s/c", Right: true, Drop: 2, Cell: bothSides(func(t model.Traffic) text.Line { return text.Plain.Line(model.Milliseconds(t.P99)) })},
	}
}

// backendTraffic is a line below a backend's own, if it has been measured.
func (p releasePage) backendTraffic(b branch) []text.Line {
	traffic := p.release.Traffic.Backend(b.backend.Name)
	figures := text.Dotted(
		text.Plain.Linef("%s req/s", traffic.Rate), text.Concat(errorRate(traffic.Errors), text.Plain.Line(" errors")),
		text.Faint.Linef("p50 %s · p99 %s", model.Milliseconds(traffic.P50), model.Milliseconds(traffic.P99)).If(traffic.P99.IsKnown()),
	)
	switch {
	case b.later, !traffic.IsMeasured() && (traffic.Why == "" || p.release.Traffic.Why != ""), !traffic.Errors.IsKnown() && !b.backend.Share.IsPositive():
		return nil
	case !traffic.IsMeasured():
		figures = text.Faint.Line("not measured: " + traffic.Why)
	case !traffic.Errors.IsKnown():
		figures = text.Caution.Line("no requests")
	}
	lead := text.Concat(b.stem(), text.Spaces(4))
	lines := text.Clip(figures.Wrap(p.width-lead.Width()), 2)
	for i, line := range lines {
		lines[i] = text.Concat(lead, line)
	}
	return lines
}

// whyUnmeasured says why a release has no figures at all.
func (p releasePage) whyUnmeasured() []text.Line {
	if why := p.release.Traffic.Why; why != "" {
		return text.Clip(text.Faint.Line("Not measured: "+why).Wrap(p.width), 2)
	}
	return nil
}

// metricChecks lists the controller's checks, and how near each is to its limit.
func (p releasePage) metricChecks() []text.Line {
	checks := p.release.MetricChecks()
	if len(checks) == 0 {
		return nil
	}
	tone := func(c model.Check) text.Tone {
		if c.Fails() {
			return text.Bad
		}
		return text.Plain
	}
	heading, rows := text.Table([]text.Column[model.Check]{
		{Title: "CHECK", Max: p.width / 3, Cell: func(c model.Check) text.Line { return text.Plain.Line(c.Name) }},
		{Title: "NOW", Right: true, Cell: func(c model.Check) text.Line { return tone(c).Line(model.Number(c.Value)) }},
		{Title: "LIMIT", Max: p.width / 3, Cell: func(c model.Check) text.Line { return text.Plain.Line(c.Limit.Text()) }},
		{Cell: func(c model.Check) text.Line { return tone(c).Line(c.Nearness()).If(c.Why == "") }},
	}, checks, p.width)
	lines := []text.Line{heading}
	for i, check := range checks {
		lines = append(lines, rows[i])
		if check.Why != "" {
			lines = append(lines, text.WrapAfter(text.Spaces(2), text.Caution.Line(check.Why), p.width)...)
		}
	}
	return lines
}

// trafficChart draws the measured share and each side's errors over the run. The errors share a scale.
func (p releasePage) trafficChart() []text.Line {
	measured := p.release.Traffic
	if len(measured.Chart) < 2 || !p.showsRun() {
		return nil
	}
	// On a smaller scale, a healthy canary's one error would fill its row.
	worst := 5.0
	for _, cell := range measured.Chart {
		stable, _ := cell.Stable.Get()
		canary, _ := cell.Canary.Get()
		worst = max(worst, stable, canary)
	}
	row := func(label string, t text.Tone, top float64, pick func(model.ChartCell) model.Percent, now text.Line) text.Line {
		plot := text.Faint.Line(label).Pad(len("measured share  "))
		for _, cell := range measured.Chart {
			value, known := pick(cell).Get()
			plot = append(plot, slices.Repeat(chartCell(t, value/top, known), 2)...)
		}
		return text.Concat(plot, text.Spaces(2), now).Fit(p.width)
	}
	axis := text.Spread(text.Faint.Line(p.clock(measured.Since)), text.Faint.Line(p.clock(measured.Until)), max(2*len(measured.Chart), len("00:00:00 00:00:00")))
	return []text.Line{
		row("measured share", text.Accent, 100, func(c model.ChartCell) model.Percent { return c.Share }, percent(text.Plain, measured.Canary.Share)),
		row("canary errors", text.Caution, worst, func(c model.ChartCell) model.Percent { return c.Canary }, errorRate(measured.Canary.Errors)),
		row("stable errors", text.Caution, worst, func(c model.ChartCell) model.Percent { return c.Stable }, errorRate(measured.Stable.Errors)),
		text.Concat(text.Spaces(len("measured share  ")), axis).Fit(p.width),
	}
}

// pastReadiness is a lower bound for a step that nobody watched. It avoids ≥, which is > in ASCII.
func pastReadiness(r model.Readiness, atLeast int) text.Line {
	if atLeast > 0 {
		return text.Plain.Linef("%d+", atLeast)
	}
	return readiness(r)
}
