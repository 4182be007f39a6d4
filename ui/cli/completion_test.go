package cli

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func (sh *shell) completes(command, want string) {
	sh.Helper()
	if got := strings.Join(strings.Fields(sh.expect(command, exitFine).out), " "); got != strings.TrimSpace(want+" :4") {
		sh.Errorf("%s: want %q, got %q", command, want, got)
	}
}

func TestCompletion(t *testing.T) {
	simulate(t, func(sh *shell) {
		sh.useKubeconfig("https://cluster.invalid")
		for words, want := range map[string]string{
			"approve ": "cart", "get -n pay ": "ledger", "get -A ": "cart ledger", "abort canary/": "canary/cart", "car": "cart",
			"get cart ": "", "get -n sh": "shop", "get --context pr": "preprod-eu prod-eu", "get -o ": "json yaml wide",
		} {
			sh.completes("__complete "+words, want)
		}
		// The first argument of replay is a file, which the shell completes.
		sh.expect("__complete replay ", exitFine, "ShellCompDirectiveDefault")
		sh.program = "/bin/" + completerProgram
		sh.completes("approve ", "cart")
	})
}

func TestCompletionGivesUpOnASilentCluster(t *testing.T) {
	simulate(t, func(sh *shell) {
		sh.intercept = func(request *http.Request) (*http.Response, error) {
			<-request.Context().Done()
			return nil, request.Context().Err()
		}
		for _, words := range []string{"approve ", "get -n "} {
			began := time.Now()
			sh.completes("__complete "+words, "")
			if waited := time.Since(began); waited > completionTimeout {
				sh.Errorf("%s: waited for %s of simulated time", words, waited)
			}
		}
	})
}

func TestHelpUsesTheNameThatItWasRunUnder(t *testing.T) {
	sh := isolate(t)
	sh.expect("version", exitFine, "signalbox ", " go1.")
	sh.expect("get --help", exitFine, "  signalbox get [RELEASE]", "  signalbox get -A")
	sh.expect("completion bash", exitFine, "__start_signalbox")
	sh.program = "/bin/" + pluginProgram + ".exe"
	sh.expect("--help", exitFine, "  kubectl signalbox [RELEASE]", "  kubectl signalbox demo")
	sh.expect("get --help", exitFine, "  kubectl signalbox get [RELEASE]", "  kubectl signalbox get -A")
	sh.expect("get --nonsense", exitBadInput, "see `kubectl signalbox get --help`")
}
