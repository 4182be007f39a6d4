package inspect

import (
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/flagger"
)

// authoredTemplate is a workload's pod template without what controllers add to it.
func authoredTemplate(workload tree) tree {
	template := nestedMap(workload, "spec", "template")
	labels, annotations := nestedMap(template, "metadata", "labels"), nestedMap(template, "metadata", "annotations")
	delete(labels, "pod-template-hash")
	delete(annotations, "flagger-id")
	delete(nestedMap(template, "spec", "nodeSelector"), "flagger.app/scale-to-zero")

	stripEphemeral(template, annotation(workload, argo.EphemeralAnnotation))

	rules := nestedMap(template, "spec", "affinity", "podAntiAffinity")
	for strength, value := range rules {
		terms, _ := value.([]any)
		terms = slices.DeleteFunc(terms, avoidsRevision)
		rules[strength] = terms
		if len(terms) == 0 {
			delete(rules, strength)
		}
	}
	prune(template, "metadata", "labels", "annotations", "nodeSelector", "affinity", "podAntiAffinity")
	return template
}

// stripEphemeral removes the labels and annotations that Argo Rollouts says it has set.
func stripEphemeral(template tree, ephemeral string) {
	argo.StripMetadata(nestedMap(template, "metadata", "labels"), nestedMap(template, "metadata", "annotations"), ephemeral)
	prune(template, "metadata", "labels", "annotations")
}

// dropUncopiedKeys removes from the canary's template Flux's keys, if Flagger kept them from the primary.
func dropUncopiedKeys(primary, canary tree) {
	for _, field := range []string{"labels", "annotations"} {
		entries := nestedMap(canary, "metadata", field)
		for key := range entries {
			_, copied := nestedMap(primary, "metadata", field)[key]
			if !copied && len(flagger.WithoutFluxKeys(map[string]string{key: ""})) == 0 {
				delete(entries, key)
			}
		}
	}
	prune(canary, "metadata", "labels", "annotations")
}

// avoidsRevision recognises the term with which Argo Rollouts keeps two revisions apart.
func avoidsRevision(term any) bool {
	found := false
	rewrite(term, fieldPath{}, func(at fieldPath, value any) any {
		found = found || (at.endsIn("matchExpressions", "key") && value == argo.PinLabel)
		return value
	})
	return found
}

// trimPrimarySuffix takes Flagger's "-primary" off the labels and config names in the primary's
// template. If the canary's template lacks the shorter name, the difference is real and stays.
func trimPrimarySuffix(primary, canary, selector tree) {
	renamed := func(at fieldPath) bool {
		for label := range selector {
			if at.endsIn("labels", label) {
				return true
			}
		}
		return namesConfig(at) || slices.Contains(at.fields, "labelSelector")
	}
	names := map[any]bool{}
	rewrite(canary, fieldPath{}, func(at fieldPath, value any) any {
		names[value] = names[value] || renamed(at)
		return value
	})
	rewrite(primary, fieldPath{}, func(at fieldPath, value any) any {
		text, _ := value.(string)
		if name, cut := strings.CutSuffix(text, flagger.PrimarySuffix); cut && renamed(at) && names[name] && !names[text] {
			return name
		}
		return value
	})
}

func namesConfig(at fieldPath) bool {
	references := []string{"configMap", "configMapRef", "configMapKeyRef", "secret", "secretRef", "secretKeyRef"}
	return at.endsIn("secret", "secretName") ||
		slices.ContainsFunc(references, func(reference string) bool { return at.endsIn(reference, "name") })
}
