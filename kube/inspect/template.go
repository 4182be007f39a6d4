package inspect

import (
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/flagger"
)

// authoredTemplate is a workload's pod template without what controllers add to it.
func authoredTemplate(workload tree) tree {
	template := branch(workload, "spec", "template")
	labels, annotations := branch(template, "metadata", "labels"), branch(template, "metadata", "annotations")
	delete(labels, "pod-template-hash")
	delete(annotations, "flagger-id")
	delete(branch(template, "spec", "nodeSelector"), "flagger.app/scale-to-zero")

	ephemeral, _ := branch(workload, "metadata", "annotations")[argo.EphemeralAnnotation].(string)
	argo.StripMetadata(labels, annotations, ephemeral)

	rules := branch(template, "spec", "affinity", "podAntiAffinity")
	for strength, value := range rules {
		terms, _ := value.([]any)
		if rules[strength] = slices.DeleteFunc(terms, avoidsRevision); len(rules[strength].([]any)) == 0 {
			delete(rules, strength)
		}
	}
	prune(template, "metadata", "labels", "annotations", "nodeSelector", "affinity", "podAntiAffinity")
	return template
}

// avoidsRevision recognises the term with which Argo Rollouts keeps two revisions apart.
func avoidsRevision(term any) bool {
	found := false
	rewrite(term, place{}, func(at place, value any) any {
		found = found || (at.endsIn("matchExpressions", "key") && value == argo.PinLabel)
		return value
	})
	return found
}

// undoPrimary gives back their names to the labels and configs that Flagger renamed
// in the primary's template. A name that the canary's template does not explain is
// a real difference, and stays.
func undoPrimary(primary, canary, selector tree) {
	renamed := func(at place) bool {
		for label := range selector {
			if at.endsIn("labels", label) {
				return true
			}
		}
		return namesConfig(at) || slices.Contains(at.fields, "labelSelector")
	}
	names := map[any]bool{}
	rewrite(canary, place{}, func(at place, value any) any {
		names[value] = names[value] || renamed(at)
		return value
	})
	rewrite(primary, place{}, func(at place, value any) any {
		text, _ := value.(string)
		if name, cut := strings.CutSuffix(text, flagger.PrimarySuffix); cut && renamed(at) && names[name] && !names[text] {
			return name
		}
		return value
	})
}

func namesConfig(at place) bool {
	references := []string{"configMap", "configMapRef", "configMapKeyRef", "secret", "secretRef", "secretKeyRef"}
	return at.endsIn("secret", "secretName") ||
		slices.ContainsFunc(references, func(reference string) bool { return at.endsIn(reference, "name") })
}
