package router

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/signalbox-console/signalbox/model"
)

// Tags implements [model.Object].
func (in *ingress) Tags() []model.Tag {
	var rules []model.Rule
	for _, paths := range in.byBackend() {
		rules = append(rules, in.singleBackendRule(paths))
	}
	if in.isNginxCanary() {
		return append(tagsOf(rules), nginxCanaries)
	}
	return tagsOf(rules)
}

// ruleFor is a rule for some of its paths, with no targets yet.
func (in *ingress) ruleFor(paths []ingressPath) model.Rule {
	var rule model.Rule
	rule.Match, _ = describe(paths)
	for _, p := range paths {
		entry := model.Entry{Object: in.Ref}
		if p.host != "" {
			entry.Hosts = []string{p.host}
		}
		entry.Match, _ = anyOf(ingressPath{path: p.path}.describe())
		rule.Entries = append(rule.Entries, entry)
		rule.When = append(rule.When, both(onHosts(entry.Hosts), model.Condition{in.condition(p)})...)
	}
	return rule
}

// condition ranks the longer path first, then an exact one, then the older Ingress.
func (in *ingress) condition(p ingressPath) model.Match {
	match := model.Match{Tests: []model.Test{test(model.OnListener, model.Equals, in.class)}, Rank: model.Rank{1: len(p.path), 3: age(&in.Meta)}}
	switch {
	case p.pathType == networkingv1.PathTypeExact:
		match.Tests, match.Rank[2] = append(match.Tests, test(model.OnPath, model.Equals, p.path)), 1
	case p.path == "", p.path == "/", p.path == "/*":
	case strings.ContainsAny(p.path, `*()[]?+\`):
		literal := p.path[:strings.IndexAny(p.path, `*()[]?+\.`)]
		match.Tests = append(match.Tests, undecidable("a pattern in its path", p.path), test(model.OnPath, model.HasPrefix, literal))
	case p.pathType == networkingv1.PathTypePrefix:
		match.Tests = append(match.Tests, test(model.OnPath, model.HasPathPrefix, p.path))
	default:
		match.Tests = append(match.Tests, test(model.OnPath, model.HasPrefix, p.path))
	}
	return match
}

// entryRules implements entryObject. It tells the controller by the annotations that divide traffic.
func (in *ingress) entryRules(read model.Reader, _ filter) []model.Rule {
	switch {
	case in.isNginxCanary():
		return nil
	case in.annotations[skipperWeights].value != "":
		rules := splitSkipper(read, in).Rules
		for i := range rules {
			rules[i].Unsupported = "the order of Skipper's routes"
		}
		return rules
	case slices.ContainsFunc(in.paths, func(p ingressPath) bool { return p.backend.port == albAction }):
		return ALB{Namespace: in.Namespace, Ingress: in.Name}.split(read, in).Rules
	}
	return Nginx{}.split(read, in, in.nginxCanary(read)).Rules
}

// sharing lists the other Ingresses of its namespace and class that have any of some tags.
func (in *ingress) sharing(read model.Reader, tags ...model.Tag) (others []*ingress) {
	for _, object := range (proxy{KindIngress}).find(read.Optional(), in.Namespace, tags...) {
		if other, is := object.(*ingress); is && other != in && (other.class == in.class || other.class == "" || in.class == "") {
			others = append(others, other)
		}
	}
	return others
}
