package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/vt"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
	"github.com/signalbox-console/signalbox/e2e/terminal"
)

func wantRestored(t *testing.T, console *terminal.Terminal) {
	t.Helper()
	console.Inspect(func(e *vt.Emulator) {
		if e.IsAltScreen() {
			t.Error("the terminal is left on its alternate screen")
		}
	})
}

// uncontrolledCanary is a Canary that no controller drives.
func uncontrolledCanary(t *testing.T, app sample.App) *scenario.Scenario {
	t.Helper()
	s := suite.New(t, lab.Stack{})
	app.Name = "cart"
	s.Apply(app.YAML(), sample.Canary{Name: "cart", Provider: "traefik"}.YAML())
	return s
}

func TestFaultAnySizeAndSignals(t *testing.T) {
	t.Parallel()
	s := uncontrolledCanary(t, sample.App{})
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM} {
		console := s.Terminal(1, 1, "cart")
		for _, size := range [][2]int{{40, 12}, {300, 100}, {80, 24}} {
			console.Resize(30, 5)
			console.WaitFor("Terminal too small")
			console.Resize(size[0], size[1])
			console.WaitForMatch(`^.*live.*\n(?s:.*)cart`)
		}
		console.Signal(signal)
		if status := console.Wait(); status != 0 || console.Screen() != "" {
			t.Errorf("%s: exit status %d:\n%s", signal, status, console.Screen())
		}
		wantRestored(t, console)
	}
}

func TestFaultControlCharactersStayText(t *testing.T) {
	t.Parallel()
	// Obeyed, these would clear the screen, leave the alternate one and reverse the rest.
	const controlChars = "\x1b[2J\x1b[?1049l\u202e\a漢字END"
	s := uncontrolledCanary(t, sample.App{Image: fmt.Sprintf("%q", "cart:"+controlChars)})
	s.AwaitAvailable("cart")
	_, err := s.Client.CoreV1().Events(s.Namespace).Create(t.Context(), &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: "odd"},
		InvolvedObject: corev1.ObjectReference{Kind: "Canary", Namespace: s.Namespace, Name: "cart"},
		Message:        "said " + controlChars + strings.Repeat("漢", 80), Source: corev1.EventSource{Component: "by" + controlChars}, LastTimestamp: metav1.Now(),
	}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	const shown = "\ufffd[2J\ufffd[?1049l\ufffd\ufffd漢字END"
	console := s.Terminal(120, 40, "cart")
	wantIntact := func(screen string) {
		t.Helper()
		if header, _, _ := strings.Cut(screen, "\n"); !strings.Contains(header, "signalbox") || strings.Count(screen, "\n") != 39 {
			t.Errorf("the layout is broken:\n%s", screen)
		}
	}
	wantIntact(console.WaitForMatch(`(?s)said\s+` + regexp.QuoteMeta(shown) + `.*\? help`))
	console.Press("l")
	// Logs are often coloured, so the viewer drops whole escape sequences.
	wantIntact(console.WaitFor("serving cart:\ufffd\ufffd漢字END"))

	text := s.Expect(0, "get", "cart").Stdout
	if !strings.Contains(text, shown) || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && (unicode.IsControl(r) || r == '\u202e') }) {
		t.Errorf("get printed %q", text)
	}
}

// loginScript prompts if it may. Otherwise it complains, and answers once there is a token.
const loginScript = `
case $KUBERNETES_EXEC_INFO in
*'"interactive":true'*) printf 'Code: ' >&2; read -r code; [ "$code" = 1234 ] || exit 1 ;;
*) echo NOISE >&2; read -r key && exit 1; until [ -s token ]; do sleep 0.1; done ;;
esac
printf '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "%s"}}' "$(cat token)"
`

func TestFaultCredentialsExpire(t *testing.T) {
	t.Parallel()
	s := uncontrolledCanary(t, sample.App{})
	s.Kubectl("create", "clusterrolebinding", s.Namespace+"-login", "--clusterrole=cluster-admin", "--serviceaccount="+s.Namespace+":person")
	// A token ends with its ServiceAccount.
	issue := func() {
		s.Kubectl("create", "serviceaccount", "person")
		s.File("token", strings.TrimSpace(s.Kubectl("create", "token", "person")))
	}
	config, err := clientcmd.LoadFromFile(s.Lab.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	config.AuthInfos[s.Lab.Operator] = &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
		Command: "sh", Args: []string{"-c", loginScript},
	}}
	kubeconfig := filepath.Join(s.Lab.Dir, "login.kubeconfig")
	if err := clientcmd.WriteToFile(*config, kubeconfig); err != nil {
		t.Fatal(err)
	}

	issue()
	console := s.Terminal(120, 30, "cart", "--kubeconfig", kubeconfig)
	console.WaitFor("Code:")
	wantRestored(t, console)
	console.Type("1234\r")
	console.WaitFor("· live")
	await := func(text string) {
		t.Helper()
		console.WaitUntil("show "+text, func(screen string) bool {
			if strings.Contains(screen, "NOISE") || strings.Contains(screen, "Code:") {
				t.Fatalf("the plugin wrote on the screen:\n%s", screen)
			}
			return strings.Contains(screen, text)
		})
	}

	if err := os.Remove(filepath.Join(s.Lab.Dir, "token")); err != nil {
		t.Fatal(err)
	}
	s.Kubectl("delete", "serviceaccount", "person")
	// The header also says stale for one kind that the release does not depend on.
	await("gap begins")
	awaitStale(t, console)
	issue()
	await("gap ends after")

	// Nor has client-go's own logging said anything, on either screen.
	console.Press("ctrl+c")
	console.Wait()
	if strings.TrimSpace(console.Screen()) != "Code: 1234" {
		t.Errorf("after the console, the terminal shows:\n%s", console.Screen())
	}
}
