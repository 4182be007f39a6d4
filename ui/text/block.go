package text

import (
	"slices"
	"strings"
)

// WrapAfter wraps body with a hanging indent, after a lead such as a glyph or a label.
func WrapAfter(lead, body Line, width int) []Line {
	lines := body.Wrap(width - lead.Width())
	for i := range lines {
		lines[i] = Concat(lead, lines[i])
		lead = Spaces(lead.Width())
	}
	return lines
}

// Paragraphs puts a blank line between the blocks that are not empty.
func Paragraphs(blocks ...[]Line) []Line {
	var lines []Line
	for _, block := range blocks {
		if len(lines) > 0 && len(block) > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, block...)
	}
	return lines
}

// Clip keeps the first lines, and marks the last of them if there were more.
func Clip(lines []Line, height int) []Line {
	if len(lines) <= height {
		return lines
	}
	kept := slices.Clone(lines[:max(height, 0)])
	if height > 0 {
		kept[height-1] = Concat(kept[height-1], Faint.Line(" "+ellipsis))
	}
	return kept
}

// Fill pads or cuts a block to be exactly height lines.
func Fill(lines []Line, height int) []Line {
	filled := make([]Line, max(height, 0))
	copy(filled, lines)
	return filled
}

// BoxSides is the room that a box's borders and padding take from its width.
const BoxSides = 6

// Box draws a border round content that is width wide, scroll bar aside.
func Box(title string, content []Line, width int) []Line {
	inside := width + BoxSides - 2
	heading := Concat(Plain.Line("─ "), Bold.Line(title).Shrinkable(), Spaces(1)).Fit(inside)
	lines := []Line{Concat(Plain.Line("╭"), heading, Plain.Line(strings.Repeat("─", inside-heading.Width())+"╮"))}
	for _, l := range content {
		lines = append(lines, Concat(Plain.Line("│ "), l.Pad(inside-1), Plain.Line("│")))
	}
	return append(lines, Plain.Line("╰"+strings.Repeat("─", inside)+"╯"))
}

// Overlay centres a box on a faded background. It clears the whole of each row
// that the box covers, so that no half sentences show at its sides.
func Overlay(background, front []Line, width int) []Line {
	top := max(0, (len(background)-len(front))/2)
	margin := Spaces((width - front[0].Width()) / 2)
	lines := make([]Line, len(background))
	for i, l := range background {
		lines[i] = l.Faded()
		if i >= top && i < top+len(front) {
			lines[i] = Concat(margin, front[i-top])
		}
	}
	return lines
}
