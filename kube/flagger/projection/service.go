package projection

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/flagger"
)

// ServiceAnnotations are those that Flagger gives every Service it writes, so that Flux leaves it alone.
func ServiceAnnotations() map[string]string {
	return map[string]string{"kustomize.toolkit.fluxcd.io/reconcile": "disabled", "helm.toolkit.fluxcd.io/driftDetection": "disabled"}
}

// PrimaryService is the Service that the router sends stable traffic to.
func (a *Adoption) PrimaryService() *corev1.Service {
	ref, spec := a.Canary.Service(flagger.PrimarySuffix), a.Canary.Spec.Service
	metadata := a.serviceMetadata(spec.Primary, ref.Name)
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name, Labels: metadata.Labels, Annotations: metadata.Annotations},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Selector: a.Selector(), Ports: a.Ports()},
	}
	if spec.Headless && !a.olderThan(headlessSince) {
		service.Spec.ClusterIP = corev1.ClusterIPNone
	}
	if spec.TrafficDistribution != "" && !a.olderThan(trafficDistributionSince) {
		service.Spec.TrafficDistribution = &spec.TrafficDistribution
	}
	return service
}

// serviceMetadata is the metadata that Flagger makes of what the Canary asks for one Service.
func (a *Adoption) serviceMetadata(requested *flagger.Metadata, service string) flagger.Metadata {
	own := ptr.Deref(requested, flagger.Metadata{})
	return flagger.Metadata{Labels: labels.Merge(own.Labels, labels.Set{a.Label: service}), Annotations: labels.Merge(own.Annotations, ServiceAnnotations())}
}

// Ports is the whole port list that Flagger gives each of its Services. The Canary's
// own port comes first.
func (a *Adoption) Ports() []corev1.ServicePort {
	spec := a.Canary.Spec.Service
	main := corev1.ServicePort{
		Name: cmp.Or(spec.PortName, "http"), Protocol: corev1.ProtocolTCP, Port: spec.Port,
		TargetPort: cmp.Or(spec.TargetPort, intstr.FromInt32(spec.Port)),
	}
	if spec.AppProtocol != "" {
		main.AppProtocol = &spec.AppProtocol
	}
	ports := []corev1.ServicePort{main}
	if !spec.PortDiscovery {
		return ports
	}
	discovered := a.discoverPorts(main.TargetPort)
	for _, name := range slices.Sorted(maps.Keys(discovered)) {
		number := discovered[name]
		ports = append(ports, corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: number, TargetPort: intstr.FromInt32(number)})
	}
	return ports
}

// discoverPorts is keyed by name, as in Flagger, so a later port replaces one with the same name.
func (a *Adoption) discoverPorts(except intstr.IntOrString) map[string]int32 {
	ports := map[string]int32{}
	for _, container := range a.Target.Spec.Template.Spec.Containers {
		if container.Name == "istio-proxy" || container.Name == "envoy" {
			continue
		}
		for i, port := range container.Ports {
			if except != intstr.FromInt32(port.ContainerPort) && except != intstr.FromString(port.Name) {
				ports[cmp.Or(port.Name, fmt.Sprintf("tcp-%s-%d", container.Name, i))] = port.ContainerPort
			}
		}
	}
	return ports
}
