package apiserver

import (
	"encoding/json"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// scaleOf returns the Scale of a workload.
func scaleOf(workload *object) ([]byte, error) {
	// A workload spells spec.replicas and status.replicas as a Scale does. Absent replicas mean 1.
	scale := autoscalingv1.Scale{Spec: autoscalingv1.ScaleSpec{Replicas: 1}}
	if err := json.Unmarshal(workload.encoded, &scale); err != nil {
		return nil, fmt.Errorf("read scale of %s: %w", workload.GetName(), err)
	}
	scale.TypeMeta = metav1.TypeMeta{APIVersion: "autoscaling/v1", Kind: "Scale"}
	scale.ObjectMeta = metav1.ObjectMeta{
		Namespace: scale.Namespace, Name: scale.Name, UID: scale.UID,
		ResourceVersion: scale.ResourceVersion, CreationTimestamp: scale.CreationTimestamp,
	}
	return json.Marshal(scale)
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
