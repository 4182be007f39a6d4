package ui

import (
	"io"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// copyMsg asks for text to be put on the clipboard.
type copyMsg struct{ what, content string }

// clipboardSequence is OSC 52, which works over SSH too.
func clipboardSequence(content string) string { return ansi.SetSystemClipboard(content) }

// alarmSequence is OSC 9 and the bell. Its text is ASCII, because some terminals take
// a byte of UTF-8 for the end of the sequence.
func alertSequence(content string) string {
	const longest = 200
	return ansi.Notify(text.ToASCII(ansi.Truncate("signalbox: "+model.Printable(content), longest, "…"))) + "\a"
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
