//go:build unix

package terminal_test

import (
	"os/exec"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/terminal"
)

func shell(t *testing.T, script string) *terminal.Terminal {
	t.Helper()
	return terminal.Start(t, exec.Command("sh", "-c", script), 80, 24)
}

func TestKeysReachTheProgramAndItsStatusComesBack(t *testing.T) {
	t.Setenv("CI", "true")
	term := shell(t, `read -r word; printf '\033[2J\033[H\033[31mgot\033[0m %s, CI=%s.' "$word" "$CI"; exit 3`)
	term.Type("cart")
	term.Press("x", "backspace", "enter")
	if status := term.Wait(); status != 3 {
		t.Errorf("status = %d, want 3", status)
	}
	if got, want := term.Screen(), "got cart, CI=."; got != want {
		t.Errorf("screen = %q, want %q", got, want)
	}
}

func TestQueriesAreAnswered(t *testing.T) {
	term := shell(t, `stty raw -echo; printf '\033]11;?\033\\\033[6n'; exec cat -vu`)
	term.WaitForMatch(`\^\[\]11;rgb:0000/0000/0000.*\^\[\[1;1R`)
}

func TestResizeReachesTheProgram(t *testing.T) {
	term := shell(t, `stty size; read -r _; stty size`)
	term.WaitFor("24 80")
	term.Resize(120, 40)
	term.Press("enter")
	term.WaitFor("40 120")
}
