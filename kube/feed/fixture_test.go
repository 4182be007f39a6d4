package feed_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

func cart() model.Ref { return model.Ref{Kind: model.KindCanary, Namespace: "shop", Name: "cart"} }

func cartID() model.ID { return model.ID{Context: "sim", Ref: cart()} }

// fixture is a simulated cluster with two idle Canaries, seen through a tap.
type fixture struct {
	*testing.T
	*tap
	sim     *demo.Cluster
	cluster *kube.Cluster
}

func simulate(t *testing.T, test func(f *fixture)) {
	t.Helper()
	kube.DiscardLogs()
	synctest.Test(t, func(t *testing.T) {
		sim, err := demo.StartEmpty(t.Context())
		f := &fixture{T: t, tap: &tap{}, sim: sim}
		f.ok(err)
		for _, name := range []string{"cart", "search"} {
			f.ok(sim.AddApp(demo.App{Namespace: "shop", Name: name}))
			time.Sleep(5 * time.Second)
			f.ok(sim.AddCanary(demo.Canary{Namespace: "shop", Name: name}))
		}
		time.Sleep(time.Minute)
		f.connect(kube.Identity{Context: "sim"})
		test(f)
	})
}

func (f *fixture) connect(identity kube.Identity) {
	config := f.sim.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { f.next = next; return f.tap })
	cluster, err := kube.New(config, identity, feed.Resources())
	f.ok(err)
	f.cluster = cluster
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) read(selection feed.Selection) *model.Snapshot {
	f.Helper()
	snapshot, err := feed.Read(f.Context(), f.cluster, selection)
	f.ok(err)
	return snapshot
}

func (f *fixture) watch() *feed.Feed {
	watcher := feed.Watch(f.Context(), f.cluster, feed.Selection{})
	f.Cleanup(watcher.Wait)
	return watcher
}

// await returns the first synced snapshot that done accepts.
func (f *fixture) await(watcher *feed.Feed, what string, done func(*model.Snapshot) bool) *model.Snapshot {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), 5*time.Minute)
	defer cancel()
	var last *model.Snapshot
	for {
		next, err := watcher.Next(ctx, last)
		if err != nil {
			f.Fatalf("never saw %s; the last snapshot is %+v", what, last)
		}
		if last = next; last.Synced() && done(last) {
			return last
		}
	}
}

func cartIs(state model.State) func(*model.Snapshot) bool {
	return func(s *model.Snapshot) bool { return s.Find(cartID()) != nil && s.Find(cartID()).State == state }
}

func equal[T any](t testing.TB, what string, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// down is the status of a server that does not answer at all.
const down = -1

// hung is the status of a server that keeps every request waiting.
const hung = -3

// bug is the status of a request that panics.
const bug = -2

// tap notes requests, and fails those whose path matches a pattern.
type tap struct {
	next     http.RoundTripper
	mu       sync.Mutex
	requests []*http.Request
	pattern  string
	status   int
	watches  []*expiring
}

// fail with status 0 lets every request through again.
func (t *tap) fail(pattern string, status int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pattern, t.status = pattern, status
}

// sent returns the requests since the last call, but for the liveness probe.
func (t *tap) sent() (urls []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, request := range t.requests {
		if request.URL.Path != "/apis" {
			urls = append(urls, request.URL.String())
		}
	}
	t.requests = nil
	return urls
}

func (t *tap) RoundTrip(request *http.Request) (*http.Response, error) {
	t.mu.Lock()
	t.requests = append(t.requests, request)
	pattern, status := t.pattern, t.status
	t.mu.Unlock()
	switch {
	case request.URL.Path == "/apis" && status == http.StatusNotFound:
		// What is not found is not in the server's catalogue either.
		header := http.Header{"Etag": {pattern}}
		return &http.Response{StatusCode: http.StatusOK, Header: header, Body: http.NoBody, Request: request}, nil
	case status == 0 || !regexp.MustCompile(pattern).MatchString(request.URL.Path):
		return t.pass(request)
	case status == down:
		return nil, errors.New("no route to host")
	case status == hung:
		<-request.Context().Done()
		return nil, request.Context().Err()
	case status == bug:
		panic("a bug")
	default:
		return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("")), Request: request}, nil
	}
}

func (t *tap) pass(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil && request.URL.Query().Has("watch") {
		body := &expiring{ReadCloser: response.Body, last: strings.NewReader(expiry)}
		t.mu.Lock()
		defer t.mu.Unlock()
		response.Body, t.watches = body, append(t.watches, body)
	}
	return response, err
}

func (t *tap) expireWatches() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, body := range t.watches {
		body.expired.Store(true)
		_ = body.Close()
	}
}

const expiry = `{"type": "ERROR", "object": {"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}}`

// expiring is the body of a watch, which can end as the server ends one that is too old.
type expiring struct {
	io.ReadCloser
	expired atomic.Bool
	last    io.Reader
}

func (e *expiring) Read(p []byte) (int, error) {
	n, err := e.ReadCloser.Read(p)
	if n == 0 && e.expired.Load() {
		return e.last.Read(p)
	}
	return n, err
}
