package demo

import (
	"cmp"
	"maps"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// initialize creates or updates the objects that Flagger derives from a Canary, in Flagger 1.44's order, and reports whether
// the tick may go on to a release.
func (t *tick) initialize() bool {
	t.label = selectorLabel(t.target)
	if t.label == "" {
		t.warn("deployment %s spec.selector.matchLabels must contain one of [app name app.kubernetes.io/name]", t.targetID)
		return false
	}
	if t.cd.Status.Phase == "" {
		t.enter(Initializing)
	}
	t.syncService(t.cd.apex()+"-canary", labels.Set{t.label: t.target.Spec.Selector.MatchLabels[t.label]})
	t.syncService(t.cd.apex()+"-primary", t.primarySelector())
	if t.primary() == nil { // one that already exists is not checked
		t.createPrimary()
	}
	first := t.cd.Status.Phase == Initializing
	if first && !t.primaryReady() {
		return false
	}
	t.syncService(t.cd.apex(), t.primarySelector())
	if first {
		t.scaleTarget(0)
	}
	t.syncRouter()
	if first {
		t.enterWithRevision(Initialized)
		t.info("Initialization done! %s", t.canaryID)
	}
	return !first
}

func selectorLabel(d *appsv1.Deployment) string {
	if d.Spec.Selector == nil {
		return ""
	}
	for _, label := range []string{"app", "name", "app.kubernetes.io/name"} {
		if _, ok := d.Spec.Selector.MatchLabels[label]; ok {
			return label
		}
	}
	return ""
}

func (t *tick) primary() *appsv1.Deployment {
	return t.deployments.get(t.cd.Namespace, t.cd.primaryName())
}

func (t *tick) primarySelector() labels.Set {
	return labels.Set{t.label: t.target.Spec.Selector.MatchLabels[t.label] + "-primary"}
}

func (t *tick) primaryTemplate() corev1.PodTemplateSpec {
	template := t.target.Spec.Template
	template.Labels = labels.Merge(template.Labels, t.primarySelector())
	return template
}

func (t *tick) createPrimary() {
	spec := t.target.Spec
	spec.Replicas = new(max(1, replicas(spec.Replicas)))
	spec.Selector = &metav1.LabelSelector{MatchLabels: t.primarySelector()}
	spec.Template = t.primaryTemplate()
	t.deployments.create(byFlagger, &appsv1.Deployment{ObjectMeta: t.canaries.child(t.cd, t.cd.primaryName(), t.primarySelector()), Spec: spec})
}

// syncService creates a Service, or replaces the selector and the whole port list of one that exists.
func (t *tick) syncService(name string, selector map[string]string) {
	wanted := t.cd.Spec.Service
	ports := []corev1.ServicePort{{
		Name: cmp.Or(wanted.PortName, "http"), Protocol: corev1.ProtocolTCP, Port: wanted.Port,
		TargetPort: cmp.Or(wanted.TargetPort, intstr.FromInt32(wanted.Port)),
	}}
	existing := t.services.get(t.cd.Namespace, name)
	if existing == nil {
		t.services.create(byFlagger, &corev1.Service{
			ObjectMeta: t.canaries.child(t.cd, name, map[string]string{t.label: name}),
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Selector: selector, Ports: ports},
		})
		return
	}
	for _, port := range existing.Spec.Ports {
		if port.Name == ports[0].Name {
			ports[0].NodePort = port.NodePort
		}
	}
	if maps.Equal(existing.Spec.Selector, selector) && reflect.DeepEqual(existing.Spec.Ports, ports) {
		return
	}
	t.services.edit(byFlagger, existing, func(s *corev1.Service) {
		s.Spec.Selector, s.Spec.Ports = selector, ports
		metav1.SetMetaDataAnnotation(&s.ObjectMeta, "kustomize.toolkit.fluxcd.io/reconcile", "disabled")
		metav1.SetMetaDataAnnotation(&s.ObjectMeta, "helm.toolkit.fluxcd.io/driftDetection", "disabled")
	})
}
