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

// dialog is the modal that plans an action, shows the plan, and applies it if the user
// confirms. Every write goes through one.
type dialog struct {
	pendingRead
	// heading is the title until there is a plan.
	heading  string
	makePlan func(context.Context) (actions.Action, error)
	// force and addReason plan again with a reason, and with or without overriding the
	// guards. Either is nil where it does not apply.
	force, addReason func(reason string) message

	// options are the keys that plan it again another way.
	options []binding
	// onApply may be nil.
	onApply func()
	// several is set if the plan is for several releases, each of which has been checked against its own cluster.
	several bool

	phase phase
	// since is when the phase began.
	since  time.Time
	action actions.Action
	plan   actions.Plan
	task   *task
	err    error

	viewport text.Viewport
	// following keeps the newest progress in view, until the user scrolls.
	following bool
	// confirming is set while the second button has the focus, and not Cancel.
	confirming bool
}

func (d *dialog) load(ctx context.Context, s state) tea.Cmd {
	ctx, d.since = d.restart(ctx), s.now
	return func() tea.Msg {
		action, err := d.makePlan(ctx)
		return resultMsg(func() {
			if err != nil {
				d.phase, d.err = ended, err
				return
			}
			d.phase, d.action, d.plan = reviewing, action, action.Plan()
		})
	}
}

// applyMsg starts to apply a dialog's plan.
type applyMsg struct{ dialog *dialog }

func (msg applyMsg) update(a *app) tea.Cmd {
	if a.quitting {
		return nil
	}
	d := msg.dialog
	if d.onApply != nil {
		d.onApply()
	}
	a.task = startTask(a.ctx, d.action, len(d.plan.Stages))
	d.task, d.phase, d.since, d.following, d.confirming = a.task, applying, a.clock(), true, false
	return a.task.next
}

// taskMsg says that the task has made progress, or has ended.
type taskMsg struct {
	task  *task
	ended bool
}

func (msg taskMsg) update(a *app) tea.Cmd {
	switch {
	case !msg.ended:
		return msg.task.next
	case a.quitting, a.ctx.Err() != nil:
		// No dialog will show the outcome, so keep the task for shutDown to return its error.
		return quitMsg{}.update(a)
	}
	open, _ := a.modal.(*dialog)
	for _, d := range append([]*dialog{open}, a.state.background...) {
		if d != nil && d.task == msg.task {
			d.phase, d.err, d.following = ended, d.task.wait(), true
		}
	}
	if a.task == msg.task {
		a.task = nil
	}
	return nil
}

// canApply reports whether the plan has stages, and nothing blocks it.
func (d *dialog) canApply() bool {
	return d.phase == reviewing && len(d.plan.Stages) > 0 && d.plan.Blocked() == nil
}

// canForce reports whether everything that blocks the plan can be overridden.
func (d *dialog) canForce() bool {
	return d.phase == reviewing && d.force != nil && d.plan.Overridable()
}

func (d *dialog) canAddReason() bool { return d.canApply() && d.addReason != nil }

func (d *dialog) askReason(heading, question string, submit func(reason string) message) message {
	return modalMsg{&prompt{
		heading: heading + ": " + d.title(), required: "reason", field: text.NewField(""), submit: submit,
		question: question + " The reason is recorded on the release. You see the plan again before anything is written.",
	}}
}

func (d *dialog) bindings() []binding {
	own := d.reviewKeys()
	if d.phase == applying {
		own = d.applyKeys()
	} else if d.task == nil {
		own = slices.Insert(own, len(own)-1, d.options...)
	}
	return slices.Concat(own, []binding{diffKey(d.shownDiff())}, moveKeys(&d.viewport, func(by int) {
		d.following = false
		d.viewport.Scroll(by)
	}))
}

// shownDiff is the latest stage's, or before any the findings'.
func (d *dialog) shownDiff() (diff []string) {
	if d.task != nil {
		return d.latestStage().diff
	}
	for _, finding := range d.plan.Findings {
		diff = append(diff, finding.Diff...)
	}
	return diff
}

func (d *dialog) reviewKeys() []binding {
	twoButtons := d.canApply() || d.canForce()
	focus := func(confirming bool) func(state) message {
		return do(func() { d.confirming = confirming && twoButtons })
	}
	choose, press, leave := "", "", "close"
	if twoButtons {
		choose, press, leave = "choose", "press", "cancel"
	}
	return []binding{
		{Binding: keys("tab", "shift+tab"), hint: choose, doc: "Move to the other button; Cancel comes first", run: focus(!d.confirming)},
		{Binding: keys("left", "h"), doc: "Move to Cancel", run: focus(false)},
		{Binding: keys("right", "l"), doc: "Move to the button that applies the plan, or to Force… if a guard that can be overridden stops it", run: focus(true)},
		// The data may have gone stale since the dialog opened.
		{Binding: keys("enter"), hint: press, doc: "Press the focused button", writes: d.confirming && !d.several, run: d.pressButton},
		{
			Binding: keys("Y"), hint: when(d.canApply(), strings.ToLower(d.plan.Verb)), writes: !d.several,
			doc:     "Apply the plan that is shown, whichever button has the focus; it never forces",
			blocked: func(state) string { return when(!d.canApply(), "There is no plan to apply") },
			run:     send(applyMsg{d}),
		},
		{
			Binding: keys("r"), hint: when(d.canAddReason(), "reason"),
			doc:     "Give a reason, which is recorded with the write",
			blocked: func(state) string { return when(!d.canAddReason(), "This plan takes no reason") },
			run:     func(state) message { return d.askReason("Reason", "Why are you doing this?", d.addReason) },
		},
		{Binding: keys("esc", "q"), hint: leave, doc: "Close the dialog", run: send(modalMsg{})},
	}
}

// applyKeys leave enter out, so that pressing it twice does not stop the action.
func (d *dialog) applyKeys() []binding {
	return []binding{
		{Binding: keys("esc"), hint: "stop", doc: "Stop at a safe point, and wait while the action cleans up", run: do(func() { d.task.stop() })},
		{Binding: keys("W"), hint: "leave running", doc: "Leave it running, and go back to the console; the header shows how it goes", run: send(leaveMsg{d})},
	}
}

func (d *dialog) pressButton(state) message {
	switch {
	case d.confirming && d.canApply():
		return applyMsg{d}
	case d.confirming && d.canForce():
		return d.askReason("Force", "Why must the guard be overridden?", d.force)
	default:
		return modalMsg{}
	}
}
