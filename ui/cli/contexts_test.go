package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui"
)

// serveCluster runs a simulated cluster with one Rollout on a port, since a kubeconfig can name no other.
func serveCluster(sh *shell, namespace string) string {
	sim, err := demo.StartEmpty(sh.Context())
	sh.ok(errors.Join(err, sim.AddRollout(demo.Rollout{Namespace: namespace, Name: "ledger", Strategy: demo.Traefik})))
	transport, err := rest.TransportFor(sim.Config())
	sh.ok(err)
	address, err := url.Parse(sim.Config().Host)
	sh.ok(err)
	server := httptest.NewServer(&httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(address) },
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) {},
	})
	sh.Cleanup(server.Close)
	return server.URL
}

// threeContexts has prod-eu and prod-us, and staging, which refuses everything.
func threeContexts(t *testing.T) *shell {
	t.Helper()
	sh := isolate(t)
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	t.Cleanup(refusing.Close)
	var clusters, contexts string
	for _, c := range [][3]string{{"prod-eu", "pay", serveCluster(sh, "pay")}, {"prod-us", "bank", serveCluster(sh, "bank")}, {"staging", "pay", refusing.URL}} {
		clusters += fmt.Sprintf("{name: %s, cluster: {server: %q}},", c[0], c[2])
		contexts += fmt.Sprintf("{name: %[1]s, context: {cluster: %[1]s, namespace: %[2]s}},", c[0], c[1])
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	sh.write(path, fmt.Sprintf("{apiVersion: v1, kind: Config, current-context: prod-eu, clusters: [%s], contexts: [%s]}", clusters, contexts))
	t.Setenv("KUBECONFIG", path)
	return sh
}

// listed is each release, and then each cluster that has a gap.
func (sh *shell) listed(r result) string {
	var report struct {
		Items, Unknown []struct{ Context, Namespace, Cause string }
	}
	sh.ok(json.Unmarshal([]byte(r.out), &report))
	var parts []string
	for _, item := range append(report.Items, report.Unknown...) {
		parts = append(parts, item.Context+" "+item.Namespace+item.Cause)
	}
	return strings.Join(parts, ", ")
}

func TestSeveralContextsAreReadAsOne(t *testing.T) {
	sh := threeContexts(t)
	for command, want := range map[string]string{
		"get --contexts prod-*":             "prod-us bank, prod-eu pay",
		"get ledger --contexts prod-*":      "prod-us bank, prod-eu pay",
		"get pay/ledger --contexts prod-*":  "prod-eu pay",
		"get -n bank --contexts prod-*":     "prod-us bank",
		"get -A --contexts prod-us,prod-eu": "prod-us bank, prod-eu pay",
		"get --contexts prod-us":            "prod-us bank",
	} {
		if got := sh.listed(sh.expect(command+" -o json", exitFine)); !sameParts(got, want) {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
	sh.expect("get --contexts prod-*", exitFine, "CONTEXT   NAMESPACE", "prod-us   bank")
	if got := sh.listed(sh.expect("get --contexts * -o json", exitCannotTell, "in staging, ")); !sameParts(got, "prod-us bank, prod-eu pay, staging unreachable") {
		t.Errorf("got %s", got)
	}
}

// sameParts ignores the order, which is by state, and the simulated Rollouts are still starting.
func sameParts(got, want string) bool {
	parts := strings.Split(want, ", ")
	for _, part := range parts {
		if !strings.Contains(got, part) {
			return false
		}
	}
	return len(parts) == len(strings.Split(got, ", "))
}

func TestARecordingKeepsItsClustersApart(t *testing.T) {
	sh := threeContexts(t)
	path := filepath.Join(t.TempDir(), "all.jsonl.gz")
	sh.expect("record -A --contexts prod-* --for 1ms -o "+path, exitFine)
	if got := sh.listed(sh.expect("get -o json -f "+path, exitFine)); !sameParts(got, "prod-us bank, prod-eu pay") {
		t.Errorf("got %s", got)
	}
	sh.expect("timeline bank/ledger -f "+path, exitFine, "- Context: prod-us\n")
}

func TestAWriteTakesExactlyOneContext(t *testing.T) {
	sh := threeContexts(t)
	sh.expect("pause ledger --contexts prod-* --yes", exitBadInput, "pause takes exactly one context")
	sh.expect("get --contexts prod-*,typo", exitBadInput, `no context "typo"`)
	sh.expect("get --contexts prod-* --context staging", exitBadInput, "cannot go with")

	sh.write(settingsPath(), "format: 1\ncontexts: [prod-*]")
	sh.expect("get", exitFine, "prod-eu", "prod-us")
	sh.expect("get -f "+clusterDump, exitFine)
	sh.expect("pause ledger --yes", exitBadInput, "name it with --context")
	sh.expect("pause ledger --context prod-us --dry-run", exitFine, "bank/ledger in prod-us")
}

func TestAContextThatIsLeftKeepsItsFeed(t *testing.T) {
	sh := threeContexts(t)
	a := newApp("signalbox", Streams{Err: io.Discard})
	ts, err := a.prepareAll(t.Context(), scopeFlags{allNamespaces: true}, nil)
	sh.ok(err)
	s := switcher{app: a, targets: ts, watches: &watches{}}
	defer s.watches.endAll()
	first := s.watch(t.Context())
	current := first
	move := func(to func() (ui.Connection, error)) {
		next, err := to()
		sh.ok(err)
		current.Close()
		current = next
	}
	for _, name := range []string{"prod-us", "prod-*", "prod-eu"} {
		move(func() (ui.Connection, error) { return current.Switcher.ToContext(t.Context(), name) })
		if _, merged := current.Feed.(*feed.Merged); merged != (len(current.Members) == 2) || merged != (name == "prod-*") {
			t.Errorf("%s has %d members", name, len(current.Members))
		}
	}
	if current.Feed != first.Feed {
		t.Error("prod-eu was watched anew")
	}
	move(func() (ui.Connection, error) { return current.Switcher.ToNamespace(t.Context(), "pay") })
	if len(s.watches.all) != 2 {
		t.Errorf("%d watches run, want those of prod-us and of the new namespace", len(s.watches.all))
	}
}

// console connects as the console does at its start.
func (sh *shell) console() ui.Connection {
	a := newApp("signalbox", Streams{Err: io.Discard})
	ts, err := a.prepareAll(sh.Context(), scopeFlags{allNamespaces: true}, nil)
	sh.ok(err)
	s := switcher{app: a, targets: ts, watches: &watches{}}
	sh.Cleanup(s.watches.endAll)
	return s.watch(sh.Context())
}

// await returns the first snapshot that is as wanted.
func (sh *shell) await(connection ui.Connection, what string, wanted func(*model.Snapshot) bool) (snapshot *model.Snapshot) {
	sh.Helper()
	ctx, cancel := context.WithTimeout(sh.Context(), 30*time.Second)
	defer cancel()
	for snapshot == nil || !wanted(snapshot) {
		var err error
		if snapshot, err = connection.Feed.Next(ctx, snapshot); err != nil {
			sh.Fatalf("wait for %s: %v", what, err)
		}
	}
	return snapshot
}

func TestSwitchingFollowsAChangedKubeconfig(t *testing.T) {
	sh := threeContexts(t)
	first := sh.console()
	path := os.Getenv("KUBECONFIG")
	config, err := os.ReadFile(path)
	sh.ok(err)
	sh.write(path, strings.Replace(string(config), "{cluster: prod-eu,", "{cluster: prod-us,", 1))
	again, err := first.Switcher.ToContext(t.Context(), "prod-eu")
	sh.ok(err)
	if got := sh.await(again, "the list", (*model.Snapshot).Synced).Releases[0].Namespace; got != "bank" {
		t.Errorf("prod-eu still leads to the server with namespace %s", got)
	}
}

func TestAContextThatIsLeftIsNoLongerPolled(t *testing.T) {
	sh := threeContexts(t)
	first := sh.console()
	isPolled := func(s *model.Snapshot) bool { return s.Releases[0].Polled.Usage.State != model.Syncing }
	first.Feed.(ui.Poller).Poll(model.Demand{Usage: sh.await(first, "the list", (*model.Snapshot).Synced).Releases[0].ID()})
	sh.await(first, "a poll", isPolled)
	_, err := first.Switcher.ToContext(t.Context(), "prod-us")
	sh.ok(err)
	first.Close()
	sh.await(first, "the polls to end", func(s *model.Snapshot) bool { return !isPolled(s) })
}
