package kube_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/model"
)

func cart() model.Ref { return model.Ref{Kind: model.KindCanary, Namespace: "shop", Name: "cart"} }

// fixture is a simulated cluster with two idle Canaries, seen through a tap.
type fixture struct {
	*testing.T
	*tap
	sim     *demo.Cluster
	cluster *kube.Cluster
}

func simulate(t *testing.T, test func(f *fixture)) {
	t.Helper()
	kube.Silence()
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
	cluster, err := kube.New(config, identity)
	f.ok(err)
	f.cluster = cluster
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) read(selection kube.Selection) *model.Snapshot {
	f.Helper()
	snapshot, err := f.cluster.Read(f.Context(), selection)
	f.ok(err)
	return snapshot
}

func (f *fixture) watch() *kube.Feed {
	feed := f.cluster.Watch(f.Context(), kube.Selection{})
	f.Cleanup(feed.Wait)
	return feed
}

// await returns the first synced snapshot that done accepts.
func (f *fixture) await(feed *kube.Feed, what string, done func(*model.Snapshot) bool) *model.Snapshot {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), 5*time.Minute)
	defer cancel()
	var last *model.Snapshot
	for {
		next, err := feed.Next(ctx, last)
		if err != nil {
			f.Fatalf("never saw %s; the last snapshot is %+v", what, last)
		}
		if last = next; last.Synced() && done(last) {
			return last
		}
	}
}

func cartIs(state model.State) func(*model.Snapshot) bool {
	return func(s *model.Snapshot) bool { return s.Find(cart()) != nil && s.Find(cart()).State == state }
}

func equal[T any](t testing.TB, what string, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// down is the status of a server that does not answer at all.
const down = -1

// tap notes requests, and fails those whose path holds a pattern.
type tap struct {
	next     http.RoundTripper
	mu       sync.Mutex
	requests []*http.Request
	pattern  string
	status   int
}

// fail with status 0 lets every request through again.
func (t *tap) fail(pattern string, status int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pattern, t.status = pattern, status
}

func (t *tap) RoundTrip(request *http.Request) (*http.Response, error) {
	t.mu.Lock()
	t.requests = append(t.requests, request)
	pattern, status := t.pattern, t.status
	t.mu.Unlock()
	switch {
	case status == 0 || !strings.Contains(request.URL.Path, pattern):
		return t.next.RoundTrip(request)
	case status == down:
		return nil, errors.New("no route to host")
	default:
		return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("")), Request: request}, nil
	}
}
