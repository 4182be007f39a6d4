package kube_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
)

// handlerTransport answers requests without a socket.
type handlerTransport http.HandlerFunc

func (h handlerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h(recorder, request)
	return recorder.Result(), nil
}

func connect(t *testing.T, identity kube.Identity, handler http.HandlerFunc) *kube.Cluster {
	t.Helper()
	cluster, err := kube.New(&rest.Config{Host: "http://cluster.invalid", Transport: handlerTransport(handler)}, identity, decode.Builtins())
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func equal[T any](t testing.TB, what string, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
