package ui

// timeline lists what happened, the newest first, and who did it.
func (p releasePage) timeline() []line {
	entries := p.release.Timeline()
	if len(entries) == 0 {
		return nil
	}
	// The oldest entry has the longest time, if any has a date.
	timeWidth := max(len(p.clock(entries[0].At)), len(p.clock(entries[len(entries)-1].At)))
	lines := []line{faint.text("TIMELINE")}
	for _, entry := range entries {
		mark, t := spaces(2), plain
		if entry.Warning {
			mark, t = caution.text("! "), caution
		}
		lead := concat(faint.text(p.clock(entry.At)).pad(timeWidth+1), mark)
		lines = append(lines, hang(lead, spaced(t.text(entry.Text), faint.text(byline(entry.Writer))), p.width)...)
	}
	return lines
}

func byline(writer string) string {
	if writer == "" {
		return ""
	}
	return "by " + writer
}
