package lab

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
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

// AwaitAvailable waits until a Deployment has exactly its desired pods, all current and available.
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
		return nil
	})
}
