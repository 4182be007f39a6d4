package text

import (
	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
)

const maxFieldLength = 4096

// Field is one line of text being typed. Bubbles edits it; it is drawn here, so
// that its cursor is a glyph and shows on any terminal.
type Field struct{ input textinput.Model }

// NewField returns a field with the cursor after its initial value.
func NewField(value string) *Field {
	input := textinput.New()
	input.CharLimit = maxFieldLength
	input.Cursor.SetMode(cursor.CursorStatic)
	// The terminal's own paste works; this key would run a clipboard program.
	input.KeyMap.Paste.SetEnabled(false)
	input.SetValue(value)
	input.Focus()
	return &Field{input}
}

// Edit applies a key press.
func (f *Field) Edit(msg tea.KeyMsg) { f.input, _ = f.input.Update(msg) }

// Value is the text typed so far.
func (f *Field) Value() string { return f.input.Value() }

// View draws the field after a prompt, and keeps the cursor in view.
func (f *Field) View(prompt string, width int) Line {
	lead, runes, at := (Accent | Bold).Line(prompt), []rune(f.Value()), f.input.Position()
	before := Plain.Line(string(runes[:at])).ShrinkableAtStart().Fit(width - lead.Width() - 2)
	return Concat(lead, before, Accent.Line("▏"), Plain.Line(string(runes[at:]))).Fit(width)
}
