package ui

import (
	"slices"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// fleetScreen lists every release, the most urgent first.
type fleetScreen struct {
	releaseList
	filter *text.Field
	typing bool
	query  fleetQuery

	// The rows were computed from snapshot and applied. err is set if that query is invalid.
	snapshot *model.Snapshot
	applied  fleetQuery
	err      error
	widths   fleetWidths
}

func newFleet() *fleetScreen { return &fleetScreen{filter: text.NewField("")} }

func (f *fleetScreen) focused() *text.Field {
	if !f.typing {
		return nil
	}
	return f.filter
}

func (f *fleetScreen) bindings() []binding {
	if f.typing {
		return f.filterKeys()
	}
	own := f.ownKeys()
	// The footer starts with the key that opens a release.
	bindings := slices.Concat(own[:1], verbKeys(f.selected, slices.Concat(own[1:], f.listKeys(f.selected))...), moveKeys(&f.viewport, f.move))
	for i, b := range bindings {
		// The release screen shows these hints too, so here they make room for the one to migrate.
		bindings[i].minor = slices.Contains([]string{"l", "d", "y", "u", "P", "R"}, b.Keys()[0])
	}
	return append(f.markedKeys(), bindings...)
}

func (f *fleetScreen) ownKeys() []binding {
	unfilter := binding{
		Binding: keys("esc"), hint: when(f.query.isFiltered(), "clear"), doc: "Clear the filter, and the faults-only view",
		run: f.changeQuery(func() {
			f.clearFilter()
			f.query.faultsOnly = false
		}),
	}
	sort := func(name string, order sortKey, doc string) binding {
		return binding{Binding: keys(name), doc: doc + "; press again to reverse", run: f.changeQuery(func() {
			f.move(0)
			f.query.sortBy(order)
		})}
	}
	return append([]binding{
		openKey(f.selected),
		inboxKey(),
		{
			Binding: keys("/"), hint: "filter", run: do(func() { f.typing = true }),
			doc: "Filter by name, cluster, kind, phase, state or image; a leading ! inverts, and -l SELECTOR filters by label",
		},
		unfilter,
		{
			Binding: keys("ctrl+z"), doc: "Toggle faults only: releases that are harming, failed or unknown, or have a warning",
			run: f.changeQuery(func() { f.query.faultsOnly = !f.query.faultsOnly }),
		},
		sort("S", byState, "Sort by state, the most urgent first"),
		sort("N", byName, "Sort by name"),
		sort("A", byAge, "Sort by how long each has been in its state"),
		{
			Binding: keys("c"), doc: "Copy the release's name, through the terminal (OSC 52)",
			blocked: func(s state) string { return whyNoRelease(f.selected(s)) },
			run:     func(s state) message { return copyMsg{"the name", model.Printable(f.selected(s).Name)} },
		},
	}, inspectKeys(f.selected, releaseObject)...)
}

// changeQuery refreshes the rows at once, so that the next key acts on the new ones.
func (f *fleetScreen) changeQuery(change func()) func(state) message {
	return func(s state) message {
		change()
		f.refresh(s)
		return nil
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

func (f *fleetScreen) clearFilter() { f.filter, f.typing = text.NewField(""), false }

func (f *fleetScreen) selected(s state) *model.Release {
	f.refresh(s)
	return f.current()
}

// refresh does the work that grows with the fleet, once per snapshot or query.
func (f *fleetScreen) refresh(s state) {
	f.query.filter = f.filter.Value()
	if f.snapshot == s.snapshot && f.applied == f.query {
		return
	}
	if f.applied != f.query {
		f.cursor = 0
	}
	rows, err := f.query.apply(s.snapshot.Releases, s.several())
	f.snapshot, f.applied, f.err = s.snapshot, f.query, err
	f.widths = measureFleet(s)
	f.setRows(rows)
}

func (f *fleetScreen) view(s state, width, height int) []text.Line {
	selected := f.selected(s)
	top := append(unownedHazards(s, width, max(2, height/5)), f.filterLine(width))
	if selected == nil {
		return append(top, f.whyEmpty(s, width)...)
	}
	return append(top, f.table(s, fleetColumns(s, f.widths, &f.releaseList, width), width, height-len(top))...)
}

func (f *fleetScreen) filterLine(width int) text.Line {
	summary := f.query.describe()
	if f.typing || f.query.isFiltered() {
		summary = text.Dotted(summary, text.Faint.Linef("%d of %d", len(f.rows), len(f.snapshot.Releases)))
	}
	var filter text.Line
	switch {
	case f.typing:
		filter = f.filter.View("/", width-summary.Width()-text.Gutter)
	case f.query.filter != "":
		filter = text.Concat((text.Accent | text.Bold).Line("/"), text.Plain.Line(f.query.filter).Shrinkable())
	case summary.IsEmpty():
		return nil
	}
	return text.Spread(filter, summary, width)
}

func (f *fleetScreen) whyEmpty(s state, width int) []text.Line {
	var what, next string
	switch snapshot := s.snapshot; {
	case f.err != nil:
		what, next = "That is not a label selector, such as team=shop,tier!=web.", f.err.Error()
	case len(snapshot.Releases) > 0:
		what, next = "No release matches the filter.", "Press esc to clear it."
	case !snapshot.Synced():
		what, next = "Looking for releases…", "They appear here as they are read."
	case snapshot.Unlisted:
		what, next = "Cannot tell whether there are releases.", "Press ? to see what could not be read, and why."
	case s.options.Selector != "":
		what, next = "No release has the labels "+s.options.Selector+".", "Start signalbox without -l to see the others."
	case s.options.Origin == OriginRecording:
		what, next = "No releases at this moment of the recording.", "Press . for the next change."
	case s.options.Origin == OriginFile:
		what, next = "This file has no releases in "+s.scope()+".", "Open one that contains a release and its workloads."
	case s.options.Namespace != "":
		what, next = "No releases in namespace "+s.scope()+".", "Type :ns all to see all namespaces, or press m to migrate a Deployment."
	default:
		what, next = "No releases in this cluster.", "Press m to migrate a Deployment, or try `signalbox demo`."
	}
	return emptyScreen(what, next, width)
}
