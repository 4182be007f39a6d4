package ui

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/ui/text"
)

// prompt is a modal that asks for one line of text.
type prompt struct {
	heading, question string
	// wanted names the answer, as in "path". It is empty if none is needed.
	wanted string
	field  *text.Field
	submit func(answer string) tea.Msg
}

func (p *prompt) title() string { return p.heading }

func (p *prompt) focused() *text.Field { return p.field }

func (p *prompt) answer() string { return strings.TrimSpace(p.field.Value()) }

func (p *prompt) bindings() []binding {
	return []binding{
		{
			Binding: keys("enter"), hint: "go on", doc: "Go on",
			blocked: func(state) string {
				if p.answer() == "" && p.wanted != "" {
					return "Type a " + p.wanted + " first"
				}
				return ""
			},
			run: func(state) tea.Msg { return p.submit(p.answer()) },
		},
		{Binding: keys("esc"), hint: "cancel", doc: "Cancel", run: send(modalMsg{})},
	}
}

func (p *prompt) view(_ state, width, height int) []text.Line {
	input := p.field.View("> ", width)
	return text.Paragraphs(text.Clip(text.Plain.Line(p.question).Wrap(width), height-2), []text.Line{input})
}
