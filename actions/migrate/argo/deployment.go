package argo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// deploymentAnnotation names, on a Rollout with a template of its own, the Deployment of
// another name that it took over from.
const deploymentAnnotation = "signalbox.dev/deployment"

// findDeployment goes by a reference or by the name, since another app's Deployment can
// have the same selector. Failing those, a migration takes the only one that runs the same pods.
func (m *Migration) findDeployment(ctx context.Context) (string, error) {
	if name := cmp.Or(m.rollout.Spec.WorkloadRef.Name, m.NamedDeployment, m.Release.GetAnnotations()[deploymentAnnotation]); name != "" {
		return name, nil
	}
	inline, err := m.inlineTemplate()
	if err != nil || inline == nil || m.Journal.Command == journal.Eject {
		return m.Ref.Name, err
	}
	deployments, err := m.Deployments(ctx)
	deployments = slices.DeleteFunc(deployments, func(d appsv1.Deployment) bool { return d.Name != m.Ref.Name && !samePods(&d.Spec.Template, inline) })
	if len(deployments) == 1 {
		return deployments[0].Name, err
	}
	return m.Ref.Name, err
}

func samePods(a, b *corev1.PodTemplateSpec) bool {
	return maps.Equal(a.Labels, b.Labels) && slices.EqualFunc(a.Spec.Containers, b.Spec.Containers, func(a, b corev1.Container) bool {
		return a.Image == b.Image && slices.Equal(a.Command, b.Command) && slices.Equal(a.Args, b.Args)
	})
}

// checkDeploymentFits finds a Deployment that has the name, and is not the app's to overwrite.
func (m *Migration) checkDeploymentFits(context.Context) (app.Findings, error) {
	d := m.deployment
	if d == nil || m.Created(model.KindDeployment, d.Name) {
		return nil, nil
	}
	const fix = "Choose another name with --deployment NAME"
	selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector)
	switch {
	case err != nil:
		return nil, fmt.Errorf("read the selector of Deployment %s: %w", d.Name, err)
	case !selector.Matches(labels.Set(m.template.Labels)):
		return app.Unsafe("name-taken", fix, "Deployment %s exists, and selects other pods", d.Name), nil
	case m.rollout.Spec.WorkloadRef.Name == "" && !m.Resumed() && app.ReplicasOf(d) > 0 && !samePods(&d.Spec.Template, m.template):
		return app.Unsafe("name-taken", fix+", or scale it to 0 if it is this app's", "Deployment %s exists, and runs other pods", d.Name), nil
	default:
		return m.CheckReplaced(d, m.template), nil
	}
}

// checkSameTemplate finds a Rollout whose pods differ from those that serve. Its first
// revision gets all the traffic, with no step or check.
func (m *Migration) checkSameTemplate(ctx context.Context) (app.Findings, error) {
	serving := &m.deployment.Spec.Template
	if before, after := app.Images(serving), app.Images(m.template); before != after {
		return m.Overridable("new-revision", "Migrate with the images that run now", []string{"- " + before, "+ " + after},
			"the Rollout has other images than the Deployment, and a first revision skips every step"), nil
	}
	if m.template == serving || m.Cluster.ReadOnly {
		return nil, nil
	}
	// Only the server knows the defaults that it would fill in.
	tried := m.deployment.DeepCopy()
	tried.ResourceVersion, tried.Spec.Template.Spec = "", m.template.Spec
	tried, err := m.Cluster.Typed.AppsV1().Deployments(m.Ref.Namespace).Update(ctx, tried, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
	if apierrors.IsInvalid(err) {
		return nil, m.BadRelease("its pod template is not valid: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("try the pod template on Deployment %s: %w", m.deployment.Name, err)
	}
	fields, err := differingFields(serving.Spec, tried.Spec.Template.Spec)
	// Annotations can inject sidecars and secrets.
	for _, key := range slices.Sorted(maps.Keys(labels.Merge(serving.Annotations, m.template.Annotations))) {
		if serving.Annotations[key] != m.template.Annotations[key] && key != "kubectl.kubernetes.io/restartedAt" {
			fields = append(fields, "~ annotation "+key)
		}
	}
	if err != nil || len(fields) == 0 {
		return nil, err
	}
	return m.Overridable("new-revision", "Migrate with the pod template that runs now", fields,
		"the Rollout's pods differ from the Deployment's in these fields, and a first revision skips every step"), nil
}

// differingFields names fields and no values, which may be secret. Both specs have as many containers.
func differingFields(a, b corev1.PodSpec) ([]string, error) {
	var fields []string
	for i := range min(len(a.Containers), len(b.Containers)) {
		more, err := differingKeys("~ container "+a.Containers[i].Name+": ", &a.Containers[i], &b.Containers[i])
		if err != nil {
			return nil, err
		}
		fields = append(fields, more...)
	}
	a.Containers, b.Containers = nil, nil
	more, err := differingKeys("~ ", &a, &b)
	return append(fields, more...), err
}

func differingKeys[T any](prefix string, a, b *T) (keys []string, err error) {
	left, leftErr := runtime.DefaultUnstructuredConverter.ToUnstructured(a)
	right, rightErr := runtime.DefaultUnstructuredConverter.ToUnstructured(b)
	for _, key := range slices.Concat(slices.Collect(maps.Keys(left)), slices.Collect(maps.Keys(right))) {
		if !equality.Semantic.DeepEqual(left[key], right[key]) {
			keys = append(keys, prefix+key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys), errors.Join(leftErr, rightErr)
}
