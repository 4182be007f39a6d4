package ui

import (
	"cmp"
	"slices"
	"time"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

const (
	// detailHeight is the height of the selected release's detail: a rule and two lines.
	detailHeight = 3
	// minRowsForDetail is how many rows must fit above it.
	minRowsForDetail = 5
)

// releaseList is a list of releases, with a cursor that stays on its release as rows move.
type releaseList struct {
	rows     []*model.Release
	viewport text.Viewport
	cursor   int
	// chosen is the release that the cursor follows. Until a key picks one, the cursor
	// stays on top, where the most urgent release will arrive.
	chosen model.ID
	marked map[model.ID]bool
}

func (l *releaseList) setRows(rows []*model.Release) {
	l.rows = rows
	if at := slices.IndexFunc(rows, func(r *model.Release) bool { return r.ID() == l.chosen }); at >= 0 {
		l.cursor = at
	}
	if !l.chosen.IsZero() {
		l.move(0)
	}
}

func (l *releaseList) move(by int) {
	if len(l.rows) > 0 {
		l.cursor = max(0, min(l.cursor+by, len(l.rows)-1))
		l.chosen = l.rows[l.cursor].ID()
	}
}

func (l *releaseList) listKeys(target func(state) *model.Release) []binding {
	return []binding{l.markKey(target), versionsKey(target)}
}

func (l *releaseList) current() *model.Release {
	if len(l.rows) == 0 {
		return nil
	}
	return l.rows[l.cursor]
}

// table draws the rows in view, and under them the selected release's detail.
func (l *releaseList) table(s state, columns []text.Column[*model.Release], width, height int) []text.Line {
	var detail []text.Line
	if height > detailHeight+minRowsForDetail {
		detail = releaseDetail(s, l.current(), width)
		height -= detailHeight
	}
	return append(text.ScrollingTable(&l.viewport, columns, l.rows, l.cursor, width, height), detail...)
}

func openKey(target func(state) *model.Release) binding {
	return binding{
		Binding: keys("enter"), hint: "open", doc: "Open the selected release",
		blocked: func(s state) string { return whyNoRelease(target(s)) },
		run:     func(s state) message { return pushMsg{&releaseScreen{id: target(s).ID()}} },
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
	return cmp.Or(trueFirst(!a.IsZero(), !b.IsZero()), a.Compare(b))
}
