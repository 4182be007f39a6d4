package prometheus_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/kube/prometheus"
)

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func listen(t *testing.T, handler http.Handler) string {
	listener := httptest.NewServer(handler)
	t.Cleanup(listener.Close)
	return listener.URL
}

func read(t *testing.T, client *prometheus.Client) string {
	return latest(t.Context(), client, prometheus.Hints{}, wantOf("requests", "cart"))
}

// sentWith has the credentials that every request since the last call had.
func sentWith(t *testing.T, s *server, want string) {
	t.Helper()
	requests := s.take()
	equal(t, "any request", len(requests) > 0, true)
	for _, request := range requests {
		equal(t, "credentials", request.Header.Get("Authorization")+"|"+request.Header.Get("X-Scope-OrgID"), want)
	}
}

func TestOnlyTheNamedServerGetsCredentials(t *testing.T) {
	named, tenants := serverWith(steady("requests service=cart code=200", 1)), serverWith()
	listener := httptest.NewUnstartedServer(http.StripPrefix("/prometheus", named))
	listener.Config.ErrorLog = log.New(io.Discard, "", 0)
	listener.StartTLS()
	defer listener.Close()
	c := &cluster{servers: map[string]http.Handler{"shop/own:80": tenants}}
	settings := prometheus.Settings{Address: listener.URL + "/prometheus", BearerTokenFile: file(t, "hunter2\n"), Headers: map[string]string{"x-scope-orgid": "shop"}}
	contains(t, read(t, prometheus.New(c, settings)), "certificate")
	equal(t, "requests to a server that is not trusted", len(named.take()), 0)

	settings.CAFile = file(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: listener.Certificate().Raw})))
	client := prometheus.New(c, settings)
	equal(t, "with the CA", read(t, client), "0/1")
	sentWith(t, named, "Bearer hunter2|shop")
	must(t, os.WriteFile(settings.BearerTokenFile, []byte("replaced"), 0o600))
	read(t, client)
	sentWith(t, named, "Bearer replaced|shop")

	client.At(address("shop/own:80")).Value(t.Context(), "up")
	sentWith(t, tenants, "|")
	equal(t, "port-forward", c.forwarded, false)
}

func TestATokenTakesAPortForward(t *testing.T) {
	for token, want := range map[string]string{"": "|shop", file(t, "hunter2"): "Bearer hunter2|shop"} {
		s := serverWith()
		c := &cluster{servers: map[string]http.Handler{inCluster: s}}
		client := prometheus.New(c, prometheus.Settings{Address: inCluster, BearerTokenFile: token, Headers: map[string]string{"X-Scope-OrgID": "shop"}})
		read(t, client)
		sentWith(t, s, want)
		equal(t, "port-forward", c.forwarded, token != "")
		client.At(address(inCluster)).Value(t.Context(), "up")
		sentWith(t, s, "|")
	}
}

func TestABadAnswerIsAnErrorWithNoCredential(t *testing.T) {
	elsewhere := serverWith()
	answer := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status); _, _ = io.WriteString(w, body) }
	}
	for want, handler := range map[string]http.Handler{
		"307":          http.RedirectHandler(listen(t, elsewhere)+"/api/v1/query?token=hunter2", http.StatusTemporaryRedirect),
		"401":          answer(http.StatusUnauthorized, "hunter2 is not a token"),
		"502":          answer(http.StatusBadGateway, "<html>"),
		"bad_response": answer(http.StatusOK, "<html>"),
		"no route":     answer(http.StatusUnprocessableEntity, `{"status": "error", "errorType": "execution", "error": "http://u:hunter2@store/?key=hunter2: no route"}`),
		"too large":    answer(http.StatusOK, `{"status": "success", "data": {"resultType": "vector", "result": []}}`+strings.Repeat(" ", prometheus.MaxReply)),
		"EOF":          http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
	} {
		got := read(t, prometheus.New(nil, prometheus.Settings{
			Address:         strings.Replace(listen(t, handler), "://", "://ana:hunter2@", 1) + "/hunter2?key=hunter2",
			BearerTokenFile: file(t, "hunter2"), Headers: map[string]string{"X-Key": "hunter2"},
		}))
		contains(t, got, "Prometheus at 127.0.0.1:", want)
		equal(t, "a credential in "+got, strings.Contains(got, "hunter2"), false)
	}
	equal(t, "requests that followed a redirect", len(elsewhere.take()), 0)
}

func TestABadFileIsNamedAndNotQuoted(t *testing.T) {
	s := serverWith()
	url, absent := listen(t, s), filepath.Join(t.TempDir(), "absent")
	for want, settings := range map[string]prometheus.Settings{
		absent:                 {BearerTokenFile: absent},
		absent + ".pem":        {CAFile: absent + ".pem"},
		"holds no certificate": {CAFile: file(t, "hunter2")},
		"Authorization":        {BearerTokenFile: file(t, "hunter2\nhunter2")},
	} {
		settings.Address = url
		got := read(t, prometheus.New(nil, settings))
		contains(t, got, want)
		equal(t, "a credential in "+got, strings.Contains(got, "hunter2"), false)
	}
	equal(t, "requests", len(s.take()), 0)
}

func FuzzParseAddress(f *testing.F) {
	for _, text := range []string{inCluster, "mimir/query:http/prometheus/", "a/b:80/../../secrets", "a/b:80/x?y", "a/b:80/%2e", "a/b", "a/b:80\n", "http://a/b:80"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, valid := prometheus.ParseAddress(text)
		if !valid {
			return
		}
		equal(t, "written again", parsed.String(), strings.TrimSuffix(text, "/"))
		if names := fmt.Sprint(parsed.Service.Namespace, parsed.Service.Name, parsed.Port); strings.ContainsAny(names, "/:") || strings.ContainsAny(text, ".%?#@\\ \n") {
			t.Errorf("%q could lead out of its Service's proxy", text)
		}
	})
}
