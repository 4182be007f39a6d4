package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/kube/prometheus"
)

func TestABadPrometheusIsBadInputAndIsNotQuoted(t *testing.T) {
	sh := isolate(t)
	refused := func(command string, texts ...string) {
		t.Helper()
		if r := sh.expect(command, exitBadInput, texts...); strings.Contains(r.out+r.err, "hunter2") {
			t.Errorf("a credential is in %s", r.err)
		}
	}
	for _, address := range []string{"prometheus:9090", "mon/prometheus", "ftp://ana:hunter2@a.invalid", "http://ana:hunter2@a.invalid:x", "http://", "mon/a:80/../b"} {
		refused("get -f "+clusterDump+" --prometheus "+address, "--prometheus: the address must be")
	}
	const query = "queries: [{providers: [istio], statusLabel: code, "
	for entry, want := range map[string]string{
		"address: 'ana:hunter2@a.invalid'":                     "entry 2 of prometheus: the address must be",
		"url: a":                                               "line 2: field url not found",
		"bearerTokenFile: a":                                   "need an address",
		"headers: {X-Key: hunter2}":                            "need an address",
		"address: 'mon/a:80', caFile: a":                       "caFile needs a URL",
		`address: 'mon/a:80', headers: {X-Key: "hunter2\n"}`:   `header "X-Key" is not valid`,
		"address: 'mon/a:80', headers: 'hunter2'":              "line 2: headers must map",
		"matchers: {a-b: c}":                                   `"a-b" cannot be the name of a label`,
		query + "counter: a}]":                                 "entry 1 of queries: it needs",
		query + "counter: 'sum(a)', labels: {pod: '{pods}'}}]": "must be the names of metrics",
		query + "counter: a, labels: {pod: '('}}]":             "missing closing )",
		query + "counter: a, labels: {'a=b': c}}]":             "cannot be the name of a label",
	} {
		sh.write(settingsPath(), "format: 1\nprometheus: [{address: off}, {"+entry+"}]")
		refused("get", "config.yaml: ", want)
	}
}

func TestEachContextHasItsPrometheus(t *testing.T) {
	sh := isolate(t)
	asked := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		asked <- strings.TrimSuffix(request.URL.Path, "/api/v1/query") + " " + request.Header.Get("Authorization") + request.Header.Get("X-Key")
		_, _ = w.Write([]byte(`{"status": "success", "data": {"resultType": "vector", "result": []}}`))
	}))
	defer server.Close()
	sh.useKubeconfig(server.URL)
	token := filepath.Join(t.TempDir(), "token")
	sh.write(token, "hunter2")
	sh.write(settingsPath(), strings.NewReplacer("URL", server.URL, "TOKEN", token).Replace(`format: 1
prometheus:
- {contexts: ["prod-*"], address: "URL/prod", bearerTokenFile: 'TOKEN', headers: {X-Key: +key}}
- {contexts: ["arn:*"], address: off}
- {address: "mon/thanos:9090"}
`))
	for flags, want := range map[string]string{
		"":                                "/prod Bearer hunter2+key",
		"--prometheus URL/prod":           "/prod Bearer hunter2+key",
		"--prometheus URL/other":          "/other ",
		"--prometheus mon/own:80":         "/api/v1/namespaces/mon/services/own:80/proxy ",
		"--prometheus off":                "off",
		"--context preprod-eu --readonly": "/api/v1/namespaces/mon/services/thanos:9090/proxy ",
		"--context arn:aws:eks:eu-west-1:1:cluster/live": "off",
	} {
		a := newApp("signalbox", Streams{})
		sh.ok(a.rootCommand().ParseFlags(strings.Fields(strings.ReplaceAll(flags, "URL", server.URL))))
		cluster, err := a.connect()
		sh.ok(err)
		got := "off"
		if !cluster.Prometheus.IsOff() {
			_, err = cluster.Prometheus.Server(t.Context(), prometheus.Hints{})
			sh.ok(err)
			got = <-asked
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", flags, got, want)
		}
	}
}

func TestTheFlagKeepsAContextsMatchersAndQueries(t *testing.T) {
	s, err := parseSettings([]byte(`{format: 1, prometheus: [{address: "https://a.invalid", caFile: ca.pem, matchers: {cluster: eu},
  queries: [{providers: [istio], counter: calls, statusLabel: code, labels: {pod: "{pods}"}}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	if got := s.prometheusFor("prod", "mon/a:80"); got.Matchers["cluster"] != "eu" || len(got.Queries) != 1 || got.CAFile != "" {
		t.Errorf("got %+v", got)
	}
}

// answerQueries has a handler stand in for Prometheus.
func (sh *shell) answerQueries(handler http.HandlerFunc) {
	sh.intercept = func(request *http.Request) (response *http.Response, err error) {
		if strings.Contains(request.URL.Path, "/proxy/api/v1/query") {
			recorder := httptest.NewRecorder()
			handler(recorder, request)
			if err = request.Context().Err(); err == nil {
				response = recorder.Result()
			}
		}
		return response, err
	}
}

func TestAPrometheusThatHangsChangesNoExitStatus(t *testing.T) {
	for command, text := range map[string]string{"get cart": "did not answer", "get cart -o json": `"notMeasured"`, "check": "", "approve cart --yes": "did not answer"} {
		var without time.Duration
		simulate(t, func(sh *shell) {
			start := time.Now()
			sh.answerQueries(http.NotFound)
			sh.expect(command, exitFine)
			without = time.Since(start)
		})
		simulate(t, func(sh *shell) {
			start := time.Now()
			sh.answerQueries(func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
			sh.expect(command, exitFine, text)
			if slower := time.Since(start) - without; slower > 2*time.Second {
				sh.Errorf("%s was %s slower", command, slower)
			}
		})
	}
}

// failingCanary has cart's canary fail a fifth of its requests.
func failingCanary(w http.ResponseWriter, request *http.Request) {
	const counter = "traefik_service_requests_total"
	kind, results := "vector", []string{`{"metric": {"has": "` + counter + `"}, "value": [0, "1"]}`}
	if end, err := strconv.Atoi(request.FormValue("end")); err == nil {
		kind, results = "matrix", nil
		for _, series := range [][3]string{{"primary", "200", "500"}, {"canary", "200", "400"}, {"canary", "500", "100"}} {
			var points []string
			for at := end - 120; at <= end && strings.Contains(request.FormValue("query"), counter); at += 5 {
				points = append(points, fmt.Sprintf("[%d, %q]", at, series[2]))
			}
			results = append(results, fmt.Sprintf(`{"metric": {"service": "shop-cart-%s-80@kubernetescrd", "code": %q}, "values": [%s]}`,
				series[0], series[1], strings.Join(points, ",")))
		}
	}
	_, _ = fmt.Fprintf(w, `{"status": "success", "data": {"resultType": %q, "result": [%s]}}`, kind, strings.Join(results, ","))
}

func TestAFailingCanaryAdvancesOnlyByForce(t *testing.T) {
	simulate(t, func(sh *shell) {
		const message = "cart-canary fails 20% of requests"
		sh.answerQueries(failingCanary)
		sh.expect("get cart", exitFine, "MEASURED", "REQ/S")
		sh.expect("check", exitHarm, "failing-backend", message)
		sh.expect("approve cart --yes", exitHarm, message)
		sh.expect("promote cart --full --yes", exitHarm, message)
		if writes := sh.writes.Load(); writes > 0 {
			sh.Errorf("%d writes were sent", writes)
		}
		sh.expect("approve cart --yes --force --reason drill", exitFine, message)
	})
}
