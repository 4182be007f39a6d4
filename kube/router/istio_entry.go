package router

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// meshGateway stands for every sidecar among a VirtualService's gateways.
const meshGateway = "mesh"

type istioGatewaySpec struct {
	Servers []struct {
		Hosts []string `json:"hosts"`
		Port  struct {
			Number int `json:"number"`
		} `json:"port"`
	} `json:"servers"`
}

func decodeIstioGateway(meta model.Meta, doc *decode.Document[istioGatewaySpec, decode.NoStatus]) (model.Object, error) {
	g := &gateway{Meta: meta}
	for _, server := range doc.Spec.Servers {
		for _, host := range server.Hosts {
			l := listener{Hostname: host, Port: server.Port.Number}
			if namespace, rest, qualified := strings.Cut(host, "/"); qualified {
				l.Hostname, l.namespace = rest, strings.TrimPrefix(namespace, "*")
			}
			if l.namespace == "." {
				l.namespace = meta.Namespace
			}
			g.listeners = append(g.listeners, l)
		}
	}
	return g, nil
}

// istioGateway reads "name", "namespace/name" or the older "name.namespace".
func istioGateway(written, ownNamespace string) model.Ref {
	namespace, name, qualified := strings.Cut(written, "/")
	if !qualified {
		name, namespace, _ = strings.Cut(written, ".")
		namespace, _, _ = strings.Cut(namespace, ".")
	}
	return model.Ref{Kind: KindIstioGateway, Namespace: cmp.Or(strings.Trim(namespace, "."), ownNamespace), Name: name}
}

// entries lists the gateways that serve a VirtualService that has hosts, and itself for the mesh.
func (v *virtualService) entries(read model.Reader) (entries []model.Entry, why model.Fault) {
	for _, name := range v.gateways {
		if name == meshGateway {
			entries = append(entries, model.Entry{Object: v.Ref, Hosts: v.hosts})
			continue
		}
		// The gateway's pods may be in any namespace, but hardly in that of an app whose Gateway is not.
		gateway := istioGateway(name, v.Namespace)
		private := len(v.exportTo) > 0 && !slices.ContainsFunc(v.exportTo, func(to string) bool { return to != "." && to != v.Namespace })
		switch a, fault := attach(read, attachment{Entry: model.Entry{Object: gateway, Hosts: v.hosts}}, v.Namespace); {
		case fault.Cause != "":
			why = fault
		case private && gateway.Namespace != v.Namespace:
			why = model.Fault{Cause: "Its exportTo leaves out the namespace of Gateway " + gateway.Path(), Remedy: "Add the namespace of the gateway's pods to exportTo"}
		default:
			entries = append(entries, a.Entry)
		}
	}
	if len(entries) > 0 {
		return entries, model.Fault{}
	}
	return nil, why
}

// ownRules is its rules with what leads to them, before their subsets are looked up.
func (v *virtualService) ownRules(read model.Reader, wanted filter) []model.Rule {
	rules := v.copyRules(wanted)
	if len(v.hosts) == 0 {
		v.addDelegators(read, rules)
		return rules
	}
	entries, noEntry := v.entries(read)
	for i := range rules {
		rules[i].Entries, rules[i].NoEntry = withMatch(entries, rules[i].Match), noEntry
	}
	return rules
}

func withMatch(entries []model.Entry, match string) []model.Entry {
	entries = slices.Clone(entries)
	for i := range entries {
		entries[i].Match = cmp.Or(match, entries[i].Match)
	}
	return entries
}

// delegators lists the rules of other VirtualServices that name this one. Most are in another
// namespace, but all are listed only if none is nearer.
func (v *virtualService) delegators(read model.Reader) (rules []model.Rule) {
	for _, namespace := range []string{read.AllIfWatched(v.Namespace), read.AllIfWatchedOrOneShot(v.Namespace)} {
		parents, _ := model.List[*virtualService](read, model.Ref{Namespace: namespace}.QueryInNamespace(KindVirtualService, model.LeadsTo(v.Ref)))
		for _, parent := range parents {
			// A delegate cannot delegate.
			if len(parent.hosts) > 0 {
				rules = append(rules, parent.ownRules(read, func(rule *model.Rule) bool { return slices.Contains(rule.Through, v.Ref) })...)
			}
		}
		if len(rules) > 0 {
			break
		}
	}
	return rules
}

// addDelegators gives a delegate's rules the entries of the rules that name it.
func (v *virtualService) addDelegators(read model.Reader, rules []model.Rule) {
	var entries []model.Entry
	var why model.Fault
	parents := v.delegators(read.BestEffort())
	for _, parent := range parents {
		if why = parent.NoEntry; parent.Shadowed != "" {
			why = model.Fault{Cause: "No request reaches " + parent.String() + ", which names it: " + parent.Shadowed, Remedy: "Move that rule up"}
		} else {
			entries = append(entries, parent.Entries...)
		}
	}
	if len(parents) == 0 && read.HasListed(model.Scope{Kind: KindVirtualService}) {
		why = model.Fault{
			Cause:  "It has no hosts, so it is a delegate, and no VirtualService names it",
			Remedy: fmt.Sprintf("Give a route of another VirtualService delegate: {name: %s, namespace: %s}", v.Name, v.Namespace),
		}
	}
	for i := range rules {
		if rules[i].Entries = withMatch(entries, rules[i].Match); len(entries) == 0 {
			rules[i].NoEntry = why
		}
	}
}

// refusedDelegation finds a VirtualService that is named as a delegate, and cannot be one.
func (v *virtualService) refusedDelegation(read model.Reader) model.Fault {
	if len(v.hosts) == 0 {
		return model.Fault{}
	}
	query := model.Ref{Namespace: read.AllIfWatched(v.Namespace)}.QueryInNamespace(KindVirtualService, model.LeadsTo(v.Ref))
	parents, _ := model.List[*virtualService](read.Optional(), query)
	if len(parents) == 0 {
		return model.Fault{}
	}
	return model.Fault{
		Severity: model.Critical, Message: fmt.Sprintf("Istio drops the route of VirtualService %s that delegates to %s", parents[0].Path(), v.Ref),
		Cause: "A delegate must have no hosts, and it has " + strings.Join(v.hosts, ", "), Remedy: "Remove spec.hosts and spec.gateways from " + v.String(),
	}
}

// entryRules implements entryObject. A delegate has none: its rules take the place of those that name it.
func (v *virtualService) entryRules(read model.Reader, wanted filter) (rules []model.Rule) {
	if len(v.hosts) == 0 {
		return nil
	}
	for _, rule := range v.ownRules(read, wanted) {
		if len(rule.Through) == 0 {
			rules = append(rules, rule)
			continue
		}
		delegate, _ := model.Get[*virtualService](read, rule.Through[0])
		if delegate == nil || len(delegate.hosts) > 0 {
			continue
		}
		for _, inner := range delegate.copyRules(everyRule) {
			inner.When, inner.Entries = both(rule.When, inner.When), withMatch(rule.Entries, inner.Match)
			inner.NoEntry, inner.Shadowed = rule.NoEntry, cmp.Or(rule.Shadowed, inner.Shadowed)
			rules = append(rules, inner)
		}
	}
	for i := range rules {
		checkDestinations(read, &rules[i])
	}
	return rules
}

// condition is the requests that a VirtualService takes, ranked among others for the same host.
func (v *virtualService) condition() model.Condition {
	if len(v.hosts) == 0 {
		return model.Condition{{}}
	}
	var hosts []string
	for _, host := range v.hosts {
		if ref, inCluster := istioHost(host, v.Namespace); inCluster {
			hosts = append(hosts, serviceHosts(ref)...)
		}
		hosts = append(hosts, host)
	}
	return both(onHosts(hosts), model.Condition{{Tests: []model.Test{test(model.OnListener, model.Equals, v.gateways...)}, Rank: model.Rank{2: age(&v.Meta)}}})
}

// condition ranks a route by its place. A gateway moves a catch-all behind the routes of other VirtualServices.
func (r istioRoute) condition(index int, inDelegate bool) (when model.Condition) {
	matches := r.Match
	if len(matches) == 0 {
		matches = []istioMatch{{}}
	}
	for _, m := range matches {
		match := model.Match{Tests: m.tests()}
		switch {
		case inDelegate:
			match.Rank[4] = -index
		case len(match.Tests) > 0:
			match.Rank[1], match.Rank[3] = 1, -index
		default:
			match.Rank[3] = -index
		}
		when = append(when, match)
	}
	return when
}

func (m istioMatch) tests() []model.Test {
	tests := slices.Concat(m.URI.tests(model.OnPath, ""), m.Method.tests(model.OnMethod, ""), m.Authority.tests(model.OnHost, ""), m.Scheme.tests(model.OnScheme, ""))
	add := func(on model.Subject, values map[string]stringMatch, not bool) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			t := values[name].tests(on, name)
			for i := range t {
				t[i].Not = not
			}
			tests = append(tests, t...)
		}
	}
	add(model.OnHeader, m.Headers, false)
	add(model.OnHeader, m.WithoutHeaders, true)
	add(model.OnQuery, m.QueryParams, false)
	for _, other := range [][2]string{
		{"the port", port(m.Port)}, {"the gateway", strings.Join(m.Gateways, " ")}, {"the TLS name", strings.Join(m.SNIHosts, " ")},
		{"the caller", m.SourceLabels.String() + m.SourceNamespace},
	} {
		if other[1] != "" {
			tests = append(tests, undecidable(other[0], other[1]))
		}
	}
	if m.IgnoreURICase && len(m.URI.tests(model.OnPath, "")) > 0 {
		tests[0] = undecidable("ignoreUriCase", m.URI.text())
	}
	return tests
}
