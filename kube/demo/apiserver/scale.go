package apiserver

import (
	"encoding/json"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// scaleOf returns the Scale of a workload. Absent replicas mean 1.
func scaleOf(workload *object) autoscalingv1.Scale {
	desired, isSet, _ := unstructured.NestedInt64(workload.Object, "spec", "replicas")
	if !isSet {
		desired = 1
	}
	running, _, _ := unstructured.NestedInt64(workload.Object, "status", "replicas")
	return autoscalingv1.Scale{
		TypeMeta: metav1.TypeMeta{APIVersion: "autoscaling/v1", Kind: "Scale"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: workload.GetNamespace(), Name: workload.GetName(), UID: workload.GetUID(),
			ResourceVersion: workload.GetResourceVersion(), CreationTimestamp: workload.GetCreationTimestamp(),
		},
		Spec:   autoscalingv1.ScaleSpec{Replicas: int32(desired)},
		Status: autoscalingv1.ScaleStatus{Replicas: int32(running)},
	}
}

// withScale returns a workload with the replicas and preconditions of the Scale in body.
func withScale(workload *object, body []byte) ([]byte, error) {
	var scale autoscalingv1.Scale
	if err := json.Unmarshal(body, &scale); err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("decode Scale as JSON: %v", err))
	}
	next := workload.DeepCopy()
	next.SetUID(scale.UID)
	next.SetResourceVersion(scale.ResourceVersion)
	if err := unstructured.SetNestedField(next.Object, int64(scale.Spec.Replicas), "spec", "replicas"); err != nil {
		return nil, fmt.Errorf("scale %s: %w", workload.GetName(), err)
	}
	return json.Marshal(next.Object)
}
