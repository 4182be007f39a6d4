package argo

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// EphemeralAnnotation lists the stableMetadata or canaryMetadata that is in force on a ReplicaSet.
const EphemeralAnnotation = "rollout.argoproj.io/ephemeral-metadata"

// Original is a ReplicaSet's template without what the controller added to it.
func Original(set *appsv1.ReplicaSet) *corev1.PodTemplateSpec {
	template := set.Spec.Template.DeepCopy()
	StripMetadata(template.Labels, template.Annotations, set.Annotations[EphemeralAnnotation])
	removeAntiAffinity(&template.Spec)
	return template
}

// StripMetadata removes what the controller added to a template's labels and annotations.
// ephemeral is the value of the ReplicaSet's [EphemeralAnnotation].
func StripMetadata[V any](labels, annotations map[string]V, ephemeral string) {
	var added metadataKeys
	_ = json.Unmarshal([]byte(ephemeral), &added) // it is empty if nothing was added
	maps.DeleteFunc(labels, func(key string, _ V) bool { return key == PinLabel || bool(added.Labels[key]) })
	maps.DeleteFunc(annotations, func(key string, _ V) bool { return bool(added.Annotations[key]) })
}

// metadataKeys is a strategy's stableMetadata or the like. Only its keys are kept.
type metadataKeys struct {
	Labels      map[string]present `json:"labels"`
	Annotations map[string]present `json:"annotations"`
}

// present decodes any JSON value as true, so that the value is not kept.
type present bool

// UnmarshalJSON implements [json.Unmarshaler].
func (p *present) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

// Restore is the template that takes the Rollout back to the ReplicaSet earlier. current is the
// template as it is written now, and newest is its ReplicaSet, or nil.
//
// Where the strategy sets a label or an annotation that the template has too, ReplicaSets lose
// the template's own value, so it is taken from current. The controller then knows the result
// only by its hash, which the defaults in a ReplicaSet would change. So the difference between
// the two ReplicaSets is applied to current.
func (r *Rollout) Restore(earlier, newest *appsv1.ReplicaSet, current *corev1.PodTemplateSpec) (*corev1.PodTemplateSpec, error) {
	template := Original(earlier)
	if !r.copySharedMetadata(template, current) || newest == nil {
		return template, nil
	}
	from := Original(newest)
	r.copySharedMetadata(from, current)
	restored, err := applyDifference(from, template, current)
	if err != nil {
		return nil, fmt.Errorf("restore the template of ReplicaSet %s: %w", earlier.Name, err)
	}
	return restored, nil
}

// copySharedMetadata copies from current the entries that the strategy sets too, and reports whether there are any.
func (r *Rollout) copySharedMetadata(template, current *corev1.PodTemplateSpec) (shared bool) {
	var all []metadataKeys
	if strategy := r.Spec.Strategy.BlueGreen; strategy != nil {
		all = append(all, strategy.ActiveMetadata, strategy.PreviewMetadata)
	}
	if strategy := r.Spec.Strategy.Canary; strategy != nil {
		all = append(all, strategy.StableMetadata, strategy.CanaryMetadata)
	}
	for _, metadata := range all {
		for key := range metadata.Labels {
			if value, has := current.Labels[key]; has {
				metav1.SetMetaDataLabel(&template.ObjectMeta, key, value)
				shared = true
			}
		}
		for key := range metadata.Annotations {
			if value, has := current.Annotations[key]; has {
				metav1.SetMetaDataAnnotation(&template.ObjectMeta, key, value)
				shared = true
			}
		}
	}
	return shared
}

func applyDifference(from, to, onto *corev1.PodTemplateSpec) (*corev1.PodTemplateSpec, error) {
	var encoded [3][]byte
	for i, template := range []*corev1.PodTemplateSpec{from, to, onto} {
		var err error
		if encoded[i], err = json.Marshal(template); err != nil {
			return nil, err
		}
	}
	var result corev1.PodTemplateSpec
	patch, err := strategicpatch.CreateTwoWayMergePatch(encoded[0], encoded[1], result)
	if err != nil {
		return nil, err
	}
	patched, err := strategicpatch.StrategicMergePatch(encoded[2], patch, result)
	if err != nil {
		return nil, err
	}
	return &result, json.Unmarshal(patched, &result)
}

// removeAntiAffinity removes the term that a strategy's antiAffinity adds, and the fields that
// this leaves empty.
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
	pod.Affinity.PodAntiAffinity = nil
	if equality.Semantic.DeepEqual(pod.Affinity, &corev1.Affinity{}) {
		pod.Affinity = nil
	}
}

func avoidsRevision(term corev1.PodAffinityTerm) bool {
	return term.LabelSelector != nil &&
		slices.ContainsFunc(term.LabelSelector.MatchExpressions, func(rule metav1.LabelSelectorRequirement) bool { return rule.Key == PinLabel })
}
