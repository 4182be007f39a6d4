package ui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/ui/text"
)

// phase is how far a dialog has got.
type phase int

const (
	planning phase = iota
	reviewing
	applying
	// ended follows applying, or a plan that could not be made.
	ended
)

// dialog takes any action from its plan to its outcome.
type dialog struct {
	heading string
	phase   phase
	// since is when the phase began.
	since  time.Time
	window text.Viewport
	// following keeps the newest progress in view, until the user scrolls.
	following bool

	stopPlanning context.CancelFunc
	force        func(reason string) tea.Msg
	explain      func(reason string) tea.Msg
	action       actions.Action
	plan         actions.Plan
	// agreeing is set while the verb's button has the focus, and not Cancel.
	agreeing bool
	task     *task
	err      error
}

type (
	// planMsg opens a dialog on the action that plan returns.
	planMsg struct {
		title string
		plan  func(context.Context) (actions.Action, error)
		// force plans again with an override. It is nil if there can be none.
		force func(reason string) tea.Msg
		// explain plans again with a reason, and overrides nothing more. It is nil if none can be given.
		explain func(reason string) tea.Msg
	}
	// plannedMsg names its dialog, which may have been closed in the meantime.
	plannedMsg struct {
		dialog *dialog
		action actions.Action
		err    error
	}
	applyMsg struct{ dialog *dialog }
)

func (a *app) plan(msg planMsg) tea.Cmd {
	ctx, cancel := context.WithCancel(a.ctx)
	d := &dialog{heading: msg.title, since: a.clock(), stopPlanning: cancel, force: msg.force, explain: msg.explain}
	a.openModal(d)
	return func() tea.Msg {
		defer cancel()
		action, err := msg.plan(ctx)
		return plannedMsg{d, action, err}
	}
}

func (a *app) apply(d *dialog) tea.Cmd {
	if a.quitting {
		return nil
	}
	a.task = startTask(a.ctx, d.action, len(d.plan.Stages))
	d.task, d.phase, d.since, d.following, d.agreeing = a.task, applying, a.clock(), true, false
	return a.task.next
}

func (a *app) follow(msg taskMsg) tea.Cmd {
	switch {
	case !msg.ended:
		return a.task.next
	case a.quitting, a.ctx.Err() != nil:
		// The task stays, for shutDown to return the outcome that nobody will see here.
		return tea.Quit
	}
	if d, ok := a.modal.(*dialog); ok {
		d.phase, d.err, d.following = ended, a.task.wait(), true
	}
	a.task = nil
	return nil
}

func (d *dialog) planned(action actions.Action, err error) {
	if err != nil {
		d.phase, d.err = ended, err
		return
	}
	d.phase, d.action, d.plan = reviewing, action, action.Plan()
}

// offered reports whether there is something to agree to.
func (d *dialog) offered() bool {
	return d.phase == reviewing && len(d.plan.Stages) > 0 && d.plan.Blocked() == nil
}

// forceable reports whether an override would lift all that stops the plan.
func (d *dialog) forceable() bool {
	return d.phase == reviewing && d.force != nil && d.plan.Overridable()
}

func (d *dialog) explainable() bool { return d.offered() && d.explain != nil }

func (d *dialog) askReason(state) tea.Msg {
	return modalMsg{&prompt{
		heading: "Reason: " + d.title(), wanted: "reason", field: text.NewField(""), submit: d.explain,
		question: "Why are you doing this? The reason is recorded on the release. The plan is shown again before anything is written.",
	}}
}

func (d *dialog) bindings() []binding {
	own := d.reviewKeys()
	if d.phase == applying {
		own = d.applyKeys()
	}
	return slices.Concat(own, moveKeys(&d.window, func(by int) {
		d.following = false
		d.window.Scroll(by)
	}))
}

func (d *dialog) reviewKeys() []binding {
	twoButtons := d.offered() || d.forceable()
	focus := func(agreeing bool) func(state) tea.Msg {
		return do(func() { d.agreeing = agreeing && twoButtons })
	}
	choose, press, leave := "", "", "close"
	if twoButtons {
		choose, press, leave = "choose", "press", "cancel"
	}
	return []binding{
		{Binding: keys("tab", "shift+tab"), hint: choose, doc: "Move to the other button; Cancel comes first", run: focus(!d.agreeing)},
		{Binding: keys("left", "h"), doc: "Move to Cancel", run: focus(false)},
		{Binding: keys("right", "l"), doc: "Move to the button that applies the plan, or to Force… if a guard that can be overridden stops it", run: focus(true)},
		// The data may have gone stale since the dialog opened.
		{Binding: keys("enter"), hint: press, doc: "Press the button", writes: d.agreeing, run: d.press},
		{
			Binding: keys("Y"), hint: when(d.offered(), strings.ToLower(d.plan.Verb)), writes: true,
			doc:     "Apply the plan that is shown, whichever button has the focus; it never forces",
			blocked: func(state) string { return when(!d.offered(), "There is no plan to apply") },
			run:     send(applyMsg{d}),
		},
		{
			Binding: keys("r"), hint: when(d.explainable(), "reason"),
			doc:     "Give a reason, which is recorded with the write",
			blocked: func(state) string { return when(!d.explainable(), "No reason can be added to this") },
			run:     d.askReason,
		},
		{Binding: keys("esc", "q"), hint: leave, doc: "Close the dialog", run: d.close},
	}
}

// applyKeys leave enter out, so that pressing it twice does not stop the action.
func (d *dialog) applyKeys() []binding {
	return []binding{{
		Binding: keys("esc"), hint: "stop", doc: "Stop at a safe point, and wait while the action tidies up",
		run: do(func() { d.task.stop() }),
	}}
}

func (d *dialog) press(s state) tea.Msg {
	switch {
	case d.agreeing && d.offered():
		return applyMsg{d}
	case d.agreeing && d.forceable():
		return modalMsg{&prompt{
			heading: "Force: " + d.title(), wanted: "reason", field: text.NewField(""), submit: d.force,
			question: "Why must the guard be overridden? The reason is recorded on the release. The new plan is shown before anything is written.",
		}}
	default:
		return d.close(s)
	}
}

func (d *dialog) close(state) tea.Msg {
	d.stopPlanning()
	return modalMsg{}
}
