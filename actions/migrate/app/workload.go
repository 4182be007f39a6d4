package app

import (
	"context"
	"errors"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"

	"github.com/signalbox-console/signalbox/kube/decode"
)

// RevisionOf is the digest of a Deployment's pod template.
func RevisionOf(d *appsv1.Deployment) string { return decode.Template(&d.Spec.Template).Digest }

// ReplicasOf is how many pods a Deployment is meant to have.
func ReplicasOf(d *appsv1.Deployment) int { return int(ptr.Deref(d.Spec.Replicas, 1)) }

// Images lists those of a template, for people.
func Images(template *corev1.PodTemplateSpec) string {
	return strings.Join(decode.Template(template).Images, ", ")
}

// CheckRolledOut finds a Deployment whose template is not that of the pods that serve. A
// migration would give it all the traffic, with no step or check.
func (a *App) CheckRolledOut(name string) Check {
	return func(ctx context.Context) (Findings, error) {
		d, err := a.Deployment(ctx, name)
		if err != nil || d == nil {
			return nil, err
		}
		if d.Status.UpdatedReplicas >= d.Status.Replicas {
			return a.CheckNotPaused(name)(ctx)
		}
		fix := "Wait for `kubectl rollout status`, or go back with `kubectl rollout undo`"
		if d.Spec.Paused {
			fix = "Put the running template back, or release this one, and run `kubectl rollout resume deployment/" + name + "`"
		}
		return Unsafe("not-rolled-out", fix, "only %d of the %d pods of Deployment %s run its template (%s), which would get all the traffic",
			d.Status.UpdatedReplicas, d.Status.Replicas, name, Images(&d.Spec.Template)), nil
	}
}

// CheckNotPaused finds a Deployment that would never start pods of a new template.
func (a *App) CheckNotPaused(name string) Check {
	return func(ctx context.Context) (Findings, error) {
		d, err := a.Deployment(ctx, name)
		if err != nil || d == nil || !d.Spec.Paused {
			return nil, err
		}
		return Unsafe("paused", "Run `kubectl rollout resume deployment/"+name+"`", "Deployment %s is paused, so its pods do not follow its template", name), nil
	}
}

// CheckReplaced notes that an eject overwrites a template that was never promoted.
func (a *App) CheckReplaced(d *appsv1.Deployment, promoted *corev1.PodTemplateSpec) Findings {
	if d == nil || Images(&d.Spec.Template) == Images(promoted) {
		return nil
	}
	return Note("unpromoted-template", "", "Deployment %s has %s, which is not what serves; it gets %s", d.Name, Images(&d.Spec.Template), Images(promoted))
}

// CheckUnchanged stops the run if the Deployment has another template than the journal says.
func (a *App) CheckUnchanged(ctx context.Context) (*appsv1.Deployment, error) {
	d, err := a.Deployment(ctx, a.Journal.Deployment)
	if err == nil && d != nil && RevisionOf(d) != a.Journal.Revision {
		return nil, a.templateChanged()
	}
	return d, err
}

func (a *App) templateChanged() error {
	return actions.Refuse("the pod template of Deployment %s changed during the migration", a.Journal.Deployment)
}

// ScaleDeploymentUp scales the Deployment up to the app's size, on a template unless that is nil.
// From then on, any other template stops the run.
func (a *App) ScaleDeploymentUp(ctx context.Context, template *corev1.PodTemplateSpec) error {
	ref := a.RefTo(model.KindDeployment, a.Journal.Deployment)
	if err := a.raiseMinimums(ctx, ref, a.Journal.Replicas); err != nil {
		return err
	}
	err := a.Edit(ctx, ref, func(object *unstructured.Unstructured) error {
		if template == nil {
			return ScaleUp(object, a.Journal.Replicas)
		}
		var d appsv1.Deployment
		if err := decode.Into(object, &d); err != nil {
			return err
		}
		// Do not overwrite a template that arrived after the plan was shown.
		if RevisionOf(&d) != a.Journal.Revision && !equality.Semantic.DeepEqual(&d.Spec.Template, template) {
			return a.templateChanged()
		}
		return errors.Join(Set(object, template, "spec", "template"), ScaleUp(object, a.Journal.Replicas))
	})
	if err != nil || template == nil {
		return err
	}
	return a.NoteTemplate(ctx, template)
}

// NoteTemplate records the revision that a template became, once the server has filled in its defaults.
func (a *App) NoteTemplate(ctx context.Context, written *corev1.PodTemplateSpec) error {
	d, err := a.Deployment(ctx, a.Journal.Deployment)
	if err != nil || d == nil {
		return err
	}
	if Images(&d.Spec.Template) != Images(written) {
		return a.templateChanged()
	}
	a.Journal.Revision = RevisionOf(d)
	return a.Save(ctx)
}
