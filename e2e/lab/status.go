package lab

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

// CanaryStatus is the part of a Canary's status that tests look at.
type CanaryStatus struct {
	Phase        string `json:"phase"`
	Weight       int    `json:"canaryWeight"`
	FailedChecks int    `json:"failedChecks"`
}

// Canary reads a Canary's status.
func (n *Namespace) Canary(ctx context.Context, name string) (CanaryStatus, error) {
	var canary struct {
		Status CanaryStatus `json:"status"`
	}
	err := n.Read(ctx, schema.GroupVersionResource{Group: "flagger.app", Version: "v1beta1", Resource: "canaries"}, name, &canary)
	return canary.Status, err
}

// AwaitPhase waits until a Canary is in phase.
func (n *Namespace) AwaitPhase(ctx context.Context, name, phase string) error {
	return Await(ctx, func(ctx context.Context) error {
		status, err := n.Canary(ctx, name)
		if err == nil && status.Phase != phase {
			return fmt.Errorf("canary %s is %+v, want phase %s", name, status, phase)
		}
		return err
	})
}

// AwaitAvailable waits until a Deployment has exactly its desired pods, all current and available,
// and its Services list them. Guards count endpoints, which can lag behind the Deployment's status.
func (n *Namespace) AwaitAvailable(ctx context.Context, name string) error {
	return Await(ctx, func(ctx context.Context) error {
		deployment, err := n.Cluster.Client.AppsV1().Deployments(n.Name).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		want, got := *deployment.Spec.Replicas, deployment.Status
		if got.ObservedGeneration < deployment.Generation || got.Replicas != want || got.UpdatedReplicas != want || got.AvailableReplicas != want {
			return fmt.Errorf("deployment %s has %d pods, %d current and %d available, want %d",
				name, got.Replicas, got.UpdatedReplicas, got.AvailableReplicas, want)
		}
		return n.checkEndpoints(ctx, metav1.FormatLabelSelector(deployment.Spec.Selector))
	})
}

// checkEndpoints fails if one of the selected pods is ready, and not yet a ready endpoint of a Service that selects it.
func (n *Namespace) checkEndpoints(ctx context.Context, selector string) error {
	pods, err := n.Cluster.Client.CoreV1().Pods(n.Name).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return err
	}
	services, err := n.Cluster.Client.CoreV1().Services(n.Name).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	endpointSlices, err := n.Cluster.Client.DiscoveryV1().EndpointSlices(n.Name).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	type servicePod struct{ service, pod string }
	listed := map[servicePod]bool{}
	for _, slice := range endpointSlices.Items {
		for _, endpoint := range slice.Endpoints {
			if endpoint.TargetRef != nil && ptr.Deref(endpoint.Conditions.Ready, true) {
				listed[servicePod{slice.Labels[discoveryv1.LabelServiceName], endpoint.TargetRef.Name}] = true
			}
		}
	}
	for _, pod := range pods.Items {
		for _, service := range services.Items {
			selects := len(service.Spec.Selector) > 0 && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels))
			if selects && IsServing(pod) && !listed[servicePod{service.Name, pod.Name}] {
				return fmt.Errorf("pod %s is not a ready endpoint of Service %s", pod.Name, service.Name)
			}
		}
	}
	return nil
}

// IsServing reports whether a pod is ready and not terminating.
func IsServing(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
