package ui

import (
	"io"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/signalbox-console/signalbox/model"
)

// copyMsg asks for text to be put on the clipboard.
type copyMsg struct{ what, text string }

// clipboardSequence is OSC 52, which works over SSH too.
func clipboardSequence(text string) string { return ansi.SetSystemClipboard(text) }

// alarmSequence is OSC 9 and the bell. Its text is ASCII, because some terminals take
// a byte of UTF-8 for the end of the sequence.
func alarmSequence(text string) string {
	const longest = 200
	return ansi.Notify(toASCII(dropEnd("signalbox: "+model.Printable(text), longest))) + "\a"
}

// tell sends a sequence that draws nothing. It is one write, as each frame is, so
// the two cannot interleave.
func (a *app) tell(sequence string) tea.Cmd {
	output := a.state.options.Output
	return func() tea.Msg {
		// The renderer meets a broken terminal too, and reports it.
		_, _ = io.WriteString(output, sequence)
		return nil
	}
}
