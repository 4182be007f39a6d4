package ui

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/ui/text"
)

// choice is one row of a picker.
type choice struct {
	label, detail string
	// then is what picking it asks of the app.
	then tea.Msg
}

// picker is a modal that asks for one choice from a list.
type picker struct {
	request
	heading, question string
	choices           []choice
	// fetch, if set, reads more choices, which go before the last trailing ones.
	fetch    func(context.Context) ([]choice, error)
	trailing int
	// ifNone is what it means that fetch found nothing.
	ifNone string

	loading bool
	note    string
	// query is set once the list is being narrowed.
	query  *text.Field
	cursor int
	window text.Viewport
}

type choicesMsg struct {
	picker  *picker
	choices []choice
	err     error
}

func (p *picker) receive(msg choicesMsg) {
	switch p.loading = false; {
	case msg.err != nil:
		p.note = "Cannot list them: " + msg.err.Error()
	case len(msg.choices) == 0:
		p.note = p.ifNone
	}
	fresh := slices.DeleteFunc(msg.choices, func(c choice) bool {
		return slices.ContainsFunc(p.choices, func(had choice) bool { return had.label == c.label })
	})
	p.choices = slices.Insert(p.choices, len(p.choices)-p.trailing, fresh...)
}

func (p *picker) title() string { return p.heading }

func (p *picker) focused() *text.Field { return p.query }

// shown also keeps the cursor among them. The trailing choices wait for the others,
// so that no row moves under the cursor.
func (p *picker) shown() []choice {
	shown := slices.Clone(p.choices)
	if p.loading {
		shown = shown[:len(shown)-p.trailing]
	}
	if p.query != nil {
		query := strings.ToLower(p.query.Value())
		shown = slices.DeleteFunc(shown, func(c choice) bool { return !strings.Contains(strings.ToLower(c.label), query) })
	}
	p.cursor = max(0, min(p.cursor, len(shown)-1))
	return shown
}

func (p *picker) move(by int) { p.cursor = max(0, min(p.cursor+by, len(p.shown())-1)) }

func (p *picker) bindings() []binding {
	if p.query == nil {
		return append(p.commands(), moveKeys(&p.window, p.move)...)
	}
	return append(p.commands()[:2],
		binding{Binding: keys("down"), run: do(func() { p.move(1) })},
		binding{Binding: keys("up"), run: do(func() { p.move(-1) })},
	)
}

func (p *picker) commands() []binding {
	return []binding{
		{
			Binding: keys("enter"), hint: "choose", doc: "Take the selected choice",
			blocked: func(state) string { return when(len(p.shown()) == 0, "There is nothing to choose") },
			run:     func(state) tea.Msg { return p.shown()[p.cursor].then },
		},
		{Binding: keys("esc"), hint: "cancel", doc: "Cancel", run: send(modalMsg{})},
		{Binding: keys("/"), hint: "filter", doc: "Narrow the list by typing", run: do(func() { p.query = text.NewField("") })},
	}
}

func (p *picker) view(_ state, width, height int) []text.Line {
	const mostLines = 2
	top := append(text.Clip(text.Plain.Line(p.question).Wrap(width), mostLines), nil)
	if p.query != nil {
		top[len(top)-1] = p.query.View("/", width)
	}
	var bottom []text.Line
	if p.loading {
		bottom = []text.Line{text.Faint.Line("  Reading…")}
	} else if p.note != "" {
		bottom = text.Clip(text.WrapAfter(text.Caution.Line("! "), text.Plain.Line(p.note), width), mostLines)
	}
	shown, labelWidth := p.shown(), 0
	for _, c := range shown {
		labelWidth = min(max(labelWidth, text.Plain.Line(c.label).Width()), width-text.Gutter)
	}
	rows := make([]text.Line, len(shown))
	for i, c := range shown {
		cursor, t := text.Spaces(2), text.Plain
		if i == p.cursor {
			cursor, t = text.Bold.Line("▸ "), text.Bold|text.Inverse
		}
		rows[i] = text.Concat(cursor, t.Line(c.label).ShrinkableAtStart().Fit(labelWidth))
		if c.detail != "" {
			rows[i] = text.Spaced(rows[i].Pad(cursor.Width()+labelWidth), text.Faint.Line(c.detail)).Fit(width)
		}
	}
	room := min(len(rows), height-len(top)-len(bottom))
	p.window.Resize(len(rows), room)
	p.window.Reveal(p.cursor)
	return slices.Concat(top, p.window.Show(rows, width, room), bottom)
}
