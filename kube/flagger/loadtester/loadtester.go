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
	// proxyPatience is how long the pod proxy has before port-forward is tried. A
	// firewall between the API server and the pods gives no answer at all.
	proxyPatience = 2 * time.Second
	closedReply   = "Forbidden"
)

// SetOpen opens or closes a Canary's flag on one loadtester pod, and reads it back.
func SetOpen(ctx context.Context, c *kube.Cluster, pod kube.PodPort, canary model.Ref, flag flagger.Flag, open bool) error {
	// The way in is found with a question. A change that was given up on could still land, after a later one.
	call, _, err := reach(ctx, c, pod, canary, flag)
	if err != nil {
		return err
	}
	path := flag.Close()
	if open {
		path = flag.Open()
	}
	if _, err := call.ask(ctx, path); err != nil {
		return err
	}
	isOpen, err := call.ask(ctx, flag.Check())
	if err == nil && isOpen != open {
		return fmt.Errorf("pod %s took %s but did not change its gate", pod.Pod, path)
	}
	return err
}

// IsOpen asks one loadtester pod whether a Canary's flag is open.
func IsOpen(ctx context.Context, c *kube.Cluster, pod kube.PodPort, canary model.Ref, flag flagger.Flag) (bool, error) {
	_, open, err := reach(ctx, c, pod, canary, flag)
	return open, err
}

// reach reads a flag through the pod proxy, or by port-forward where the proxy is
// forbidden or cannot reach pods, and returns the way that worked.
func reach(ctx context.Context, c *kube.Cluster, pod kube.PodPort, canary model.Ref, flag flagger.Flag) (loadtesterCall, bool, error) {
	proxied := loadtesterCall{cluster: c, pod: pod, canary: canary}
	brief, cancel := context.WithTimeout(ctx, proxyPatience)
	defer cancel()
	open, proxyErr := proxied.ask(brief, flag.Check())
	if proxyErr == nil || apierrors.IsNotFound(proxyErr) || errors.Is(proxyErr, kube.ErrReadOnly) || ctx.Err() != nil {
		return proxied, open, proxyErr
	}
	slow := brief.Err() != nil

	forwarded := proxied
	forwarded.byPortForward = true
	open, err := forwarded.ask(ctx, flag.Check())
	switch {
	case err == nil:
		return forwarded, open, nil
	case slow:
		open, err = proxied.ask(ctx, flag.Check())
		return proxied, open, err
	default:
		return proxied, false, fmt.Errorf("%w (and by the pod proxy: %s)", err, kube.ErrorMessage(errors.Unwrap(proxyErr)))
	}
}

// loadtesterCall is one way to one loadtester pod, about one Canary.
type loadtesterCall struct {
	cluster       *kube.Cluster
	pod           kube.PodPort
	canary        model.Ref
	byPortForward bool
}

// ask sends the Canary's name and nothing else: metadata can be run.
func (l loadtesterCall) ask(ctx context.Context, path flagger.LoadtesterPath) (yes bool, err error) {
	payload, err := json.Marshal(struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	}{l.canary.Name, l.canary.Namespace})
	if err != nil {
		return false, err
	}
	send := l.proxy
	if l.byPortForward {
		send = l.forward
	}
	if yes, err = send(ctx, string(path), payload); err != nil {
		return false, fmt.Errorf("call %s on pod %s/%s: %w", path, l.pod.Namespace, l.pod.Pod, err)
	}
	return yes, nil
}

func (l loadtesterCall) proxy(ctx context.Context, path string, payload []byte) (bool, error) {
	err := l.cluster.Typed.CoreV1().RESTClient().Post().
		Namespace(l.pod.Namespace).Resource("pods").Name(fmt.Sprintf("%s:%d", l.pod.Pod, l.pod.Port)).
		SubResource("proxy").Suffix(path).
		SetHeader("Content-Type", runtime.ContentTypeJSON).Body(payload).Do(ctx).Error()
	// The API server says 403 too, but never in this one word.
	reply, fromPod := apierrors.StatusCause(err, metav1.CauseTypeUnexpectedServerResponse)
	if fromPod && apierrors.IsForbidden(err) && reply.Message == closedReply {
		return false, nil
	}
	return err == nil, err
}

func (l loadtesterCall) forward(ctx context.Context, path string, payload []byte) (bool, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+l.pod.Pod+path, bytes.NewReader(payload))
	if err != nil {
		return false, err
	}
	request.Header.Set("Content-Type", runtime.ContentTypeJSON)
	switch status, body, err := l.cluster.PortForward(ctx, l.pod, request); {
	case err != nil:
		return false, fmt.Errorf("port-forward: %w", err)
	case status == http.StatusOK, status == http.StatusAccepted:
		return true, nil
	case status == http.StatusForbidden && string(bytes.TrimSpace(body)) == closedReply:
		return false, nil
	default:
		return false, fmt.Errorf("it answered with status %d", status)
	}
}
