package router

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/signalbox-console/signalbox/model"
)

// table is a router's object, decoded into rules.
type table struct {
	model.Meta
	rules []model.Rule
}

// Tags implements [model.Object].
func (t *table) Tags() []model.Tag { return tagsOf(t.rules) }

// add keeps a rule. One with no targets, such as a redirect, still takes requests from the others.
//
// A rule with no name of its own is named for its section, and not for its index:
// controllers put header rules in front during a run, and a rule's history must
// stay with it.
func (t *table) add(section string, rule model.Rule) {
	switch {
	case isDirectResponse(rule):
		section += " response"
	case rule.Selective:
		section += " match"
	}
	rule.Object, rule.Name = &t.Meta, cmp.Or(rule.Name, section)
	if slices.ContainsFunc(t.rules, func(other model.Rule) bool { return other.Name == rule.Name }) {
		rule.Name = t.numbered(rule.Name)
	}
	t.rules = append(t.rules, rule)
}

func (t *table) numbered(name string) string {
	taken := make(map[string]bool, len(t.rules))
	for _, rule := range t.rules {
		taken[rule.Name] = true
	}
	for n := 2; ; n++ {
		if candidate := fmt.Sprintf("%s #%d", name, n); !taken[candidate] {
			return candidate
		}
	}
}

// addInOrder is for a router that tries its rules from first to last. sectionStart is the index of the
// section's first rule: only rules from there on can shadow this one.
func (t *table) addInOrder(section string, sectionStart int, rule model.Rule) {
	t.add(section, rule)
	added := &t.rules[len(t.rules)-1]
	for _, earlier := range t.rules[sectionStart : len(t.rules)-1] {
		if earlier.When.Covers(added.When) {
			added.Shadowed = "rule " + earlier.Name + " comes first, and takes all its requests"
			return
		}
	}
}

func isDirectResponse(rule model.Rule) bool {
	return len(rule.Targets) == 0 && rule.Fault.Message == "" && rule.Unsupported == ""
}

// copyRules returns a copy of the rules, which the caller may change.
func (t *table) copyRules(wanted filter) (rules []model.Rule) {
	for i := range t.rules {
		if wanted(&t.rules[i]) {
			rule := t.rules[i]
			rule.Targets = slices.Clone(rule.Targets)
			rules = append(rules, rule)
		}
	}
	return rules
}

func (t *table) split() model.Split { return splitOf(t.copyRules(everyRule)) }

func splitOf(rules []model.Rule) model.Split {
	return model.Split{Rules: slices.DeleteFunc(rules, isDirectResponse)}
}

// splitBy splits by the first of the candidates that exists. One that cannot be
// read matters only if no other exists.
func splitBy[T model.Object](read model.Reader, candidates []model.Ref, split func(T) model.Split) model.Split {
	for _, ref := range candidates {
		if found, _ := model.List[T](read.Optional(), ref.Query()); len(found) > 0 {
			// Reading it again notes if it is stale.
			model.Get[T](read, ref)
			return split(found[0])
		}
	}
	for _, ref := range candidates {
		if _, known := model.Get[T](read, ref); !known {
			return model.Split{Partial: true}
		}
	}
	return model.Split{Missing: candidates[0]}
}

// SingleObject routes by one object that decodes to rules, such as SMI's TrafficSplit.
type SingleObject struct {
	Kind            model.Kind
	Namespace, Name string
}

// Split implements [model.Router].
func (o SingleObject) Split(read model.Reader) model.Split {
	return resolveAliases(read, splitTable(read, model.Ref(o)))
}

func splitTable(read model.Reader, ref model.Ref) model.Split {
	return splitBy(read, []model.Ref{ref}, (*table).split)
}

func service(namespace, name string) model.Ref {
	return model.Ref{Kind: model.KindService, Namespace: namespace, Name: name}
}

// port is "" for an absent port.
func port(value intstr.IntOrString) string {
	if value == (intstr.IntOrString{}) {
		return ""
	}
	return value.String()
}

// malformed reports a fault that the decoder cannot find, since it depends on the release's settings.
func malformed(read model.Reader, object model.Ref, problem error) model.Split {
	read.NoteGap(model.Gap{
		Source: object.String(), Cause: model.CauseMalformed, Detail: fmt.Sprintf("%s is malformed: %v", object, problem),
	})
	return model.Split{Partial: true}
}

// mirrored turns a target into one that gets a copy of some percent of requests.
func mirrored(target model.Target) model.Target {
	target.Mirror, target.Weight = true, min(max(target.Weight, 0), 100)
	return target
}

// allIn is a query for all objects of a kind in a namespace.
func allIn(kind model.Kind, namespace string) model.Query {
	return model.Query{Key: model.Key{Scope: model.Scope{Kind: kind, Namespace: namespace}}}
}

// evenIfUnweighted divides traffic evenly if no target has a weight.
func evenIfUnweighted(targets []model.Target) {
	if slices.ContainsFunc(targets, func(target model.Target) bool { return !target.Mirror && target.Weight > 0 }) {
		return
	}
	for at := range targets {
		if !targets[at].Mirror {
			targets[at].Weight = 1
		}
	}
}
