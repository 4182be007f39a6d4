package loadtester_test

import (
	"bufio"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/flagger/loadtester"
	"github.com/signalbox-console/signalbox/model"
)

// forwardedGate is a loadtester that only port-forward reaches.
type forwardedGate struct{ open atomic.Bool }

func (g *forwardedGate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{"portforward.k8s.io"}); err != nil {
		return
	}
	<-spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		if stream.Headers().Get(corev1.StreamType) == corev1.StreamTypeData {
			go func() {
				<-replied
				g.answer(stream)
			}()
		}
		return nil
	}).CloseChan()
}

func (g *forwardedGate) answer(stream io.ReadWriteCloser) {
	defer stream.Close()
	request, err := http.ReadRequest(bufio.NewReader(stream))
	switch {
	case err != nil:
	case request.URL.Path != "/gate/check":
		g.open.Store(request.URL.Path == "/gate/open")
		fmt.Fprint(stream, "HTTP/1.1 202 Accepted\r\n\r\n")
	case g.open.Load():
		fmt.Fprint(stream, "HTTP/1.1 200 OK\r\n\r\nApproved")
	default:
		fmt.Fprint(stream, "HTTP/1.1 403 Forbidden\r\n\r\nForbidden")
	}
}

func refusing(code int, reason string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": %d, "reason": %q, "message": "it is %[2]s"}`, code, reason)
	}
}

func TestPortForwardIsUsedWhenThePodProxyFails(t *testing.T) {
	forbidden := refusing(http.StatusForbidden, "Forbidden")
	silent := func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}
	works := func(err error) bool { return err == nil }
	for name, tc := range map[string]struct {
		proxy, forward http.HandlerFunc
		readOnly       bool
		want           func(error) bool
	}{
		"forbidden":   {proxy: forbidden, want: works},
		"unreachable": {proxy: refusing(http.StatusServiceUnavailable, "ServiceUnavailable"), want: works},
		"silent":      {proxy: silent, want: works},
		"read-only":   {proxy: forbidden, readOnly: true, want: func(err error) bool { return errors.Is(err, kube.ErrReadOnly) }},
		"gone":        {proxy: forbidden, forward: refusing(http.StatusNotFound, "NotFound"), want: apierrors.IsNotFound},
		"neither": {proxy: forbidden, forward: forbidden, want: func(err error) bool {
			return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "port-forward") && strings.Contains(err.Error(), "pod proxy")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			gate, mux := &forwardedGate{}, http.NewServeMux()
			if tc.forward == nil {
				tc.forward = gate.ServeHTTP
			}
			mux.Handle("/api/v1/namespaces/test/pods/lt:8080/proxy/", tc.proxy)
			mux.Handle("/api/v1/namespaces/test/pods/lt/portforward", tc.forward)
			server := httptest.NewUnstartedServer(mux)
			server.EnableHTTP2 = true
			server.StartTLS()
			defer server.Close()
			config := &rest.Config{Host: server.URL}
			config.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
			cluster, err := kube.New(config, kube.Identity{ReadOnly: tc.readOnly}, nil)
			if err != nil {
				t.Fatal(err)
			}
			err = loadtester.SetOpen(t.Context(), cluster, kube.PodPort{Namespace: "test", Pod: "lt", Port: 8080}, model.Ref{Kind: model.KindCanary, Namespace: "shop", Name: "cart"}, flagger.FlagOf(model.GateRollout), true)
			if !tc.want(err) || gate.open.Load() != (err == nil) {
				t.Errorf("got %v; gate open: %t", err, gate.open.Load())
			}
		})
	}
}
