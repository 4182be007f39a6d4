package ui

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/ui/text"
)

// typed splits fast typing, which arrives as one message, into its keys. A paste
// is only ever text.
func (a *app) typed(msg tea.KeyMsg) tea.Cmd {
	if msg.Type != tea.KeyRunes || msg.Paste {
		return a.press(msg)
	}
	var cmds []tea.Cmd
	for _, r := range msg.Runes {
		cmds = append(cmds, a.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}, Alt: msg.Alt}))
	}
	return tea.Batch(cmds...)
}

// wheel turns the mouse wheel into the arrow keys.
func (a *app) wheel(msg tea.MouseMsg) tea.Cmd {
	if arrow, is := map[tea.MouseButton]tea.KeyType{tea.MouseButtonWheelUp: tea.KeyUp, tea.MouseButtonWheelDown: tea.KeyDown}[msg.Button]; is {
		return a.press(tea.KeyMsg{Type: arrow})
	}
	return nil
}

func (a *app) press(msg tea.KeyMsg) tea.Cmd {
	a.status, a.notice = "", ""
	for _, b := range a.bindings() {
		if !key.Matches(msg, b.Binding) {
			continue
		}
		if a.status = b.whyBlocked(a.state); a.status != "" {
			return nil
		}
		return a.handle(b.run(a.state))
	}
	if f := a.field(); f != nil {
		f.Edit(msg)
	}
	return nil
}

func (a *app) field() *text.Field {
	if t, ok := a.top().(textInput); ok {
		return t.focused()
	}
	return nil
}

// bindings are the keys that work now. The first to match wins.
func (a *app) bindings() []binding {
	bindings := []binding{interruptKey()}
	switch {
	case a.modal != nil && a.tooSmall():
		// Nobody can agree to a plan that they cannot read.
		return bindings
	case a.modal != nil, a.field() != nil:
		return append(bindings, a.top().bindings()...)
	case a.player != nil:
		return slices.Concat(bindings, a.player.bindings(a.releaseOnScreen()), a.top().bindings(), globalKeys(len(a.screens)))
	default:
		return slices.Concat(bindings, a.top().bindings(), globalKeys(len(a.screens)))
	}
}
