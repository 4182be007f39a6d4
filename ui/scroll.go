package ui

import (
	"math"

	tea "github.com/charmbracelet/bubbletea"
)

// farthest is a move past either end of anything.
const farthest = math.MaxInt32

// scroller is a window on a list of lines.
type scroller struct {
	top int
	// height and total are those of the last frame.
	height, total int
}

func (s *scroller) resize(total, height int) {
	s.total, s.height = total, max(height, 0)
	s.move(0)
}

func (s *scroller) move(by int) { s.top = max(0, min(s.top+by, s.total-s.height)) }

// reveal moves as little as it takes to bring a line into view.
func (s *scroller) reveal(index int) {
	s.top = max(min(s.top, index), index-s.height+1)
	s.move(0)
}

func (s *scroller) bottom() int { return min(s.top+s.height, s.total) }

// show returns the lines in view.
func (s *scroller) show(lines []line, width, height int) []line {
	s.resize(len(lines), height)
	return s.withBar(lines[s.top:s.bottom()], width)
}

// withBar adds a scroll bar just past width, if some lines are out of view.
func (s *scroller) withBar(visible []line, width int) []line {
	if s.total <= s.height {
		return visible
	}
	length := max(1, s.height*s.height/s.total)
	start := s.top * (s.height - length) / (s.total - s.height)
	lines := make([]line, len(visible))
	for i, l := range visible {
		bar := faint.text(" ╎")
		if i >= start && i < start+length {
			bar = plain.text(" ┃")
		}
		lines[i] = concat(l.pad(width), bar)
	}
	return lines
}

// motions are the keys that move a cursor, or the window itself.
func (s *scroller) motions(move func(by int)) []binding {
	by := func(distance int) func(state) tea.Msg { return do(func() { move(distance) }) }
	page := max(1, s.height-1)
	return []binding{
		{Binding: keys("j", "down"), doc: "Move down", run: by(1)},
		{Binding: keys("k", "up"), doc: "Move up", run: by(-1)},
		{Binding: keys("ctrl+f", "pgdown"), doc: "Move down a page", run: by(page)},
		{Binding: keys("ctrl+b", "pgup"), doc: "Move up a page", run: by(-page)},
		{Binding: keys("g", "home"), doc: "Go to the top", run: by(-farthest)},
		{Binding: keys("G", "end"), doc: "Go to the bottom", run: by(farthest)},
	}
}
