package kube

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// maxForwardedResponse is far more than a gate's answer needs.
const maxForwardedResponse = 64 << 10

// PortForward sends one HTTP request to a pod by port-forward. It opens no local port.
func (c *Cluster) PortForward(ctx context.Context, pod PodPort, request *http.Request) (status int, body []byte, err error) {
	return c.portForward(ctx, pod, request, maxForwardedResponse)
}

func (c *Cluster) portForward(ctx context.Context, pod PodPort, request *http.Request, limit int64) (status int, body []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	closeConnection := func(connection httpstream.Connection) { _ = connection.Close() }
	connection, err := interruptible(ctx, func() (httpstream.Connection, error) { return c.dialPod(ctx, pod) }, closeConnection)
	if err != nil {
		return 0, nil, err
	}
	context.AfterFunc(ctx, func() { closeConnection(connection) })

	// The kubelet forwards nothing until it has both streams of a pair.
	var stream httpstream.Stream
	for _, kind := range []string{corev1.StreamTypeError, corev1.StreamTypeData} {
		header := http.Header{}
		header.Set(corev1.StreamType, kind)
		header.Set(corev1.PortHeader, strconv.Itoa(pod.Port))
		header.Set(corev1.PortForwardRequestIDHeader, "0")
		if stream, err = connection.CreateStream(header); err != nil {
			return 0, nil, err
		}
	}
	if err := request.Write(stream); err != nil {
		return 0, nil, err
	}
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(stream, limit)), request)
	if err != nil {
		return 0, nil, fmt.Errorf("port %d gave no answer: %w", pod.Port, err)
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

// dialPod tries WebSocket and then SPDY, as kubectl does. Both go through [transport].
func (c *Cluster) dialPod(ctx context.Context, pod PodPort) (httpstream.Connection, error) {
	if c.config.Transport != nil {
		// The dialers would ignore it, and take the simulated server's name to the network.
		return nil, errors.ErrUnsupported
	}
	config := rest.CopyConfig(c.config)
	// The dialers take no context, though ctx may carry a write check. They also reduce
	// errors to text, though callers must tell a pod that is gone from a forbidden one.
	var lastErr error
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripperFunc(func(request *http.Request) (response *http.Response, _ error) {
			response, lastErr = withStatusError(next.RoundTrip(request.WithContext(ctx)))
			return response, lastErr
		})
	})
	address := c.Typed.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Pod).SubResource("portforward").URL()
	overWebSocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, config)
	if err != nil {
		return nil, err
	}
	upgrading, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return nil, err
	}
	overSPDY := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: upgrading}, http.MethodPost, address)
	connection, _, err := portforward.NewFallbackDialerForStreaming(overWebSocket, overSPDY, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	}).Dial(portforward.PortForwardProtocolV1Name)
	return connection, cmp.Or(lastErr, err)
}

// withStatusError turns an error response into an API error.
func withStatusError(response *http.Response, err error) (*http.Response, error) {
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	defer response.Body.Close()
	var status metav1.Status
	if json.NewDecoder(io.LimitReader(response.Body, maxForwardedResponse)).Decode(&status) != nil || status.Message == "" {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	return nil, &apierrors.StatusError{ErrStatus: status}
}

type roundTripperFunc func(*http.Request) (*http.Response, error)

func (f roundTripperFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }
