package kube

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/signalbox-console/signalbox/model"
)

// PodPort is a port of one pod.
type PodPort struct {
	Namespace, Pod string
	Port           int
}

// ReadyPods lists the ready pods behind a port of a Service.
func (c *Cluster) ReadyPods(ctx context.Context, ref model.Ref, port int) ([]PodPort, error) {
	service, err := Find[*model.Service](ctx, c, ref)
	if err != nil || service == nil {
		return nil, err
	}
	servicePort, exists := service.Port(strconv.Itoa(port))
	if !exists {
		return nil, nil
	}
	endpointSlices, err := FindAll[*model.EndpointSlice](ctx, c, ref.QueryInNamespace(model.KindEndpointSlice, model.EndpointsOf(ref.Name)))
	if err != nil {
		return nil, err
	}
	var pods []PodPort
	for _, slice := range endpointSlices {
		for _, endpoint := range slice.Endpoints {
			pod := PodPort{Namespace: ref.Namespace, Pod: endpoint.Name, Port: slice.Ports[servicePort.Name]}
			if endpoint.IsPod && endpoint.Ready && pod.Port != 0 && !slices.Contains(pods, pod) {
				pods = append(pods, pod)
			}
		}
	}
	slices.SortFunc(pods, func(a, b PodPort) int { return strings.Compare(a.Pod, b.Pod) })
	return pods, nil
}
