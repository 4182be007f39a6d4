package migrate

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// prepareBackends comes well before prepareRouting: a proxy fails a route whose Service
// or subset it has not heard of yet, even one with no weight.
func (a *argoMove) prepareBackends(ctx context.Context, _ actions.ReportFunc) error {
	for _, name := range named(a.stable, a.canary) {
		if err := a.ensureService(ctx, name); err != nil {
			return err
		}
	}
	return a.ensureSubsets(ctx)
}

func (a *argoMove) prepareRouting(ctx context.Context, report actions.ReportFunc) error {
	ready := a.standingBy(a.canary)
	for _, ref := range a.weightedRouters() {
		object, err := a.get(ctx, ref)
		if err != nil {
			return err
		}
		if object == nil || !a.lacksCanary(object) {
			continue
		}
		if err := a.remember(ref, object); err != nil {
			return err
		}
		if err := a.save(ctx); err != nil {
			return err
		}
		if err := ready.holds(ctx, report, a.drain, endpointsTimeout); err != nil {
			return err
		}
		err = a.edit(ctx, ref, func(object *unstructured.Unstructured) error {
			if err := a.addCanary(object); err != nil {
				return actions.Refuse("%s does not fit the Rollout: %w", ref, err)
			}
			return ready.enforce(ctx, ref.String()+" was not changed")
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *argoMove) lacksCanary(object *unstructured.Unstructured) bool {
	edited := object.DeepCopy()
	return a.addCanary(edited) != nil || len(router.Backends(edited)) != len(router.Backends(object))
}

// ensureService takes a missing Service from the manifest, or else copies the app's.
func (a *argoMove) ensureService(ctx context.Context, name string) error {
	if found, err := a.service(ctx, name); err != nil || found != nil {
		return err
	}
	if given := a.file.other(model.KindService, name); given != nil {
		return a.create(ctx, model.KindService, given)
	}
	entry, err := a.service(ctx, a.journal.Service)
	if err != nil {
		return err
	}
	if entry == nil {
		return actions.Refuse("Service %s does not exist, and the app has none to copy", name)
	}
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.ServiceSpec{Selector: a.unpinned(entry.Name, entry.Spec.Selector), Ports: entry.Spec.Ports},
	}
	for i := range service.Spec.Ports {
		service.Spec.Ports[i].NodePort = 0
	}
	return a.create(ctx, model.KindService, service)
}

func (a *argoMove) ensureSubsets(ctx context.Context) error {
	ref := a.destinationRule()
	if ref.IsZero() {
		return nil
	}
	names := a.routing.Istio.DestinationRule
	add := func(rule *unstructured.Unstructured) error {
		for _, name := range []string{names.StableSubsetName, names.CanarySubsetName} {
			if _, has := router.Subsets(rule)[name]; !has {
				router.SetSubset(rule, name, a.commonLabels())
			}
		}
		return nil
	}
	rule, err := a.get(ctx, ref)
	if err != nil {
		return err
	}
	if rule == nil {
		rule = &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"host": a.journal.Service}}}
		rule.SetName(ref.Name)
		_ = add(rule)
		return a.create(ctx, ref.Kind, rule)
	}
	if !a.made(ref.Kind, ref.Name) {
		if err := a.remember(ref, rule); err != nil {
			return err
		}
	}
	if err := a.save(ctx); err != nil {
		return err
	}
	return a.edit(ctx, ref, add)
}

// commonLabels are carried by the pods of every revision, on either side.
func (a *argoMove) commonLabels() model.Labels {
	if a.plain != nil {
		return a.plain.Spec.Selector.MatchLabels
	}
	return a.rollout.Spec.Selector.MatchLabels
}
