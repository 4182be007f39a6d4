package demo

import (
	"cmp"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// selected returns the pods behind a Service, ready or not.
func (c *Cluster) selected(service *corev1.Service) []*corev1.Pod {
	selector := labels.ValidatedSetSelector(service.Spec.Selector)
	return c.pods.where(func(pod *corev1.Pod) bool {
		return pod.Namespace == service.Namespace && pod.Status.PodIP != "" && !selector.Empty() && selector.Matches(labels.Set(pod.Labels))
	})
}

// publishEndpoints keeps one EndpointSlice for each Service that has a selector.
func (c *Cluster) publishEndpoints(service *corev1.Service) {
	if len(service.Spec.Selector) == 0 {
		return
	}
	pods := c.selected(service)
	var endpoints []discoveryv1.Endpoint
	for _, pod := range pods {
		endpoints = append(endpoints, discoveryv1.Endpoint{
			Addresses: []string{pod.Status.PodIP},
			Conditions: discoveryv1.EndpointConditions{
				Ready: new(isReady(pod) || service.Spec.PublishNotReadyAddresses), Serving: new(isReady(pod)), Terminating: new(false),
			},
			TargetRef: &corev1.ObjectReference{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		})
	}
	var ports []discoveryv1.EndpointPort
	if len(pods) > 0 { // the real controller's placeholder slice has no ports either
		ports = endpointPorts(service, pods[0])
	}

	existing := c.slices.ownedBy(service)
	if len(existing) == 0 {
		meta := c.services.child(service, "", map[string]string{
			discoveryv1.LabelServiceName: service.Name, discoveryv1.LabelManagedBy: "endpointslice-controller.k8s.io",
		})
		meta.GenerateName = service.Name + "-"
		c.slices.create(byKubernetes, &discoveryv1.EndpointSlice{
			ObjectMeta: meta, AddressType: discoveryv1.AddressTypeIPv4, Endpoints: endpoints, Ports: ports,
		})
	} else if slice := existing[0]; !reflect.DeepEqual(slice.Endpoints, endpoints) || !reflect.DeepEqual(slice.Ports, ports) {
		c.slices.edit(byKubernetes, slice, func(s *discoveryv1.EndpointSlice) { s.Endpoints, s.Ports = endpoints, ports })
	}
}

func endpointPorts(service *corev1.Service, pod *corev1.Pod) (ports []discoveryv1.EndpointPort) {
	for _, port := range service.Spec.Ports {
		if number, ok := targetPort(port, pod); ok {
			ports = append(ports, discoveryv1.EndpointPort{Name: &port.Name, Port: &number, Protocol: new(cmp.Or(port.Protocol, corev1.ProtocolTCP))})
		}
	}
	return ports
}

func targetPort(port corev1.ServicePort, pod *corev1.Pod) (int32, bool) {
	if port.TargetPort.Type == intstr.Int {
		return cmp.Or(port.TargetPort.IntVal, port.Port), true
	}
	for _, container := range pod.Spec.Containers {
		for _, candidate := range container.Ports {
			if candidate.Name == port.TargetPort.StrVal {
				return candidate.ContainerPort, true
			}
		}
	}
	return 0, false
}
