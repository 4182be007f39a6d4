package router

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/model"
)

const (
	skipperWeights   = "zalando.org/backend-weights"
	skipperPredicate = "zalando.org/skipper-predicate"
)

var skipperDriver = driver{
	providers: []string{"skipper"},
	forCanary: func(c Canary) model.Router { return Skipper{c.Namespace, c.Ingress, c.CanaryIngress} },
	resources: ingressResources,
}

// Skipper routes by a canary Ingress, which takes precedence over the main one while it is enabled.
type Skipper struct{ Namespace, Ingress, CanaryIngress string }

// InUse reports whether the canary Ingress is Skipper's, and not another proxy's.
func (s Skipper) InUse(read model.Reader) bool {
	canary, _ := model.Get[*ingress](read, ingressRef(s.Namespace, s.CanaryIngress))
	return canary != nil && canary.annotations[skipperWeights].value != ""
}

// Split implements [model.Router].
func (s Skipper) Split(read model.Reader) model.Split {
	canary, known := model.Get[*ingress](read, ingressRef(s.Namespace, s.CanaryIngress))
	if !known {
		return model.Split{Partial: true}
	}
	weighted := func(in *ingress) model.Split { return splitSkipper(read, in) }
	if canary == nil || strings.Contains(canary.annotations[skipperPredicate].value, "False()") {
		return splitBy(read, []model.Ref{ingressRef(s.Namespace, s.Ingress)}, weighted)
	}
	split := weighted(canary)
	// Flagger copies the main Ingress's predicates only when its spec changes.
	main, _ := model.Get[*ingress](read.Optional(), ingressRef(s.Namespace, s.Ingress))
	if main != nil && !slices.Equal(skipperConditions(main), skipperConditions(canary)) {
		read.NoteGap(model.Gap{
			Source: canary.String(), Cause: model.CauseUnsupported,
			Detail: fmt.Sprintf("%s and %s differ in %s, so the weights may not apply to every request", main.Ref, canary.Ref, skipperPredicate),
		})
		split.Partial = true
	}
	return split
}

// skipperConditions lists the predicates that narrow an Ingress to some requests. Their
// arguments may be credentials, and are not for display.
func skipperConditions(in *ingress) (conditions []string) {
	for predicate := range strings.SplitSeq(in.annotations[skipperPredicate].value, "&&") {
		predicate = strings.TrimSpace(predicate)
		if name, _, _ := strings.Cut(predicate, "("); !slices.Contains([]string{"", "Weight", "True", "False"}, name) {
			conditions = append(conditions, predicate)
		}
	}
	slices.Sort(conditions)
	return conditions
}

// splitSkipper gives nothing to a backend with no weight, unless none of its path has one.
func splitSkipper(read model.Reader, in *ingress) model.Split {
	var weights map[string]float64
	written := in.annotations[skipperWeights]
	if json.Unmarshal([]byte(cmp.Or(written.value, "{}")), &weights) != nil {
		return malformed(read, in.Ref, fmt.Errorf("annotation %s does not map Services to weights", skipperWeights))
	}
	t := &table{Meta: in.Meta}
	for _, paths := range groupBy(in.paths, func(p ingressPath) [2]string { return [2]string{p.host, p.path} }) {
		rule := in.ruleFor(paths[:1])
		rule.Writers = written.writers
		for _, path := range paths {
			weight := weights[path.backend.name]
			if weight < 0 || weight > math.MaxUint32 {
				return malformed(read, in.Ref, fmt.Errorf("annotation %s has a weight out of range", skipperWeights))
			}
			target := in.target(path.backend, weight)
			target.SkipIfMissing = true
			rule.Targets = append(rule.Targets, target)
		}
		evenIfUnweighted(rule.Targets)
		t.add("path", rule)
	}
	return t.split()
}
