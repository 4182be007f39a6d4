package ui

import (
	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
)

const maxFieldLength = 4096

// field is one line of text being typed. Bubbles edits it; it is drawn here, so
// that its cursor is a glyph and shows on any terminal.
type field struct{ input textinput.Model }

func newField(value string) *field {
	input := textinput.New()
	input.CharLimit = maxFieldLength
	input.Cursor.SetMode(cursor.CursorStatic)
	// The terminal's own paste works; this key would run a clipboard program.
	input.KeyMap.Paste.SetEnabled(false)
	input.SetValue(value)
	input.Focus()
	return &field{input}
}

func (f *field) edit(msg tea.KeyMsg) { f.input, _ = f.input.Update(msg) }

func (f *field) value() string { return f.input.Value() }

// view keeps the cursor in sight.
func (f *field) view(width int) line {
	runes, at := []rune(f.value()), f.input.Position()
	before := plain.text(string(runes[:at])).yieldingStart().fit(width - 2)
	return concat(before, moving.text("▏"), plain.text(string(runes[at:]))).fit(width)
}
