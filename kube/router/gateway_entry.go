package router

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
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
	Protocol string `json:"protocol"`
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

// attachment is a route's place on one of its parents.
type attachment struct {
	model.Entry
	// section and port narrow it to some of a Gateway's listeners.
	section, port string
	// listeners is empty if the Gateway cannot be read.
	listeners []listener
}

// attach narrows an attachment to the listeners that admit a route from a namespace, or says why none
// does. A Gateway that cannot be read is taken to admit it.
func attach(read model.Reader, a attachment, from string) (attachment, model.Fault) {
	ref := a.Object
	found, known := model.Get[*gateway](read.BestEffort(), ref)
	if found == nil {
		if known && read.HasListed(model.Scope{Kind: ref.Kind, Namespace: ref.Namespace}) {
			return a, model.Fault{Cause: "Gateway " + ref.Path() + " does not exist", Remedy: "Create it, or name a Gateway that exists"}
		}
		return a, model.Fault{}
	}
	var served []string
	for _, l := range found.listeners {
		admits := cmp.Or(a.section, l.Name) == l.Name && (a.port == "" || a.port == strconv.Itoa(l.Port)) && cmp.Or(l.namespace, from) == from
		if host := cmp.Or(l.Hostname, anyHost); admits && model.HostsOverlap(a.Hosts, []string{host}) {
			served, a.listeners = append(served, host), append(a.listeners, l)
		}
	}
	if len(served) == 0 {
		return a, model.Fault{
			Cause:  fmt.Sprintf("Gateway %s has no listener %s", ref.Path(), strings.TrimSpace(a.section+" for "+cmp.Or(strings.Join(a.Hosts, " or "), "it"))),
			Remedy: "Add a listener with that hostname, or correct the route's",
		}
	}
	a.Hosts = commonHosts(a.Hosts, served)
	return a, model.Fault{}
}

// condition is that of arriving there. Routes on different listeners do not compete.
func (a attachment) condition() model.Condition {
	tests, hosts := []model.Test{namedTest(model.OnListener, "", model.Equals, a.Object.Path())}, a.Hosts
	if a.Object.Kind == model.KindService {
		hosts = serviceHosts(a.Object)
	}
	for _, part := range [][2]string{{"section", a.section}, {"port", a.port}} {
		if part[1] != "" {
			tests = append(tests, namedTest(model.OnListener, part[0], model.Equals, part[1]))
		}
	}
	names := []string{cmp.Or(a.section, a.port)}
	if len(a.listeners) > 0 {
		names = nil
		for _, l := range a.listeners {
			names = append(names, strings.ToLower(l.Protocol))
		}
	}
	return both(onHosts(hosts), model.Condition{{Tests: append(tests, schemeTest(names)...)}})
}

// schemeTest goes by the usual names, protocols and ports of listeners. It is empty unless they all tell one scheme.
func schemeTest(listeners []string) []model.Test {
	schemes := map[string]string{"web": "http", "http": "http", "80": "http", "websecure": "https", "https": "https", "443": "https"}
	if len(listeners) == 0 || slices.ContainsFunc(listeners, func(name string) bool { return schemes[name] == "" || schemes[name] != schemes[listeners[0]] }) {
		return nil
	}
	return []model.Test{test(model.OnScheme, model.Equals, schemes[listeners[0]])}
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
	section, port string
	// accepted may be from an earlier generation, since a status lags behind every change of weight.
	accepted  bool
	rejection string
	// controller is one that accepts it.
	controller string
	// unresolved and partlyInvalid are the messages of those conditions at the current generation.
	unresolved, partlyInvalid string
}

func (r gatewayRef) parent(ownNamespace string) parent {
	ref := objectRef{r.Name, r.Namespace}.resolve(cmp.Or(model.Kind(r.Kind), KindGateway), ownNamespace)
	return parent{Ref: ref, section: r.SectionName, port: port(r.Port)}
}

// of reads the entries for one parent. A controller may reject a parent that is another's, and a
// removed controller never clears its entry.
func (s gatewayRouteStatus) of(p parent, ownNamespace string, generation int64) parent {
	acceptedNow := false
	for _, entry := range s.Parents {
		if other := entry.ParentRef.parent(ownNamespace); other.Ref != p.Ref || other.section != p.section || cmp.Or(other.port, p.port) != p.port {
			continue
		}
		for _, c := range entry.Conditions {
			current, says := c.ObservedGeneration == 0 || c.ObservedGeneration >= generation, decode.Message(cmp.Or(c.Message, c.Reason))
			switch holds := c.Status == metav1.ConditionTrue; {
			case c.Type == "Accepted" && holds:
				p.accepted, acceptedNow = true, acceptedNow || current
				p.controller = entry.Controller
			case !current:
			case c.Type == "Accepted" && c.Status == metav1.ConditionFalse && c.Reason != "Pending":
				p.rejection = says + " (from " + p.Name + ")"
			case c.Type == "PartiallyInvalid" && holds:
				p.partlyInvalid = says
			// A backend that is missing or not permitted is found by reading it.
			case c.Type == "ResolvedRefs" && c.Status == metav1.ConditionFalse && !slices.Contains([]string{"BackendNotFound", "RefNotPermitted"}, c.Reason):
				p.unresolved = says
			}
		}
	}
	if acceptedNow {
		p.rejection = ""
	}
	return p
}

// attachments lists the parents that serve the route, or says why none does.
func (r *gatewayRoute) attachments(read model.Reader) (served []attachment, why model.Fault) {
	why = model.Fault{Cause: "It has no parentRefs", Remedy: "Name a Gateway in its parentRefs, or for a Canary in spec.service.gatewayRefs"}
	for _, p := range r.parents {
		a, fault := attachment{Entry: model.Entry{Object: p.Ref, Hosts: r.hosts}, section: p.section, port: p.port}, model.Fault{}
		switch p.Kind {
		case KindGateway:
			a, fault = attach(read, a, r.Namespace)
		case model.KindService:
			a.Hosts = []string{p.Name + "." + p.Namespace}
		default:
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
			served = append(served, a)
		}
	}
	if len(served) > 0 {
		return served, model.Fault{}
	}
	return nil, why
}

// entryRules implements entryObject.
func (r *gatewayRoute) entryRules(read model.Reader, wanted filter) []model.Rule {
	rules := r.copyRules(wanted)
	if len(rules) == 0 {
		return nil
	}
	attachments, noEntry := r.attachments(read)
	var where model.Condition
	var entries []model.Entry
	for _, a := range attachments {
		where = append(where, a.condition()...)
		if !slices.ContainsFunc(entries, func(e model.Entry) bool { return e.Object == a.Object && slices.Equal(e.Hosts, a.Hosts) }) {
			entries = append(entries, a.Entry)
		}
	}
	if where == nil {
		where = onHosts(r.hosts)
	}
	for i := range rules {
		rule := &rules[i]
		rule.When, rule.Entries, rule.NoEntry = both(rule.When, where), withMatch(entries, rule.Match), noEntry
		r.checkGrants(read, rule.Targets)
	}
	return rules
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
