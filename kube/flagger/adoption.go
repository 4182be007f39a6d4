package flagger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// Adoption projects what Flagger writes when it takes a Deployment over.
type Adoption struct {
	Canary *Canary
	Target *appsv1.Deployment
	// Label is the one pod label by which Flagger tells the two sides apart.
	Label          string
	selectorLabels []string
}

// Adopt fails if the target has none of the labels that Flagger can select by.
// controller may be nil, and Flagger's defaults then apply.
func Adopt(canary *Canary, target *appsv1.Deployment, controller *model.Controller) (*Adoption, error) {
	a := &Adoption{Canary: canary, Target: target, selectorLabels: strings.Split(decode.DefaultSelectorLabels, ",")}
	if controller != nil {
		a.selectorLabels = controller.SelectorLabels
	}
	for _, label := range a.selectorLabels {
		if _, has := ptr.Deref(target.Spec.Selector, metav1.LabelSelector{}).MatchLabels[label]; has {
			a.Label = label
			return a, nil
		}
	}
	return nil, fmt.Errorf("the selector of Deployment %s has none of the labels %s", target.Name, strings.Join(a.selectorLabels, ", "))
}

// Selector picks the primary's pods.
func (a *Adoption) Selector() model.Labels {
	return model.Labels{a.Label: a.Target.Spec.Selector.MatchLabels[a.Label] + PrimarySuffix}
}

// Replicas is the size at which the primary starts.
func (a *Adoption) Replicas() int32 { return max(1, ptr.Deref(a.Target.Spec.Replicas, 1)) }

// Primary is the Deployment that serves in the target's place.
func (a *Adoption) Primary() *appsv1.Deployment {
	spec := a.Target.Spec.DeepCopy()
	spec.Paused, spec.Replicas = false, new(a.Replicas())
	spec.Selector = &metav1.LabelSelector{MatchLabels: a.Selector()}
	spec.Template.ObjectMeta = metav1.ObjectMeta{
		Labels: withoutFlux(spec.Template.Labels), Annotations: withoutFlux(spec.Template.Annotations),
	}
	maps.Copy(spec.Template.Labels, a.Selector())
	for _, selector := range spreadSelectors(&spec.Template.Spec) {
		rename(selector, a.Target.Name, a.Canary.Primary().Name, func(label string) bool { return slices.Contains(a.selectorLabels, label) })
	}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: a.Target.Namespace, Name: a.Canary.Primary().Name, Labels: a.Selector()},
		Spec:       *spec,
	}
}

// PrimaryService is the Service that the router sends stable traffic to.
func (a *Adoption) PrimaryService() *corev1.Service {
	ref := a.Canary.Service(PrimarySuffix)
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name, Labels: map[string]string{a.Label: ref.Name}},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Selector: a.Selector(), Ports: a.Ports()},
	}
	if a.Canary.Spec.Service.Headless {
		service.Spec.ClusterIP = corev1.ClusterIPNone
	}
	return service
}

// Ports is the whole port list that Flagger gives each of its Services.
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
	for _, container := range a.Target.Spec.Template.Spec.Containers {
		if !spec.PortDiscovery || container.Name == "istio-proxy" || container.Name == "envoy" {
			continue
		}
		for i, port := range container.Ports {
			number := intstr.FromInt32(port.ContainerPort)
			if main.TargetPort != number && main.TargetPort != intstr.FromString(port.Name) {
				ports = append(ports, corev1.ServicePort{
					Name:     cmp.Or(port.Name, fmt.Sprintf("tcp-%s-%d", container.Name, i)),
					Protocol: corev1.ProtocolTCP, Port: port.ContainerPort, TargetPort: number,
				})
			}
		}
	}
	return ports
}

// Configs names the ConfigMaps and Secrets that the target's pods use.
func (a *Adoption) Configs() []string {
	var names []string
	for _, config := range ConfigsOf(&a.Target.Spec.Template.Spec) {
		names = append(names, config.String())
	}
	slices.Sort(names)
	return slices.Compact(names)
}
