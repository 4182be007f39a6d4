package ui

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
)

// choice is one row of a picker.
type choice struct {
	label, detail string
	// then is what picking it asks of the app.
	then tea.Msg
}

// picker is a modal that asks for one choice from a list.
type picker struct {
	reading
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
	query  *field
	cursor int
	window scroller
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

func (p *picker) focused() *field { return p.query }

// shown also keeps the cursor among them. The trailing choices wait for the others,
// so that no row moves under the cursor.
func (p *picker) shown() []choice {
	shown := slices.Clone(p.choices)
	if p.loading {
		shown = shown[:len(shown)-p.trailing]
	}
	if p.query != nil {
		query := strings.ToLower(p.query.value())
		shown = slices.DeleteFunc(shown, func(c choice) bool { return !strings.Contains(strings.ToLower(c.label), query) })
	}
	p.cursor = max(0, min(p.cursor, len(shown)-1))
	return shown
}

func (p *picker) move(by int) { p.cursor = max(0, min(p.cursor+by, len(p.shown())-1)) }

func (p *picker) bindings() []binding {
	if p.query == nil {
		return append(p.commands(), p.window.motions(p.move)...)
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
			blocked: func(state) string { return unless(len(p.shown()) > 0, "There is nothing to choose") },
			run:     func(state) tea.Msg { return p.shown()[p.cursor].then },
		},
		{Binding: keys("esc"), hint: "cancel", doc: "Cancel", run: send(modalMsg{})},
		{Binding: keys("/"), hint: "filter", doc: "Narrow the list by typing", run: do(func() { p.query = newField("") })},
	}
}

func (p *picker) view(_ state, width, height int) []line {
	const mostLines = 2
	top := append(clip(plain.text(p.question).wrap(width), mostLines), nil)
	if p.query != nil {
		top[len(top)-1] = concat((moving | bold).text("/"), p.query.view(width-1))
	}
	var bottom []line
	if p.loading {
		bottom = []line{faint.text("  Reading…")}
	} else if p.note != "" {
		bottom = clip(hang(caution.text("! "), plain.text(p.note), width), mostLines)
	}
	shown, labelWidth := p.shown(), 0
	for _, c := range shown {
		labelWidth = min(max(labelWidth, plain.text(c.label).width()), width-gutter)
	}
	rows := make([]line, len(shown))
	for i, c := range shown {
		cursor, t := spaces(2), plain
		if i == p.cursor {
			cursor, t = bold.text("▸ "), bold|inverse
		}
		rows[i] = concat(cursor, t.text(dropStart(model.Printable(c.label), labelWidth)))
		if c.detail != "" {
			rows[i] = spaced(rows[i].pad(cursor.width()+labelWidth), faint.text(c.detail)).fit(width)
		}
	}
	room := min(len(rows), height-len(top)-len(bottom))
	p.window.resize(len(rows), room)
	p.window.reveal(p.cursor)
	return slices.Concat(top, p.window.show(rows, width, room), bottom)
}
