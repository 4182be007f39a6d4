package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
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
	path := flag.Close()
	if open {
		path = flag.Open()
	}
	if err := c.callLoadtester(ctx, pod, canary, path); err != nil {
		return err
	}
	isOpen, err := c.ReadFlag(ctx, pod, canary, flag)
	if err == nil && isOpen != open {
		return fmt.Errorf("pod %s took %s but did not change its gate", pod.Pod, path)
	}
	return err
}

// ReadFlag asks one loadtester pod whether a Canary's flag is open.
func (c *Cluster) ReadFlag(ctx context.Context, pod PodPort, canary model.Ref, flag flagger.Flag) (bool, error) {
	err := c.callLoadtester(ctx, pod, canary, flag.Check())
	// The API server says 403 too, but never in this one word.
	reply, fromPod := apierrors.StatusCause(err, metav1.CauseTypeUnexpectedServerResponse)
	if fromPod && apierrors.IsForbidden(err) && reply.Message == "Forbidden" {
		return false, nil
	}
	return err == nil, err
}

// callLoadtester sends the Canary's name and nothing else: metadata can be run.
func (c *Cluster) callLoadtester(ctx context.Context, pod PodPort, canary model.Ref, path flagger.LoadtesterPath) error {
	payload, err := json.Marshal(struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	}{canary.Name, canary.Namespace})
	if err != nil {
		return err
	}
	err = c.Typed.CoreV1().RESTClient().Post().
		Namespace(pod.Namespace).Resource("pods").Name(fmt.Sprintf("%s:%d", pod.Pod, pod.Port)).
		SubResource("proxy").Suffix(string(path)).
		SetHeader("Content-Type", runtime.ContentTypeJSON).Body(payload).Do(ctx).Error()
	if err != nil {
		return fmt.Errorf("call %s on pod %s/%s: %w", path, pod.Namespace, pod.Pod, err)
	}
	return nil
}
