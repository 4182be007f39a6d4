package feed_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The faults that are not an HTTP status.
const (
	// down refuses the connection.
	down = -1 - iota
	// hung keeps the request waiting.
	hung
	// panics stands for a bug in signalbox.
	panics
	// notInstalled is a 404, and leaves every group out of discovery.
	notInstalled
	// silent answers a watch, and then forwards nothing.
	silent
)

// retryAfter comes with every 429.
const retryAfter = 3 * time.Second

// proxy stands in front of the simulated API server. It records requests, and fails
// those whose path and query match a pattern.
type proxy struct {
	next     http.RoundTripper
	mu       sync.Mutex
	requests []sentRequest
	pattern  *regexp.Regexp
	fault    int
	watches  []*watchBody
}

type sentRequest struct {
	*http.Request
	at time.Time
}

func (r sentRequest) isProbe() bool { return r.URL.Path == "/apis" }

func (r sentRequest) isWatch() bool { return r.URL.Query().Has("watch") }

func (r sentRequest) isList() bool { return r.URL.Query().Has("limit") }

// fail with fault 0 lets every request through again.
func (p *proxy) fail(pattern string, fault int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pattern, p.fault = regexp.MustCompile(pattern), fault
}

// take returns the requests since the last call that keep accepts.
func (p *proxy) take(keep func(sentRequest) bool) (kept []sentRequest) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, request := range p.requests {
		if keep(request) {
			kept = append(kept, request)
		}
	}
	p.requests = nil
	return kept
}

// sent returns the URLs since the last call, except those of probes.
func (p *proxy) sent() (urls []string) {
	for _, request := range p.take(func(r sentRequest) bool { return !r.isProbe() }) {
		urls = append(urls, request.URL.String())
	}
	return urls
}

func (p *proxy) RoundTrip(request *http.Request) (*http.Response, error) {
	p.mu.Lock()
	p.requests = append(p.requests, sentRequest{request, time.Now()})
	pattern, fault := p.pattern, p.fault
	p.mu.Unlock()
	respond := func(status int, header http.Header, body string) (*http.Response, error) {
		return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body)), Request: request}, nil
	}
	switch {
	case fault == notInstalled && request.URL.Path == "/apis":
		return respond(http.StatusOK, http.Header{}, `{"groups": []}`)
	case fault == 0 || !pattern.MatchString(request.URL.RequestURI()):
		return p.forward(request, false)
	case fault == silent:
		return p.forward(request, true)
	case fault == down:
		return nil, errors.New("no route to host")
	case fault == hung:
		<-request.Context().Done()
		return nil, request.Context().Err()
	case fault == panics:
		panic("a bug")
	case fault == notInstalled:
		return respond(http.StatusNotFound, http.Header{}, "404 page not found")
	case fault == http.StatusTooManyRequests:
		return respond(fault, http.Header{"Retry-After": {strconv.Itoa(int(retryAfter.Seconds()))}}, "slow down")
	default:
		return respond(fault, http.Header{}, "an error from the proxy")
	}
}

func (p *proxy) forward(request *http.Request, silence bool) (*http.Response, error) {
	response, err := p.next.RoundTrip(request)
	if err == nil && request.URL.Query().Has("watch") {
		ctx, hangUp := context.WithCancel(request.Context())
		body := &watchBody{server: response.Body, hungUp: ctx.Done(), hangUp: hangUp, expiry: strings.NewReader(expiredEvent)}
		body.silent.Store(silence)
		p.mu.Lock()
		defer p.mu.Unlock()
		response.Body, p.watches = body, append(p.watches, body)
	}
	return response, err
}

func (p *proxy) eachWatch(do func(*watchBody)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, body := range p.watches {
		do(body)
	}
}

// expireWatches ends the open watches as the server ends one that is too old.
func (p *proxy) expireWatches() {
	p.eachWatch(func(body *watchBody) {
		body.expired.Store(true)
		_ = body.Close()
	})
}

// dropWatches ends the open watches as a proxy does that restarts.
func (p *proxy) dropWatches() { p.eachWatch(func(body *watchBody) { _ = body.Close() }) }

// silenceWatches leaves the open watches open, and forwards nothing more of them.
func (p *proxy) silenceWatches() { p.eachWatch(func(body *watchBody) { body.silent.Store(true) }) }

const expiredEvent = `{"type": "ERROR", "object": {"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}}`

type watchBody struct {
	server          io.ReadCloser
	hungUp          <-chan struct{}
	hangUp          func()
	expired, silent atomic.Bool
	expiry          io.Reader
}

func (w *watchBody) Read(p []byte) (int, error) {
	n, err := w.server.Read(p)
	switch {
	case w.silent.Load():
		<-w.hungUp
		return 0, io.EOF
	case n == 0 && w.expired.Load():
		return w.expiry.Read(p)
	default:
		return n, err
	}
}

func (w *watchBody) Close() error {
	w.hangUp()
	return w.server.Close()
}
