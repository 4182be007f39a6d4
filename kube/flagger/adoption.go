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
	Label      string
	controller *model.Controller
}

// Adopt fails if the target has none of the labels that Flagger can select by.
// controller may be nil, and Flagger's defaults then apply.
func Adopt(canary *Canary, target *appsv1.Deployment, controller *model.Controller) (*Adoption, error) {
	if controller == nil {
		controller = &model.Controller{SelectorLabels: strings.Split(decode.DefaultSelectorLabels, ",")}
	}
	a := &Adoption{Canary: canary, Target: target, controller: controller}
	for _, label := range a.controller.SelectorLabels {
		if _, has := ptr.Deref(target.Spec.Selector, metav1.LabelSelector{}).MatchLabels[label]; has {
			a.Label = label
			return a, nil
		}
	}
	return nil, fmt.Errorf("the selector of Deployment %s has none of the labels %s", target.Name, strings.Join(a.controller.SelectorLabels, ", "))
}

// Selector picks the primary's pods.
func (a *Adoption) Selector() model.Labels {
	return model.Labels{a.Label: a.Target.Spec.Selector.MatchLabels[a.Label] + PrimarySuffix}
}

// Primary is the Deployment that serves in the target's place. copied lists, by
// [Config.String], the configs that have a primary copy for it to use.
func (a *Adoption) Primary(replicas int32, copied []string) *appsv1.Deployment {
	spec := a.Target.Spec.DeepCopy()
	spec.Paused, spec.Replicas = false, &replicas
	for _, config := range ConfigsOf(&spec.Template.Spec) {
		if slices.Contains(copied, config.String()) {
			*config.Name += PrimarySuffix
		}
	}
	spec.Selector = &metav1.LabelSelector{MatchLabels: a.Selector()}
	spec.Template.ObjectMeta = metav1.ObjectMeta{
		Labels: withoutFlux(spec.Template.Labels), Annotations: withoutFlux(spec.Template.Annotations),
	}
	maps.Copy(spec.Template.Labels, a.Selector())
	for _, selector := range spreadSelectors(&spec.Template.Spec) {
		rename(selector, a.Target.Name, a.Canary.Primary().Name, func(label string) bool { return slices.Contains(a.controller.SelectorLabels, label) })
	}
	primary := &appsv1.Deployment{Spec: *spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: a.Target.Namespace, Name: a.Canary.Primary().Name,
		Labels: a.CopiedLabels(a.Target.Labels), Annotations: withoutFlux(a.Target.Annotations),
	}}
	maps.Copy(primary.Labels, a.Selector())
	return primary
}

// PrimaryService is the Service that the router sends stable traffic to.
func (a *Adoption) PrimaryService() *corev1.Service {
	ref := a.Canary.Service(PrimarySuffix)
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name, Labels: map[string]string{a.Label: ref.Name}, Annotations: ServiceMarks()},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Selector: a.Selector(), Ports: a.Ports()},
	}
	if a.Canary.Spec.Service.Headless {
		service.Spec.ClusterIP = corev1.ClusterIPNone
	}
	return service
}

// ServiceMarks are the annotations that Flagger gives every Service it writes, to keep Flux off it.
func ServiceMarks() map[string]string {
	return map[string]string{"kustomize.toolkit.fluxcd.io/reconcile": "disabled", "helm.toolkit.fluxcd.io/driftDetection": "disabled"}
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

// Configs lists, once each, the ConfigMaps and Secrets that Flagger would look at.
func (a *Adoption) Configs() []Config {
	if a.controller.IgnoresConfigs {
		return nil
	}
	configs := ConfigsOf(&a.Target.Spec.Template.Spec)
	slices.SortFunc(configs, func(a, b Config) int { return strings.Compare(a.String(), b.String()) })
	return slices.CompactFunc(configs, func(a, b Config) bool { return a.String() == b.String() })
}

// CopiedLabels are those of an object's labels that Flagger gives its copy.
func (a *Adoption) CopiedLabels(labels map[string]string) map[string]string {
	copied := withoutFlux(labels)
	maps.DeleteFunc(copied, func(key, _ string) bool {
		return !slices.ContainsFunc(a.controller.CopiedLabels, func(prefix string) bool {
			return prefix == "*" || (prefix != "" && strings.HasPrefix(key, prefix))
		})
	})
	return copied
}
