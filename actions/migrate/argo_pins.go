package migrate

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
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// plainPin tells a Deployment's revisions apart, as argo.PinLabel does a Rollout's.
const plainPin = appsv1.DefaultDeploymentUniqueLabelKey

func (a *argoMove) pinsOf(label string) []journal.Pin {
	return slices.DeleteFunc(slices.Clone(a.journal.Pins), func(pin journal.Pin) bool { return pin.Label != label })
}

// unpinned is a selector without the controller's pin, or ours.
func (a *argoMove) unpinned(service string, selector model.Labels) model.Labels {
	selector = maps.Clone(selector)
	delete(selector, argo.PinLabel)
	if slices.Contains(a.journal.Pins, journal.Pin{Service: service, Label: plainPin}) {
		delete(selector, plainPin)
	}
	return selector
}

// pin narrows Services to one ReplicaSet. Each pin is in the journal before it is set.
func (a *argoMove) pin(ctx context.Context, services []string, label string, to muster) error {
	for _, name := range services {
		if pin := (journal.Pin{Service: name, Label: label}); !slices.Contains(a.journal.Pins, pin) {
			a.journal.Pins = append(a.journal.Pins, pin)
		}
	}
	if err := a.save(ctx); err != nil {
		return err
	}
	for _, name := range services {
		err := a.edit(ctx, a.at(model.KindService, name), func(service *unstructured.Unstructured) error {
			c, err := to(ctx)
			if err != nil {
				return err
			}
			if verdict := c.ready(); verdict.Outcome != model.Safe {
				return actions.Refuse("Service %s was not switched: %s", name, verdict.Reason)
			}
			selector, _, _ := unstructured.NestedStringMap(service.Object, "spec", "selector")
			pinned := a.unpinned(name, selector)
			if len(pinned) == 0 || !pinned.Selects(c.set.Template.Labels) {
				return actions.Refuse("Service %s no longer selects the pods of %s", name, c.set.Ref)
			}
			pinned[label] = c.set.Labels[label]
			unstructured.RemoveNestedField(service.Object, "metadata", "annotations", argo.ManagedAnnotation)
			return set(service, pinned, "spec", "selector")
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// pinUnmanaged narrows the Services that the strategy does not name to the Rollout's pods.
func (a *argoMove) pinUnmanaged(ctx context.Context, to muster) error {
	services, err := a.appServices(ctx)
	if err != nil {
		return err
	}
	return a.pin(ctx, slices.DeleteFunc(services, func(name string) bool { return name == a.stable || name == a.canary }), argo.PinLabel, to)
}

// unpin is always safe, since it only lets a Service lead to more ready pods. A pin that
// stayed would empty the Service at the next change of template.
func (a *argoMove) unpin(ctx context.Context, _ actions.ReportFunc) error {
	return a.removePins(ctx, a.journal.Pins)
}

func (a *argoMove) removePins(ctx context.Context, pins []journal.Pin) error {
	for _, pin := range pins {
		err := a.edit(ctx, a.at(model.KindService, pin.Service), func(service *unstructured.Unstructured) error {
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

// pinnedTo is the guard that every Service of the app leads to one crew alone.
func (a *argoMove) pinnedTo(label string, to muster) guard {
	return func(ctx context.Context) (model.Verdict, error) {
		c, err := switched(to)(ctx)
		if err != nil {
			return model.Verdict{}, err
		}
		for _, pin := range a.pinsOf(label) {
			if err := a.selects(ctx, pin.Service, model.Labels{label: c.set.Labels[label]}); err != nil {
				return model.Verdict{}, err
			}
		}
		services, err := a.appServices(ctx)
		if err != nil {
			return model.Verdict{}, err
		}
		return a.serving(ctx, c, true, services...)
	}
}

// keepsPin adds to a guard that nobody takes the controller's pin off a Service. The
// controller puts it back at once, so only a watch sees that, and who did it.
func (a *argoMove) keepsPin(ctx context.Context, service string, g guard) (_ guard, stop func(), err error) {
	changes, err := a.cluster.Typed.CoreV1().Services(a.ref.Namespace).Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + service})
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
				return model.Verdict{}, selectorRestored(service, now.Spec.Selector, decode.Writers(now, "spec", "selector"))
			default:
				return g(ctx)
			}
		}
	}, changes.Stop, nil
}
