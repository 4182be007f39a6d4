package argo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/argo/rolloutspec"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

func (m *Migration) checkStrategy(context.Context) (app.Findings, error) {
	manifest, _, err := app.DecodeSpec[rolloutspec.Spec](m.App)
	if err != nil {
		return nil, err
	}
	others := manifest.Unsupported()
	for _, service := range m.routing.Istio.AllVirtualServices() {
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

// checkSpec finds what the controller would refuse, and what signalbox cannot vouch for.
func (m *Migration) checkSpec(context.Context) (app.Findings, error) {
	manifest, found, err := app.DecodeSpec[rolloutspec.Spec](m.App)
	if err != nil || len(manifest.Unsupported()) > 0 {
		return found, err
	}
	return append(found, app.RiskFindings(manifest.Rejections(m.template.Labels)...)...), nil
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
		case service == nil && len(validation.IsDNS1035Label(name)) > 0:
			found = append(found, app.Unsafe("invalid-name", "Name it with at most 63 lower-case letters, digits and dashes, starting with a letter",
				"Service %s would have to be created, and that is not a valid name for a Service", name)...)
		case service == nil && m.Journal.Service == "" && m.File.Other(model.KindService, name) == nil:
			found = append(found, app.Unsafe("missing-reference", "Create it first", "Service %s does not exist, and the app has none to copy", name)...)
		case service == nil:
			found = append(found, app.Note("new-service", "", "Service %s will be created", name)...)
		case !m.unpinned(name, service.Spec.Selector).Selects(m.template.Labels):
			found = append(found, app.Unsafe("foreign-service", "Name a Service of this app", "Service %s does not select the Rollout's pods", name)...)
		case cmp.Or(service.Annotations[argo.ManagedAnnotation], m.Ref.Name) != m.Ref.Name:
			found = append(found, app.Unsafe("foreign-service", "Name another Service, or remove its annotation "+argo.ManagedAnnotation+" if that Rollout is gone",
				"Service %s is managed by Rollout %s", name, service.Annotations[argo.ManagedAnnotation])...)
		case !m.Resumed() && service.Spec.Selector[argo.PinLabel] != "":
			found = append(found, app.Unsafe("stale-pin", "Remove that label from its selector", "Service %s is pinned by %s already", name, argo.PinLabel)...)
		}
	}
	return found, nil
}

// checkTemplates finds analysis templates for which the controller would refuse the whole strategy.
func (m *Migration) checkTemplates(ctx context.Context) (app.Findings, error) {
	manifest, _, err := app.DecodeSpec[rolloutspec.Spec](m.App)
	if err != nil {
		return nil, err
	}
	var found app.Findings
	var missing []model.Ref
	for _, use := range manifest.Analyses() {
		templates, absent, err := m.readTemplates(ctx, use.Templates)
		if err != nil {
			return nil, err
		}
		found, missing = append(found, app.RiskFindings(use.Rejections(templates)...)...), append(missing, absent...)
	}
	slices.SortFunc(missing, model.Ref.Compare)
	for _, ref := range slices.Compact(missing) {
		found = append(found, app.Unsafe("missing-reference", "Create it first", "%s does not exist", ref)...)
	}
	return found, nil
}

// readTemplates reads some templates and those that they include, once each.
func (m *Migration) readTemplates(ctx context.Context, named []rolloutspec.TemplateRef) (templates []rolloutspec.AnalysisTemplate, missing []model.Ref, err error) {
	queue := slices.Clone(named)
	for i := 0; i < len(queue); i++ {
		if slices.Contains(queue[:i], queue[i]) {
			continue
		}
		ref := m.RefTo(kube.KindAnalysisTemplate, queue[i].Name)
		if queue[i].ClusterScope {
			ref = model.Ref{Kind: kube.KindClusterAnalysisTemplate, Name: queue[i].Name}
		}
		object, err := m.Get(ctx, ref)
		if err != nil {
			return nil, nil, err
		}
		if object == nil {
			missing = append(missing, ref)
			continue
		}
		var template decode.Document[rolloutspec.AnalysisTemplate, decode.NoStatus]
		if err := decode.Into(object, &template); err != nil {
			return nil, nil, fmt.Errorf("read %s: %w", ref, err)
		}
		templates, queue = append(templates, template.Spec), append(queue, template.Spec.Templates...)
	}
	return templates, missing, nil
}
