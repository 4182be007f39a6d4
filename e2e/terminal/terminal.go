// Package terminal runs a program in an emulated terminal, so that a test can press keys and read
// the screen. It answers queries for the cursor and colours as a real terminal does, and needs no lab.
package terminal

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// Owner is the test, or the command, that a terminal belongs to. Fatalf must not return.
type Owner interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Terminal is a running program and its screen. Its methods fail the test when they cannot succeed.
type Terminal struct {
	// Timeout bounds each wait. It is generous by default, so that a busy machine does not fail a test.
	Timeout time.Duration

	t       Owner
	cmd     *exec.Cmd
	pty     *os.File
	changed chan struct{}
	exited  chan struct{} // closed once the program has exited and all its output is on the screen

	mu       sync.Mutex
	emulator *vt.Emulator
}

// Start runs cmd in a colour terminal of the given size, and kills it when the test ends.
// CI is taken out of its environment, because it turns colour off.
func Start(t Owner, cmd *exec.Cmd, width, height int) *Terminal {
	t.Helper()
	env := slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "CI=") })
	cmd.Env = slices.Concat(env, []string{"TERM=xterm-256color", "COLORTERM=truecolor"})
	file, err := pty.StartWithSize(cmd, size(width, height))
	if err != nil {
		t.Fatalf("start %s in a terminal: %v", cmd, err)
	}
	term := &Terminal{
		Timeout: 2 * time.Minute, t: t, cmd: cmd, pty: file, emulator: vt.NewEmulator(width, height),
		changed: make(chan struct{}, 1), exited: make(chan struct{}),
	}
	go term.answer()
	go term.display()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // fails only if it has already exited
		_ = file.Close()
		if replies, ok := term.emulator.InputPipe().(io.Closer); ok {
			_ = replies.Close()
		}
	})
	return term
}

func size(width, height int) *pty.Winsize {
	return &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}
}

// answer passes the emulator's replies to the program.
func (term *Terminal) answer() {
	_, _ = io.Copy(term.pty, term.emulator)
	_, _ = io.Copy(io.Discard, term.emulator) // the emulator blocks on a reply that nobody reads
}

func (term *Terminal) display() {
	defer close(term.exited)
	buffer := make([]byte, 32<<10)
	for {
		n, err := term.pty.Read(buffer)
		term.mu.Lock()
		_, _ = term.emulator.Write(buffer[:n])
		term.mu.Unlock()
		select {
		case term.changed <- struct{}{}:
		default:
		}
		if err != nil {
			_ = term.cmd.Wait() // Wait reports the status
			return
		}
	}
}

// Screen returns the visible text, without styles or trailing blank lines.
func (term *Terminal) Screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return strings.TrimRight(term.emulator.String(), "\n")
}

// Inspect calls look with the emulator, for cells, colours and modes. The screen does not change
// meanwhile.
func (term *Terminal) Inspect(look func(*vt.Emulator)) {
	term.mu.Lock()
	defer term.mu.Unlock()
	look(term.emulator)
}

// Resize changes the window's size, which signals the program.
func (term *Terminal) Resize(width, height int) {
	term.t.Helper()
	term.Inspect(func(e *vt.Emulator) { e.Resize(width, height) })
	if err := pty.Setsize(term.pty, size(width, height)); err != nil {
		term.t.Fatalf("resize terminal: %v", err)
	}
}

// WaitFor waits until text is on the screen, and returns that screen.
func (term *Terminal) WaitFor(text string) string {
	term.t.Helper()
	return term.WaitUntil("show "+text, func(screen string) bool { return strings.Contains(screen, text) })
}

// WaitForMatch waits until the screen matches a regular expression, and returns that screen.
func (term *Terminal) WaitForMatch(pattern string) string {
	term.t.Helper()
	return term.WaitUntil("match "+pattern, regexp.MustCompile(pattern).MatchString)
}

// WaitForGone waits until text is not on the screen, and returns that screen.
func (term *Terminal) WaitForGone(text string) string {
	term.t.Helper()
	return term.WaitUntil("lose "+text, func(screen string) bool { return !strings.Contains(screen, text) })
}

// WaitUntil waits for a screen that satisfies ok, and returns it. what completes "the screen did not".
func (term *Terminal) WaitUntil(what string, ok func(screen string) bool) string {
	term.t.Helper()
	timeout := time.After(term.Timeout)
	for over := ""; ; {
		screen := term.Screen()
		if ok(screen) {
			return screen
		}
		if over != "" {
			term.t.Fatalf("%s and the screen did not %s:\n%s", over, what, screen)
		}
		select {
		case <-term.changed:
		case <-term.exited:
			over = "the program ended with " + term.cmd.ProcessState.String()
		case <-timeout:
			over = term.Timeout.String() + " passed"
		}
	}
}

// Pid is the program's process ID.
func (term *Terminal) Pid() int { return term.cmd.Process.Pid }

// Signal sends sig to the program.
func (term *Terminal) Signal(sig os.Signal) {
	term.t.Helper()
	if err := term.cmd.Process.Signal(sig); err != nil {
		term.t.Fatalf("send %v: %v", sig, err)
	}
}

// Wait waits for the program to exit and returns its status, which is -1 if a signal ended it.
func (term *Terminal) Wait() int {
	term.t.Helper()
	select {
	case <-term.exited:
	case <-time.After(term.Timeout):
		term.t.Fatalf("the program did not exit within %s:\n%s", term.Timeout, term.Screen())
	}
	return term.cmd.ProcessState.ExitCode()
}
