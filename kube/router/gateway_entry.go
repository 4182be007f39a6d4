package router

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

type gatewaySpec struct {
	Listeners []listener `json:"listeners"`
}

type listener struct {
	Name     string `json:"name"`
	Hostname string `json:"hostname"`
	Port     int    `json:"port"`
	// namespace is the only one whose routes it admits, or "".
	namespace string
}

// gateway is a Gateway of Gateway API's or Istio's.
type gateway struct {
	model.Meta
	listeners []listener
}

func decodeGateway(meta model.Meta, doc *decode.Document[gatewaySpec, decode.NoStatus]) (model.Object, error) {
	return &gateway{meta, doc.Spec.Listeners}, nil
}

// gatewayEntry is the entry that a Gateway gives a route from a namespace with some hosts, or else why it gives none.
// A Gateway that cannot be read is taken to serve them.
func gatewayEntry(read model.Reader, ref model.Ref, section, from string, hosts []string) (model.Entry, model.Fault) {
	entry := model.Entry{Object: ref, Hosts: hosts}
	found, known := model.Get[*gateway](read.Additional(), ref)
	if found == nil {
		if known && read.Lists(model.Scope{Kind: ref.Kind, Namespace: ref.Namespace}) {
			return entry, model.Fault{Cause: "Gateway " + ref.Path() + " does not exist", Remedy: "Create it, or name a Gateway that exists"}
		}
		return entry, model.Fault{}
	}
	var served []string
	for _, l := range found.listeners {
		admits := (section == "" || l.Name == section) && cmp.Or(l.namespace, from) == from
		if host := cmp.Or(l.Hostname, anyHost); admits && model.HostsOverlap(hosts, []string{host}) {
			served = append(served, host)
		}
	}
	if len(served) == 0 {
		return entry, model.Fault{
			Cause:  fmt.Sprintf("Gateway %s has no listener %s", ref.Path(), strings.TrimSpace(section+" for "+cmp.Or(strings.Join(hosts, " or "), "it"))),
			Remedy: "Add a listener with that hostname, or correct the route's",
		}
	}
	entry.Hosts = commonHosts(hosts, served)
	return entry, model.Fault{}
}

// commonHosts has the narrower of each two hosts that overlap. It is empty if both lists have every host.
func commonHosts(a, b []string) (common []string) {
	for _, pair := range [][2][]string{{a, b}, {b, a}} {
		for _, host := range pair[0] {
			if len(pair[1]) == 0 || test(model.OnHost, model.MatchesHost, pair[1]...).Accepts(host) {
				common = append(common, host)
			}
		}
	}
	if slices.Contains(common, anyHost) {
		return nil
	}
	return sortedSet(common)
}

type gatewayRouteStatus struct {
	Parents []struct {
		Controller string             `json:"controllerName"`
		ParentRef  gatewayRef         `json:"parentRef"`
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"parents"`
}

// parent is one of a route's parentRefs, and what its controllers say of the route.
type parent struct {
	model.Ref
	section string
	// accepted may be from an earlier generation, since a status lags behind every change of weight.
	accepted  bool
	rejection string
	// byTraefik is set if Traefik accepts it. Its status does not tell of a filter that it cannot load.
	byTraefik bool
	// unresolved and partlyInvalid are the messages of those conditions at the current generation.
	unresolved, partlyInvalid string
}

func (r gatewayRef) parent(ownNamespace string) parent {
	return parent{Ref: model.Ref{Kind: model.Kind(cmp.Or(r.Kind, KindGateway.Short())), Namespace: cmp.Or(r.Namespace, ownNamespace), Name: r.Name}, section: r.SectionName}
}

// of reads the entries for one parent. A controller may reject a parent that is another's, and a
// removed controller never clears its entry.
func (s gatewayRouteStatus) of(p parent, ownNamespace string, generation int64) parent {
	acceptedNow := false
	for _, entry := range s.Parents {
		if other := entry.ParentRef.parent(ownNamespace); other.Ref != p.Ref || other.section != p.section {
			continue
		}
		for _, c := range entry.Conditions {
			current, says := c.ObservedGeneration == 0 || c.ObservedGeneration >= generation, decode.Message(cmp.Or(c.Message, c.Reason))
			switch holds := c.Status == metav1.ConditionTrue; {
			case c.Type == "Accepted" && holds:
				p.accepted, acceptedNow = true, acceptedNow || current
				p.byTraefik = p.byTraefik || entry.Controller == "traefik.io/gateway-controller"
			case !current:
			case c.Type == "Accepted" && c.Status == metav1.ConditionFalse && c.Reason != "Pending":
				p.rejection = says + " (from " + p.Name + ")"
			case c.Type == "PartiallyInvalid" && holds:
				p.partlyInvalid = says
			// A backend that is missing or not permitted is found by reading it.
			case c.Type == "ResolvedRefs" && c.Status == metav1.ConditionFalse && c.Reason != "BackendNotFound" && c.Reason != "RefNotPermitted":
				p.unresolved = says
			}
		}
	}
	if acceptedNow {
		p.rejection = ""
	}
	return p
}

// entries lists the parents that serve the route, or says why none does.
func (r *gatewayRoute) entries(read model.Reader) (entries []model.Entry, why model.Fault) {
	why = model.Fault{Cause: "It has no parentRefs", Remedy: "Name a Gateway in its parentRefs, or for a Canary in spec.service.gatewayRefs"}
	for _, p := range r.parents {
		entry, fault := model.Entry{Object: p.Ref, Hosts: r.hosts}, model.Fault{}
		if p.Kind == KindGateway {
			entry, fault = gatewayEntry(read, p.Ref, p.section, r.Namespace, r.hosts)
		}
		switch {
		case p.rejection != "":
			why = model.Fault{Severity: model.Critical, Cause: "Its status says: " + p.rejection, Remedy: "Fix the error in its status"}
		case fault.Cause != "":
			why = fault
		case !p.accepted && r.stored:
			why = model.Fault{
				Cause:  fmt.Sprintf("No controller has accepted it for %s %s", p.Kind, p.Path()),
				Remedy: "Check that this parent exists, and that the controller of its class runs",
			}
		default:
			entries = append(entries, entry)
		}
	}
	if len(entries) > 0 {
		return entries, model.Fault{}
	}
	return nil, why
}

// entryRules implements entryObject.
func (r *gatewayRoute) entryRules(read model.Reader) []model.Rule {
	entries, noEntry := r.entries(read)
	where := model.Condition{{}}
	if len(entries) > 0 {
		where = r.listeners(entries)
	}
	rules := r.copyRules()
	for i := range rules {
		rule := &rules[i]
		rule.When, rule.NoEntry = both(rule.When, where), noEntry
		for _, entry := range entries {
			entry.Match = rule.Match
			rule.Entries = append(rule.Entries, entry)
		}
		r.checkGrants(read, rule.Targets)
	}
	return rules
}

// listeners is the condition of arriving by one of the route's entries.
func (r *gatewayRoute) listeners(entries []model.Entry) (when model.Condition) {
	for _, entry := range entries {
		hosts := entry.Hosts
		if entry.Object.Kind == model.KindService {
			hosts = serviceHosts(entry.Object)
		}
		tests := []model.Test{namedTest(model.OnListener, "", model.Equals, entry.Object.Path())}
		// A route for one listener does not compete with those of another.
		if at := slices.IndexFunc(r.parents, func(p parent) bool { return p.Ref == entry.Object }); r.parents[at].section != "" {
			tests = append(tests, namedTest(model.OnListener, "section", model.Equals, r.parents[at].section))
		}
		when = append(when, both(onHosts(hosts), model.Condition{{Tests: tests}})...)
	}
	return when
}

// serviceHosts lists the names by which a pod may call a Service.
func serviceHosts(service model.Ref) []string {
	qualified := service.Name + "." + service.Namespace
	return []string{service.Name, qualified, qualified + ".svc", qualified + clusterSuffix}
}

// condition ranks a match as the specification does, after the host.
func (m httpMatch) condition() (match model.Match) {
	switch path := cmp.Or(m.Path.Value, "/"); {
	case m.Path.Type == "Exact":
		match.Tests, match.Rank[1] = []model.Test{test(model.OnPath, model.Equals, path)}, 1
	case m.Path.Type == "RegularExpression":
		match.Tests, match.Rank[2] = []model.Test{test(model.OnPath, model.MatchesRegex, wholeValue(path))}, len(path)
	case path != "/":
		match.Tests, match.Rank[2] = []model.Test{test(model.OnPath, model.HasPathPrefix, path)}, len(path)
	}
	if m.Method != "" {
		match.Tests, match.Rank[3] = append(match.Tests, test(model.OnMethod, model.Equals, m.Method)), 1
	}
	for _, header := range m.Headers {
		match.Tests = append(match.Tests, header.test(model.OnHeader))
	}
	for _, parameter := range m.QueryParams {
		match.Tests = append(match.Tests, parameter.test(model.OnQuery))
	}
	match.Rank[4], match.Rank[5] = len(m.Headers), len(m.QueryParams)
	return match
}

func (v gatewayValue) test(on model.Subject) model.Test {
	if v.Type == "RegularExpression" {
		return namedTest(on, v.Name, model.MatchesRegex, wholeValue(v.Value))
	}
	return namedTest(on, v.Name, model.Equals, v.Value)
}

func (m grpcMatch) condition() model.Match {
	match := httpMatch{Headers: m.Headers}.condition()
	if method := m.Method.Service + "/" + m.Method.Method; method != "/" {
		match.Tests, match.Rank[2] = append(match.Tests, undecidable("the gRPC method", method)), len(method)
	}
	return match
}
