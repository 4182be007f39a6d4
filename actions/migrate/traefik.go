package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/router"
)

// checkTraefik looks at the TraefikService that Flagger will overwrite. Which of
// the two API groups that is depends on Flagger's version, so both must be fit.
func (m *migration) checkTraefik(ctx context.Context, s *survey) (findings, error) {
	if m.canary.Provider(s.controller) != flagger.ProviderTraefik {
		return nil, nil
	}
	var found findings
	installed, exists := false, false
	for _, ref := range (router.Traefik{Namespace: m.canary.Namespace, Name: m.canary.Service("").Name}).Objects() {
		gvr, err := m.cluster.Locate(ctx, ref.Kind)
		if errors.Is(err, kube.ErrNotInstalled) {
			continue
		}
		if err != nil {
			return nil, err
		}
		installed = true
		service, err := optional(m.cluster.Dynamic.Resource(gvr).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{}))
		if err != nil {
			return nil, err
		}
		if service != nil {
			exists = true
			found = append(found, m.checkTraefikService(service)...)
		}
	}
	switch {
	case !installed:
		return unsafe("no-router", "Install Traefik's CRDs", "the cluster serves no TraefikService"), nil
	case !exists:
		return note("no-route", "Flagger will create TraefikService %s; its weights count once an IngressRoute points at it",
			m.canary.Service("").Name), nil
	default:
		return found, nil
	}
}

// checkTraefikService reads the object loosely, since what matters is any field
// that Flagger does not know.
func (m *migration) checkTraefikService(service *unstructured.Unstructured) findings {
	name, entry := service.GetName(), m.canary.Service("").Name
	fix := fmt.Sprintf("Leave only Service %s, port %d, in spec.weighted.services", entry, m.canary.Spec.Service.Port)
	weighted, _, _ := unstructured.NestedMap(service.Object, "spec", "weighted")
	backends, _, _ := unstructured.NestedSlice(weighted, "services")
	switch len(backends) {
	case 0:
		return unsafe("traefik-not-weighted", fix, "TraefikService %s has no weighted backend, which crashes Flagger", name)
	case 1:
	case 2:
		return unsafe("traefik-two-backends", fix,
			"TraefikService %s has two backends: Flagger would make them primary 100 and canary 100, and Traefik would answer 404", name)
	default:
		return unsafe("traefik-lost-backends", fix, "Flagger would drop the %d backends of TraefikService %s", len(backends), name)
	}
	backend, _ := backends[0].(map[string]any)
	if backend["name"] != entry || backend["kind"] == router.KindTraefikService.Short() ||
		(backend["namespace"] != nil && backend["namespace"] != service.GetNamespace()) {
		return unsafe("traefik-lost-backends", fix, "TraefikService %s leads to %v, and Flagger would repoint it", name, backend["name"])
	}
	lost := slices.DeleteFunc(slices.Concat(slices.Sorted(maps.Keys(weighted)), slices.Sorted(maps.Keys(backend))), func(key string) bool {
		return slices.Contains([]string{"services", "name", "namespace", "kind", "port", "weight"}, key)
	})
	if len(lost) > 0 {
		return unsafe("traefik-lost-options", "Move them to the IngressRoute, or remove them",
			"Flagger would drop %s from TraefikService %s", strings.Join(lost, ", "), name)
	}
	return nil
}
