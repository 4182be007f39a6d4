package kube

import (
	"context"
	"io"
	"net/http"
	"regexp"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

var (
	// tunnelPath reaches into a pod, a Service or a node, where even a GET can act.
	tunnelPath = regexp.MustCompile(`/api/v1/(namespaces/[^/]+/(pods|services)|nodes)/[^/]+/(proxy|portforward|exec|attach)(/|$)`)
	// reviewPath asks who we are or what we may do, and stores nothing.
	reviewPath = regexp.MustCompile(`/apis/auth(entication|orization)\.k8s\.io/v1/selfsubject(access)?reviews$`)
)

// transport sits under every client, so that no code above it can write in
// read-only mode or wait for ever on a dead server.
type transport struct {
	next     http.RoundTripper
	readOnly bool
	timeout  time.Duration
}

// RoundTrip implements [http.RoundTripper].
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.readOnly && !onlyReads(request) {
		closeBody(request)
		return nil, ErrReadOnly
	}
	if check, has := request.Context().Value(writeCheckKey{}).(func() error); has && !onlyReads(request) {
		if err := check(); err != nil {
			closeBody(request)
			return nil, err
		}
	}
	if request.Header.Get("Upgrade") != "" {
		return withoutHTTP2(t.next).RoundTrip(request)
	}
	if query := request.URL.Query(); query.Get("watch") == "true" || query.Get("follow") == "true" {
		return t.next.RoundTrip(request)
	}
	ctx, cancel := context.WithTimeout(request.Context(), t.timeout)
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = cancelOnClose{response.Body, cancel}
	return response, nil
}

type writeCheckKey struct{}

// WithWriteCheck has every write under ctx call check first, and fail unsent with its error.
func WithWriteCheck(ctx context.Context, check func() error) context.Context {
	return context.WithValue(ctx, writeCheckKey{}, check)
}

func closeBody(request *http.Request) {
	if request.Body != nil {
		_ = request.Body.Close()
	}
}

// withoutHTTP2 is a transport for one upgrade, which only HTTP/1.1 can make.
func withoutHTTP2(next http.RoundTripper) http.RoundTripper {
	switch next := next.(type) {
	case *http.Transport:
		plain := next.Clone()
		plain.Protocols, plain.TLSNextProto = new(http.Protocols), nil
		plain.Protocols.SetHTTP1(true)
		plain.DisableKeepAlives = true
		if plain.TLSClientConfig != nil {
			plain.TLSClientConfig.NextProtos = nil
		}
		return plain
	case utilnet.RoundTripperWrapper:
		// Credentials are added above this transport, so the wrappers below it can be left out.
		return withoutHTTP2(next.WrappedRoundTripper())
	default:
		return next
	}
}

func onlyReads(request *http.Request) bool {
	if tunnelPath.MatchString(request.URL.Path) {
		return false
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
