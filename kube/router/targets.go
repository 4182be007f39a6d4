package router

import (
	"cmp"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// Targets lists the Services that a router object names as backends or mirrors, at any
// weight. It knows the kinds that a migration can meet, and gives nil for any other.
func Targets(object *unstructured.Unstructured) (targets []model.Target, err error) {
	switch object.GetKind() {
	case KindVirtualService.Short():
		targets, err = targetsOf(object, virtualServiceSpec.services)
	case KindHTTPRoute.Short():
		targets, err = targetsOf(object, httpRouteServices)
	case KindTraefikService.Short():
		targets, err = targetsOf(object, traefikSpec.services)
	case "IngressRoute":
		targets, err = targetsOf(object, ingressRouteSpec.services)
	case KindIngress.Short():
		targets, err = targetsOf(object, ingressServices)
	}
	return targets, err
}

// Mentions reports whether an object has one of the Services of its own namespace as a
// backend or a mirror. One that cannot be read may have.
func Mentions(object *unstructured.Unstructured, services ...string) bool {
	targets, err := Targets(object)
	return err != nil || slices.ContainsFunc(targets, func(t model.Target) bool {
		return t.Service.Namespace == object.GetNamespace() && slices.Contains(services, t.Service.Name)
	})
}

func targetsOf[Spec any](object *unstructured.Unstructured, services func(Spec, string) []model.Target) ([]model.Target, error) {
	var document decode.Document[Spec, decode.NoStatus]
	if err := decode.Into(object, &document); err != nil {
		return nil, err
	}
	return services(document.Spec, document.Namespace), nil
}

func (s virtualServiceSpec) services(namespace string) (targets []model.Target) {
	for _, route := range slices.Concat(s.HTTP, s.TLS, s.TCP) {
		targets = append(targets, route.targets(namespace)...)
	}
	return targets
}

func httpRouteServices(spec gatewayRouteSpec[httpMatch], namespace string) (targets []model.Target) {
	add := func(ref gatewayRef, mirror bool) {
		if ref.Group == "" && cmp.Or(ref.Kind, "Service") == "Service" {
			targets = append(targets, model.Target{
				Service: service(cmp.Or(ref.Namespace, namespace), ref.Name), Port: port(ref.Port),
				Weight: float64(ptr.Deref(ref.Weight, 1)), Mirror: mirror,
			})
		}
	}
	for _, rule := range spec.Rules {
		for _, ref := range rule.BackendRefs {
			add(ref, false)
		}
		for _, filter := range rule.Filters {
			if filter.RequestMirror != nil {
				add(filter.RequestMirror.BackendRef, true)
			}
		}
	}
	return targets
}

func (s traefikSpec) services(namespace string) (targets []model.Target) {
	if s.Weighted != nil {
		targets = traefikServices(s.Weighted.Services, namespace)
	}
	if s.Mirroring != nil {
		targets = append(targets, traefikServices([]traefikBackend{s.Mirroring.traefikBackend}, namespace)...)
		for _, mirror := range traefikServices(s.Mirroring.Mirrors, namespace) {
			targets = append(targets, mirrored(mirror))
		}
	}
	return targets
}

type ingressRouteSpec struct {
	Routes []struct {
		Services []traefikBackend `json:"services"`
	} `json:"routes"`
}

func (s ingressRouteSpec) services(namespace string) (targets []model.Target) {
	for _, route := range s.Routes {
		targets = append(targets, traefikServices(route.Services, namespace)...)
	}
	return targets
}

func traefikServices(backends []traefikBackend, namespace string) (targets []model.Target) {
	for _, backend := range backends {
		if backend.Kind != KindTraefikService.Short() {
			targets = append(targets, model.Target{
				Service: service(cmp.Or(backend.Namespace, namespace), backend.Name), Port: port(backend.Port), Weight: backend.weight(),
			})
		}
	}
	return targets
}

func ingressServices(spec networkingv1.IngressSpec, namespace string) (targets []model.Target) {
	backends := []networkingv1.IngressBackend{ptr.Deref(spec.DefaultBackend, networkingv1.IngressBackend{})}
	for _, rule := range spec.Rules {
		for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			backends = append(backends, path.Backend)
		}
	}
	for _, backend := range backends {
		if to := backend.Service; to != nil {
			targets = append(targets, model.Target{
				Service: service(namespace, to.Name), Port: cmp.Or(to.Port.Name, port(intstr.FromInt32(to.Port.Number))), Weight: 1,
			})
		}
	}
	return targets
}
