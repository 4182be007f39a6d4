// Package console_test drives the real program in a terminal of 80x24. It needs no lab.
package console_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/terminal"
)

const columns, rows = 80, 24

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "signalbox-console-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "signalbox")
	if err := program.Build(context.Background(), "../..", binary); err != nil {
		panic(err)
	}
	m.Run()
}

// launch runs the program with none of the user's environment.
func launch(t *testing.T, env []string, args ...string) *terminal.Terminal {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append([]string{"HOME=" + cmd.Dir, "LANG=C.UTF-8"}, env...)
	return terminal.Start(t, cmd, columns, rows)
}

func demo(t *testing.T) *terminal.Terminal {
	t.Helper()
	t.Parallel()
	console := launch(t, nil, "demo")
	console.WaitForMatch(`simulated  .*waiting|simulated  .*◆`)
	return console
}

func TestTwoKeysTellWhyUsersAreHarmed(t *testing.T) {
	console := demo(t)
	console.WaitFor("▸ ✗ shop/cart")
	console.Press("enter")
	console.WaitForMatch(`(?s)no ready pods.*Cause +Deployment cart was scaled to 0.*Remedy.*cart-canary`)
}

func TestThreeKeysApproveAfterTheImageChange(t *testing.T) {
	console := demo(t)
	console.Press("i")
	console.WaitForMatch(`▸ ◆ shop/search +\d+m +search:2.3.0 → 2.4.0`)
	console.Press("a")
	console.WaitForMatch(`(?s)Context +demo.*Image +search:2.3.0 → search:2.4.0.*▸\[ Cancel \]`)
	console.Press("Y")
	console.WaitFor("the gate is closed again")
}

func TestThreeKeysStartAnAbort(t *testing.T) {
	console := demo(t)
	console.WaitFor("✗ shop/cart")
	console.Press("g", "b")
	console.WaitForMatch(`(?s)Abort Canary shop/cart.*▸\[ Cancel \] +\[ Abort \]`)
	console.Press("Y")
	console.WaitFor("Applying…")
}

func TestMigrateToAGeneratedManifestAndEject(t *testing.T) {
	console := demo(t)
	console.Press("m")
	for _, question := range []string{"▸ shop/checkout", "To which manifest?", "kind: Canary", "A URL to probe"} {
		console.WaitFor(question)
		console.Press("enter")
	}
	console.WaitFor("[ Migrate ]")
	console.Press("Y")
	console.WaitForMatch(`old pods \d/3 ready · new pods 3/3 ready`)
	console.WaitFor("✓ Canary shop/checkout manages the app")
	console.Press("enter")
	console.Type("/checkout\r")
	console.WaitFor("▸ ✓ shop/checkout ")
	console.Press("e", "enter")
	console.WaitFor("[ Eject ]")
	console.Press("Y")
	console.WaitFor("✓ Deployment checkout serves the app")
}

func TestSwitchNamespace(t *testing.T) {
	console := demo(t)
	console.Type(":ns pay\r")
	if screen := console.WaitForMatch(`(?s)demo · pay ·.*◆ payments`); strings.Contains(screen, "cart") {
		t.Errorf("another namespace still shows:\n%s", screen)
	}
	console.Type(":q\r")
	if status := console.Wait(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func TestSwitchAwayFromADeadCluster(t *testing.T) {
	t.Parallel()
	credentials := make(chan string, 1)
	silent := func(heard chan<- string) string {
		server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			select {
			case heard <- r.Header.Get("Authorization"):
			default:
			}
			<-t.Context().Done()
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	dir := t.TempDir()
	write(t, filepath.Join(dir, "signalbox", "config.yaml"), "format: 1\nreadOnlyContexts: [prod]\n")
	write(t, filepath.Join(dir, "kubeconfig"), fmt.Sprintf(`
current-context: dead
clusters:
- {name: dead, cluster: {server: %q, insecure-skip-tls-verify: true}}
- {name: prod, cluster: {server: %q, insecure-skip-tls-verify: true}}
users: [{name: prod, user: {token: for-prod}}]
contexts:
- {name: dead, context: {cluster: dead}}
- {name: prod, context: {cluster: prod, user: prod, namespace: shop}}
`, silent(nil), silent(credentials)))

	console := launch(t, []string{"XDG_CONFIG_HOME=" + dir, "KUBECONFIG=" + filepath.Join(dir, "kubeconfig")}, "--token", "for-dead")
	console.WaitFor("dead · default")
	console.Type(":ctx\r")
	console.WaitFor("current")
	console.Press("j", "enter")
	console.WaitForMatch(`prod · shop · .*read-only`)
	if got := <-credentials; got != "Bearer for-prod" {
		t.Errorf("prod was sent %q", got)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestPlainTerminals(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		env, flags      []string
		ascii, coloured bool
	}{
		"sixteen colours": {coloured: true},
		"NO_COLOR":        {env: []string{"NO_COLOR=1"}},
		"the C locale":    {env: []string{"LC_ALL=C"}, ascii: true, coloured: true},
		"--ascii":         {flags: []string{"--ascii"}, ascii: true, coloured: true},
	} {
		t.Run(name, func(t *testing.T) {
			console := launch(t, c.env, append(c.flags, "demo")...)
			screen := console.WaitForMatch(`(?s)[◆*] pay/payments.*q quit`)
			if ascii := !strings.ContainsFunc(screen, func(r rune) bool { return r > unicode.MaxASCII }); ascii != c.ascii {
				t.Errorf("ASCII only is %t:\n%s", ascii, screen)
			}
			console.Inspect(func(e *vt.Emulator) {
				if got := isColoured(t, e); got != c.coloured {
					t.Errorf("coloured is %t", got)
				}
			})
		})
	}
}

// isColoured fails on a background, and on a colour that is not the terminal's own:
// either could be unreadable in a light scheme or a dark one.
func isColoured(t *testing.T, e *vt.Emulator) (coloured bool) {
	t.Helper()
	for i := range columns * rows {
		cell := e.CellAt(i%columns, i/columns)
		if cell == nil {
			continue
		}
		_, basic := cell.Style.Fg.(ansi.BasicColor)
		if cell.Style.Bg != nil || (cell.Style.Fg != nil && !basic) {
			t.Errorf("%q is %v on %v", cell.Content, cell.Style.Fg, cell.Style.Bg)
		}
		coloured = coloured || basic
	}
	return coloured
}
