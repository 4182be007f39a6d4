package app

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
)

func RevisionOf(d *appsv1.Deployment) string { return decode.Template(&d.Spec.Template).Digest }

func ReplicasOf(d *appsv1.Deployment) int { return int(ptr.Deref(d.Spec.Replicas, 1)) }

// ScaleUp never makes a workload smaller.
func ScaleUp(workload *unstructured.Unstructured, replicas int) error {
	now, _, _ := unstructured.NestedInt64(workload.Object, "spec", "replicas")
	return Set(workload, max(int(now), replicas), "spec", "replicas")
}
