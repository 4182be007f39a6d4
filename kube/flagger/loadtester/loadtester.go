// Package loadtester reads and sets the gates that Flagger's loadtester keeps in memory.
package loadtester

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

const (
	// proxyTimeout is how long the pod proxy has before port-forward is tried. A
	// firewall between the API server and the pods gives no answer at all.
	proxyTimeout = 2 * time.Second
	// closedBody comes with a 403 from a closed gate.
	closedBody = "Forbidden"
)

// SetOpen opens or closes a Canary's gate on one loadtester pod, and reads it back.
func SetOpen(ctx context.Context, c *kube.Cluster, pod kube.PodPort, canary model.Ref, flag flagger.Flag, open bool) error {
	// Choose proxy or port-forward with a read: a write that timed out on one could land after its retry on the other.
	gates, _, err := connect(ctx, c, pod, canary, flag)
	if err != nil {
		return err
	}
	path := flag.Close()
	if open {
		path = flag.Open()
	}
	if _, err := gates.post(ctx, path); err != nil {
		return err
	}
	isOpen, err := gates.post(ctx, flag.Check())
	if err == nil && isOpen != open {
		return fmt.Errorf("pod %s accepted %s but did not change its gate", pod.Pod, path)
	}
	return err
}

// IsOpen asks one loadtester pod whether a Canary's gate is open.
func IsOpen(ctx context.Context, c *kube.Cluster, pod kube.PodPort, canary model.Ref, flag flagger.Flag) (bool, error) {
	_, open, err := connect(ctx, c, pod, canary, flag)
	return open, err
}

// connect reads a gate through the pod proxy, or by port-forward where the proxy is
// forbidden or cannot reach pods, and returns a client for the one that worked.
func connect(ctx context.Context, c *kube.Cluster, pod kube.PodPort, canary model.Ref, flag flagger.Flag) (client, bool, error) {
	proxied := client{cluster: c, pod: pod, canary: canary}
	proxyCtx, cancel := context.WithTimeout(ctx, proxyTimeout)
	defer cancel()
	open, proxyErr := proxied.post(proxyCtx, flag.Check())
	if proxyErr == nil || apierrors.IsNotFound(proxyErr) || errors.Is(proxyErr, kube.ErrReadOnly) || ctx.Err() != nil {
		return proxied, open, proxyErr
	}
	proxyTimedOut := proxyCtx.Err() != nil

	forwarded := proxied
	forwarded.byPortForward = true
	open, err := forwarded.post(ctx, flag.Check())
	switch {
	case err == nil:
		return forwarded, open, nil
	case proxyTimedOut:
		open, err = proxied.post(ctx, flag.Check())
		return proxied, open, err
	default:
		return proxied, false, fmt.Errorf("%w (and by the pod proxy: %s)", err, kube.ErrorMessage(errors.Unwrap(proxyErr)))
	}
}

// client calls one loadtester pod about one Canary.
type client struct {
	cluster       *kube.Cluster
	pod           kube.PodPort
	canary        model.Ref
	byPortForward bool
}

// post reports whether the loadtester answered with success. It sends only the Canary's
// name, because the loadtester runs commands that it finds in a payload's metadata.
func (c client) post(ctx context.Context, path flagger.LoadtesterPath) (ok bool, err error) {
	payload, err := json.Marshal(struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	}{c.canary.Name, c.canary.Namespace})
	if err != nil {
		return false, err
	}
	send := c.proxy
	if c.byPortForward {
		send = c.forward
	}
	if ok, err = send(ctx, string(path), payload); err != nil {
		return false, fmt.Errorf("call %s on pod %s/%s: %w", path, c.pod.Namespace, c.pod.Pod, err)
	}
	return ok, nil
}

func (c client) proxy(ctx context.Context, path string, payload []byte) (bool, error) {
	err := c.cluster.Typed.CoreV1().RESTClient().Post().
		Namespace(c.pod.Namespace).Resource("pods").Name(fmt.Sprintf("%s:%d", c.pod.Pod, c.pod.Port)).
		SubResource("proxy").Suffix(path).
		SetHeader("Content-Type", runtime.ContentTypeJSON).Body(payload).Do(ctx).Error()
	// The API server answers 403 too, but never with this body.
	reply, fromPod := apierrors.StatusCause(err, metav1.CauseTypeUnexpectedServerResponse)
	if fromPod && apierrors.IsForbidden(err) && reply.Message == closedBody {
		return false, nil
	}
	return err == nil, err
}

func (c client) forward(ctx context.Context, path string, payload []byte) (bool, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+c.pod.Pod+path, bytes.NewReader(payload))
	if err != nil {
		return false, err
	}
	request.Header.Set("Content-Type", runtime.ContentTypeJSON)
	status, body, err := c.cluster.PortForward(ctx, c.pod, request)
	switch {
	case err != nil:
		return false, fmt.Errorf("port-forward: %w", err)
	case status == http.StatusOK, status == http.StatusAccepted:
		return true, nil
	case status == http.StatusForbidden && string(bytes.TrimSpace(body)) == closedBody:
		return false, nil
	default:
		return false, fmt.Errorf("it answered with status %d", status)
	}
}
