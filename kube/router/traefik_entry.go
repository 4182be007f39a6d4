package router

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

type ingressRouteSpec struct {
	Class       string      `json:"ingressClassName"`
	EntryPoints []string    `json:"entryPoints"`
	TLS         *struct{}   `json:"tls"`
	ParentRefs  []objectRef `json:"parentRefs"`
	Routes      []struct {
		traefikBackends
		Match    string `json:"match"`
		Priority int    `json:"priority"`
	} `json:"routes"`
}

// ingressRoute's rules have targets only for its index. The backends of each are in services.
type ingressRoute struct {
	table
	services [][]traefikBackend
}

func decodeIngressRoute(meta model.Meta, doc *decode.Document[ingressRouteSpec, decode.NoStatus]) (model.Object, error) {
	in, writers := &ingressRoute{table: table{Meta: meta}}, decode.Writers(doc, "spec", "routes")
	for i, route := range doc.Spec.Routes {
		rule := model.Rule{Object: &in.Meta, Name: fmt.Sprint("route ", i+1), Writers: writers, FallsThrough: true}
		when, err := parseTraefikRule(route.Match)
		if err != nil {
			when, rule.NoEntry = nil, model.Fault{
				Cause: fmt.Sprintf("Traefik cannot read the match of %s: %v", rule, err), Remedy: "Correct that match",
			}
		}
		// With no priority, the longer rule wins.
		rule.When = both(when, model.Condition{{Tests: doc.Spec.tests(doc.Annotations[classAnnotation]), Rank: model.Rank{cmp.Or(route.Priority, len(route.Match))}}})
		for at := range rule.When {
			rule.When[at].Tests = slices.DeleteFunc(rule.When[at].Tests, isAnyPath)
		}
		rule.Match, rule.Selective = describeCondition(rule.When)
		rule.Entries = []model.Entry{{Object: meta.Ref, Hosts: rule.When.Hosts(), Match: rule.Match}}
		for _, backend := range route.Services {
			rule.Targets = append(rule.Targets, model.Target{Service: backend.ref(meta.Ref)})
		}
		if len(route.Services) == 1 {
			route.Services[0].Weight = nil
		}
		in.rules, in.services = append(in.rules, rule), append(in.services, route.Services)
	}
	return in, nil
}

func isAnyPath(t model.Test) bool {
	return t.On == model.OnPath && t.Operator == model.HasPrefix && !t.Not && slices.Contains(t.Values, "/")
}

// tests says where the routes listen. Traefik keeps the routers with TLS apart from those without.
func (s ingressRouteSpec) tests(class string) []model.Test {
	tests := []model.Test{
		namedTest(model.OnListener, "class", model.Equals, cmp.Or(class, s.Class, "traefik")),
		namedTest(model.OnListener, "tls", model.Equals, strconv.FormatBool(s.TLS != nil)),
	}
	listeners := s.EntryPoints
	if len(listeners) > 0 {
		tests = append(tests, test(model.OnListener, model.Equals, listeners...))
	}
	if s.TLS != nil {
		listeners = []string{"https"}
	}
	if len(s.ParentRefs) > 0 {
		tests = append(tests, undecidable("the routes of its parentRefs"))
	}
	return append(tests, schemeTest(listeners)...)
}

func (in *ingressRoute) entryRules(read model.Reader, wanted filter) (rules []model.Rule) {
	for i := range in.rules {
		if wanted(&in.rules[i]) {
			rule := in.rules[i]
			rule.Targets = nil
			(&traefikWalk{read: read, rule: &rule}).divide(in.Ref, in.services[i], share{percent: 100}, nil)
			rules = append(rules, rule)
		}
	}
	return rules
}

// traefikProxy finds IngressRoutes behind any number of TraefikServices.
type traefikProxy struct {
	proxy
	services model.Kind
}

func newTraefikProxy(services model.Kind) traefikProxy {
	if services == KindLegacyTraefikService {
		return traefikProxy{proxy{KindLegacyIngressRoute}, services}
	}
	return traefikProxy{proxy{KindIngressRoute}, services}
}

// RulesTo implements [model.Proxy].
func (p traefikProxy) RulesTo(read model.Reader, services []model.Ref) (rules []model.Rule) {
	if len(services) == 0 {
		return nil
	}
	for _, rule := range p.rulesAbove(read, read.AllIfWatched(services[0].Namespace), services) {
		if leadsTo(rule, services...) {
			rule.Shadowed = p.shadowOf(read, rule)
			rules = append(rules, rule)
		}
	}
	return rules
}

// rulesAbove lists the rules of every IngressRoute that leads to one of some objects.
func (p traefikProxy) rulesAbove(read model.Reader, namespace string, backends []model.Ref) (rules []model.Rule) {
	var tags []model.Tag
	for _, backend := range backends {
		tags = append(tags, model.LeadsTo(backend))
	}
	for next := 0; next < len(tags); next++ {
		parents, _ := model.List[*traefikService](read.Optional(), model.Ref{Namespace: namespace}.QueryInNamespace(p.services, tags[next]))
		for _, parent := range parents {
			if tag := model.LeadsTo(parent.Ref); !slices.Contains(tags, tag) {
				tags = append(tags, tag)
			}
		}
	}
	for _, object := range p.find(read, namespace, tags...) {
		rules = append(rules, object.entryRules(read, everyRule)...)
	}
	return rules
}

// addEntries says what leads to a TraefikService's rule, which is the only one in the split so far.
func (p traefikProxy) addEntries(read model.Reader, split *model.Split) {
	own, bestEffort := split.Rules[0], read.BestEffort()
	service := own.Object.Ref
	through := func(p traefikProxy, read model.Reader, namespace string) []model.Rule {
		return slices.DeleteFunc(p.rulesAbove(read, namespace, []model.Ref{service}), func(rule model.Rule) bool {
			return !slices.ContainsFunc(rule.Through, func(ref model.Ref) bool { return ref.Path() == service.Path() })
		})
	}
	rules := through(p, bestEffort, read.AllIfWatched(service.Namespace))
	if !read.HasListed(model.Scope{Kind: p.proxy[0], Namespace: service.Namespace}) && len(rules) == 0 {
		return
	}
	if len(rules) == 0 {
		// These are rare enough to be read only now.
		rules = through(traefikProxy{proxy{KindIngressRoute, KindLegacyIngressRoute}, p.services}, read.Optional(), read.AllIfWatchedOrOneShot(service.Namespace))
	}
	missing := model.Fault{
		Cause:  "No IngressRoute names it, or a TraefikService that leads to it",
		Remedy: fmt.Sprintf("Give an IngressRoute the service name: %s, kind: TraefikService", service.Name),
	}
	for _, rule := range rules {
		switch shadow := p.shadowOf(read, rule); {
		case rule.NoEntry.Cause != "":
			missing = rule.NoEntry
		case shadow != "":
			own.Shadowed = shadow
		case sameShares(rule, own):
			own.Entries = append(own.Entries, rule.Entries...)
		default:
			rule.Indirect, own.Shadowed = true, "requests reach it only as part of "+rule.String()
			split.Rules = append(split.Rules, rule)
		}
	}
	if len(own.Entries) > 0 {
		own.Shadowed = ""
	} else if own.Shadowed == "" {
		own.NoEntry = missing
	}
	split.Rules[0] = own
}

func sameShares(a, b model.Rule) bool {
	return slices.EqualFunc(a.Targets, b.Targets, func(a, b model.Target) bool {
		return a.Service == b.Service && a.Weight == b.Weight && a.Mirror == b.Mirror
	})
}
