package ui

import (
	"strings"
	"sync"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
)

// echoModel shows the last string that it was sent.
type echoModel string

func (echoModel) Init() tea.Cmd { return nil }

func (m echoModel) View() string { return string(m) }

func (m echoModel) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if frame, is := msg.(string); is {
		return echoModel(frame), nil
	}
	return m, nil
}

func TestPainterWritesOnlyWhatChanged(t *testing.T) {
	var output strings.Builder
	p := &painter{model: echoModel("a\nb"), output: &output, readSize: func() (int, int, error) { return 5, 2, nil }}
	for _, step := range []struct {
		name string
		msg  tea.Msg
		want string
	}{
		{"before the size is known", nil, ""},
		{"the first frame", tea.WindowSizeMsg{Width: 3, Height: 2}, "^[2;1H^[J^[1;1Ha^[K^[2;1Hb^[K"},
		{"no change", "a\nb", ""},
		{"a full line", "a\nccc", "^[2;1Hccc"},
		{"a resize", tea.WindowSizeMsg{Width: 4, Height: 2}, "^[2;1H^[J^[1;1Ha^[K^[2;1Hccc^[K"},
		{"fewer lines", "a", "^[1;1H^[J^[1;1Ha^[K"},
		{"a resize that Bubble Tea missed", checkSizeMsg{}, "^[1;1H^[J^[1;1Ha^[K"},
		{"the size is as reported", checkSizeMsg{}, ""},
	} {
		output.Reset()
		p.Update(step.msg)
		p.View()
		if got := strings.NewReplacer("\x1b[H", "^[1;1H", "\x1b", "^").Replace(output.String()); got != step.want {
			t.Errorf("%s: wrote %q, want %q", step.name, got, step.want)
		}
	}
}

// Bubble Tea draws a last frame as it ends, so this fails if a new version's frames look different.
func TestBubbleTeaDrawsNoFrameOfItsOwn(t *testing.T) {
	screen := &terminal{drawn: sync.NewCond(&sync.Mutex{})}
	program := newProgram(echoModel("frame"), screen, tea.WithInput(nil), tea.WithoutSignalHandler())
	go program.Quit()
	if _, err := program.Run(); err != nil {
		t.Fatal(err)
	}
	if got := strings.ReplaceAll(ansi.Strip(screen.output.String()), "\r", ""); got != "frame" {
		t.Errorf("the screen got the text %q, want only the painter's", got)
	}
}
