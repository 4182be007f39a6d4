package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/model"
)

// refuse forbids every path that has the word in it.
func refuse(word string) func(*http.Request) (*http.Response, error) {
	return func(request *http.Request) (*http.Response, error) {
		if !strings.Contains(request.URL.Path, word) {
			return nil, nil
		}
		return &http.Response{StatusCode: http.StatusForbidden, Body: io.NopCloser(strings.NewReader("")), Request: request}, nil
	}
}

func TestCheckExitsByWhatItFinds(t *testing.T) {
	simulate(t, func(sh *shell) {
		sh.expect("check -A", exitFine, "Releases: 2. Critical hazards: 0.")
		sh.expect("check -A --for 1m", exitFine, "Releases: 2. Critical hazards: 0.")

		sh.intercept = refuse("endpointslices")
		sh.expect("check", exitCannotTell, "no permission to list and watch endpointslices")

		sh.intercept = nil
		sh.ok(sh.sim.Scale("shop", "cart", 0))
		sh.expect("check --for 5s", exitHarm, "empty-backend")
		sh.expect("check cart", exitHarm, "empty-backend")
		sh.expect("check -n pay", exitFine)
		sh.expect("get", exitFine, "harming")

		sh.intercept = refuse("rollouts")
		sh.expect("check -A", exitHarm, "empty-backend", "no permission to list and watch rollouts")
		sh.expect("get -A", exitCannotTell, "may be incomplete")
	})
}

func TestBadInputSaysWhatToDoAndWritesNothing(t *testing.T) {
	simulate(t, func(sh *shell) {
		sh.stdin = "apiVersion: flagger.app/v1beta1\nkind: Canary\nspec: [\n"
		for command, want := range map[string]string{
			"get nothing":                 "nothing",
			"approve nothing --yes":       "nothing",
			"chekc":                       "Did you mean `signalbox check`?",
			"cart":                        "needs a terminal",
			"get shop/cart -n pay":        "is in namespace shop, but -n says pay",
			"get -o xml":                  "json, yaml, wide",
			"get -l a=(":                  "-l:",
			"get --nonsense":              "see `signalbox get --help`",
			"check --for -1s":             "cannot be negative",
			"approve":                     "see `signalbox approve --help`",
			"approve cart -y --revision=": "--revision is empty",
			"abort cart --yes --force":    "--reason",
			"promote cart --yes":          "signalbox approve cart",
			"migrate --yes":               "filename",
			"migrate -f absent.yaml -y":   "absent.yaml",
			"migrate -f - --yes":          "standard input:3",
		} {
			sh.expect(command, exitBadInput, want)
		}
		if writes := sh.writes.Load(); writes > 0 {
			sh.Errorf("%d writes were sent", writes)
		}
	})
}

func TestAClusterThatCannotBeUsedIsNamed(t *testing.T) {
	sh := isolate(t)
	sh.expect("get", exitBadInput, "set KUBECONFIG", "signalbox demo")

	sh.write(os.Getenv("KUBECONFIG"), "clusters: [")
	sh.expect("get", exitBadInput, "kubectl config view")

	// It hangs up on every request, as a dead tunnel does.
	dead := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer dead.Close()
	sh.useKubeconfig(dead.URL)
	sh.expect("get --context absent", exitBadInput, "absent")
	sh.expect("check", exitCannotTell, "cannot reach the cluster prod-eu", "check the network")

	bare := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if path := request.URL.Path; path != "/api" && path != "/apis" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, "{}")
	}))
	defer bare.Close()
	sh.useKubeconfig(bare.URL)
	sh.expect("check", exitCannotTell, "Flagger")
}

func TestAWriteNeedsConfirmation(t *testing.T) {
	simulate(t, func(sh *shell) {
		sh.stdin = "y\n"
		sh.expect("approve cart", exitBadInput, "no terminal", "--yes or --dry-run")
		sh.expect("approve cart --dry-run", exitFine, "cart:2", "nothing was written")
		sh.expect("approve cart --yes --readonly", exitHarm, "--readonly")
		sh.expect("approve cart --yes --revision 00000000", exitHarm, "00000000")
		sh.stdin = string(demo.Canary{Namespace: "shop", Name: "checkout"}.YAML())
		sh.expect("migrate -f -", exitBadInput, "no terminal")
		if writes := sh.writes.Load(); writes > 0 {
			sh.Fatalf("%d writes were sent", writes)
		}

		sh.expect("approve cart --yes", exitFine)
		sh.expect("wait cart --timeout 10m", exitFine)
		if sh.writes.Load() == 0 {
			sh.Error("the approval was not counted as a write")
		}
	})
}

func TestClusterTextStaysTextInEveryFormat(t *testing.T) {
	simulate(t, func(sh *shell) {
		sh.settle(sh.sim.SetImage("shop", "cart", "cart:marked\x1b]0;title\a\x1b[2J\u009b31m\u202e\x7f"))
		for _, command := range []string{
			"get -o wide", "get cart", "get -o json", "get -o yaml", "check -o json", "check -o yaml", "approve cart --dry-run",
		} {
			r := sh.expect(command, exitFine, "marked")
			if text := strings.ReplaceAll(r.out+r.err, "\n", " "); text != model.Printable(text) {
				sh.Errorf("%s printed a control character: %q", command, text)
			}
		}
	})
	sh := isolate(t)
	sh.stdin = strings.ReplaceAll(sh.read(clusterDump), "cart-canary\n", `"marked\e[2J\u009b\u202e"`+"\n")
	for _, command := range []string{"get -f -", "check -f -", "timeline cart -f -"} {
		r := sh.run(command)
		if text := strings.ReplaceAll(r.out+r.err, "\n", " "); text != model.Printable(text) || !strings.Contains(text, "marked") {
			t.Errorf("%s: want the name, and no control character, in %q", command, text)
		}
	}
}

func TestCommandsOnADump(t *testing.T) {
	sh := isolate(t)
	sh.expect("get -f "+clusterDump, exitFine, "harming", "idle")
	sh.expect("check -f "+clusterDump, exitHarm, "empty-backend", "Releases: 2. Critical hazards: 1. Warnings: 0.")
	sh.expect("check -n pay -f "+clusterDump, exitFine, "Releases: 1.")
	sh.expect("check rollout/cart -f "+clusterDump, exitBadInput, "cart")
	sh.expect("check -f "+manifests, exitCannotTell, "Critical hazards: 0. Warnings: 0. Releases that cannot be judged: 2.")
	sh.expect("check -f -", exitBadInput, "no Kubernetes objects")
	sh.stdin = "apiVersion: v1\nkind: Service\nmetadata:\n\tname: cart\n"
	if r := sh.expect("get -o json -f "+clusterDump+" -f -", exitBadInput, "standard input:4"); r.out != "" {
		t.Errorf("half of the input was reported on:\n%s", r.out)
	}
}
