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
	// then is sent when the choice is picked.
	then message
}

// picker is a modal that asks for one choice from a list.
type picker struct {
	pendingRead
	heading, question string
	choices           []choice
	// fetch, if set, reads more choices.
	fetch func(context.Context) ([]choice, error)
	// trailing choices go after the fetched ones. They appear with them, so that no row moves under the cursor.
	trailing []choice
	// ifNone is the note to show if fetch finds nothing.
	ifNone string
	// several, if set, lets choices be marked, and is sent for their labels.
	several func(labels []string) message
	marked  []string

	loading bool
	note    string
	// query is set once the list is being filtered.
	query    *text.Field
	cursor   int
	viewport text.Viewport
}

func (p *picker) load(ctx context.Context, _ state) tea.Cmd {
	if p.fetch == nil {
		return nil
	}
	ctx, p.loading = p.restart(ctx), true
	return func() tea.Msg {
		choices, err := p.fetch(ctx)
		return resultMsg(func() {
			p.choices = slices.Concat(p.choices, choices, p.trailing)
			p.loading, p.note = false, when(len(choices) == 0, p.ifNone)
			if err != nil {
				p.note = "Cannot list them: " + err.Error()
			}
		})
	}
}

func (p *picker) title() string { return p.heading }

func (p *picker) focused() *text.Field { return p.query }

// shown returns the choices that match the filter, and keeps the cursor on one.
func (p *picker) shown() []choice {
	shown := slices.Clone(p.choices)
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
		return append(p.ownKeys(), moveKeys(&p.viewport, p.move)...)
	}
	return append(p.ownKeys()[:2],
		binding{Binding: keys("down"), run: do(func() { p.move(1) })},
		binding{Binding: keys("up"), run: do(func() { p.move(-1) })},
	)
}

func (p *picker) ownKeys() []binding {
	return []binding{
		{
			Binding: keys("enter"), hint: "choose", doc: "Pick the selected choice",
			blocked: func(state) string { return when(len(p.shown()) == 0, "There is nothing to choose") },
			run: func(state) message {
				if len(p.marked) > 0 {
					return p.several(p.marked)
				}
				return p.shown()[p.cursor].then
			},
		},
		{Binding: keys("esc"), hint: "cancel", doc: "Cancel", run: send(modalMsg{})},
		{Binding: keys("/"), hint: "filter", doc: "Filter the list", run: do(func() { p.query = text.NewField("") })},
		{
			Binding: keys(" "), hint: when(p.several != nil, "mark"), doc: "Among contexts: mark one, to see several at once",
			blocked: func(state) string { return when(p.several == nil || len(p.shown()) == 0, "Nothing here can be marked") },
			run:     do(p.mark),
		},
	}
}

func (p *picker) mark() {
	label := p.shown()[p.cursor].label
	if at := slices.Index(p.marked, label); at >= 0 {
		p.marked = slices.Delete(p.marked, at, at+1)
	} else {
		p.marked = append(p.marked, label)
	}
	p.move(1)
}

func (p *picker) view(_ state, width, height int) []text.Line {
	const maxLines = 2
	top := append(text.Clip(text.Plain.Line(p.question).Wrap(width), maxLines), nil)
	if p.query != nil {
		top[len(top)-1] = p.query.View("/", width)
	}
	var bottom []text.Line
	if p.loading {
		bottom = []text.Line{text.Faint.Line("  Reading…")}
	} else if p.note != "" {
		bottom = text.Clip(text.WrapAfter(text.Caution.Line("! "), text.Plain.Line(p.note), width), maxLines)
	}
	shown, labelWidth := p.shown(), 0
	for _, c := range shown {
		labelWidth = min(max(labelWidth, text.Plain.Line(c.label).Width()), width-text.Gutter)
	}
	rows := make([]text.Line, len(shown))
	for i, c := range shown {
		cursor, tone := rowCursor(i == p.cursor)
		label := text.Concat(cursor, tone.Line(c.label).ShrinkableAtStart().Pad(labelWidth))
		rows[i] = text.Spaced(label, text.Dotted((text.Accent|text.Bold).Line("marked").If(slices.Contains(p.marked, c.label)), text.Faint.Line(c.detail)).Fit(width-label.Width()-text.Gutter))
	}
	room := min(len(rows), height-len(top)-len(bottom))
	p.viewport.Resize(len(rows), room)
	p.viewport.Reveal(p.cursor)
	return slices.Concat(top, p.viewport.Show(rows, width, room), bottom)
}
