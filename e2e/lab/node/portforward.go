package node

import (
	"context"
	"io"
	"net"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// servePortForward joins each data stream to a port of the pod. It reports no errors on the error
// stream: a port that is not open shows as a data stream that ends.
func (n *Node) servePortForward(w http.ResponseWriter, r *http.Request) {
	pod, err := n.lister.Pods(r.PathValue("namespace")).Get(r.PathValue("pod"))
	if err != nil || pod.Status.PodIP == "" {
		http.NotFound(w, r)
		return
	}
	if _, err := httpstream.Handshake(r, w, []string{"portforward.k8s.io"}); err != nil {
		return
	}
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			<-replied
			defer stream.Close()
			if header := stream.Headers(); header.Get(corev1.StreamType) == corev1.StreamTypeData {
				forward(r.Context(), stream, net.JoinHostPort(pod.Status.PodIP, header.Get(corev1.PortHeader)))
			}
		}()
		return nil
	})
	if connection != nil {
		defer connection.Close()
		<-connection.CloseChan()
	}
}

func forward(ctx context.Context, stream io.ReadWriter, address string) {
	port, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	defer port.Close()
	defer context.AfterFunc(ctx, func() { _ = port.Close() })()
	go func() { _, _ = io.Copy(port, stream) }()
	_, _ = io.Copy(stream, port)
}
