package ui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
)

// inboxScreen lists all that waits for a person: first what can be approved here,
// and the longest wait first.
type inboxScreen struct {
	roster
	snapshot *model.Snapshot
}

func inboxKey() binding {
	return binding{
		Binding: keys("i"), doc: "Open the inbox of all that waits for a person",
		hintNow: func(s state) string { return unless(s.snapshot.Count(model.StateWaiting) == 0, "inbox") },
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
		i.window.motions(i.move),
	)
}

func (i *inboxScreen) view(s state, width, height int) []line {
	selected := i.selected(s)
	title := []line{nil, spaced(bold.text("Inbox"), faint.text("waiting for a person; what you can approve comes first")).fit(width)}
	if selected == nil {
		what := "Nothing waits for a person."
		if !s.snapshot.Synced() || s.snapshot.Unlisted || s.stale() || s.snapshot.Count(model.StateUnknown) > 0 {
			what = "Nothing is known to wait, but the picture is not whole. Press ? to see why."
		}
		return paragraphs(title, hang(spaces(2), plain.text(what), width))
	}
	columns := []column[*model.Release]{
		{title: "    RELEASE", max: width * 2 / 5, cell: func(r *model.Release) line { return nameCell(s, r, r == selected) }},
		{title: "AGE", min: len("59m"), right: true, cell: func(r *model.Release) line {
			if since := waitOf(r).since; !since.IsZero() {
				return s.age(plain, since)
			}
			return caution.text("?")
		}},
		{title: "IMAGE", max: width * 2 / 5, cell: func(r *model.Release) line { return moving.text(briefChange(r)).yieldingStart() }},
		{title: "WAITS FOR", cell: func(r *model.Release) line {
			return concat(warningMark(r), plain.text(strings.TrimPrefix(waitOf(r).what, "waits for ")))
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
