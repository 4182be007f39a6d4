package flagger

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// checkRouters compares each router object that Flagger will overwrite with what it will write.
func (m *Migration) checkRouters(ctx context.Context) (app.Findings, error) {
	refs := m.routersOf(m.provider)
	var found app.Findings
	installed, exists := len(refs) == 0, len(refs) == 0
	for _, ref := range refs {
		if _, err := m.Cluster.Locate(ctx, ref.Kind); errors.Is(err, kube.ErrNotInstalled) {
			continue
		}
		object, err := m.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if installed = true; object != nil {
			exists = true
			found = slices.Concat(found, m.checkRoutes(ref, object), m.checkRouterAnnotations(ref, object))
		}
	}
	switch {
	case !installed:
		return app.Unsafe("no-router", "Install its CRDs", "the cluster serves no %s", refs[0].Kind.Short()), nil
	case !exists && m.provider == flagger.ProviderTraefik:
		return app.Note("no-route", "", "Flagger will create %s; its weights count once an IngressRoute points at it", refs[0]), nil
	default:
		return found, nil
	}
}

func (m *Migration) checkRoutes(ref model.Ref, object *unstructured.Unstructured) app.Findings {
	entry := m.Journal.Service
	backends := router.Backends(object)
	if m.provider == flagger.ProviderTraefik {
		if _, weighted, _ := unstructured.NestedMap(object.Object, "spec", "weighted"); !weighted {
			return app.Unsafe("traefik-not-weighted", "List Service "+entry+" in spec.weighted.services", "%s is not weighted, which crashes Flagger", ref)
		}
		if len(backends) == 2 {
			return app.Risky(flagger.TwoBackends(ref, entry))
		}
	}
	if others := slices.DeleteFunc(backends, func(name string) bool { return name == entry }); len(others) > 0 {
		return app.Unsafe("lost-backends", "Move those routes to an object of another name",
			"%s also leads to %s, and Flagger would send all its traffic to %s", ref, strings.Join(others, ", "), entry)
	}
	service, _, _ := unstructured.NestedMap(m.Release.Object, "spec", "service")
	if lost := router.Lost(object, flagger.ProjectRouter(ref.Kind, entry, service)); len(lost) > 0 {
		return m.Loss("lost-routes", "Carry these over into the Canary's spec.service", lost, "Flagger would overwrite %s without these", ref)
	}
	return nil
}

// checkRouterAnnotations finds those that Flagger replaces by spec.service.apex. On an
// HTTPRoute it has merged them since 1.40.
func (m *Migration) checkRouterAnnotations(ref model.Ref, object *unstructured.Unstructured) app.Findings {
	kept, _, _ := unstructured.NestedStringMap(m.Release.Object, "spec", "service", "apex", "annotations")
	annotations := object.GetAnnotations()
	var lost []string
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		bookkeeping := slices.ContainsFunc([]string{"kubectl.kubernetes.io/", "meta.helm.sh/", "toolkit.fluxcd.io/", "argocd.argoproj.io/"},
			func(prefix string) bool { return strings.Contains(key, prefix) })
		if !bookkeeping && kept[key] != annotations[key] {
			lost = append(lost, "- "+key)
		}
	}
	const fix = "List them in spec.service.apex.annotations"
	switch {
	case len(lost) == 0:
		return nil
	case m.provider == flagger.ProviderGateway:
		found := app.Note("lost-annotations", fix, "Flagger before 1.40 would drop annotations of %s", ref)
		found[0].Diff = lost
		return found
	default:
		return m.Loss("lost-annotations", fix, lost, "Flagger would drop annotations of %s", ref)
	}
}

// keepTrafficPolicy gives the app's own host the Istio policy that Flagger kept for the primary's.
func (m *Migration) keepTrafficPolicy(ctx context.Context) error {
	rule, err := m.Get(ctx, m.At(router.KindDestinationRule, m.primaryService))
	if err != nil || rule == nil {
		return err
	}
	policy, has, _ := unstructured.NestedMap(rule.Object, "spec", "trafficPolicy")
	existing, err := m.Get(ctx, m.At(router.KindDestinationRule, m.Journal.Service))
	if err != nil || !has || existing != nil {
		return err
	}
	kept := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"host": m.Journal.Service, "trafficPolicy": policy}}}
	kept.SetName(m.Journal.Service)
	return m.Create(ctx, router.KindDestinationRule, kept)
}
