package ui

import "github.com/signalbox-console/signalbox/ui/text"

// timeline lists what happened, the newest first, and who did it.
func (p releasePage) timeline() []text.Line {
	entries, chart := p.release.Timeline(), p.chart()
	if len(entries)+len(chart) == 0 {
		return nil
	}
	lines := append([]text.Line{text.Faint.Line("TIMELINE")}, chart...)
	timeWidth := 0
	for _, entry := range entries {
		timeWidth = max(timeWidth, len(p.clock(entry.At)))
	}
	for _, entry := range entries {
		mark := text.Spaces(2)
		if entry.Warning {
			mark = (text.Caution | text.Bold).Line("! ")
		}
		lead := text.Concat(text.Faint.Line(p.clock(entry.At)).Pad(timeWidth+1), mark)
		lines = append(lines, text.WrapAfter(lead, text.Spaced(text.Plain.Line(entry.Text), text.Faint.Line("by "+entry.Writer).If(entry.Writer != "")), p.width)...)
	}
	return lines
}
