package argo

import (
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// EphemeralAnnotation lists the stableMetadata or canaryMetadata that is in force on a ReplicaSet.
const EphemeralAnnotation = "rollout.argoproj.io/ephemeral-metadata"

// Original is a ReplicaSet's template without what the controller added to it.
func Original(set *appsv1.ReplicaSet) *corev1.PodTemplateSpec {
	template := set.Spec.Template.DeepCopy()
	delete(template.Labels, PinLabel)
	var added struct{ Labels, Annotations map[string]string }
	_ = json.Unmarshal([]byte(set.Annotations[EphemeralAnnotation]), &added)
	for key := range added.Labels {
		delete(template.Labels, key)
	}
	for key := range added.Annotations {
		delete(template.Annotations, key)
	}
	removeAntiAffinity(&template.Spec)
	return template
}

// removeAntiAffinity takes out the term that a strategy's antiAffinity puts in, and what held only that.
func removeAntiAffinity(pod *corev1.PodSpec) {
	if pod.Affinity == nil || pod.Affinity.PodAntiAffinity == nil {
		return
	}
	rules := pod.Affinity.PodAntiAffinity
	required, preferred := &rules.RequiredDuringSchedulingIgnoredDuringExecution, &rules.PreferredDuringSchedulingIgnoredDuringExecution
	before := len(*required) + len(*preferred)
	*required = slices.DeleteFunc(*required, avoidsRevision)
	*preferred = slices.DeleteFunc(*preferred, func(weighted corev1.WeightedPodAffinityTerm) bool { return avoidsRevision(weighted.PodAffinityTerm) })
	if before == 0 || len(*required)+len(*preferred) > 0 {
		return
	}
	if pod.Affinity.PodAntiAffinity = nil; equality.Semantic.DeepEqual(pod.Affinity, &corev1.Affinity{}) {
		pod.Affinity = nil
	}
}

func avoidsRevision(term corev1.PodAffinityTerm) bool {
	return term.LabelSelector != nil &&
		slices.ContainsFunc(term.LabelSelector.MatchExpressions, func(rule metav1.LabelSelectorRequirement) bool { return rule.Key == PinLabel })
}
