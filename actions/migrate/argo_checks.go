package migrate

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

func (a *argoMove) checksIn() []check {
	checks := []check{
		a.checkStrategy, a.checkController, a.checkManifest, a.checkRollout, a.checkServices, a.checkRouters, a.checkSubsets, a.checkTemplates,
		a.checkNeighbours(relabelling{a.plain.Spec.Template.Labels, a.template.Labels}), a.checkQuota(&a.template.Spec),
		a.checkDelivery(a.plainRef(), "put its replicas back", false),
	}
	for _, ref := range a.weightedRouters() {
		checks = append(checks, a.checkDelivery(ref, "put its weights back", false))
	}
	return checks
}

func (a *argoMove) checksOut() []check {
	return []check{a.checkStrategy, a.checkAtRest, a.checkPlainFits, a.checkQuota(&a.template.Spec), a.checkDelivery(a.ref, "create it again", true)}
}

func (a *argoMove) checkStrategy(context.Context) (findings, error) {
	routing, _, _ := unstructured.NestedMap(a.release.Object, "spec", "strategy", "canary", "trafficRouting")
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(routing)), func(key string) bool {
		return slices.Contains([]string{"istio", "traefik", "nginx", "managedRoutes", "maxTrafficWeight"}, key)
	})
	if canary := a.rollout.Spec.Strategy.Canary; canary != nil && canary.PingPong != nil {
		others = append(others, "pingPong")
	}
	for _, service := range a.virtualServices() {
		if _, namespace, _ := strings.Cut(service.Name, "."); namespace != "" && namespace != a.ref.Namespace {
			others = append(others, "a VirtualService in another namespace")
		}
	}
	if len(others) > 0 {
		return unsafe("unsupported-router", "", "an app cannot be moved safely with %s, only with Istio, Traefik, nginx or no router",
			strings.Join(others, ", ")), nil
	}
	return nil, nil
}

func (a *argoMove) checkRollout(ctx context.Context) (findings, error) {
	var found findings
	for _, risk := range a.rollout.Risks(a.journal.Replicas) {
		if risk.Name != argo.LostReplicas {
			found = append(found, risky(risk)...)
		}
	}
	if wanted := a.rollout.Replicas(); wanted != a.journal.Replicas && wanted > 0 {
		found = append(found, note("replicas", "Put that in the manifest too, unless an autoscaler sets it",
			"the Rollout gets the live %d replicas, where the manifest would give it %d", a.journal.Replicas, wanted)...)
	}
	if before, after := decode.Template(&a.plain.Spec.Template).Images, decode.Template(a.template).Images; !slices.Equal(before, after) {
		found = append(found, a.loss("new-revision", "Migrate with the images that run now",
			[]string{"- " + strings.Join(before, ", "), "+ " + strings.Join(after, ", ")},
			"the Rollout has other images than the Deployment, and a first revision skips every step")...)
	}
	live, err := a.liveRollout(ctx)
	if live != nil && !a.made(a.ref.Kind, a.ref.Name) {
		found = append(found, unsafe("name-taken", "Delete it first", "%s exists already, beside a Deployment that still has pods", a.ref)...)
	}
	return found, err
}

// checkServices finds a Service that the controller would pin, and so empty or take from another.
func (a *argoMove) checkServices(ctx context.Context) (findings, error) {
	var found findings
	for _, name := range []string{a.stable, a.canary} {
		service, err := a.service(ctx, name)
		switch {
		case err != nil:
			return nil, err
		case name == "":
		case service == nil && a.journal.Service == "" && a.file.other(model.KindService, name) == nil:
			found = append(found, unsafe("missing-reference", "Create it first", "Service %s does not exist, and the app has none to copy", name)...)
		case service == nil:
			found = append(found, note("new-service", "", "Service %s will be created", name)...)
		case !a.unpinned(name, service.Spec.Selector).Selects(a.template.Labels):
			found = append(found, unsafe("foreign-service", "Name a Service of this app", "Service %s does not select the Rollout's pods", name)...)
		case a.stored == nil && service.Spec.Selector[argo.PinLabel] != "":
			found = append(found, unsafe("stale-pin", "Remove that label from its selector", "Service %s is pinned by %s already", name, argo.PinLabel)...)
		}
	}
	return found, nil
}

func (a *argoMove) virtualServices() []argo.IstioVirtualService {
	switch istio := a.routing.Istio; {
	case istio == nil:
		return nil
	case istio.VirtualService != nil:
		return []argo.IstioVirtualService{*istio.VirtualService}
	default:
		return istio.VirtualServices
	}
}

// weightedRouters lists where the objects that need a canary entry may be.
func (a *argoMove) weightedRouters() []model.Ref {
	var refs []model.Ref
	for _, service := range a.virtualServices() {
		name, _, _ := strings.Cut(service.Name, ".")
		refs = append(refs, a.at(router.KindVirtualService, name))
	}
	if traefik := a.routing.Traefik; traefik != nil {
		refs = append(refs, router.Traefik{Namespace: a.ref.Namespace, Name: traefik.Name}.Objects()...)
	}
	return refs
}

// addCanary edits a router object as the controller needs it.
func (a *argoMove) addCanary(object *unstructured.Unstructured) error {
	stable, canary := router.Side{Service: a.stable}, router.Side{Service: a.canary}
	var routes []string
	for _, service := range a.virtualServices() {
		if name, _, _ := strings.Cut(service.Name, "."); name == object.GetName() && object.GetKind() == router.KindVirtualService.Short() {
			routes = service.Routes
			if rule := a.routing.Istio.DestinationRule; rule != nil {
				stable = router.Side{Service: a.journal.Service, Subset: rule.StableSubsetName}
				canary = router.Side{Service: a.journal.Service, Subset: rule.CanarySubsetName}
			}
		}
	}
	return router.AddCanary(object, stable, canary, routes)
}

func (a *argoMove) checkRouters(ctx context.Context) (findings, error) {
	var found findings
	exists := map[string]bool{}
	for _, ref := range a.weightedRouters() {
		object, err := a.get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if exists[ref.String()] = exists[ref.String()] || object != nil; object == nil {
			continue
		}
		if err := a.addCanary(object); err != nil {
			found = append(found, unsafe("lost-routes", "Have it send everything to the stable Service", "%s does not fit the Rollout: %s", ref, err)...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(exists)) {
		if !exists[name] {
			found = append(found, unsafe("missing-reference", "Create it first, leading to the app's Service", "%s does not exist", name)...)
		}
	}
	more, err := a.checkIngresses(ctx)
	return append(found, more...), err
}

func (a *argoMove) checkIngresses(ctx context.Context) (findings, error) {
	if a.routing.Nginx == nil {
		return nil, nil
	}
	var found findings
	for _, name := range append([]string{a.routing.Nginx.StableIngress}, a.routing.Nginx.StableIngresses...) {
		if name == "" {
			continue
		}
		ingress, err := a.get(ctx, a.at(router.KindIngress, name))
		if err != nil {
			return nil, err
		}
		if ingress == nil || !router.Mentions(ingress, a.stable) {
			found = append(found, unsafe("missing-reference", "Name the app's Ingress", "there is no Ingress %s that leads to Service %s", name, a.stable)...)
		}
	}
	return found, nil
}

func (a *argoMove) checkSubsets(ctx context.Context) (findings, error) {
	ref := a.destinationRule()
	if ref.IsZero() {
		return nil, nil
	}
	rule, err := a.get(ctx, ref)
	if err != nil || rule == nil {
		return nil, err
	}
	names := a.routing.Istio.DestinationRule
	var found findings
	subsets := router.Subsets(rule)
	for _, name := range slices.Sorted(maps.Keys(subsets)) {
		switch labels := a.unpinned("", subsets[name]); {
		case name != names.StableSubsetName && name != names.CanarySubsetName:
			found = append(found, a.loss("lost-routes", "Move it to another DestinationRule", []string{"- subset " + name},
				"the controller would delete subset %s of %s", name, ref)...)
		case len(labels) > 0 && !labels.Selects(a.template.Labels):
			found = append(found, unsafe("orphaned-subset", "Give it labels that both sets of pods carry",
				"subset %s of %s does not select the app's pods", name, ref)...)
		}
	}
	return found, nil
}

// checkTemplates finds analysis templates that are named and missing, which would have
// the controller refuse the whole strategy.
func (a *argoMove) checkTemplates(ctx context.Context) (findings, error) {
	var needed []model.Ref
	var walk func(node any)
	walk = func(node any) {
		switch node := node.(type) {
		case []any:
			for _, item := range node {
				walk(item)
			}
		case map[string]any:
			if name, is := node["templateName"].(string); is && node["clusterScope"] == true {
				needed = append(needed, model.Ref{Kind: kube.KindClusterAnalysisTemplate, Name: name})
			} else if is {
				needed = append(needed, a.at(kube.KindAnalysisTemplate, name))
			}
			for _, child := range node {
				walk(child)
			}
		}
	}
	strategy, _, _ := unstructured.NestedMap(a.release.Object, "spec", "strategy")
	walk(strategy)
	slices.SortFunc(needed, model.Ref.Compare)
	return a.checkExist(ctx, slices.Compact(needed))
}

// checkPlainFits finds what selects the Rollout's pods by a label that only the
// controller gives them, and a Deployment that cannot take the template.
func (a *argoMove) checkPlainFits(ctx context.Context) (findings, error) {
	if a.plain != nil && !model.Labels(a.plain.Spec.Selector.MatchLabels).Selects(a.template.Labels) {
		return unsafe("name-taken", "Delete or rename it", "Deployment %s exists, and selects other pods", a.plain.Name), nil
	}
	live := maps.Clone(a.template.Labels)
	added, _, _ := unstructured.NestedStringMap(a.bareStrategy(), "canary", "stableMetadata", "labels")
	maps.Copy(live, added)
	services, err := a.services(ctx)
	if err != nil {
		return nil, err
	}
	found, err := a.checkSubsets(ctx)
	for _, service := range services {
		if (relabelling{live, a.template.Labels}).losesLabels(a.unpinned(service.Name, service.Selector)) {
			found = append(found, unsafe("orphaned-service", "Have it select only labels of the pod template",
				"Service %s selects a label that only the controller sets", service.Name)...)
		}
	}
	return found, err
}
