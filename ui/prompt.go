package ui

import (
	"strings"

	"github.com/signalbox-console/signalbox/ui/text"
)

// prompt is a modal that asks for one line of text.
type prompt struct {
	heading, question string
	// required names the answer, as in "path". It is empty if the answer is optional.
	required string
	field    *text.Field
	submit   func(answer string) message
}

func (p *prompt) title() string { return p.heading }

func (p *prompt) focused() *text.Field { return p.field }

func (p *prompt) answer() string { return strings.TrimSpace(p.field.Value()) }

func (p *prompt) bindings() []binding {
	return []binding{
		{
			Binding: keys("enter"), hint: "continue", doc: "Continue",
			blocked: func(state) string { return when(p.answer() == "" && p.required != "", "Type a "+p.required+" first") },
			run:     func(state) message { return p.submit(p.answer()) },
		},
		{Binding: keys("esc"), hint: "cancel", doc: "Cancel", run: send(modalMsg{})},
	}
}

func (p *prompt) view(_ state, width, height int) []text.Line {
	input := p.field.View("> ", width)
	return text.Paragraphs(text.Clip(text.Plain.Line(p.question).Wrap(width), height-2), []text.Line{input})
}
