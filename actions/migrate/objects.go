package migrate

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// Every read here is fresh, and gives nil for an object that does not exist. Every
// write is conditional on the version that was read.

func (m *migration) at(kind model.Kind, name string) model.Ref { return m.ref.Sibling(kind, name) }

func (m *migration) deployment(ctx context.Context, name string) (*appsv1.Deployment, error) {
	return optional(m.cluster.Typed.AppsV1().Deployments(m.ref.Namespace).Get(ctx, name, metav1.GetOptions{}))
}

func (m *migration) service(ctx context.Context, name string) (*corev1.Service, error) {
	if name == "" {
		return nil, nil
	}
	return optional(m.cluster.Typed.CoreV1().Services(m.ref.Namespace).Get(ctx, name, metav1.GetOptions{}))
}

func (m *migration) services(ctx context.Context) ([]*model.Service, error) {
	return kube.FindAll[*model.Service](ctx, m.cluster, m.ref.Beside(model.KindService, model.Tag{}))
}

func (m *migration) get(ctx context.Context, ref model.Ref) (*unstructured.Unstructured, error) {
	return optional(m.cluster.Get(ctx, ref))
}

// list is empty for a kind that is not installed.
func (m *migration) list(ctx context.Context, kind model.Kind) ([]unstructured.Unstructured, error) {
	client, err := m.cluster.Client(ctx, m.at(kind, ""))
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	list, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	return list.Items, nil
}

func optional[T any](object *T, err error) (*T, error) {
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	return object, nil
}

func ignoreAbsent(err error) error {
	if apierrors.IsNotFound(err) || errors.Is(err, kube.ErrNotInstalled) {
		return nil
	}
	return err
}

func isBadInput(err error) bool { return errors.Is(err, actions.ErrBadInput) }

// create makes an object, having first noted in the journal that it is ours.
func (m *migration) create(ctx context.Context, kind model.Kind, object metav1.Object) error {
	if err := m.noteMade(ctx, journal.Object{Kind: kind, Name: object.GetName()}); err != nil {
		return err
	}
	return m.submit(ctx, kind, object)
}

func (m *migration) submit(ctx context.Context, kind model.Kind, object metav1.Object, dryRun ...string) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return fmt.Errorf("encode %s %s: %w", kind.Short(), object.GetName(), err)
	}
	gvr, err := m.cluster.Locate(ctx, kind)
	if err != nil {
		return err
	}
	whole := asManifest(&unstructured.Unstructured{Object: content})
	whole.SetGroupVersionKind(gvr.GroupVersion().WithKind(kind.Short()))
	whole.SetNamespace(m.ref.Namespace)
	_, err = m.cluster.Dynamic.Resource(gvr).Namespace(m.ref.Namespace).Create(ctx, whole, metav1.CreateOptions{
		FieldManager: kube.FieldManager, FieldValidation: metav1.FieldValidationStrict, DryRun: dryRun,
	})
	if err != nil {
		return fmt.Errorf("create %s %s: %w", kind.Short(), object.GetName(), err)
	}
	return nil
}

// edit changes an object, unless it does not exist or change leaves it as it is.
func (m *migration) edit(ctx context.Context, ref model.Ref, change func(*unstructured.Unstructured) error) error {
	return actions.RetryConflicts(ctx, func(ctx context.Context) error {
		before, err := m.get(ctx, ref)
		if err != nil || before == nil {
			return err
		}
		after := before.DeepCopy()
		if err := change(after); err != nil || equality.Semantic.DeepEqual(before, after) {
			return err
		}
		return m.cluster.Update(ctx, ref, after)
	})
}

// set puts a typed value at a path of a whole object.
func set[T any](object *unstructured.Unstructured, value T, path ...string) error {
	wrapped, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&struct{ Value T }{value})
	if err != nil {
		return err
	}
	return unstructured.SetNestedField(object.Object, wrapped["Value"], path...)
}

// remove deletes the very object that was read, and leaves its pods to the garbage collector.
func (m *migration) remove(ctx context.Context, ref model.Ref, object metav1.Object, dependents metav1.DeletionPropagation) error {
	client, err := m.cluster.Client(ctx, ref)
	if err != nil {
		return err
	}
	err = client.Delete(ctx, ref.Name, metav1.DeleteOptions{
		PropagationPolicy: &dependents,
		Preconditions:     &metav1.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())},
	})
	if err = ignoreAbsent(err); err != nil {
		return fmt.Errorf("delete %s: %w", ref, err)
	}
	return nil
}

// removeAll deletes objects, but none that another owner has a claim on.
func (m *migration) removeAll(ctx context.Context, objects []journal.Object) error {
	for _, object := range objects {
		ref := m.at(object.Kind, object.Name)
		err := actions.RetryConflicts(ctx, func(ctx context.Context) error {
			found, err := m.cluster.Metadata(ctx, ref)
			if err != nil {
				return ignoreAbsent(err)
			}
			for _, owner := range found.OwnerReferences {
				if owner.Kind != m.ref.Kind.Short() || owner.Name != m.ref.Name {
					return nil
				}
			}
			return m.remove(ctx, ref, found, metav1.DeletePropagationBackground)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
