package ui

import (
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

const (
	minWidth, minHeight = 40, 12
	// A frame has one cell of margin on the left, and a scroll bar's two on the right.
	leftMargin, rightMargin = 1, 2
	maxStatusLines          = 4
	// minHeightForGap is the height from which a blank line sets the footer apart.
	minHeightForGap = 16
	maxModalWidth   = 96
	// boxSides is the room that a box's borders and padding take from its width.
	boxSides = 6
)

// modal is a screen that is drawn in a box, over the others.
type modal interface {
	screen
	title() string
}

// draw makes the next frame. It returns a timer only if the frame shows an age,
// so that a quiet cluster costs nothing.
func (a *app) draw() tea.Cmd {
	switch a.state.now = a.clock(); {
	case a.player != nil:
		a.state.now = a.player.now.In(a.state.now.Location())
	case a.state.fromFile():
		a.state.now = a.state.snapshot.At
	}
	lines := a.compose()
	for i := range lines {
		lines[i] = lines[i].fit(a.width)
	}
	a.frame = a.theme.paint(lines)
	if a.ticking || !slices.ContainsFunc(lines, line.ticks) {
		return nil
	}
	a.ticking = true
	return tea.Tick(time.Second, func(time.Time) tea.Msg { return tickMsg{} })
}

func (a *app) tooSmall() bool { return a.width < minWidth || a.height < minHeight }

func (a *app) compose() []line {
	if a.tooSmall() {
		notice := plain.textf("Terminal too small: signalbox needs %dx%d.", minWidth, minHeight)
		return clip(notice.wrap(a.width), a.height)
	}
	width := a.width - leftMargin - rightMargin
	top, bottom := header(a.state, width), a.footer(width)
	height := a.height - len(top) - len(bottom)

	body := fill(a.screens[len(a.screens)-1].view(a.state, width, height), height)
	if a.modal != nil {
		inner := min(width, maxModalWidth) + rightMargin - boxSides
		body = overlay(body, box(a.modal.title(), a.modal.view(a.state, inner, height-2), inner), width+rightMargin)
	}
	lines := slices.Concat(top, body, bottom)
	for i := range lines {
		lines[i] = concat(spaces(leftMargin), lines[i])
	}
	return lines
}

func (a *app) footer(width int) []line {
	var lines []line
	if a.height >= minHeightForGap {
		lines = []line{nil}
	}
	if a.status != "" {
		lines = clip(hang((caution|bold).text("! "), bold.text(a.status), width), maxStatusLines)
	} else if a.notice != "" {
		lines = clip(bold.text(a.notice).wrap(width), maxStatusLines)
	}
	if a.player != nil {
		lines = append(lines, a.player.view(a.state, width))
	}
	return append(lines, hints(a.state, a.bindings(), width))
}

// box draws a border round content that is width wide, scroll bar aside.
func box(title string, content []line, width int) []line {
	inside := width + boxSides - 2
	heading := concat(plain.text("─ "), bold.text(title).yielding(), spaces(1)).fit(inside)
	lines := []line{concat(plain.text("╭"), heading, plain.text(strings.Repeat("─", inside-heading.width())+"╮"))}
	for _, l := range content {
		lines = append(lines, concat(plain.text("│ "), l.pad(inside-1), plain.text("│")))
	}
	return append(lines, plain.text("╰"+strings.Repeat("─", inside)+"╯"))
}

// overlay centres a box on a background, which stays live but fades. The rows
// that the box covers are cleared, since half a sentence is worse than none.
func overlay(background, box []line, width int) []line {
	top := max(0, (len(background)-len(box))/2)
	margin := spaces((width - box[0].width()) / 2)
	lines := make([]line, len(background))
	for i, l := range background {
		if lines[i] = l.faded(); i >= top && i < top+len(box) {
			lines[i] = concat(margin, box[i-top])
		}
	}
	return lines
}
