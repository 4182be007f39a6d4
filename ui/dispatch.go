package ui

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/ui/text"
)

// message is a [tea.Msg] of the console's own. Keys and commands change the app only
// by returning one.
type message interface {
	// update runs on the goroutine that draws, so it leaves all I/O to the command that it returns.
	update(a *app) tea.Cmd
}

// These are only ever sent as a tea.Msg, so nothing else checks that they are messages.
var _ = []message{resultMsg(nil), tickMsg{}, playMsg{}}

// resultMsg stores what a command has read, in the screen that asked for it.
type resultMsg func()

func (store resultMsg) update(*app) tea.Cmd {
	store()
	return nil
}

func (a *app) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case message:
		return msg.update(a)
	case tea.KeyMsg:
		return a.handleKeys(msg)
	case tea.MouseMsg:
		if msg.Button == tea.MouseButtonWheelUp {
			return a.handleKey(tea.KeyMsg{Type: tea.KeyUp})
		}
		if msg.Button == tea.MouseButtonWheelDown {
			return a.handleKey(tea.KeyMsg{Type: tea.KeyDown})
		}
	case tea.WindowSizeMsg:
		if msg.Width > 0 && msg.Height > 0 {
			a.width, a.height = msg.Width, msg.Height
		}
	}
	return nil
}

// handleKeys splits fast typing, which arrives as one message, into its keys. A paste
// is not split, so that it can only be text.
func (a *app) handleKeys(msg tea.KeyMsg) tea.Cmd {
	if msg.Type != tea.KeyRunes || msg.Paste {
		return a.handleKey(msg)
	}
	var cmds []tea.Cmd
	for _, r := range msg.Runes {
		cmds = append(cmds, a.handleKey(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}, Alt: msg.Alt}))
	}
	return tea.Batch(cmds...)
}

func (a *app) handleKey(msg tea.KeyMsg) tea.Cmd {
	a.warning, a.notice = "", ""
	a.followSelectedCluster()
	for _, b := range a.bindings() {
		if !key.Matches(msg, b.Binding) {
			continue
		}
		a.warning = b.whyBlocked(a.state)
		if a.warning != "" {
			return nil
		}
		return a.handle(b.run(a.state))
	}
	if f := a.focusedField(); f != nil {
		f.Edit(msg)
	}
	return nil
}

func (a *app) focusedField() *text.Field {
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
		// A plan that is not visible must not be confirmed.
		return bindings
	case a.modal != nil, a.focusedField() != nil:
		return append(bindings, a.top().bindings()...)
	case a.player != nil:
		bindings = append(bindings, a.player.bindings(a.releaseOnScreen())...)
	}
	return slices.Concat(bindings, a.top().bindings(), globalKeys(len(a.screens)))
}
