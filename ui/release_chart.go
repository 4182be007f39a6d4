package ui

import (
	"math"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

const maxChartCells = 60

// chart draws the canary's share above each side's ready pods, from the first
// sample until now. Each cell shows the worst of its moments.
func (p releasePage) chart() []line {
	const labels, figures = len("stable ready  "), len("  300/300")
	samples := p.release.Samples
	if len(samples) < 2 {
		return nil
	}
	first, last := samples[0], samples[len(samples)-1]
	length := max(p.now.Sub(first.At), last.At.Sub(first.At), time.Millisecond)
	cells := sampleCells(samples, length, min(maxChartCells, p.width-labels-figures))
	row := func(label string, plot, figure line) line {
		return concat(faint.text(label).pad(labels), plot, spaces(2), figure)
	}
	axis := spread(faint.text(p.clock(first.At)), faint.text(p.clock(first.At.Add(length))), len(cells))
	return []line{
		row("canary share", plotShare(cells), percent(plain, last.Share)),
		row("canary ready", plotReady(cells, func(s model.Sample) model.Readiness { return s.Canary }), readiness(last.Canary)),
		row("stable ready", plotReady(cells, func(s model.Sample) model.Readiness { return s.Stable }), readiness(last.Stable)),
		row("", axis.each(func(s *span) { s.ticks = !p.fromFile() }), nil),
	}
}

// sampleCells gives each cell the samples that held at any moment of it.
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
func plotShare(cells [][]model.Sample) line {
	var plot line
	for _, cell := range cells {
		highest, complete := 0.0, len(cell) > 0
		for _, sample := range cell {
			share, known := sample.Share.Get()
			highest, complete = max(highest, share), complete && known
		}
		plot = append(plot, chartCell(moving, highest/100, complete)...)
	}
	return plot
}

// plotReady takes the fewest pods. Traffic with no pod to go to outranks a gap.
func plotReady(cells [][]model.Sample, side func(model.Sample) model.Readiness) line {
	peak := 1
	for _, cell := range cells {
		for _, sample := range cell {
			ready, _ := side(sample).Ready.Get()
			peak = max(peak, ready)
		}
	}
	var plot line
	for _, cell := range cells {
		t, fewest, complete, starved := good, peak, len(cell) > 0, false
		for _, sample := range cell {
			r := side(sample)
			ready, known := r.Ready.Get()
			fewest, complete = min(fewest, ready), complete && known
			starved = starved || (r.Ready.IsKnownZero() && r.Needed.IsPositive())
			if r.Short() {
				t = caution
			}
		}
		if starved {
			plot = append(plot, (bad | bold).text("✗")...)
		} else {
			plot = append(plot, chartCell(t, float64(fewest)/float64(peak), complete)...)
		}
	}
	return plot
}

// chartCell is at its tallest only at 1, which stops short of the row above.
func chartCell(t tone, height float64, known bool) line {
	levels := []rune("▁▂▃▄▅▆▇")
	switch {
	case !known:
		return spaces(1)
	case height <= 0:
		return faint.text("_")
	default:
		return t.text(string(levels[int(min(height, 1)*float64(len(levels)-1))]))
	}
}
