package migrate

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// checkRouters compares each router object that Flagger will overwrite with what it will write.
func (f *flaggerMove) checkRouters(ctx context.Context) (findings, error) {
	refs := f.routersOf(f.provider)
	var found findings
	installed, exists := len(refs) == 0, len(refs) == 0
	for _, ref := range refs {
		if _, err := f.cluster.Locate(ctx, ref.Kind); errors.Is(err, kube.ErrNotInstalled) {
			continue
		}
		object, err := f.get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if installed = true; object != nil {
			exists = true
			found = slices.Concat(found, f.checkRoutes(ref, object), f.checkRouterAnnotations(ref, object))
		}
	}
	switch {
	case !installed:
		return unsafe("no-router", "Install its CRDs", "the cluster serves no %s", refs[0].Kind.Short()), nil
	case !exists && f.provider == flagger.ProviderTraefik:
		return note("no-route", "", "Flagger will create %s; its weights count once an IngressRoute points at it", refs[0]), nil
	default:
		return found, nil
	}
}

func (f *flaggerMove) checkRoutes(ref model.Ref, object *unstructured.Unstructured) findings {
	entry := f.journal.Service
	backends := router.Backends(object)
	if f.provider == flagger.ProviderTraefik {
		if _, weighted, _ := unstructured.NestedMap(object.Object, "spec", "weighted"); !weighted {
			return unsafe("traefik-not-weighted", "List Service "+entry+" in spec.weighted.services", "%s is not weighted, which crashes Flagger", ref)
		}
		if len(backends) == 2 {
			return risky(flagger.TwoBackends(ref, entry))
		}
	}
	if others := slices.DeleteFunc(backends, func(name string) bool { return name == entry }); len(others) > 0 {
		return unsafe("lost-backends", "Move those routes to an object of another name",
			"%s also leads to %s, and Flagger would send all its traffic to %s", ref, strings.Join(others, ", "), entry)
	}
	service, _, _ := unstructured.NestedMap(f.release.Object, "spec", "service")
	if lost := router.Lost(object, flagger.ProjectRouter(ref.Kind, entry, service)); len(lost) > 0 {
		return f.loss("lost-routes", "Carry these over into the Canary's spec.service", lost, "Flagger would overwrite %s without these", ref)
	}
	return nil
}

// checkRouterAnnotations finds those that Flagger replaces by spec.service.apex. On an
// HTTPRoute it has merged them since 1.40.
func (f *flaggerMove) checkRouterAnnotations(ref model.Ref, object *unstructured.Unstructured) findings {
	kept, _, _ := unstructured.NestedStringMap(f.release.Object, "spec", "service", "apex", "annotations")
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
	case f.provider == providerGateway:
		found := note("lost-annotations", fix, "Flagger before 1.40 would drop annotations of %s", ref)
		found[0].Diff = lost
		return found
	default:
		return f.loss("lost-annotations", fix, lost, "Flagger would drop annotations of %s", ref)
	}
}
