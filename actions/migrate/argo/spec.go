package argo

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/model"
)

func (m *Migration) checkStrategy(context.Context) (app.Findings, error) {
	routing, _, _ := unstructured.NestedMap(m.Release.Object, "spec", "strategy", "canary", "trafficRouting")
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(routing)), func(key string) bool {
		return slices.Contains([]string{"istio", "traefik", "nginx", "managedRoutes", "maxTrafficWeight"}, key)
	})
	if canary := m.rollout.Spec.Strategy.Canary; canary != nil && canary.PingPong != nil {
		others = append(others, "pingPong")
	}
	for _, service := range m.virtualServices() {
		if _, namespace, _ := strings.Cut(service.Name, "."); namespace != "" && namespace != m.Ref.Namespace {
			others = append(others, "a VirtualService in another namespace")
		}
	}
	if len(others) > 0 {
		return app.Unsafe("unsupported-router", "", "an app cannot be moved safely with %s, only with Istio, Traefik, nginx or no router",
			strings.Join(others, ", ")), nil
	}
	return nil, nil
}

// checkServices finds a Service that the controller would pin, and so empty or take from another.
func (m *Migration) checkServices(ctx context.Context) (app.Findings, error) {
	var found app.Findings
	for _, name := range []string{m.stable, m.canary} {
		service, err := m.Service(ctx, name)
		switch {
		case err != nil:
			return nil, err
		case name == "":
		case service == nil && m.Journal.Service == "" && m.File.Other(model.KindService, name) == nil:
			found = append(found, app.Unsafe("missing-reference", "Create it first", "Service %s does not exist, and the app has none to copy", name)...)
		case service == nil:
			found = append(found, app.Note("new-service", "", "Service %s will be created", name)...)
		case !m.unpinned(name, service.Spec.Selector).Selects(m.template.Labels):
			found = append(found, app.Unsafe("foreign-service", "Name a Service of this app", "Service %s does not select the Rollout's pods", name)...)
		case !m.Resumed() && service.Spec.Selector[argo.PinLabel] != "":
			found = append(found, app.Unsafe("stale-pin", "Remove that label from its selector", "Service %s is pinned by %s already", name, argo.PinLabel)...)
		}
	}
	return found, nil
}

// checkTemplates finds analysis templates that are named and missing, which would have
// the controller refuse the whole strategy.
func (m *Migration) checkTemplates(ctx context.Context) (app.Findings, error) {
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
				needed = append(needed, m.At(kube.KindAnalysisTemplate, name))
			}
			for _, child := range node {
				walk(child)
			}
		}
	}
	strategy, _, _ := unstructured.NestedMap(m.Release.Object, "spec", "strategy")
	walk(strategy)
	slices.SortFunc(needed, model.Ref.Compare)
	return m.CheckExist(ctx, slices.Compact(needed))
}
