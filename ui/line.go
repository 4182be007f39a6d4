package ui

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
	tone tone
	// ticks is set on text that changes with the clock.
	ticks bool
	// shorten is set on text that gives way first when its line is too wide.
	shorten func(text string, width int) string
}

// line is one row of the screen. Screens lay lines out as plain text, and the
// theme paints them last, so no width is ever measured across an escape sequence.
type line []span

// text is the one way for a string to get on screen, and it disarms the string.
func (t tone) text(s string) line { return line{{text: model.Printable(s), tone: t}} }

func (t tone) textf(format string, args ...any) line { return t.text(fmt.Sprintf(format, args...)) }

func spaces(n int) line { return line{{text: strings.Repeat(" ", max(n, 0))}} }

func concat(parts ...line) line { return slices.Concat(parts...) }

// joinLines puts a separator between the parts that are not empty.
func joinLines(separator line, parts ...line) line {
	var joined line
	for _, part := range parts {
		if part.isEmpty() {
			continue
		}
		if joined != nil {
			joined = append(joined, separator...)
		}
		joined = append(joined, part...)
	}
	return joined
}

// dotted joins parts as in "Canary · traefik".
func dotted(parts ...line) line { return joinLines(faint.text(" · "), parts...) }

// spaced joins parts with two spaces.
func spaced(parts ...line) line { return joinLines(spaces(2), parts...) }

// spread puts right against the right edge.
func spread(left, right line, width int) line {
	return concat(left, spaces(max(2, width-left.width()-right.width())), right).fit(width)
}

func (l line) isEmpty() bool {
	return !slices.ContainsFunc(l, func(s span) bool { return s.text != "" })
}

func (l line) ticks() bool { return slices.ContainsFunc(l, func(s span) bool { return s.ticks }) }

// width is in terminal cells.
func (l line) width() int {
	width := 0
	for _, s := range l {
		width += ansi.StringWidth(s.text)
	}
	return width
}

func (l line) each(change func(*span)) line {
	l = slices.Clone(l)
	for i := range l {
		change(&l[i])
	}
	return l
}

// yielding text loses its end before the rest of its line loses anything.
func (l line) yielding() line { return l.each(func(s *span) { s.shorten = dropEnd }) }

// yieldingStart is for names that differ at the end, as the ARNs of clusters do.
func (l line) yieldingStart() line { return l.each(func(s *span) { s.shorten = dropStart }) }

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

func (l line) faded() line { return l.each(func(s *span) { s.tone = faint }) }

// fit shortens the line to width, and marks where.
func (l line) fit(width int) line {
	const shortest = 8
	excess := l.width() - width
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
		head, _ := l.cut(width - 1)
		return append(head, faint.text(ellipsis)...)
	}
}

// cut divides the line after at most width cells.
func (l line) cut(width int) (head, tail line) {
	for i, s := range l {
		cells := ansi.StringWidth(s.text)
		if cells <= width {
			width -= cells
			continue
		}
		before, after := s, s
		before.text = ansi.Truncate(s.text, width, "")
		after.text = strings.TrimPrefix(s.text, before.text)
		return concat(l[:i], line{before}), concat(line{after}, l[i+1:])
	}
	return slices.Clip(l), nil
}

// pad makes the line exactly width cells wide.
func (l line) pad(width int) line {
	l = l.fit(width)
	return concat(l, spaces(width-l.width()))
}

// wrap breaks the line at spaces, and not at hyphens: names are full of them.
func (l line) wrap(width int) []line {
	width = max(width, 2) // room for a wide rune
	var lines []line
	for {
		head, tail := l.cut(width)
		if tail == nil || head.isEmpty() {
			return append(lines, l)
		}
		if !strings.HasPrefix(tail[0].text, " ") {
			if before, word, found := head.cutLastWord(); found {
				head, tail = before, concat(word, tail)
			}
		}
		lines = append(lines, head)
		if l = tail.trimLeft(); l == nil {
			return lines
		}
	}
}

func (l line) cutLastWord() (before, word line, found bool) {
	for i, s := range slices.Backward(l) {
		if at := strings.LastIndexByte(s.text, ' '); at >= 0 {
			left, right := s, s
			left.text, right.text = s.text[:at], s.text[at+1:]
			before = concat(l[:i], line{left})
			return before, concat(line{right}, l[i+1:]), !before.isEmpty()
		}
	}
	return nil, nil, false
}

func (l line) trimLeft() line {
	for i, s := range l {
		if s.text = strings.TrimLeft(s.text, " "); s.text != "" {
			return concat(line{s}, l[i+1:])
		}
	}
	return nil
}

// hang wraps text beside a lead, such as a glyph or a label.
func hang(lead, text line, width int) []line {
	lines := text.wrap(width - lead.width())
	for i := range lines {
		lines[i] = concat(lead, lines[i])
		lead = spaces(lead.width())
	}
	return lines
}

// paragraphs puts a blank line between the blocks that are not empty.
func paragraphs(blocks ...[]line) []line {
	var lines []line
	for _, block := range blocks {
		if len(lines) > 0 && len(block) > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, block...)
	}
	return lines
}

// clip keeps the first lines, and marks the last of them if there were more.
func clip(lines []line, height int) []line {
	if len(lines) <= height {
		return lines
	}
	kept := slices.Clone(lines[:max(height, 0)])
	if height > 0 {
		kept[height-1] = concat(kept[height-1], faint.text(" "+ellipsis))
	}
	return kept
}

// fill makes a block exactly height lines tall.
func fill(lines []line, height int) []line {
	filled := make([]line, max(height, 0))
	copy(filled, lines)
	return filled
}
