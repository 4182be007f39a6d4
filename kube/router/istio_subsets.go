package router

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

type destinationRuleSpec struct {
	Host     string   `json:"host"`
	ExportTo []string `json:"exportTo"`
	Subsets  []struct {
		Name   string       `json:"name"`
		Labels model.Labels `json:"labels"`
	} `json:"subsets"`
}

type destinationRule struct {
	model.Meta
	host model.Ref
	// wildcard is its host, if that stands for many.
	wildcard string
	exportTo []string
	subsets  []model.Subset
}

func decodeDestinationRule(meta model.Meta, doc *decode.Document[destinationRuleSpec, decode.NoStatus]) (model.Object, error) {
	rule := &destinationRule{Meta: meta, exportTo: doc.Spec.ExportTo}
	if strings.HasPrefix(doc.Spec.Host, "*") {
		rule.wildcard = doc.Spec.Host
	}
	rule.host, _ = istioHost(doc.Spec.Host, meta.Namespace)
	field := WeightsField(meta.Kind, doc.APIVersion)
	writers := decode.Writers(doc, field.Path...)
	for _, subset := range doc.Spec.Subsets {
		rule.subsets = append(rule.subsets, model.Subset{Name: subset.Name, Labels: subset.Labels, Object: &rule.Meta, Writers: writers, Field: field})
	}
	return rule, nil
}

// ownRules drops the rules of other hosts, whose subsets may have the same names.
func (d *destinationRule) ownRules(rules []model.Rule) []model.Rule {
	var kept []model.Rule
	for _, rule := range rules {
		for at, target := range rule.Targets {
			if target.Subset != nil && target.Service != d.host {
				rule.Targets[at].Role = model.RoleOther
			}
		}
		if slices.ContainsFunc(rule.Targets, func(target model.Target) bool { return target.Service == d.host }) {
			kept = append(kept, rule)
		}
	}
	if len(kept) == 0 {
		return rules
	}
	return kept
}

// HostOf is the Service that a DestinationRule is for.
func HostOf(rule *unstructured.Unstructured) string {
	return shortHost(specNode(rule).text("host"), rule.GetNamespace())
}

// Subsets is the labels of each subset of a DestinationRule.
func Subsets(rule *unstructured.Unstructured) map[string]map[string]string {
	subsets := map[string]map[string]string{}
	for _, subset := range specNode(rule).items("subsets") {
		subsets[subset.text("name")], _, _ = unstructured.NestedStringMap(subset, "labels")
	}
	return subsets
}

// HasPolicy reports whether a subset of a DestinationRule has a traffic policy of its own.
// With no name, it reports that of the rule's host.
func HasPolicy(rule *unstructured.Unstructured, name string) bool {
	if name == "" {
		return specNode(rule)["trafficPolicy"] != nil
	}
	return subsetNamed(rule, name)["trafficPolicy"] != nil
}

// SetSubset gives a subset of a DestinationRule these labels, and adds it if it is missing.
func SetSubset(rule *unstructured.Unstructured, name string, labels map[string]string) {
	if subsetNamed(rule, name) == nil {
		subsets, _, _ := unstructured.NestedSlice(rule.Object, "spec", "subsets")
		_ = unstructured.SetNestedSlice(rule.Object, append(subsets, map[string]any{"name": name}), "spec", "subsets")
	}
	_ = unstructured.SetNestedStringMap(subsetNamed(rule, name), labels, "labels")
}

// LabelSubset sets one label of a DestinationRule's subset, if it has that subset.
func LabelSubset(rule *unstructured.Unstructured, name, key, value string) {
	if subset := subsetNamed(rule, name); subset != nil {
		_ = unstructured.SetNestedField(subset, value, "labels", key)
	}
}

func subsetNamed(rule *unstructured.Unstructured, name string) node {
	for _, subset := range specNode(rule).items("subsets") {
		if subset.text("name") == name {
			return subset
		}
	}
	return nil
}
