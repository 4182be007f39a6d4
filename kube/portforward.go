package kube

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// maxForwardedReply is far more than a gate's answer or an API status needs.
const maxForwardedReply = 64 << 10

// PortForward sends one HTTP request to a pod by port-forward. It opens no local port.
func (c *Cluster) PortForward(ctx context.Context, pod PodPort, request *http.Request) (status int, body []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	conn, err := c.tunnel(ctx, pod)
	if err != nil {
		return 0, nil, err
	}
	connection, err := spdy.NewClientConnection(conn)
	if err != nil {
		return 0, nil, err
	}
	defer connection.Close()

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
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(stream, maxForwardedReply)), request)
	if err != nil {
		return 0, nil, fmt.Errorf("port %d gave no answer: %w", pod.Port, err)
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

// tunnel upgrades a request on the ordinary client, so that read-only mode and the
// kubeconfig's proxy apply to it. The connection lasts until ctx ends.
func (c *Cluster) tunnel(ctx context.Context, pod PodPort) (net.Conn, error) {
	client, is := c.Typed.CoreV1().RESTClient().(*rest.RESTClient)
	if !is {
		return nil, errors.ErrUnsupported
	}
	address := client.Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Pod).SubResource("portforward").URL()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set(httpstream.HeaderConnection, httpstream.HeaderUpgrade)
	request.Header.Set(httpstream.HeaderUpgrade, spdy.HeaderSpdy31)
	request.Header.Set(httpstream.HeaderProtocolVersion, "portforward.k8s.io")
	response, err := client.Client.Do(request)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = response.Body.Close() })
	upgraded, is := response.Body.(io.ReadWriter)
	if !is || response.StatusCode != http.StatusSwitchingProtocols {
		return nil, refusalIn(response)
	}
	// The streams need a net.Conn, which net/http does not hand back.
	near, far := net.Pipe()
	pump := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		_ = far.Close()
	}
	go pump(upgraded, far)
	go pump(far, upgraded)
	return near, nil
}

func refusalIn(response *http.Response) error {
	var status metav1.Status
	if json.NewDecoder(io.LimitReader(response.Body, maxForwardedReply)).Decode(&status) != nil || status.Message == "" {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	return &apierrors.StatusError{ErrStatus: status}
}
