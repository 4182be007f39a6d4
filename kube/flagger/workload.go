package flagger

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/model"
)

// PodTemplate reads the template of a Deployment or a DaemonSet, and its metadata.
func PodTemplate(ctx context.Context, client kubernetes.Interface, ref model.Ref) (metav1.Object, *corev1.PodTemplateSpec, error) {
	if ref.Kind == model.KindDaemonSet {
		set, err := client.AppsV1().DaemonSets(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return nil, nil, fmt.Errorf("read %s: %w", ref, err)
		}
		return set, &set.Spec.Template, nil
	}
	deployment, err := client.AppsV1().Deployments(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", ref, err)
	}
	return deployment, &deployment.Spec.Template, nil
}

// Progress is how far a workload has got with its newest template.
type Progress struct {
	// Done is set once all of its pods have that template, and are available.
	Done bool
	// Stuck is set once a Deployment has passed its own progress deadline.
	Stuck bool
}

// ReadProgress judges a Deployment or a DaemonSet as `kubectl rollout status` does.
func ReadProgress(ctx context.Context, client kubernetes.Interface, ref model.Ref) (Progress, error) {
	workload, _, err := PodTemplate(ctx, client, ref)
	if set, is := workload.(*appsv1.DaemonSet); is {
		s := set.Status
		return Progress{Done: s.ObservedGeneration >= set.Generation && min(s.UpdatedNumberScheduled, s.NumberAvailable) >= s.DesiredNumberScheduled}, nil
	}
	deployment, is := workload.(*appsv1.Deployment)
	if !is || deployment.Status.ObservedGeneration < deployment.Generation {
		return Progress{}, err
	}
	s := deployment.Status
	return Progress{
		Done:  s.Replicas == s.UpdatedReplicas && min(s.UpdatedReplicas, s.AvailableReplicas) >= ptr.Deref(deployment.Spec.Replicas, 1),
		Stuck: slices.ContainsFunc(s.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Reason == "ProgressDeadlineExceeded" }),
	}, nil
}
