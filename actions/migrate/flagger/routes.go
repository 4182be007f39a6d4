package flagger

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/flagger/projection"
	"github.com/signalbox-console/signalbox/kube/router"
)

// checkRouters compares each router object that Flagger will overwrite or copy with what it will write.
func (m *Migration) checkRouters(ctx context.Context) (app.Findings, error) {
	projected, err := m.project(ctx)
	if err != nil || projected == nil {
		return nil, err
	}
	if m.provider == flagger.ProviderNginx {
		return m.checkIngress(ctx, projected)
	}
	refs := m.routersOf(m.provider)
	var differences []projection.Difference
	var live *unstructured.Unstructured
	installed := len(refs) == 0
	for _, ref := range refs {
		if _, err := m.Cluster.Locate(ctx, ref.Kind); errors.Is(err, kube.ErrNotInstalled) {
			continue
		}
		installed = true
		object, err := m.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if object == nil {
			continue
		}
		more, err := projected.CompareRouter(object)
		if err != nil {
			return nil, actions.CannotTell("%w", err)
		}
		live, differences = object, append(differences, more...)
	}
	switch {
	case !installed:
		return app.Unsafe("no-router", "Install its CRDs", "the cluster serves no %s", refs[0].Kind.Short()), nil
	case live == nil && m.provider == flagger.ProviderTraefik:
		return app.Note("no-route", "", "Flagger will create %s; its weights count once an IngressRoute points at it", refs[0]), nil
	case m.provider == flagger.ProviderIstio:
		more, err := m.compareIstio(ctx, projected, live)
		return m.findings(append(differences, more...)), err
	default:
		return m.findings(differences), nil
	}
}

// compareIstio covers what Flagger creates on Istio. routes is the app's VirtualService, or nil.
func (m *Migration) compareIstio(ctx context.Context, projected *projection.Projection, routes *unstructured.Unstructured) ([]projection.Difference, error) {
	rules, err := m.List(ctx, router.KindDestinationRule)
	if err != nil {
		return nil, err
	}
	differences, err := projected.CompareTrafficPolicy(rules, routes)
	if routes == nil {
		differences = append(differences, projected.CheckNewVirtualService()...)
	}
	return differences, err
}

// checkIngress checks the app's Ingress. If it is missing, checkReferences reports that.
func (m *Migration) checkIngress(ctx context.Context, projected *projection.Projection) (app.Findings, error) {
	ingress, err := m.Ingress(ctx, m.canary.Spec.IngressRef.Name)
	if err != nil || ingress == nil {
		return nil, err
	}
	return m.findings(projected.CheckIngress(ingress)), nil
}

// keepTrafficPolicy gives the app's own host the Istio policy that Flagger kept for the primary's.
func (m *Migration) keepTrafficPolicy(ctx context.Context) error {
	rule, err := m.Get(ctx, m.RefTo(router.KindDestinationRule, m.primaryService))
	if err != nil || rule == nil {
		return err
	}
	policy, has, _ := unstructured.NestedMap(rule.Object, "spec", "trafficPolicy")
	existing, err := m.Get(ctx, m.RefTo(router.KindDestinationRule, m.Journal.Service))
	if err != nil || !has || existing != nil {
		return err
	}
	kept := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"host": m.Journal.Service, "trafficPolicy": policy}}}
	kept.SetName(m.Journal.Service)
	return m.Create(ctx, router.KindDestinationRule, kept)
}
