package demo

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// replicate creates or deletes pods until rs has as many as it asks for.
func (c *Cluster) replicate(rs *appsv1.ReplicaSet) {
	pods, desired := c.pods.ownedBy(rs), max(0, int(replicas(rs.Spec.Replicas)))
	for i := len(pods); i < desired; i++ {
		pod := &corev1.Pod{ObjectMeta: c.replicaSets.child(rs, "", rs.Spec.Template.Labels), Spec: rs.Spec.Template.Spec}
		pod.GenerateName, pod.Annotations, pod.Spec.NodeName = rs.Name+"-", rs.Spec.Template.Annotations, nodeName
		c.pods.create(byKubernetes, pod)
	}
	slices.SortStableFunc(pods, keepFirst)
	for _, pod := range pods[min(desired, len(pods)):] {
		c.pods.delete(pod)
	}
}

// keepFirst orders pods for scaling down from the end: ready before unready, then old before new.
func keepFirst(a, b *corev1.Pod) int {
	switch {
	case isReady(a) == isReady(b):
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	case isReady(a):
		return -1
	}
	return 1
}

func (c *Cluster) reportReplicaSet(rs *appsv1.ReplicaSet) {
	status := appsv1.ReplicaSetStatus{ObservedGeneration: rs.Generation}
	for _, pod := range c.pods.ownedBy(rs) {
		status.Replicas++
		if isReady(pod) {
			status.ReadyReplicas++
		}
	}
	status.FullyLabeledReplicas, status.AvailableReplicas = status.Replicas, status.ReadyReplicas
	if !equality.Semantic.DeepEqual(status, rs.Status) {
		c.replicaSets.editStatus(byKubernetes, rs, func(rs *appsv1.ReplicaSet) { rs.Status = status })
	}
}
