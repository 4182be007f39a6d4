package e2e_test

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
)

// httpProxy stands in front of an API server, and fails as an HTTP proxy does.
type httpProxy struct {
	forward *httputil.ReverseProxy

	mu sync.Mutex
	// status, if set, answers every request.
	status int
	// silent leaves the client waiting on the requests that cuts ends.
	silent bool
	cuts   []context.CancelFunc
}

func (p *httpProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cut := context.WithCancel(r.Context())
	defer cut()
	p.mu.Lock()
	status := p.status
	p.cuts = append(p.cuts, cut)
	p.mu.Unlock()
	if status != 0 {
		w.Header().Set("Retry-After", "1")
		http.Error(w, http.StatusText(status), status)
		return
	}
	defer func() {
		p.mu.Lock()
		silent := p.silent
		p.mu.Unlock()
		if silent && ctx.Err() != nil {
			<-r.Context().Done()
		}
	}()
	p.forward.ServeHTTP(w, r.WithContext(ctx))
}

// cut stops forwarding the open requests, and answers new ones with status unless it is 0.
func (p *httpProxy) cut(status int, silent bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status, p.silent = status, silent
	for _, cut := range p.cuts {
		cut()
	}
	p.cuts = nil
}

func TestFaultAProxyFailsForAMomentOrGoesSilent(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{})
	upstream, err := url.Parse(s.Cluster.Config.Host)
	if err != nil {
		t.Fatal(err)
	}
	proxy := &httpProxy{forward: httputil.NewSingleHostReverseProxy(upstream)}
	proxy.forward.ErrorLog = log.New(io.Discard, "", 0)
	if proxy.forward.Transport, err = rest.TransportFor(s.Cluster.Config); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)

	logFile := filepath.Join(t.TempDir(), "log")
	console := s.Terminal(140, 40, "--server", server.URL, "--log-file", logFile)
	console.WaitForMatch(`(?s)· live.*No releases in namespace`)
	for name, status := range map[string]int{"cart": http.StatusNotFound, "search": http.StatusTooManyRequests} {
		proxy.cut(status, false)
		time.AfterFunc(2*time.Second, func() { proxy.cut(0, false) })
		console.WaitForMatch(`stale \d+s`)
		s.Apply(sample.App{Name: name}.YAML(), sample.Canary{Name: name, Provider: "traefik"}.YAML())
		console.WaitForMatch(`(?s)· live.*` + name)
	}

	proxy.cut(0, true)
	s.Apply(sample.App{Name: "ledger"}.YAML(), sample.Canary{Name: "ledger", Provider: "traefik"}.YAML())
	console.WaitForMatch(`(?s)· live.*ledger`)

	logged, err := os.ReadFile(logFile)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"answered 404", "too many requests", "went silent", "Watch recovered"} {
		if !strings.Contains(string(logged), want) {
			t.Errorf("the log lacks %q:\n%s", want, logged)
		}
	}
}
