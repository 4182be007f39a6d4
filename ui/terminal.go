package ui

import (
	"io"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// copyMsg puts content on the clipboard with OSC 52, which works over SSH too.
type copyMsg struct{ what, content string }

func (msg copyMsg) update(a *app) tea.Cmd {
	a.notice = "Sent " + msg.what + " to the terminal's clipboard"
	return a.writeSequence(ansi.SetSystemClipboard(msg.content))
}

// alertSequence is OSC 9 and the bell. Its text is ASCII, because some terminals take
// a byte of UTF-8 for the end of the sequence.
func alertSequence(content string) string {
	const longest = 200
	return ansi.Notify(text.ToASCII(ansi.Truncate("signalbox: "+model.Printable(content), longest, "…"))) + "\a"
}

// writeSequence sends an escape sequence that draws nothing. It is one write, as each
// frame is, so the two cannot interleave.
func (a *app) writeSequence(sequence string) tea.Cmd {
	output := a.state.options.Output
	return func() tea.Msg {
		// If the terminal is broken, the renderer reports it.
		_, _ = io.WriteString(output, sequence)
		return nil
	}
}
