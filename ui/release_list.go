package ui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

const (
	// detailHeight is the room for the selected release's story: a rule and two lines.
	detailHeight = 3
	// minRowsForDetail is how many rows must fit beside it.
	minRowsForDetail = 5
)

// roster is a list of releases, with a cursor that stays on its release as rows move.
type releaseList struct {
	rows   []*model.Release
	window text.Viewport
	cursor int
	// chosen is the release that the cursor follows. Until there is one, the cursor
	// stays on top, where the most urgent release will arrive.
	chosen model.ID
}

// list replaces the rows. whole is set once no more are expected.
func (l *releaseList) list(rows []*model.Release, whole bool) {
	l.rows = rows
	if at := slices.IndexFunc(rows, func(r *model.Release) bool { return r.ID() == l.chosen }); at >= 0 {
		l.cursor = at
	}
	if whole || !l.chosen.IsZero() {
		l.move(0)
	}
}

func (l *releaseList) move(by int) {
	if len(l.rows) > 0 {
		l.cursor = max(0, min(l.cursor+by, len(l.rows)-1))
		l.chosen = l.rows[l.cursor].ID()
	}
}

func (l *releaseList) current() *model.Release {
	if len(l.rows) == 0 {
		return nil
	}
	return l.rows[l.cursor]
}

// table draws the rows in view, and under them the selected release's story.
func (l *releaseList) table(s state, columns []text.Column[*model.Release], width, height int) []text.Line {
	var detail []text.Line
	if height > detailHeight+minRowsForDetail {
		detail = fleetDetail(s, l.current(), width)
		height -= detailHeight
	}
	return append(text.ScrollingTable(&l.window, columns, l.rows, l.cursor, width, height), detail...)
}

func openKey(target func(state) *model.Release) binding {
	return binding{
		Binding: keys("enter"), hint: "open", doc: "Open the selected release",
		blocked: func(s state) string { return whyNoRelease(target(s)) },
		run:     func(s state) tea.Msg { return pushMsg{&releaseScreen{ref: target(s).ID()}} },
	}
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

// oldestFirst puts unknown times last.
func oldestFirst(a, b time.Time) int {
	if a.IsZero() || b.IsZero() {
		return trueFirst(b.IsZero(), a.IsZero())
	}
	return a.Compare(b)
}
