package cli

import (
	"errors"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
)

var update = flag.Bool("update", false, "rewrite the golden files and docs/commands.md")

const (
	clusterDump = "../../kube/offline/dump/testdata/cluster.yaml"
	manifests   = "../../kube/offline/dump/testdata/manifests.yaml"
)

// shell runs command lines, with none of the user's own configuration.
type shell struct {
	*testing.T
	program, stdin string
	// sim stands in for the kubeconfig's cluster, if it is set.
	sim *demo.Cluster
	// intercept may answer a request in the cluster's place.
	intercept func(*http.Request) (*http.Response, error)
	writes    atomic.Int32
}

type result struct {
	status   int
	out, err string
}

func isolate(t *testing.T) *shell {
	t.Helper()
	kube.DiscardLogs()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	return &shell{T: t, program: "signalbox"}
}

// simulate has the Canary shop/cart waiting for promotion at 50%, the idle Rollout
// pay/ledger, and the plain Deployment shop/checkout.
func simulate(t *testing.T, test func(*shell)) {
	t.Helper()
	sh := isolate(t)
	synctest.Test(t, func(t *testing.T) {
		sim, err := demo.StartEmpty(t.Context())
		sh.T, sh.sim = t, sim
		sh.settle(err)
		sh.settle(errors.Join(
			sim.AddLoadtester(1),
			sim.AddApp(demo.App{Namespace: "shop", Name: "checkout"}),
			sim.AddApp(demo.App{Namespace: "shop", Name: "cart"}),
			sim.AddCanary(demo.Canary{Namespace: "shop", Name: "cart", Steps: []int{50}, Hooks: []demo.Hook{
				{Name: "sign-off", Type: demo.ConfirmPromotion, URL: demo.GateURL},
			}}),
			sim.AddRollout(demo.Rollout{Namespace: "pay", Name: "ledger", Strategy: demo.Traefik, Steps: []demo.Step{demo.SetWeight(50)}}),
		))
		sh.settle(sim.SetImage("shop", "cart", "cart:2"))
		test(sh)
	})
}

func (sh *shell) ok(err error) {
	sh.Helper()
	if err != nil {
		sh.Fatal(err)
	}
}

// settle lets a minute of simulated time pass after a change.
func (sh *shell) settle(err error) {
	sh.Helper()
	sh.ok(err)
	time.Sleep(time.Minute)
	synctest.Wait()
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (sh *shell) watched(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		path := request.URL.Path
		if request.Method != http.MethodGet && !strings.HasSuffix(path, "reviews") && !strings.HasSuffix(path, "/check") && !request.URL.Query().Has("dryRun") {
			sh.writes.Add(1)
		}
		if sh.intercept != nil {
			if response, err := sh.intercept(request); response != nil || err != nil {
				return response, err
			}
		}
		return next.RoundTrip(request)
	})
}

// run splits the command at each space, so one at its end gives an empty argument.
func (sh *shell) run(command string) result {
	var out, errs strings.Builder
	a := newApp(sh.program, Streams{In: strings.NewReader(sh.stdin), Out: &out, Err: &errs})
	if sh.sim != nil {
		a.connect = func() (*kube.Cluster, error) {
			config, identity := sh.sim.Config(), kube.Identity{Context: "sim", Namespace: "shop", ReadOnly: a.config.ReadOnly}
			if namespace := a.config.Namespace(); namespace != "" {
				identity.Namespace = namespace
			}
			config.Wrap(sh.watched)
			return kube.New(config, identity, feed.Resources())
		}
	}
	status := a.run(sh.Context(), strings.Split(command, " "))
	return result{status, out.String(), errs.String()}
}

// expect runs a command, and wants a status and each text on either stream.
func (sh *shell) expect(command string, status int, texts ...string) result {
	sh.Helper()
	r := sh.run(command)
	if r.status != status {
		sh.Errorf("%s: want status %d, got %d and:\n%s%s", command, status, r.status, r.out, r.err)
	}
	for _, text := range texts {
		if !strings.Contains(r.out+r.err, text) {
			sh.Errorf("%s: want %q in:\n%s%s", command, text, r.out, r.err)
		}
	}
	return r
}

func (sh *shell) read(path string) string {
	sh.Helper()
	content, err := os.ReadFile(path)
	sh.ok(err)
	return string(content)
}

func (sh *shell) write(path, content string) {
	sh.Helper()
	sh.ok(os.MkdirAll(filepath.Dir(path), 0o700))
	sh.ok(os.WriteFile(path, []byte(content), 0o600))
}

func (sh *shell) golden(path, got string) {
	sh.Helper()
	if *update {
		sh.write(path, got)
	}
	if diff := cmp.Diff(sh.read(path), got); diff != "" {
		sh.Errorf("%s is out of date; if the change is meant, run `go test ./ui/cli -update`:\n%s", path, diff)
	}
}

// useKubeconfig gives three contexts on one server.
func (sh *shell) useKubeconfig(server string) {
	sh.write(os.Getenv("KUBECONFIG"), `
current-context: prod-eu
clusters: [{name: c, cluster: {server: "`+server+`"}}]
contexts:
- {name: prod-eu, context: {cluster: c}}
- {name: "arn:aws:eks:eu-west-1:1:cluster/live", context: {cluster: c}}
- {name: preprod-eu, context: {cluster: c}}
`)
}
