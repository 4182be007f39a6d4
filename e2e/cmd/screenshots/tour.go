package main

import (
	"os/exec"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"github.com/signalbox-console/signalbox/e2e/terminal"
)

// The terminal has this size except while a still is taken.
const gifColumns, gifRows = 120, 24

// tour is a running console, and what has been captured of it.
type tour struct {
	*terminal.Terminal
	owner  terminal.Owner
	stills []still
	frames []frame
}

type still struct {
	file   string
	screen screen
	scheme scheme
}

type frame struct {
	screen   screen
	duration time.Duration
}

func startTour(owner terminal.Owner, cmd *exec.Cmd) *tour {
	return &tour{Terminal: terminal.Start(owner, cmd, gifColumns, gifRows), owner: owner}
}

func (t *tour) play(s scene) {
	if s.before != nil {
		s.before(t)
	}
	t.redrawAt(s.size)
	t.stills = append(t.stills, still{s.file, t.capture(), s.scheme})
	t.redrawAt(size{gifColumns, gifRows})
	if s.after != nil {
		s.after(t)
	}
}

// redrawAt erases the screen first, since only that tells the new frame from the old one cut to size.
func (t *tour) redrawAt(to size) {
	if t.capture().size == to {
		return
	}
	t.Inspect(func(e *vt.Emulator) { _, _ = e.WriteString(ansi.EraseEntireScreen) })
	t.Resize(to.columns, to.rows)
	t.WaitUntil("get redrawn from header to footer", func(text string) bool {
		lines := strings.Split(text, "\n")
		return len(lines) == to.rows && strings.TrimSpace(lines[0]) != ""
	})
}

// capture waits for two copies to be equal, because a frame can arrive in pieces and has no end mark.
func (t *tour) capture() screen {
	const pause = 50 * time.Millisecond
	var last screen
	for deadline := time.Now().Add(t.Timeout); time.Now().Before(deadline); time.Sleep(pause) {
		var now screen
		t.Inspect(func(e *vt.Emulator) { now = copyScreen(e) })
		if now.equal(last) {
			return now
		}
		last = now
	}
	t.owner.Fatalf("the screen did not stop changing within %s:\n%s", t.Timeout, t.Screen())
	return last
}

// record adds the screen to the GIF, to be shown for duration.
func (t *tour) record(duration time.Duration) {
	t.frames = append(t.frames, frame{t.capture(), duration})
}

// recordUntil records each change, at an even pace, until text is on the screen.
func (t *tour) recordUntil(text string) {
	const pace = 250 * time.Millisecond
	t.WaitUntil("show "+text, func(shown string) bool {
		t.record(pace)
		return strings.Contains(shown, text)
	})
}

// failIfShown fails if text is on the screen.
func (t *tour) failIfShown(text string) {
	if shown := t.Screen(); strings.Contains(shown, text) {
		t.owner.Fatalf("the screen shows %q:\n%s", text, shown)
	}
}
