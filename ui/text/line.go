// Package text lays out and paints terminal text: lines, tables, boxes, scrolling,
// paging and input fields. It knows nothing of releases or key bindings.
package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/signalbox-console/signalbox/model"
)

const ellipsis = "…"

// span is printable text in one tone.
type span struct {
	text string
	tone Tone
	// ticking is set on text that changes with the clock.
	ticking bool
	// shorten is set on the text to truncate first when its line is too wide.
	shorten func(text string, width int) string
}

// Line is one row of the screen. Screens lay lines out as plain text, and the
// Theme paints them last, so no width is ever measured across an escape sequence.
type Line []span

// Line returns s in this tone. It is the only way for a string to reach the screen,
// and it replaces control characters, so that text from a cluster stays text.
func (t Tone) Line(s string) Line { return Line{{text: model.Printable(s), tone: t}} }

// Linef is [Tone.Line] with a format.
func (t Tone) Linef(format string, args ...any) Line { return t.Line(fmt.Sprintf(format, args...)) }

// Spaces is n blank cells, or none if n is negative.
func Spaces(n int) Line { return Line{{text: strings.Repeat(" ", max(n, 0))}} }

// Concat joins parts with nothing between them.
func Concat(parts ...Line) Line { return slices.Concat(parts...) }

// Join puts a separator between the parts that are not empty.
func Join(separator Line, parts ...Line) Line {
	var joined Line
	for _, part := range parts {
		if part.IsEmpty() {
			continue
		}
		if joined != nil {
			joined = append(joined, separator...)
		}
		joined = append(joined, part...)
	}
	return joined
}

// Dotted joins parts as in "Canary · traefik".
func Dotted(parts ...Line) Line { return Join(Faint.Line(" · "), parts...) }

// Spaced joins parts with two spaces.
func Spaced(parts ...Line) Line { return Join(Spaces(2), parts...) }

// Spread aligns one part to the left and the other to the right.
func Spread(left, right Line, width int) Line {
	return Concat(left, Spaces(max(2, width-left.Width()-right.Width())), right).Fit(width)
}

// If returns the line if the condition is true, and otherwise an empty one, which [Join] skips.
func (l Line) If(condition bool) Line {
	if !condition {
		return nil
	}
	return l
}

// IsEmpty reports whether the line has no text.
func (l Line) IsEmpty() bool {
	return !slices.ContainsFunc(l, func(s span) bool { return s.text != "" })
}

// Ticking says whether the text changes with the clock, as an age does.
func (l Line) Ticking(ticking bool) Line { return l.each(func(s *span) { s.ticking = ticking }) }

// IsTicking reports whether any part of the line changes with the clock.
func (l Line) IsTicking() bool {
	return slices.ContainsFunc(l, func(s span) bool { return s.ticking })
}

// Width is in terminal cells.
func (l Line) Width() int {
	width := 0
	for _, s := range l {
		width += ansi.StringWidth(s.text)
	}
	return width
}

func (l Line) each(change func(*span)) Line {
	l = slices.Clone(l)
	for i := range l {
		change(&l[i])
	}
	return l
}

// Shrinkable marks text for [Line.Fit] to truncate before the rest of its line.
func (l Line) Shrinkable() Line { return l.each(func(s *span) { s.shorten = dropEnd }) }

// ShrinkableAtStart is like [Line.Shrinkable], but keeps the end of the text. It is
// for names that differ at the end, as the ARNs of clusters do.
func (l Line) ShrinkableAtStart() Line { return l.each(func(s *span) { s.shorten = dropStart }) }

func dropEnd(text string, width int) string { return ansi.Truncate(text, width, ellipsis) }

func dropStart(text string, width int) string {
	if ansi.StringWidth(text) <= width {
		return text
	}
	for text != "" && ansi.StringWidth(text) >= width {
		first, _ := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
		text = text[len(first):]
	}
	return ellipsis + text
}

// Faded returns the line with all its text faint.
func (l Line) Faded() Line { return l.each(func(s *span) { s.tone = Faint }) }

// Fit shortens the line to width, and marks where.
func (l Line) Fit(width int) Line {
	const shortest = 8
	excess := l.Width() - width
	if excess <= 0 {
		return l
	}
	l = l.each(func(s *span) {
		if before := ansi.StringWidth(s.text); s.shorten != nil && excess > 0 {
			s.text = s.shorten(s.text, max(before-excess, shortest))
			excess -= before - ansi.StringWidth(s.text)
		}
	})
	switch {
	case excess <= 0:
		return l
	case width <= 0:
		return nil
	default:
		return Concat(l.slice(0, l.fitting(width-1)), Faint.Line(ellipsis))
	}
}

// fitting is how many bytes of the line's text fit in width cells.
func (l Line) fitting(width int) (length int) {
	for _, s := range l {
		cells := ansi.StringWidth(s.text)
		if cells > width {
			return length + len(ansi.Truncate(s.text, width, ""))
		}
		length, width = length+len(s.text), width-cells
	}
	return length
}

// Pad makes the line exactly width cells wide.
func (l Line) Pad(width int) Line {
	l = l.Fit(width)
	return Concat(l, Spaces(width-l.Width()))
}

// Wrap breaks the line at spaces, and not at hyphens: names are full of them.
func (l Line) Wrap(width int) []Line {
	width = max(width, 2) // room for a wide rune
	var lines []Line
	for text := l.text(); ; {
		end := l.fitting(width)
		if end == 0 || end == len(text) {
			return append(lines, l)
		}
		if space := strings.LastIndexByte(text[:end+1], ' '); space > 0 {
			end = space
		}
		lines = append(lines, l.slice(0, end))
		rest := strings.TrimLeft(text[end:], " ")
		if rest == "" {
			return lines
		}
		l, text = l.slice(len(text)-len(rest), len(text)), rest
	}
}

func (l Line) text() string {
	var text strings.Builder
	for _, s := range l {
		text.WriteString(s.text)
	}
	return text.String()
}

// slice is the part of a line between two byte offsets of its text.
func (l Line) slice(from, to int) Line {
	var part Line
	for _, s := range l {
		length := len(s.text)
		if from < length && to > 0 {
			s.text = s.text[max(from, 0):min(to, length)]
			part = append(part, s)
		}
		from, to = from-length, to-length
	}
	return part
}
