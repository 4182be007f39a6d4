package ui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/ui/text"
)

const (
	minWidth, minHeight = 40, 12
	// A frame has one cell of margin on the left, and a scroll bar's two on the right.
	leftMargin, rightMargin = 1, 2
	maxStatusLines          = 4
	// minHeightForGap is the height from which a blank line separates the footer from the body.
	minHeightForGap = 16
	maxModalWidth   = 96
)

// tickMsg redraws the ages on screen.
type tickMsg struct{}

func (tickMsg) update(a *app) tea.Cmd {
	a.ticking = false
	return nil
}

// draw makes the next frame. It returns a timer only if the frame shows an age,
// so that a quiet cluster costs nothing.
func (a *app) draw() tea.Cmd {
	a.state.now = a.now()
	a.followSelectedCluster()
	lines := a.compose()
	for i := range lines {
		lines[i] = lines[i].Fit(a.width)
	}
	a.frame = a.theme.Paint(lines)
	if a.ticking || !slices.ContainsFunc(lines, text.Line.IsTicking) {
		return nil
	}
	a.ticking = true
	return tea.Tick(time.Second, func(time.Time) tea.Msg { return tickMsg{} })
}

// now is the wall clock's time, or the time of the file on screen.
func (a *app) now() time.Time {
	switch {
	case a.player != nil:
		return a.player.now.In(a.clock().Location())
	case a.state.fromFile():
		return a.state.snapshot.At
	default:
		return a.clock()
	}
}

func (a *app) tooSmall() bool { return a.width < minWidth || a.height < minHeight }

func (a *app) compose() []text.Line {
	if a.tooSmall() {
		notice := text.Plain.Linef("Terminal too small: signalbox needs %dx%d.", minWidth, minHeight)
		return text.Clip(notice.Wrap(a.width), a.height)
	}
	width := a.width - leftMargin - rightMargin
	top, bottom := header(a.state, a.spansClusters(), width), a.footer(width)
	height := a.height - len(top) - len(bottom)

	body := text.Fill(a.screens[len(a.screens)-1].view(a.state, width, height), height)
	if a.modal != nil {
		inner := min(width, maxModalWidth) + rightMargin - text.BoxSides
		body = text.Overlay(body, text.Box(a.modal.title(), a.modal.view(a.state, inner, height-2), inner), width+rightMargin)
	}
	lines := slices.Concat(top, body, bottom)
	for i := range lines {
		lines[i] = text.Concat(text.Spaces(leftMargin), lines[i])
	}
	return lines
}

func (a *app) footer(width int) []text.Line {
	var lines []text.Line
	if a.height >= minHeightForGap {
		lines = []text.Line{nil}
	}
	if a.warning != "" {
		lines = text.Clip(text.WrapAfter((text.Caution|text.Bold).Line("! "), text.Bold.Line(a.warning), width), maxStatusLines)
	} else if a.notice != "" {
		lines = text.Clip(text.Bold.Line(a.notice).Wrap(width), maxStatusLines)
	}
	if a.player != nil {
		lines = append(lines, a.player.view(a.state, width))
	}
	return append(lines, hints(a.state, a.bindings(), width))
}
