package kube

import (
	"context"
	"io"
	"net/http"
	"regexp"
	"time"
)

var (
	// tunnelPath leads into a pod, a Service or a node, where even a GET can change things.
	tunnelPath = regexp.MustCompile(`/api/v1/(namespaces/[^/]+/(pods|services)|nodes)/[^/]+/(proxy|portforward|exec|attach)(/|$)`)
	// queryPath leads to the query API of a Prometheus, which only reads.
	queryPath = regexp.MustCompile(`/api/v1/namespaces/[^/]+/services/[^/]+/proxy(/[\w-]+)*/api/v1/query(_range)?$`)
	// reviewPath asks who we are or what we may do, and stores nothing.
	reviewPath = regexp.MustCompile(`/apis/auth(entication|orization)\.k8s\.io/v1/selfsubject(access)?reviews$`)
)

// transport sits under every client, so that no code above it can write in read-only
// mode or wait for ever on a dead server. It also sits under the credentials, so the
// time that an exec plugin takes does not count against a request.
type transport struct {
	next     http.RoundTripper
	readOnly bool
	timeout  time.Duration
	clock    *serverClock
}

type (
	writeCheckKey struct{}
	// timeoutKey holds a [time.Duration] that shortens the transport's timeout.
	timeoutKey struct{}
)

// WithWriteCheck has every write under ctx call check first, and fail unsent with its error.
func WithWriteCheck(ctx context.Context, check func() error) context.Context {
	return context.WithValue(ctx, writeCheckKey{}, check)
}

// RoundTrip implements [http.RoundTripper].
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.allow(request); err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	sent := time.Now()
	response, err := t.send(request)
	// An error may be dated by a proxy, and a tunnelled response by a pod.
	if err == nil && response.StatusCode < http.StatusBadRequest && !tunnelPath.MatchString(request.URL.Path) {
		t.clock.observe(response.Header, sent)
	}
	return response, err
}

func (t *transport) allow(request *http.Request) error {
	check, hasCheck := request.Context().Value(writeCheckKey{}).(func() error)
	switch {
	case onlyReads(request):
		return nil
	case t.readOnly:
		return ErrReadOnly
	case hasCheck:
		return check()
	default:
		return nil
	}
}

// send applies the timeout, except to a stream.
func (t *transport) send(request *http.Request) (*http.Response, error) {
	if query := request.URL.Query(); query.Get("watch") == "true" || query.Get("follow") == "true" {
		return t.next.RoundTrip(request)
	}
	timeout := t.timeout
	if shorter, has := request.Context().Value(timeoutKey{}).(time.Duration); has {
		timeout = min(timeout, shorter)
	}
	ctx, cancel := context.WithTimeout(request.Context(), timeout)
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = cancelOnClose{response.Body, cancel}
	return response, nil
}

func onlyReads(request *http.Request) bool {
	if tunnel := tunnelPath.FindStringIndex(request.URL.Path); tunnel != nil {
		query := queryPath.FindStringIndex(request.URL.Path)
		return request.Method == http.MethodGet && query != nil && query[0] == tunnel[0]
	}
	return request.Method == http.MethodGet || (request.Method == http.MethodPost && reviewPath.MatchString(request.URL.Path))
}

type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (c cancelOnClose) Close() error {
	defer c.cancel()
	return c.ReadCloser.Close()
}

// interruptible runs a call that ignores contexts, and returns early if ctx ends. A
// result that comes too late goes to discard.
func interruptible[T any](ctx context.Context, call func() (T, error), discard func(T)) (T, error) {
	type outcome struct {
		result T
		err    error
	}
	done := make(chan outcome)
	go func() {
		result, err := call()
		select {
		case done <- outcome{result, err}:
		case <-ctx.Done():
			if err == nil {
				discard(result)
			}
		}
	}()
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}
