package flagger

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Original reverts what Flagger changed in a template when it copied it to the primary. The
// current target shows which suffixes are Flagger's.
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
	RenameInSpreadRules(&original.Spec, targetName+PrimarySuffix, targetName, func(string) bool { return true })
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

// WithoutFluxKeys drops Flux's labels or annotations, with which Flux would prune the copy. It is
// never nil.
func WithoutFluxKeys(entries map[string]string) map[string]string {
	kept := maps.Collect(maps.All(entries))
	maps.DeleteFunc(kept, func(key, _ string) bool { return isFlux(key) })
	return kept
}

func isFlux(key string) bool { return strings.Contains(key, "toolkit.fluxcd.io") }

// RenameInSpreadRules replaces a value of the chosen labels in a pod's topology spread
// constraints and anti-affinity terms.
func RenameInSpreadRules(pod *corev1.PodSpec, from, to string, chosen func(label string) bool) {
	for _, constraint := range pod.TopologySpreadConstraints {
		rename(constraint.LabelSelector, from, to, chosen)
	}
	if pod.Affinity != nil && pod.Affinity.PodAntiAffinity != nil {
		for _, term := range pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			rename(term.LabelSelector, from, to, chosen)
		}
		for _, weighted := range pod.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
			rename(weighted.PodAffinityTerm.LabelSelector, from, to, chosen)
		}
	}
}

func rename(selector *metav1.LabelSelector, from, to string, chosen func(label string) bool) {
	if selector == nil {
		return
	}
	for label, value := range selector.MatchLabels {
		if value == from && chosen(label) {
			selector.MatchLabels[label] = to
		}
	}
	for _, expression := range selector.MatchExpressions {
		if at := slices.Index(expression.Values, from); at >= 0 && chosen(expression.Key) {
			expression.Values[at] = to
		}
	}
}
