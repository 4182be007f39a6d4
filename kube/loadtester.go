package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

const (
	// proxyPatience is how long the pod proxy has before port-forward is tried. A
	// firewall between the API server and the pods gives no answer at all.
	proxyPatience = 2 * time.Second
	closedReply   = "Forbidden"
)

// PodPort is a port of one pod.
type PodPort struct {
	Namespace, Pod string
	Port           int
}

// PodsBehind lists the ready pods behind a port of a Service.
func (c *Cluster) PodsBehind(ctx context.Context, ref model.Ref, port int) ([]PodPort, error) {
	service, err := Find[*model.Service](ctx, c, ref)
	if err != nil || service == nil {
		return nil, err
	}
	servicePort, exists := service.Port(strconv.Itoa(port))
	if !exists {
		return nil, nil
	}
	parts, err := FindAll[*model.EndpointSlice](ctx, c, ref.Beside(model.KindEndpointSlice, model.EndpointsOf(ref.Name)))
	if err != nil {
		return nil, err
	}
	var pods []PodPort
	for _, part := range parts {
		for _, endpoint := range part.Endpoints {
			pod := PodPort{Namespace: ref.Namespace, Pod: endpoint.Name, Port: part.Ports[servicePort.Name]}
			if endpoint.IsPod && endpoint.Ready && pod.Port != 0 && !slices.Contains(pods, pod) {
				pods = append(pods, pod)
			}
		}
	}
	slices.SortFunc(pods, func(a, b PodPort) int { return strings.Compare(a.Pod, b.Pod) })
	return pods, nil
}

// SetFlag opens or closes a Canary's flag on one loadtester pod, and reads it back.
func (c *Cluster) SetFlag(ctx context.Context, pod PodPort, canary model.Ref, flag flagger.Flag, open bool) error {
	// The way in is found with a question. A change that was given up on could still land, after a later one.
	call, _, err := c.reach(ctx, pod, canary, flag)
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

// ReadFlag asks one loadtester pod whether a Canary's flag is open.
func (c *Cluster) ReadFlag(ctx context.Context, pod PodPort, canary model.Ref, flag flagger.Flag) (bool, error) {
	_, open, err := c.reach(ctx, pod, canary, flag)
	return open, err
}

// reach reads a flag through the pod proxy, or by port-forward where the proxy is
// forbidden or cannot reach pods, and returns the way that worked.
func (c *Cluster) reach(ctx context.Context, pod PodPort, canary model.Ref, flag flagger.Flag) (loadtesterCall, bool, error) {
	proxied := loadtesterCall{cluster: c, pod: pod, canary: canary}
	brief, cancel := context.WithTimeout(ctx, proxyPatience)
	defer cancel()
	open, proxyErr := proxied.ask(brief, flag.Check())
	if proxyErr == nil || apierrors.IsNotFound(proxyErr) || errors.Is(proxyErr, ErrReadOnly) || ctx.Err() != nil {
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
		return proxied, false, fmt.Errorf("%w (and by the pod proxy: %s)", err, rootCause(errors.Unwrap(proxyErr)))
	}
}

// loadtesterCall is one way to one loadtester pod, about one Canary.
type loadtesterCall struct {
	cluster       *Cluster
	pod           PodPort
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
	switch status, body, err := l.cluster.forward(ctx, l.pod, request); {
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
