package flagger

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Original takes back what Flagger did to a template when it copied it to the
// primary. The target, as it is now, tells which suffixes are Flagger's.
func Original(primary, target *corev1.PodTemplateSpec, targetName string) *corev1.PodTemplateSpec {
	original := primary.DeepCopy()
	delete(original.Labels, "pod-template-hash")
	delete(original.Annotations, "flagger-id")
	for key, value := range target.Labels {
		if original.Labels[key] == value+PrimarySuffix {
			original.Labels[key] = value
		}
	}
	original.Labels, original.Annotations = withFluxOf(original.Labels, target.Labels), withFluxOf(original.Annotations, target.Annotations)

	current := ConfigsOf(&target.Spec)
	for _, config := range ConfigsOf(&original.Spec) {
		if !slices.ContainsFunc(current, func(c Config) bool { return c.String() == config.String() }) {
			*config.Name = strings.TrimSuffix(*config.Name, PrimarySuffix)
		}
	}
	for _, selector := range spreadSelectors(&original.Spec) {
		rename(selector, targetName+PrimarySuffix, targetName, func(string) bool { return true })
	}
	return original
}

func withFluxOf(entries, from map[string]string) map[string]string {
	merged := maps.Clone(from)
	maps.DeleteFunc(merged, func(key, _ string) bool { return !isFlux(key) })
	if len(merged) == 0 {
		return entries
	}
	maps.Copy(merged, entries)
	return merged
}

// withoutFlux drops Flux's marks, which would have Flux prune the copy.
func withoutFlux(entries map[string]string) map[string]string {
	kept := map[string]string{}
	for key, value := range entries {
		if !isFlux(key) {
			kept[key] = value
		}
	}
	return kept
}

func isFlux(key string) bool { return strings.Contains(key, "toolkit.fluxcd.io") }

// spreadSelectors lists the selectors of the rules that keep an app's pods apart.
func spreadSelectors(pod *corev1.PodSpec) []*metav1.LabelSelector {
	var selectors []*metav1.LabelSelector
	for _, constraint := range pod.TopologySpreadConstraints {
		selectors = append(selectors, constraint.LabelSelector)
	}
	if pod.Affinity != nil && pod.Affinity.PodAntiAffinity != nil {
		for _, term := range pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			selectors = append(selectors, term.LabelSelector)
		}
		for _, weighted := range pod.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
			selectors = append(selectors, weighted.PodAffinityTerm.LabelSelector)
		}
	}
	return slices.DeleteFunc(selectors, func(s *metav1.LabelSelector) bool { return s == nil })
}

// rename replaces one value in a selector, under the labels that count.
func rename(selector *metav1.LabelSelector, from, to string, counts func(label string) bool) {
	for label, value := range selector.MatchLabels {
		if value == from && counts(label) {
			selector.MatchLabels[label] = to
		}
	}
	for _, expression := range selector.MatchExpressions {
		if at := slices.Index(expression.Values, from); at >= 0 && counts(expression.Key) {
			expression.Values[at] = to
		}
	}
}
