package ui

import (
	"math"
	"time"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

const maxChartCells = 60

// chart draws the canary's share above each side's ready pods, from the first
// sample until now. Each cell shows the worst of its moments.
func (p releasePage) chart() []text.Line {
	const labels, figures = len("stable ready  "), len("  300/300")
	samples := p.release.Samples
	if len(samples) < 2 {
		return nil
	}
	first, last := samples[0], samples[len(samples)-1]
	length := max(p.now.Sub(first.At), last.At.Sub(first.At), time.Millisecond)
	cells := sampleCells(samples, length, min(maxChartCells, p.width-labels-figures))
	row := func(label string, plot, figure text.Line) text.Line {
		return text.Concat(text.Faint.Line(label).Pad(labels), plot, text.Spaces(2), figure)
	}
	axis := text.Spread(text.Faint.Line(p.clock(first.At)), text.Faint.Line(p.clock(first.At.Add(length))), len(cells))
	return []text.Line{
		row("canary share", plotShare(cells), percent(text.Plain, last.Share)),
		row("canary ready", plotReady(cells, func(s model.Sample) model.Readiness { return s.Canary }), readiness(last.Canary)),
		row("stable ready", plotReady(cells, func(s model.Sample) model.Readiness { return s.Stable }), readiness(last.Stable)),
		row("", axis.Ticking(!p.fromFile()), nil),
	}
}

// sampleCells gives each cell the samples that were current at any moment of it.
func sampleCells(samples []model.Sample, length time.Duration, count int) [][]model.Sample {
	cells := make([][]model.Sample, count)
	position := func(s model.Sample) float64 {
		return float64(s.At.Sub(samples[0].At)) / float64(length) * float64(count)
	}
	for i, sample := range samples {
		from, to := max(0, min(int(position(sample)), count-1)), count
		if i+1 < len(samples) {
			to = max(from+1, min(int(math.Ceil(position(samples[i+1]))), count))
		}
		for cell := from; cell < to; cell++ {
			cells[cell] = append(cells[cell], sample)
		}
	}
	return cells
}

// plotShare takes the highest share, which exposes the most users.
func plotShare(cells [][]model.Sample) text.Line {
	var plot text.Line
	for _, cell := range cells {
		highest, complete := 0.0, len(cell) > 0
		for _, sample := range cell {
			share, known := sample.Share.Get()
			highest, complete = max(highest, share), complete && known
		}
		plot = append(plot, chartCell(text.Accent, highest/100, complete)...)
	}
	return plot
}

// plotReady takes the fewest pods. Traffic with no ready pod is shown even if other samples are unknown.
func plotReady(cells [][]model.Sample, side func(model.Sample) model.Readiness) text.Line {
	peak := 1
	for _, cell := range cells {
		for _, sample := range cell {
			ready, _ := side(sample).Ready.Get()
			peak = max(peak, ready)
		}
	}
	var plot text.Line
	for _, cell := range cells {
		t, fewest, complete, noReadyPods := text.Good, peak, len(cell) > 0, false
		for _, sample := range cell {
			r := side(sample)
			ready, known := r.Ready.Get()
			fewest, complete = min(fewest, ready), complete && known
			noReadyPods = noReadyPods || (r.Ready.IsKnownZero() && r.Needed.IsPositive())
			if r.HasTooFewReady() {
				t = text.Caution
			}
		}
		if noReadyPods {
			plot = append(plot, (text.Bad | text.Bold).Line("✗")...)
		} else {
			plot = append(plot, chartCell(t, float64(fewest)/float64(peak), complete)...)
		}
	}
	return plot
}

// chartCell draws a height from 0 to 1. It avoids the full block, which would touch the row above.
func chartCell(t text.Tone, height float64, known bool) text.Line {
	levels := []rune("▁▂▃▄▅▆▇")
	switch {
	case !known:
		return text.Spaces(1)
	case height <= 0:
		return text.Faint.Line("_")
	default:
		return t.Line(string(levels[int(min(height, 1)*float64(len(levels)-1))]))
	}
}
