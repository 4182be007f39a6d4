package ui

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"
)

// prompt is a modal that asks for one line of text.
type prompt struct {
	heading, question string
	// wanted names the answer, as in "path". It is empty if none is needed.
	wanted string
	field  *field
	submit func(answer string) tea.Msg
}

func (p *prompt) title() string { return p.heading }

func (p *prompt) focused() *field { return p.field }

func (p *prompt) answer() string { return strings.TrimSpace(p.field.value()) }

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

func (p *prompt) view(_ state, width, height int) []line {
	input := concat((moving | bold).text("> "), p.field.view(width-2))
	return paragraphs(clip(plain.text(p.question).wrap(width), height-2), []line{input})
}
