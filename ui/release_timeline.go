package ui

import "github.com/signalbox-console/signalbox/ui/text"

// timeline lists what happened, the newest first, and who did it.
func (p releasePage) timeline() []text.Line {
	entries := p.release.Timeline()
	lines := append([]text.Line{text.Faint.Line("TIMELINE")}, p.chart()...)
	if len(entries) == 0 {
		if len(lines) == 1 {
			return nil
		}
		return lines
	}
	// The oldest entry has the longest time, if any has a date.
	timeWidth := max(len(p.clock(entries[0].At)), len(p.clock(entries[len(entries)-1].At)))
	for _, entry := range entries {
		mark := text.Spaces(2)
		if entry.Warning {
			mark = (text.Caution | text.Bold).Line("! ")
		}
		lead := text.Concat(text.Faint.Line(p.clock(entry.At)).Pad(timeWidth+1), mark)
		lines = append(lines, text.WrapAfter(lead, text.Spaced(text.Plain.Line(entry.Text), text.Faint.Line(byline(entry.Writer))), p.width)...)
	}
	return lines
}

func byline(writer string) string {
	if writer == "" {
		return ""
	}
	return "by " + writer
}
