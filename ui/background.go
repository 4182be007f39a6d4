package ui

import (
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/ui/text"
)

// maxBackgroundLines bounds the header's lines for writes that were left running.
const maxBackgroundLines = 2

// leaveMsg closes the dialog of a write, which goes on.
type leaveMsg struct{ dialog *dialog }

func (msg leaveMsg) update(a *app) tea.Cmd {
	a.modal, a.task = nil, nil
	a.state.background = append(slices.Clone(a.state.background), msg.dialog)
	return nil
}

// returnMsg opens that dialog again.
type returnMsg struct{ dialog *dialog }

func (msg returnMsg) update(a *app) tea.Cmd {
	a.closeModal()
	a.state.background = slices.DeleteFunc(slices.Clone(a.state.background), func(d *dialog) bool { return d == msg.dialog })
	if a.modal = msg.dialog; msg.dialog.phase == applying {
		a.task = msg.dialog.task
	}
	return nil
}

func backgroundKey() binding {
	return binding{
		Binding: keys("W"), doc: "Return to a write that was left running, or read how it ended",
		blocked: func(s state) string { return when(len(s.background) == 0, "No write was left running") },
		run: func(s state) message {
			if len(s.background) == 1 {
				return returnMsg{s.background[0]}
			}
			p := &picker{heading: "Writes", question: "Which one?"}
			for _, d := range s.background {
				_, _, status := d.status()
				p.choices = append(p.choices, choice{d.title(), status, returnMsg{d}})
			}
			return modalMsg{p}
		},
	}
}

// tasks lists the writes that are running.
func (a *app) tasks() (tasks []*task) {
	if a.task != nil {
		tasks = append(tasks, a.task)
	}
	for _, d := range a.state.background {
		if d.phase == applying {
			tasks = append(tasks, d.task)
		}
	}
	return tasks
}

// status is a write that was left running, in a line.
func (d *dialog) status() (tone text.Tone, mark, status string) {
	progress := d.task.progress()
	switch {
	case d.err != nil:
		return text.Bad | text.Bold, "✗ ", d.err.Error()
	case d.phase == ended:
		return text.Good, "✓ ", "done"
	}
	at := max(0, slices.IndexFunc(progress.stages, func(p stageProgress) bool { return !p.done }))
	if stage := progress.stages[at]; stage.diff != nil {
		return text.Caution | text.Bold, "▸ ", stage.detail
	}
	return text.Accent, "▸ ", fmt.Sprintf("%d/%d %s", at+1, len(progress.stages), d.plan.Stages[at])
}

// backgroundLines puts the failures first. Each write stays until its end has been read.
func backgroundLines(s state, width int) (lines []text.Line) {
	dialogs := slices.Clone(s.background)
	slices.SortStableFunc(dialogs, func(a, b *dialog) int { return trueFirst(a.err != nil, b.err != nil) })
	for i, d := range dialogs[:min(len(dialogs), maxBackgroundLines)] {
		tone, mark, status := d.status()
		hint := " · W"
		if more := len(dialogs) - maxBackgroundLines; more > 0 && i == maxBackgroundLines-1 {
			hint = fmt.Sprintf(" · %d more · W", more)
		}
		where := when(s.several() || d.plan.Context != s.options.Context, " in "+d.plan.Context)
		lines = append(lines, text.Concat(tone.Line(mark+d.title()+where+": "), text.Plain.Line(status).Shrinkable(), text.Faint.Line(hint)).Fit(width))
	}
	return lines
}
