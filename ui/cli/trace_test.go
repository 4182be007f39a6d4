package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
)

// withEntries adds routes to the dump, whose Canary sends 40% to a canary with no ready pod.
func withEntries(t *testing.T) *shell {
	t.Helper()
	sh := isolate(t)
	sh.stdin = sh.read(clusterDump) + `
---
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata: {name: shop, namespace: shop, uid: "1"}
spec:
  routes:
  - {match: 'Host("shop.test")', services: [{name: cart, kind: TraefikService}]}
  - {match: 'Host("stable.test")', services: [{name: cart-primary, port: 80}]}
  - {match: 'Host("stable.test") && Method("DELETE")', services: [{name: cart-canary, port: 80}]}
  - {match: 'Host("shop.test") && HeaderRegexp("Cookie", "session=hunter2")', services: [{name: cart-primary, port: 80}]}
  - {match: 'Host("shop.test") && Header("Authorization", "hunter2")', services: [{name: cart-primary, port: 80}]}
  - {match: 'Host("office.test") && ClientIP("10.0.0.0/8")', services: [{name: cart-primary, port: 80}]}
`
	return sh
}

func TestTraceFollowsARequestToItsPods(t *testing.T) {
	simulate(t, func(sh *shell) {
		r := sh.expect("trace https://shop.example.com/cart/7", exitFine)
		text := strings.Join(strings.Fields(r.out), " ")
		for _, want := range []string{
			"Request: GET shop.example.com/cart/7", "Entry: IngressRoute/cart", "no other rule matches", "Release: Canary shop/cart",
			"cart-primary stable 50% 2 ", "cart-canary canary 50% 2 cart:2",
		} {
			if !strings.Contains(text, want) {
				sh.Errorf("want %q in:\n%s", want, r.out)
			}
		}
		sh.expect("trace pay.example.com/ledger", exitFine, "Rollout pay/ledger")
		sh.expect("trace pay.example.com/ledger -n shop", exitCannotTell, "has a rule for it")
		sh.expect("trace shop.example.com/other", exitCannotTell, "has a rule for it")

		sh.intercept = refuse("ingressroutes")
		sh.expect("trace shop.example.com/cart", exitCannotTell, "not checked:", "ingressroutes")
		sh.intercept = refuse("endpointslices")
		sh.expect("trace shop.example.com/cart", exitCannotTell, "unknown:", "endpointslices")
		if writes := sh.writes.Load(); writes > 0 {
			sh.Errorf("%d writes were sent", writes)
		}
	})
}

func TestTraceAsJSON(t *testing.T) {
	type backend struct {
		Name, Role   string
		Share, Ready float64
	}
	type entry struct {
		Object string
		Hosts  []string
	}
	type report struct {
		Kind, Method, Host, Path string
		Release                  map[string]string
		Entries                  []entry
		Backends                 []backend
		Failures, Answers        []any
	}
	simulate(t, func(sh *shell) {
		for command, c := range map[string]struct {
			status int
			want   report
		}{
			"trace shop.example.com/cart?p=1 -X post -o json": {exitFine, report{
				"Trace", "POST", "shop.example.com", "/cart", map[string]string{"kind": "Canary", "namespace": "shop", "name": "cart"},
				[]entry{{"IngressRoute/cart", []string{"shop.example.com"}}}, []backend{{"cart-primary", "stable", 50, 2}, {"cart-canary", "canary", 50, 2}}, []any{}, []any{},
			}},
			"trace other.test -o json": {exitCannotTell, report{"Trace", "GET", "other.test", "/", nil, []entry{}, []backend{}, []any{}, []any{}}},
		} {
			var got report
			sh.ok(json.Unmarshal([]byte(sh.expect(command, c.status).out), &got))
			if diff := cmp.Diff(c.want, got); diff != "" {
				sh.Errorf("%s: %s", command, diff)
			}
		}
	})
}

func TestTraceExitsByWhatTheRequestWouldGet(t *testing.T) {
	sh := withEntries(t)
	sh.expect("trace -f - stable.test", exitFine, "route 2 of IngressRoute/shop")
	sh.expect("trace -f - shop.test", exitHarm, "cart-canary has no ready pods")
	sh.expect("trace -f - shop.test -H Host:stable.test", exitFine, "GET stable.test/", "route 2")
	sh.expect("trace -f - shop.test -H Cookie:session=hunter2", exitFine, "route 4", "also matches: route 1")
	sh.expect("trace -f - stable.test -X DELETE", exitFine, "also matches: route 3 of IngressRoute/shop, but the proxy drops it")
	sh.expect("trace -f - office.test", exitCannotTell, "the client's address")
	sh.expect("trace -f "+clusterDump+" shop.test", exitCannotTell, "not checked:", "ingressroutes")
}

func TestTracePrintsNoCredential(t *testing.T) {
	sh := withEntries(t)
	for _, arguments := range []string{
		"https://me:hunter2@stable.test/?token=hunter2#hunter2", "shop.test -H Authorization:hunter2", "shop.test -H Cookie:session=hunter2",
		"ftp://me:hunter2@shop.test", "shop.test -H hunter2",
	} {
		for _, format := range []string{"", " -o json", " -o yaml"} {
			if r := sh.run("trace -f - " + arguments + format); strings.Contains(r.out+r.err, "hunter2") || r.out+r.err == "" {
				t.Errorf("%s%s printed:\n%s%s", arguments, format, r.out, r.err)
			}
		}
	}
}

func TestTraceRefusesBadInput(t *testing.T) {
	sh := withEntries(t)
	for command, want := range map[string]string{
		"trace -f -":                     "see `signalbox trace --help`",
		"trace -f - a.test b.test":       "see `signalbox trace --help`",
		"trace -f - ftp://shop.test":     "https://HOST/PATH",
		"trace -f - shop.test -H beta":   "'NAME: VALUE'",
		"trace -f - shop.test -X G/T":    "not a method",
		"trace -f - shop.test -o wide":   "json, yaml",
		"trace -f absent.yaml shop.test": "absent.yaml",
	} {
		sh.expect(command, exitBadInput, want)
	}
}

func TestTraceSendsRequests(t *testing.T) {
	var got atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch number := got.Add(1); {
		case r.URL.Path == "/moved":
			w.Header().Set("Location", "/")
			w.WriteHeader(http.StatusFound)
		case r.URL.Path == "/flaky" && number == 1:
			http.Error(w, "no pods\x1b[2J", http.StatusServiceUnavailable)
		default:
			fmt.Fprint(w, r.Method, " ", r.Host)
		}
	}))
	defer server.Close()
	sh := withEntries(t)
	for _, c := range []struct {
		arguments    string
		status, sent int
		want         string
	}{
		{"/", exitFine, 0, "cart-primary stable 100%"},
		{"/ --send 3", exitFine, 3, "3 100% 200 GET stable.test"},
		{"/flaky --send 4", exitHarm, 4, "3 75% 200 GET stable.test 1 25% 503 no pods"},
		{"/moved --send 2 -o json", exitFine, 2, `"status": 302, "text": "", "count": 2`},
		{"/ --send 1 -X POST", exitFine, 1, "POST stable.test"},
		{"/ --send 1 --readonly", exitFine, 1, "200"},
		{"/ --send 1 --readonly -X head", exitFine, 1, "200"},
		{"/ --send 1 --readonly -X POST", exitHarm, 0, "only GET and HEAD"},
		{"/ --readonly -X POST", exitFine, 0, "route 2"},
		{"/ --send 1001", exitBadInput, 0, "from 0 to 1000"},
		{"/ --send -1", exitBadInput, 0, "from 0 to 1000"},
		{"/ --send 1 -f absent.yaml", exitBadInput, 0, "absent.yaml"},
	} {
		got.Store(0)
		r := sh.expect("trace -f - -H Host:stable.test "+server.URL+c.arguments, c.status)
		if text := strings.Join(strings.Fields(r.out+r.err), " "); int(got.Load()) != c.sent || !strings.Contains(text, c.want) || strings.Contains(text, "\x1b") {
			t.Errorf("%s: want %d requests and %q, got %d and %q", c.arguments, c.sent, c.want, got.Load(), text)
		}
	}
}

func TestTheConsolesTraceTakesTheCommandsArguments(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }))
	defer server.Close()
	simulate(t, func(sh *shell) {
		cluster, err := kube.New(sh.sim.Config(), kube.Identity{Context: "sim", ReadOnly: true}, feed.Resources())
		sh.ok(err)
		ofDemo, ofCluster := tracer{target{cluster: cluster}, true}, tracer{target{cluster: cluster}, false}
		for _, c := range []struct {
			tracer
			typed, want string
		}{
			{ofDemo, "proxy.test/cart -H 'Host: shop.example.com'", "Canary shop/cart"},
			{ofDemo, "", "write trace URL"},
			{ofDemo, "shop.test -H 'unclosed", "write trace URL"},
			{ofDemo, "shop.test --nonsense", "write trace URL"},
			{ofDemo, server.URL + " --send 1", "the demo has no proxy"},
			{ofCluster, server.URL + " --send 1 -X POST", "only GET and HEAD"},
		} {
			if text, err := c.Trace(sh.Context(), c.typed); !strings.Contains(fmt.Sprint(text, err), c.want) {
				sh.Errorf("%s: want %q, got %q and %v", c.typed, c.want, text, err)
			}
		}
	})
}
