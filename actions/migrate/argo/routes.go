package argo

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/argo/rolloutspec"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// prepareBackends comes well before prepareRouting: a proxy fails a route whose Service
// or subset it has not heard of yet, even one with no weight.
func (m *Migration) prepareBackends(ctx context.Context, _ actions.Reporter) error {
	for _, name := range nonEmpty(m.stable, m.canary) {
		if err := m.ensureService(ctx, name); err != nil {
			return err
		}
	}
	return m.ensureSubsets(ctx)
}

func (m *Migration) prepareRouting(ctx context.Context, report actions.Reporter) error {
	ready := m.readyToSwitch(m.canary)
	for _, ref := range m.weightedRouters() {
		object, err := m.Get(ctx, ref)
		if err != nil {
			return err
		}
		if object == nil || !m.lacksCanary(object) {
			continue
		}
		if err := m.Remember(ref, object); err != nil {
			return err
		}
		if err := m.Save(ctx); err != nil {
			return err
		}
		if err := ready.AwaitSteady(ctx, report, m.Drain, app.EndpointsTimeout); err != nil {
			return err
		}
		err = m.Edit(ctx, ref, func(object *unstructured.Unstructured) error {
			if err := m.addCanary(object); err != nil {
				return actions.Refuse("%s does not fit the Rollout: %w", ref, err)
			}
			return ready.Enforce(ctx, ref.String()+" was not changed")
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Migration) lacksCanary(object *unstructured.Unstructured) bool {
	edited := object.DeepCopy()
	sameBackends := func(a, b router.WeightedList) bool { return slices.Equal(a.Backends, b.Backends) }
	return m.addCanary(edited) != nil || !slices.EqualFunc(router.WeightedLists(edited), router.WeightedLists(object), sameBackends)
}

func (m *Migration) ensureService(ctx context.Context, name string) error {
	if found, err := m.Service(ctx, name); err != nil || found != nil {
		return err
	}
	service, err := m.newService(ctx, name)
	if err != nil {
		return err
	}
	if service == nil {
		return actions.Refuse("Service %s does not exist, and the app has none to copy", name)
	}
	return m.Create(ctx, model.KindService, service)
}

// newService takes a missing Service from the manifest, or else copies the app's. It is nil if there is neither.
func (m *Migration) newService(ctx context.Context, name string) (*unstructured.Unstructured, error) {
	if given := m.File.Other(model.KindService, name); given != nil {
		return m.AsObject(ctx, model.KindService, given)
	}
	entry, err := m.Service(ctx, m.Journal.Service)
	if err != nil || entry == nil {
		return nil, err
	}
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.ServiceSpec{Selector: m.unpinned(entry.Name, entry.Spec.Selector), Ports: entry.Spec.Ports},
	}
	for i := range service.Spec.Ports {
		service.Spec.Ports[i].NodePort = 0
	}
	return m.AsObject(ctx, model.KindService, service)
}

func (m *Migration) ensureSubsets(ctx context.Context) error {
	ref := m.destinationRule()
	if ref.IsZero() {
		return nil
	}
	rule, err := m.Get(ctx, ref)
	if err != nil {
		return err
	}
	if rule == nil {
		return m.Create(ctx, ref.Kind, m.newDestinationRule())
	}
	if !m.Created(ref.Kind, ref.Name) {
		if err := m.Remember(ref, rule); err != nil {
			return err
		}
	}
	if err := m.Save(ctx); err != nil {
		return err
	}
	return m.Edit(ctx, ref, func(rule *unstructured.Unstructured) error {
		m.addSubsets(rule)
		return nil
	})
}

// newDestinationRule has the version that every Istio since 1.5 serves.
func (m *Migration) newDestinationRule() *unstructured.Unstructured {
	rule := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "networking.istio.io/v1beta1", "kind": router.KindDestinationRule.Short(), "spec": map[string]any{"host": m.Journal.Service},
	}}
	rule.SetName(m.destinationRule().Name)
	rule.SetNamespace(m.Ref.Namespace)
	m.addSubsets(rule)
	return rule
}

func (m *Migration) addSubsets(rule *unstructured.Unstructured) {
	names := m.routing.Istio.DestinationRule
	for _, name := range []string{names.StableSubsetName, names.CanarySubsetName} {
		if _, has := router.Subsets(rule)[name]; !has {
			router.SetSubset(rule, name, m.commonLabels())
		}
	}
}

// commonLabels are carried by the pods of every revision, on either side.
func (m *Migration) commonLabels() model.Labels {
	if m.deployment != nil {
		return m.deployment.Spec.Selector.MatchLabels
	}
	return m.rollout.Spec.Selector.MatchLabels
}

// weightedRouters lists the VirtualServices and TraefikServices that need a canary backend.
// A TraefikService is listed under both API groups.
func (m *Migration) weightedRouters() []model.Ref {
	var refs []model.Ref
	for _, service := range m.routing.Istio.AllVirtualServices() {
		name, _, _ := strings.Cut(service.Name, ".")
		refs = append(refs, m.RefTo(router.KindVirtualService, name))
	}
	if traefik := m.routing.Traefik; traefik != nil {
		refs = append(refs, router.Traefik{Namespace: m.Ref.Namespace, Name: traefik.Name}.Objects()...)
	}
	return refs
}

// managedLists returns the positions of the lists whose weights the controller sets, or why it would refuse the Rollout.
func (m *Migration) managedLists(object *unstructured.Unstructured) ([]int, []model.Risk) {
	for _, service := range m.routing.Istio.AllVirtualServices() {
		if name, _, _ := strings.Cut(service.Name, "."); name == object.GetName() && isVirtualService(object) {
			return rolloutspec.WeightedRoutes(service, router.WeightedLists(object), m.routing)
		}
	}
	return []int{0}, nil
}

func isVirtualService(object *unstructured.Unstructured) bool {
	return object.GetKind() == router.KindVirtualService.Short()
}

// addCanary edits a router object as the controller needs it.
func (m *Migration) addCanary(object *unstructured.Unstructured) error {
	stable, canary := router.BackendName{Service: m.stable}, router.BackendName{Service: m.canary}
	if isVirtualService(object) && m.routing.Istio.DestinationRule != nil {
		rule := m.routing.Istio.DestinationRule
		stable = router.BackendName{Service: m.Journal.Service, Subset: rule.StableSubsetName}
		canary = router.BackendName{Service: m.Journal.Service, Subset: rule.CanarySubsetName}
	}
	positions, rejections := m.managedLists(object)
	if len(rejections) > 0 {
		return errors.New(rejections[0].Message)
	}
	return router.AddCanary(object, stable, canary, positions)
}

func (m *Migration) checkRouter(ref model.Ref, object *unstructured.Unstructured) app.Findings {
	if _, rejections := m.managedLists(object); len(rejections) > 0 {
		return app.RiskFindings(rejections...)
	}
	var found app.Findings
	for _, list := range router.WeightedLists(object) {
		if m.routing.Manages(list) {
			found = append(found, m.Overridable("lost-routes", "Rename it, or take its name out of trafficRouting.managedRoutes", []string{"- route " + list.Name},
				"the controller would take route %s of %s for its own, and delete it", list.Name, ref)...)
		}
	}
	if err := m.addCanary(object); err != nil {
		found = append(found, app.Unsafe("lost-routes", "Have it send everything to the stable Service", "%s does not fit the Rollout: %s", ref, err)...)
	}
	return found
}

// checkSubsetPolicy finds a policy that a route would come under once it is pointed at the stable subset.
func (m *Migration) checkSubsetPolicy(ctx context.Context, ref model.Ref, object *unstructured.Unstructured) (app.Findings, error) {
	if !isVirtualService(object) || m.destinationRule().IsZero() {
		return nil, nil
	}
	rule, err := m.Get(ctx, m.destinationRule())
	stable := m.routing.Istio.DestinationRule.StableSubsetName
	if err != nil || rule == nil || !router.HasPolicy(rule, stable) {
		return nil, err
	}
	lists := router.WeightedLists(object)
	positions, _ := m.managedLists(object)
	if !slices.ContainsFunc(positions, func(at int) bool {
		return slices.Contains(lists[at].Backends, router.BackendName{Service: m.Journal.Service})
	}) {
		return nil, nil
	}
	return m.Overridable("traffic-policy", "Point the route at that subset first, or remove the subset's policy", nil,
		"%s would lead to subset %s, whose trafficPolicy does not apply to it now", ref, stable), nil
}

// checkHostPolicy finds a policy that holds for the stable host, and would not for the canary's share.
func (m *Migration) checkHostPolicy(ctx context.Context) (app.Findings, error) {
	if m.routing.Istio == nil || m.routing.Istio.DestinationRule != nil {
		return nil, nil
	}
	rules, err := m.List(ctx, router.KindDestinationRule)
	hasPolicy := func(host string) bool {
		return slices.ContainsFunc(rules, func(rule unstructured.Unstructured) bool {
			return router.HostOf(&rule) == host && router.HasPolicy(&rule, "")
		})
	}
	if err != nil || !hasPolicy(m.stable) || hasPolicy(m.canary) {
		return nil, err
	}
	return app.Note("traffic-policy", "Before the first release, copy the DestinationRule for host "+m.canary,
		"host %s has a trafficPolicy, which will not apply to the requests that go to %s", m.stable, m.canary), nil
}

func (m *Migration) checkRouters(ctx context.Context) (app.Findings, error) {
	var found app.Findings
	exists := map[string]bool{}
	for _, ref := range m.weightedRouters() {
		object, err := m.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		exists[ref.String()] = exists[ref.String()] || object != nil
		if object == nil {
			continue
		}
		policy, err := m.checkSubsetPolicy(ctx, ref, object)
		if err != nil {
			return nil, err
		}
		found = slices.Concat(found, m.checkRouter(ref, object), policy)
	}
	for _, name := range slices.Sorted(maps.Keys(exists)) {
		if !exists[name] {
			found = append(found, app.Unsafe("missing-reference", "Create it first, leading to the app's Service", "%s does not exist", name)...)
		}
	}
	policy, err := m.checkHostPolicy(ctx)
	if err != nil {
		return nil, err
	}
	ingresses, err := m.checkIngresses(ctx)
	return slices.Concat(found, policy, ingresses), err
}

func (m *Migration) checkIngresses(ctx context.Context) (app.Findings, error) {
	if m.routing.Nginx == nil {
		return nil, nil
	}
	var found app.Findings
	for _, name := range m.routing.Nginx.Ingresses() {
		ingress, err := m.Ingress(ctx, name)
		if err != nil {
			return nil, err
		}
		if ingress == nil {
			found = append(found, app.Unsafe("missing-reference", "Name the app's Ingress", "there is no Ingress %s that leads to Service %s", name, m.stable)...)
			continue
		}
		found = append(found, app.RiskFindings(rolloutspec.IngressRejections(ingress, m.stable)...)...)
		taken, err := m.Ingress(ctx, m.rollout.CanaryIngress(name))
		if err != nil {
			return nil, err
		}
		if taken != nil && !m.Created(m.Ref.Kind, m.Ref.Name) {
			found = append(found, app.Unsafe("name-taken", "Delete or rename it", "Ingress %s exists, and the controller needs that name for its own", taken.Name)...)
		}
	}
	return found, nil
}

func (m *Migration) checkSubsets(ctx context.Context) (app.Findings, error) {
	ref := m.destinationRule()
	if ref.IsZero() {
		return nil, nil
	}
	rule, err := m.Get(ctx, ref)
	if err != nil || rule == nil {
		return nil, err
	}
	names := m.routing.Istio.DestinationRule
	var found app.Findings
	subsets := router.Subsets(rule)
	for _, name := range slices.Sorted(maps.Keys(subsets)) {
		switch labels := m.unpinned("", subsets[name]); {
		case name != names.StableSubsetName && name != names.CanarySubsetName:
			found = append(found, m.Overridable("lost-routes", "Move it to another DestinationRule", []string{"- subset " + name},
				"the controller would delete subset %s of %s", name, ref)...)
		case len(labels) > 0 && !labels.Selects(m.template.Labels):
			found = append(found, app.Unsafe("orphaned-subset", "Give it labels that both sets of pods carry",
				"subset %s of %s does not select the app's pods", name, ref)...)
		}
	}
	return found, nil
}
