package argo

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// deploymentPin tells a Deployment's revisions apart, as argo.PinLabel does a Rollout's.
const deploymentPin = appsv1.DefaultDeploymentUniqueLabelKey

func (m *Migration) pinsOf(label string) []journal.Pin {
	return slices.DeleteFunc(slices.Clone(m.Journal.Pins), func(pin journal.Pin) bool { return pin.Label != label })
}

// unpinned returns the selector with both the controller's pin and this migration's removed.
func (m *Migration) unpinned(service string, selector model.Labels) model.Labels {
	selector = maps.Clone(selector)
	delete(selector, argo.PinLabel)
	if slices.Contains(m.Journal.Pins, journal.Pin{Service: service, Label: deploymentPin}) {
		delete(selector, deploymentPin)
	}
	return selector
}

// pin narrows Services to one ReplicaSet. Each pin is in the journal before it is set.
func (m *Migration) pin(ctx context.Context, services []string, label string, to app.PodSetReader) error {
	for _, name := range services {
		if pin := (journal.Pin{Service: name, Label: label}); !slices.Contains(m.Journal.Pins, pin) {
			m.Journal.Pins = append(m.Journal.Pins, pin)
		}
	}
	if err := m.Save(ctx); err != nil {
		return err
	}
	for _, name := range services {
		err := m.Edit(ctx, m.RefTo(model.KindService, name), func(service *unstructured.Unstructured) error {
			var set app.PodSet
			ready := app.Guard(func(ctx context.Context) (_ app.GuardResult, err error) {
				set, err = to(ctx)
				return set.Ready(), err
			})
			if err := ready.Enforce(ctx, "Service "+name+" was not switched"); err != nil {
				return err
			}
			selector, _, _ := unstructured.NestedStringMap(service.Object, "spec", "selector")
			pinned := m.unpinned(name, selector)
			if len(pinned) == 0 || !pinned.Selects(set.ReplicaSet.Template.Labels) {
				return actions.Refuse("Service %s no longer selects the pods of %s", name, set.ReplicaSet.Ref)
			}
			pinned[label] = set.ReplicaSet.Labels[label]
			unstructured.RemoveNestedField(service.Object, "metadata", "annotations", argo.ManagedAnnotation)
			return app.Set(service, pinned, "spec", "selector")
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// pinUnmanaged narrows the Services that the strategy does not name to the Rollout's pods.
func (m *Migration) pinUnmanaged(ctx context.Context, to app.PodSetReader) error {
	services, err := m.appServices(ctx)
	if err != nil {
		return err
	}
	return m.pin(ctx, slices.DeleteFunc(services, func(name string) bool { return name == m.stable || name == m.canary }), argo.PinLabel, to)
}

// unpin is always safe, since it only lets a Service lead to more ready pods. A pin that
// stayed would empty the Service at the next change of template.
func (m *Migration) unpin(ctx context.Context, _ actions.Reporter) error {
	return m.removePins(ctx, m.Journal.Pins)
}

func (m *Migration) removePins(ctx context.Context, pins []journal.Pin) error {
	for _, pin := range pins {
		err := m.EditUnchecked(ctx, m.RefTo(model.KindService, pin.Service), func(service *unstructured.Unstructured) error {
			if pin.Label != argo.PinLabel || service.GetAnnotations()[argo.ManagedAnnotation] == "" {
				unstructured.RemoveNestedField(service.Object, "spec", "selector", pin.Label)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// pinnedTo is the guard that every Service of the app leads to one pod set alone.
func (m *Migration) pinnedTo(label string, to app.PodSetReader) app.Guard {
	return func(ctx context.Context) (app.GuardResult, error) {
		set, err := m.RequireServing(to)(ctx)
		if err != nil {
			return app.GuardResult{}, err
		}
		narrowed := nonEmpty(m.stable, m.canary)
		for _, pin := range m.pinsOf(label) {
			if err := m.CheckSelector(ctx, pin.Service, model.Labels{label: set.ReplicaSet.Labels[label]}); err != nil {
				return app.GuardResult{}, err
			}
			narrowed = append(narrowed, pin.Service)
		}
		services, err := m.Services(ctx)
		if err != nil {
			return app.GuardResult{}, err
		}
		var existing []string
		for _, service := range services {
			if slices.Contains(narrowed, service.Name) {
				existing = append(existing, service.Name)
			}
		}
		if m.stable != "" && m.Journal.TowardController() && !slices.Contains(existing, m.stable) {
			return app.GuardResult{}, app.UsersAffected("Service %s was deleted", m.stable)
		}
		read := func(context.Context) (app.PodSet, error) { return set, nil }
		status, err := m.ReadyBehind(read, true, existing...)(ctx)
		if err != nil || !status.Safe || slices.Contains(existing, m.Journal.Service) {
			return status, err
		}
		return m.ReadyBehind(read, false, nonEmpty(m.Journal.Service)...)(ctx)
	}
}

// keepsPin wraps a guard, so that it also fails if the controller's pin is taken off the Service.
func keepsPin(service *app.ServiceWatch, g app.Guard) app.Guard {
	pinned := false
	return func(ctx context.Context) (app.GuardResult, error) {
		versions, err := service.Versions()
		for _, version := range versions {
			has := version.Spec.Selector[argo.PinLabel] != ""
			// The annotation tells of a pin that was taken away before the watch began.
			pinned = pinned || has || version.Annotations[argo.ManagedAnnotation] != ""
			if pinned && !has {
				return app.GuardResult{}, app.SelectorOverwritten(version)
			}
		}
		if err != nil {
			return app.GuardResult{}, err
		}
		return g(ctx)
	}
}
