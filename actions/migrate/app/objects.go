package app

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

// RefTo names an object in the app's namespace.
func (a *App) RefTo(kind model.Kind, name string) model.Ref { return a.Ref.Sibling(kind, name) }

// Deployment reads a Deployment.
func (a *App) Deployment(ctx context.Context, name string) (*appsv1.Deployment, error) {
	return IgnoreNotFound(a.Cluster.Typed.AppsV1().Deployments(a.Ref.Namespace).Get(ctx, name, metav1.GetOptions{}))
}

// Deployments lists the namespace's Deployments.
func (a *App) Deployments(ctx context.Context) ([]appsv1.Deployment, error) {
	list, err := a.Cluster.Typed.AppsV1().Deployments(a.Ref.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list Deployments: %w", err)
	}
	return list.Items, nil
}

// Service reads a Service. The name may be "".
func (a *App) Service(ctx context.Context, name string) (*corev1.Service, error) {
	if name == "" {
		return nil, nil
	}
	return IgnoreNotFound(a.Cluster.Typed.CoreV1().Services(a.Ref.Namespace).Get(ctx, name, metav1.GetOptions{}))
}

// Services lists the namespace's Services.
func (a *App) Services(ctx context.Context) ([]*model.Service, error) {
	return kube.FindAll[*model.Service](ctx, a.Cluster, a.Ref.QueryInNamespace(model.KindService, model.Tag{}))
}

// Get reads a whole object.
func (a *App) Get(ctx context.Context, ref model.Ref) (*unstructured.Unstructured, error) {
	return IgnoreNotFound(a.Cluster.Get(ctx, ref))
}

// List is empty for a kind that is not installed.
func (a *App) List(ctx context.Context, kind model.Kind) ([]unstructured.Unstructured, error) {
	client, err := a.Cluster.Client(ctx, a.RefTo(kind, ""))
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	list, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	return list.Items, nil
}

// IgnoreNotFound turns the error for an object that does not exist into a nil object.
func IgnoreNotFound[T any](object *T, err error) (*T, error) {
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	return object, nil
}

// ignoreAbsent believes only the API server's own 404. A proxy that is restarting sends one in plain text.
func ignoreAbsent(err error) error {
	if (apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)) || errors.Is(err, kube.ErrNotInstalled) {
		return nil
	}
	return err
}

// Create makes an object, having first noted in the journal that it is ours.
func (a *App) Create(ctx context.Context, kind model.Kind, object metav1.Object) error {
	if err := a.noteCreated(ctx, journal.Object{Kind: kind, Name: object.GetName()}); err != nil {
		return err
	}
	whole, err := a.AsObject(ctx, kind, object)
	if err == nil {
		err = a.checkWrite(ctx, a.RefTo(kind, object.GetName()), whole)
	}
	if err != nil {
		return err
	}
	return a.CreateUnchecked(ctx, kind, whole)
}

// CreateUnchecked creates an object, without recording it in the journal or checking its effect on Services.
func (a *App) CreateUnchecked(ctx context.Context, kind model.Kind, object metav1.Object, dryRun ...string) error {
	whole, err := a.AsObject(ctx, kind, object)
	if err != nil {
		return err
	}
	client, err := a.Cluster.Client(ctx, a.RefTo(kind, ""))
	if err != nil {
		return err
	}
	_, err = client.Create(ctx, whole, metav1.CreateOptions{FieldManager: kube.FieldManager, FieldValidation: metav1.FieldValidationStrict, DryRun: dryRun})
	if err != nil {
		return fmt.Errorf("create %s %s: %w", kind.Short(), object.GetName(), err)
	}
	return nil
}

// AsObject is an object as a manifest in the app's namespace.
func (a *App) AsObject(ctx context.Context, kind model.Kind, object metav1.Object) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, fmt.Errorf("encode %s %s: %w", kind.Short(), object.GetName(), err)
	}
	gvr, err := a.Cluster.Locate(ctx, kind)
	if err != nil {
		return nil, err
	}
	whole := AsManifest(&unstructured.Unstructured{Object: content})
	whole.SetGroupVersionKind(gvr.GroupVersion().WithKind(kind.Short()))
	whole.SetNamespace(a.Ref.Namespace)
	return whole, nil
}

// Edit changes an object, unless it does not exist or change leaves it as it is. It
// refuses a change that would harm those who call the app or its neighbours.
func (a *App) Edit(ctx context.Context, ref model.Ref, change func(*unstructured.Unstructured) error) error {
	return a.edit(ctx, ref, change, a.checkWrite)
}

// EditUnchecked is [App.Edit] without that check, for restoring what the object's owner wrote.
func (a *App) EditUnchecked(ctx context.Context, ref model.Ref, change func(*unstructured.Unstructured) error) error {
	return a.edit(ctx, ref, change, func(context.Context, model.Ref, *unstructured.Unstructured) error { return nil })
}

func (a *App) edit(
	ctx context.Context, ref model.Ref, change func(*unstructured.Unstructured) error,
	check func(context.Context, model.Ref, *unstructured.Unstructured) error,
) error {
	return actions.RetryConflicts(ctx, func(ctx context.Context) error {
		before, err := a.Get(ctx, ref)
		if err != nil || before == nil {
			return err
		}
		after := before.DeepCopy()
		if err := change(after); err != nil || equality.Semantic.DeepEqual(before, after) {
			return err
		}
		if err := check(ctx, ref, after); err != nil {
			return err
		}
		return a.Cluster.Update(ctx, ref, after)
	})
}

// Set puts a typed value at a path of a whole object.
func Set[T any](object *unstructured.Unstructured, value T, path ...string) error {
	wrapped, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&struct{ Value T }{value})
	if err != nil {
		return err
	}
	return unstructured.SetNestedField(object.Object, wrapped["Value"], path...)
}

// Remove deletes an object unless it has changed since it was read. dependents says what
// happens to the objects that it owns.
func (a *App) Remove(ctx context.Context, ref model.Ref, object metav1.Object, dependents metav1.DeletionPropagation) error {
	if err := a.checkWrite(ctx, ref, nil); err != nil {
		return err
	}
	client, err := a.Cluster.Client(ctx, ref)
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

// RemoveAll deletes objects, except those that have another owner.
func (a *App) RemoveAll(ctx context.Context, objects []journal.Object) error {
	for _, object := range objects {
		ref := a.RefTo(object.Kind, object.Name)
		err := actions.RetryConflicts(ctx, func(ctx context.Context) error {
			found, err := a.Cluster.Metadata(ctx, ref)
			if err != nil {
				return ignoreAbsent(err)
			}
			for _, owner := range found.OwnerReferences {
				if owner.Kind != a.Ref.Kind.Short() || owner.Name != a.Ref.Name {
					return nil
				}
			}
			return a.Remove(ctx, ref, found, metav1.DeletePropagationBackground)
		})
		if a.Denied(ctx, err, "delete", ref) {
			a.Warn("LEFT BEHIND: %s, which you may not delete; remove it with `kubectl -n %s delete %s/%s`", ref, ref.Namespace, ref.Kind.Short(), ref.Name)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Denied tells a permission that the credentials lack from the refusals of an API server that is starting.
func (a *App) Denied(ctx context.Context, err error, verb string, ref model.Ref) bool {
	if !apierrors.IsForbidden(err) {
		return false
	}
	lacking, err := a.Cluster.MissingPermissions(ctx, kube.Permission{Verb: verb, Kind: ref.Kind, Namespace: ref.Namespace})
	return err == nil && lacking != nil
}
