package ui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
)

const (
	// detailHeight is the room for the selected release's story: a rule and two lines.
	detailHeight = 3
	// minRowsForDetail is how many rows must fit beside it.
	minRowsForDetail = 5
)

// fleetScreen lists every release, the most urgent first.
type fleetScreen struct {
	filter *field
	typing bool
	window scroller

	// rows are the releases of snapshot that match query.
	rows     []*model.Release
	snapshot *model.Snapshot
	query    string
	widths   fleetWidths

	cursor int
	// chosen is the release that the cursor follows as rows move. Until there is
	// one, the cursor stays on top, where the most urgent release will arrive.
	chosen model.Ref
}

func newFleet() *fleetScreen { return &fleetScreen{filter: newField("")} }

func (f *fleetScreen) focused() *field {
	if !f.typing {
		return nil
	}
	return f.filter
}

func (f *fleetScreen) bindings() []binding {
	if f.typing {
		return f.filterKeys()
	}
	own := f.commands()
	// Opening a release comes before any order to it.
	return slices.Concat(own[:1], verbKeys(f.selected, own[1:]...), f.window.motions(f.move))
}

func (f *fleetScreen) commands() []binding {
	unfilter := binding{Binding: keys("esc"), doc: "Clear the filter", run: do(f.clearFilter)}
	if f.filter.value() != "" {
		unfilter.hint = "clear"
	}
	return []binding{
		{
			Binding: keys("enter"), hint: "open", doc: "Open the selected release",
			blocked: func(s state) string { return whyNoRelease(f.selected(s)) },
			run:     func(s state) tea.Msg { return pushMsg{&releaseScreen{ref: f.selected(s).Ref}} },
		},
		{
			Binding: keys("/"), hint: "filter", run: do(func() { f.typing = true }),
			doc: "Filter by name, kind, phase or state; a leading ! inverts",
		},
		unfilter,
	}
}

func (f *fleetScreen) filterKeys() []binding {
	return []binding{
		{Binding: keys("enter"), hint: "keep", doc: "Keep the filter", run: do(func() { f.typing = false })},
		{Binding: keys("esc"), hint: "clear", doc: "Clear the filter", run: do(f.clearFilter)},
		{Binding: keys("down"), doc: "Move down", run: do(func() { f.move(1) })},
		{Binding: keys("up"), doc: "Move up", run: do(func() { f.move(-1) })},
	}
}

func (f *fleetScreen) clearFilter() { f.filter, f.typing = newField(""), false }

func (f *fleetScreen) move(by int) {
	if len(f.rows) > 0 {
		f.cursor = max(0, min(f.cursor+by, len(f.rows)-1))
		f.chosen = f.rows[f.cursor].Ref
	}
}

func (f *fleetScreen) selected(s state) *model.Release {
	if f.refresh(s); len(f.rows) == 0 {
		return nil
	}
	return f.rows[f.cursor]
}

// refresh does the work that grows with the fleet, once per snapshot or filter.
func (f *fleetScreen) refresh(s state) {
	query := f.filter.value()
	if f.snapshot == s.snapshot && f.query == query {
		return
	}
	refiltered := f.query != query
	f.snapshot, f.query = s.snapshot, query
	f.rows = matching(s.snapshot.Releases, query)
	f.widths = measureFleet(s, s.snapshot.Releases)

	switch at := slices.IndexFunc(f.rows, func(r *model.Release) bool { return r.Ref == f.chosen }); {
	case at >= 0:
		f.cursor = at
	case refiltered:
		f.cursor = 0
	}
	if s.snapshot.Synced() || !f.chosen.IsZero() {
		f.move(0)
	}
}

func matching(releases []*model.Release, query string) []*model.Release {
	query, inverted := strings.CutPrefix(strings.ToLower(strings.TrimSpace(query)), "!")
	if query == "" {
		return releases
	}
	return slices.DeleteFunc(slices.Clone(releases), func(r *model.Release) bool {
		text := strings.Join([]string{r.Path(), r.Kind.Short(), r.Phase, string(r.State), lookOf(r.State).word}, " ")
		return strings.Contains(strings.ToLower(text), query) == inverted
	})
}

func (f *fleetScreen) view(s state, width, height int) []line {
	selected := f.selected(s)
	top := append(strayHazards(s, width, max(2, height/5)), f.filterLine(width))
	if selected == nil {
		return append(top, f.whyEmpty(s, width)...)
	}
	room := height - len(top) - 1
	var detail []line
	if room >= detailHeight+minRowsForDetail {
		detail = fleetDetail(s, selected, width)
		room -= detailHeight
	}
	f.window.resize(len(f.rows), room)
	f.window.reveal(f.cursor)
	visible := f.rows[f.window.top:f.window.bottom()]
	heading, rows := tabulate(fleetColumns(s, f.widths, selected, width), visible, width)
	return slices.Concat(top, []line{heading}, fill(f.window.withBar(rows, width), room), detail)
}

func (f *fleetScreen) filterLine(width int) line {
	if !f.typing && f.query == "" {
		return nil
	}
	count := faint.textf("%d of %d", len(f.rows), len(f.snapshot.Releases))
	text := plain.text(f.query).yielding()
	if f.typing {
		text = f.filter.view(width - count.width() - gutter - 1)
	}
	return spread(concat((moving|bold).text("/"), text), count, width)
}

func (f *fleetScreen) whyEmpty(s state, width int) []line {
	var what, next string
	switch snapshot := s.snapshot; {
	case len(snapshot.Releases) > 0:
		what, next = "No release matches the filter.", "Press esc to clear it."
	case !snapshot.Synced():
		what, next = "Looking for releases…", "They appear here as they are read."
	case snapshot.Unlisted:
		what, next = "Cannot tell whether there are releases.", "Press ? to see what could not be read, and why."
	case s.options.Origin == OriginRecording:
		what, next = "No releases at this moment of the recording.", "Press . for the next change."
	case s.options.Origin == OriginFile:
		what, next = "This file has no releases in "+s.scope()+".", "Open one that holds a release and its workloads."
	case s.options.Namespace != "":
		what, next = "No releases in namespace "+s.scope()+".", "Start with -A to see all namespaces, or press m to migrate a Deployment."
	default:
		what, next = "No releases in this cluster.", "Press m to migrate a Deployment, or try `signalbox demo`."
	}
	return slices.Concat(hang(spaces(2), bold.text(what), width), hang(spaces(2), plain.text(next), width))
}
