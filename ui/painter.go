package ui

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// painter writes a model's frames to the terminal as they are made. Bubble Tea would look for
// one 60 times a second, which delays each, and is most of what a quiet console costs.
type painter struct {
	model  tea.Model
	output io.Writer
	// width is 0 while the terminal has not reported one.
	width int
	// lines are what the screen shows, or nil if that is unknown.
	lines []string
	// reported is the last size that Bubble Tea sent. readSize is nil unless the output is a terminal.
	reported tea.WindowSizeMsg
	readSize func() (width, height int, err error)
}

// checkSizeMsg comes once, after the start. Bubble Tea reads the first size before it
// listens for changes, and so misses a resize in between, as when tmux lays out a new pane.
type checkSizeMsg struct{}

// newProgram leaves Bubble Tea the terminal's modes, input and size, and paints root itself.
func newProgram(root tea.Model, output io.Writer, settings ...tea.ProgramOption) *tea.Program {
	p := &painter{model: root, output: output, width: unsized}
	var modes io.Writer = withoutFrames{output}
	if file, is := output.(*os.File); is && term.IsTerminal(int(file.Fd())) {
		p.width, modes = 0, terminalWithoutFrames{file}
		p.readSize = func() (int, int, error) { return term.GetSize(int(file.Fd())) }
	}
	return tea.NewProgram(p, append(settings, tea.WithAltScreen(), tea.WithOutput(modes), tea.WithFPS(1))...)
}

// unsized is the width of an output that cannot tell its own.
const unsized = 80

// Init implements [tea.Model].
func (p *painter) Init() tea.Cmd {
	if p.readSize == nil {
		return p.model.Init()
	}
	return tea.Batch(p.model.Init(), tea.Tick(time.Second, func(time.Time) tea.Msg { return checkSizeMsg{} }))
}

// Update implements [tea.Model].
func (p *painter) Update(msg tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	if _, is := msg.(checkSizeMsg); is {
		width, height, err := p.readSize()
		if msg = (tea.WindowSizeMsg{Width: width, Height: height}); err != nil || msg == p.reported {
			return p, nil
		}
	}
	if size, is := msg.(tea.WindowSizeMsg); is {
		p.reported, p.width, p.lines = size, cmp.Or(size.Width, p.width, unsized), nil
	}
	p.model, cmd = p.model.Update(msg)
	return p, cmd
}

// View implements [tea.Model]. It paints the lines that changed, in one write.
func (p *painter) View() string {
	if p.width == 0 {
		return ""
	}
	lines := strings.Split(p.model.View(), "\n")
	var changes []byte
	if p.lines == nil || len(lines) < len(p.lines) {
		changes = append(changes, ansi.CursorPosition(1, len(lines))+ansi.EraseScreenBelow...)
		p.lines = nil
	}
	for i, line := range lines {
		if i < len(p.lines) && p.lines[i] == line {
			continue
		}
		changes = append(append(changes, ansi.CursorPosition(1, i+1)...), line...)
		// After a full line, this would erase its last cell.
		if ansi.StringWidth(line) < p.width {
			changes = append(changes, ansi.EraseLineRight...)
		}
	}
	if p.lines = lines; len(changes) > 0 {
		// A broken terminal shows as an error in its input.
		_, _ = p.output.Write(changes)
	}
	return ""
}

// withoutFrames drops the blank frames that Bubble Tea draws at the start and after a resize.
type withoutFrames struct{ io.Writer }

func (w withoutFrames) Write(p []byte) (int, error) {
	if rest, is := bytes.CutPrefix(p, []byte(ansi.CursorHomePosition)); is && len(rest) > 0 {
		return len(p), nil
	}
	return w.Writer.Write(p)
}

// terminalWithoutFrames keeps the descriptor, from which Bubble Tea reads the size.
type terminalWithoutFrames struct{ *os.File }

func (t terminalWithoutFrames) Write(p []byte) (int, error) { return withoutFrames{t.File}.Write(p) }
