package argo

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// deploymentPin tells a Deployment's revisions apart, as argo.PinLabel does a Rollout's.
const deploymentPin = appsv1.DefaultDeploymentUniqueLabelKey

func (m *Migration) pinsOf(label string) []journal.Pin {
	return slices.DeleteFunc(slices.Clone(m.Journal.Pins), func(pin journal.Pin) bool { return pin.Label != label })
}

// unpinned is a selector without the controller's pin, or ours.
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
		err := m.Edit(ctx, m.At(model.KindService, name), func(service *unstructured.Unstructured) error {
			c, err := to(ctx)
			if err != nil {
				return err
			}
			if verdict := c.Ready(); verdict.Outcome != model.Safe {
				return actions.Refuse("Service %s was not switched: %s", name, verdict.Reason)
			}
			selector, _, _ := unstructured.NestedStringMap(service.Object, "spec", "selector")
			pinned := m.unpinned(name, selector)
			if len(pinned) == 0 || !pinned.Selects(c.ReplicaSet.Template.Labels) {
				return actions.Refuse("Service %s no longer selects the pods of %s", name, c.ReplicaSet.Ref)
			}
			pinned[label] = c.ReplicaSet.Labels[label]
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
func (m *Migration) unpin(ctx context.Context, _ actions.ReportFunc) error {
	return m.removePins(ctx, m.Journal.Pins)
}

func (m *Migration) removePins(ctx context.Context, pins []journal.Pin) error {
	for _, pin := range pins {
		err := m.Edit(ctx, m.At(model.KindService, pin.Service), func(service *unstructured.Unstructured) error {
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
	return func(ctx context.Context) (model.Verdict, error) {
		c, err := app.WithTraffic(to)(ctx)
		if err != nil {
			return model.Verdict{}, err
		}
		for _, pin := range m.pinsOf(label) {
			if err := m.Selects(ctx, pin.Service, model.Labels{label: c.ReplicaSet.Labels[label]}); err != nil {
				return model.Verdict{}, err
			}
		}
		services, err := m.appServices(ctx)
		if err != nil {
			return model.Verdict{}, err
		}
		return m.Serving(ctx, c, true, services...)
	}
}

// keepsPin adds to a guard that nobody takes the controller's pin off a Service. The
// controller puts it back at once, so only a watch sees that, and who did it.
func (m *Migration) keepsPin(ctx context.Context, service string, g app.Guard) (_ app.Guard, stop func(), err error) {
	changes, err := m.Cluster.Typed.CoreV1().Services(m.Ref.Namespace).Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + service})
	if err != nil {
		return nil, nil, fmt.Errorf("watch Service %s: %w", service, err)
	}
	pinned := false
	return func(ctx context.Context) (model.Verdict, error) {
		for {
			select {
			case change, open := <-changes.ResultChan():
				now, is := change.Object.(*corev1.Service)
				if !open || change.Type == watch.Error || !is {
					return model.Verdict{}, fmt.Errorf("watch Service %s: it ended early", service)
				}
				// The annotation tells of a pin that was taken away before the watch began.
				has := now.Spec.Selector[argo.PinLabel] != ""
				if pinned = pinned || has || now.Annotations[argo.ManagedAnnotation] != ""; has || !pinned {
					continue
				}
				return model.Verdict{}, app.SelectorRestored(service, now.Spec.Selector, decode.Writers(now, "spec", "selector"))
			default:
				return g(ctx)
			}
		}
	}, changes.Stop, nil
}
