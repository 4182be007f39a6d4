package argo

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// Original is a ReplicaSet's template without what the controller added to it.
func Original(set *appsv1.ReplicaSet) *corev1.PodTemplateSpec {
	template := set.Spec.Template.DeepCopy()
	delete(template.Labels, PinLabel)
	// This annotation lists the stableMetadata or canaryMetadata that is in force.
	var added struct{ Labels, Annotations map[string]string }
	_ = json.Unmarshal([]byte(set.Annotations["rollout.argoproj.io/ephemeral-metadata"]), &added)
	for key := range added.Labels {
		delete(template.Labels, key)
	}
	for key := range added.Annotations {
		delete(template.Annotations, key)
	}
	return template
}
