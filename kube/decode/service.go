package decode

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/model"
)

// PinLabel is the label that Argo Rollouts adds to a selector, to pin a Service to one revision.
// It can remain there after the Rollout is deleted.
const PinLabel = "rollouts-pod-template-hash"

// PinnedForAnnotation names the Rollout that set the pin.
const PinnedForAnnotation = "argo-rollouts.argoproj.io/managed-by-rollouts"

func service(meta model.Meta, s *corev1.Service) model.Object {
	trimmed := &model.Service{
		Meta: meta, Selector: s.Spec.Selector, Headless: s.Spec.ClusterIP == corev1.ClusterIPNone,
		Internal:   s.Spec.Type != corev1.ServiceTypeNodePort && s.Spec.Type != corev1.ServiceTypeLoadBalancer,
		SelectorBy: Writers(s, "spec", "selector"), PortsBy: Writers(s, "spec", "ports"),
	}
	if s.Spec.Selector[PinLabel] != "" {
		trimmed.PinLabel = PinLabel
		trimmed.PinnedFor = meta.Sibling(model.KindRollout, s.Annotations[PinnedForAnnotation])
	}
	if s.Spec.Type == corev1.ServiceTypeExternalName {
		trimmed.ExternalName = s.Spec.ExternalName
	}
	for _, port := range s.Spec.Ports {
		trimmed.Ports = append(trimmed.Ports, model.ServicePort{
			Name: port.Name, Port: int(port.Port), Target: port.TargetPort.String(), NodePort: int(port.NodePort),
		})
	}
	return trimmed
}

func endpointSlice(meta model.Meta, s *discoveryv1.EndpointSlice) model.Object {
	meta.Labels = nil
	trimmed := &model.EndpointSlice{
		Meta: meta, Service: s.Labels[discoveryv1.LabelServiceName],
		Ports: make(map[string]int, len(s.Ports)), Endpoints: make([]model.Endpoint, 0, len(s.Endpoints)),
	}
	for _, port := range s.Ports {
		trimmed.Ports[ptr.Deref(port.Name, "")] = int(ptr.Deref(port.Port, 0))
	}
	for _, endpoint := range s.Endpoints {
		// Under publishNotReadyAddresses, ready is always true. An absent condition counts as healthy.
		conditions := endpoint.Conditions
		one := model.Endpoint{Ready: ptr.Deref(conditions.Ready, true) && ptr.Deref(conditions.Serving, true) && !ptr.Deref(conditions.Terminating, false)}
		switch {
		case endpoint.TargetRef != nil && endpoint.TargetRef.Kind == "Pod":
			one.Name, one.IsPod = endpoint.TargetRef.Name, true
		case len(endpoint.Addresses) > 0:
			one.Name = endpoint.Addresses[0]
		default:
			continue
		}
		trimmed.Endpoints = append(trimmed.Endpoints, one)
	}
	return trimmed
}
