package ui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// inboxScreen lists all that waits for a person: first what can be approved here,
// and the longest wait first.
type inboxScreen struct {
	releaseList
	snapshot *model.Snapshot
}

func inboxKey() binding {
	return binding{
		Binding: keys("i"), doc: "Open the inbox of all that waits for a person",
		hintNow: func(s state) string { return when(s.snapshot.Count(model.StateWaiting) > 0, "inbox") },
		run:     func(state) tea.Msg { return pushMsg{&inboxScreen{}} },
	}
}

// wait is what a release needs a person for, if it is held.
type wait struct {
	held  bool
	what  string
	since time.Time
}

// waitOf also counts a release at a gate whose state is taken up by its harming users.
func waitOf(r *model.Release) wait {
	if r.State == model.StateWaiting {
		return wait{true, r.Summary, r.Since}
	}
	gate, held := r.WaitingAt()
	needsPerson := held && gate.Until.IsZero() && gate.Handler != model.HandlerReadiness
	return wait{needsPerson && r.State == model.StateHarming, "approval, but " + r.Brief(), gate.Since}
}

func approvable(r *model.Release) bool {
	return r.Kind.IsControlled() && verb.WhyNot(verb.Approve, r) == ""
}

func (i *inboxScreen) selected(s state) *model.Release {
	if i.snapshot != s.snapshot {
		i.snapshot = s.snapshot
		rows := slices.DeleteFunc(slices.Clone(s.snapshot.Releases), func(r *model.Release) bool { return !waitOf(r).held })
		slices.SortStableFunc(rows, func(a, b *model.Release) int {
			return cmp.Or(trueFirst(approvable(a), approvable(b)), oldestFirst(waitOf(a).since, waitOf(b).since))
		})
		i.list(rows, s.snapshot.Synced())
	}
	return i.current()
}

func (i *inboxScreen) bindings() []binding {
	return slices.Concat(
		[]binding{openKey(i.selected)},
		verbKeys(i.selected, inspectKeys(i.selected, releaseObject)...),
		moveKeys(&i.window, i.move),
	)
}

func (i *inboxScreen) view(s state, width, height int) []text.Line {
	selected := i.selected(s)
	title := []text.Line{nil, text.Spaced(text.Bold.Line("Inbox"), text.Faint.Line("waiting for a person; what you can approve comes first")).Fit(width)}
	if selected == nil {
		what := "Nothing waits for a person."
		if !s.snapshot.Synced() || s.snapshot.Unlisted || s.stale() || s.snapshot.Count(model.StateUnknown) > 0 {
			what = "Nothing is known to wait, but the picture is not whole. Press ? to see why."
		}
		return text.Paragraphs(title, text.WrapAfter(text.Spaces(2), text.Plain.Line(what), width))
	}
	columns := []text.Column[*model.Release]{
		{Title: "    RELEASE", Max: width * 2 / 5, Cell: func(r *model.Release) text.Line { return nameCell(s, r, r == selected) }},
		{Title: "AGE", Min: len("59m"), Right: true, Cell: func(r *model.Release) text.Line {
			if since := waitOf(r).since; !since.IsZero() {
				return s.age(text.Plain, since)
			}
			return text.Caution.Line("?")
		}},
		{Title: "IMAGE", Max: width * 2 / 5, Cell: func(r *model.Release) text.Line { return text.Accent.Line(briefChange(r)).ShrinkableAtStart() }},
		{Title: "WAITS FOR", Cell: func(r *model.Release) text.Line {
			return text.Concat(warningMark(r), text.Plain.Line(strings.TrimPrefix(waitOf(r).what, "waits for ")))
		}},
	}
	return append(title, i.table(s, columns, width, height-len(title))...)
}

// briefChange names an image once if only its tag changes, as in "cart:1.8.2 → 1.9.0".
func briefChange(r *model.Release) string {
	before, after, _ := strings.Cut(r.ImageChange(), " → ")
	name, _, _ := strings.Cut(before, ":")
	if tag, same := strings.CutPrefix(after, name+":"); same && !strings.Contains(before+after, ",") {
		return before + " → " + tag
	}
	return r.ImageChange()
}
