package ui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// inboxScreen lists the releases that wait for a person. Those that can be approved here
// come first, and among them the longest wait.
type inboxScreen struct {
	releaseList
	snapshot *model.Snapshot
}

func inboxKey() binding {
	return binding{
		Binding: keys("i"), doc: "Open the inbox: the releases that wait for a person",
		dynamicHint: func(s state) string { return when(s.snapshot.Count(model.StateWaiting) > 0, "inbox") },
		run:         func(state) message { return pushMsg{&inboxScreen{}} },
	}
}

// needsPerson reports whether a release belongs in the inbox. That includes one that
// waits at a manual gate, but has the state harming because that outranks waiting.
func needsPerson(r *model.Release) bool {
	gate, waiting := r.WaitingAt()
	return r.State == model.StateWaiting || (r.State == model.StateHarming && waiting && gate.IsManual())
}

func waitingSince(r *model.Release) time.Time {
	if r.State == model.StateWaiting {
		return r.Since
	}
	gate, _ := r.WaitingAt()
	return gate.Since
}

func waitsFor(r *model.Release) string {
	switch gate, waiting := r.WaitingAt(); {
	case r.State == model.StateHarming:
		return strings.TrimSuffix(r.Brief()+"; "+checksBesideHazard(r), "; ")
	case waiting && gate.IsManual() && gate.ApprovedBy == "":
		if failed := r.FailedChecks(); failed != "" {
			return "approval; " + failed
		}
		return gate.Type.WaitsFor()
	default:
		return r.Summary
	}
}

func approvable(r *model.Release) bool {
	return r.Kind.IsControlled() && verb.WhyNot(verb.Approve, r) == ""
}

func (i *inboxScreen) selected(s state) *model.Release {
	if i.snapshot != s.snapshot {
		i.snapshot = s.snapshot
		rows := slices.DeleteFunc(slices.Clone(s.snapshot.Releases), func(r *model.Release) bool { return !needsPerson(r) })
		slices.SortStableFunc(rows, func(a, b *model.Release) int {
			return cmp.Or(trueFirst(approvable(a), approvable(b)), oldestFirst(waitingSince(a), waitingSince(b)))
		})
		i.setRows(rows)
	}
	return i.current()
}

func (i *inboxScreen) bindings() []binding {
	return slices.Concat(
		i.markedKeys(),
		[]binding{openKey(i.selected)},
		verbKeys(i.selected, append(inspectKeys(i.selected, releaseObject), i.listKeys(i.selected)...)...),
		moveKeys(&i.viewport, i.move),
	)
}

func (i *inboxScreen) view(s state, width, height int) []text.Line {
	selected := i.selected(s)
	title := []text.Line{nil, text.Spaced(text.Bold.Line("Inbox"), text.Faint.Line("waiting for a person; what you can approve comes first")).Fit(width)}
	if selected == nil {
		what := "No release is waiting for a person."
		if !s.current() || s.snapshot.Unlisted || s.snapshot.Count(model.StateUnknown) > 0 {
			what = "No waiting release was found, but the data is incomplete. Press ? to see why."
		}
		return text.Paragraphs(title, text.WrapAfter(text.Spaces(2), text.Plain.Line(what), width))
	}
	columns := []text.Column[*model.Release]{
		{Title: "    RELEASE", Max: width * 2 / 5, Cell: func(r *model.Release) text.Line { return i.nameCell(s, r) }},
		{Title: "AGE", Min: len("59m"), Right: true, Cell: func(r *model.Release) text.Line {
			if since := waitingSince(r); !since.IsZero() {
				return s.age(text.Plain, since)
			}
			return text.Caution.Line("?")
		}},
		{Title: "IMAGE", Max: width * 2 / 5, Cell: func(r *model.Release) text.Line { return text.Accent.Line(r.BriefImageChange()).ShrinkableAtStart() }},
		{Title: "WAITS FOR", Cell: func(r *model.Release) text.Line {
			return text.Concat(warningMark(r), text.Plain.Line(waitsFor(r)))
		}},
	}
	columns = slices.Insert(columns, 1, clusterColumn(s, width)...)
	return append(title, i.table(s, columns, width, height-len(title))...)
}
