package ui

// timeline lists what happened, the newest first, and who did it.
func (p releasePage) timeline() []line {
	entries := p.release.Timeline()
	lines := append([]line{faint.text("TIMELINE")}, p.chart()...)
	if len(entries) == 0 {
		if len(lines) == 1 {
			return nil
		}
		return lines
	}
	// The oldest entry has the longest time, if any has a date.
	timeWidth := max(len(p.clock(entries[0].At)), len(p.clock(entries[len(entries)-1].At)))
	for _, entry := range entries {
		mark := spaces(2)
		if entry.Warning {
			mark = (caution | bold).text("! ")
		}
		lead := concat(faint.text(p.clock(entry.At)).pad(timeWidth+1), mark)
		lines = append(lines, hang(lead, spaced(plain.text(entry.Text), faint.text(byline(entry.Writer))), p.width)...)
	}
	return lines
}

func byline(writer string) string {
	if writer == "" {
		return ""
	}
	return "by " + writer
}
