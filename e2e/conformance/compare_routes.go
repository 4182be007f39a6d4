package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The comparer does not know how a controller builds a route. It simulates requests through the
// router object before and after, and compares the outcomes.

// request is the set of conditions that a simulated request meets, as in "method: GET".
type request []string

// rule is a route of any router.
type rule struct {
	// matches are alternatives, and there is at least one.
	matches  []request
	action   object
	backends []backend
}

type backend struct {
	host, subset string
	// port is 0 if the route names none.
	port, weight int64
	options      object
}

// outcome is what becomes of a request.
type outcome struct{ handling, port, policy string }

func (cp comparer) routers() {
	for key, after := range cp.after {
		switch before := cp.before[key]; {
		case before == nil && after["kind"] == "VirtualService":
			cp.newVirtualService(after)
		case before == nil:
		case after["kind"] == "VirtualService", after["kind"] == "HTTPRoute", after["kind"] == "TraefikService":
			cp.metadata(before, after)
			cp.routes(before, after)
		case after["kind"] == "DestinationRule":
			for _, subset := range items(before, "spec", "subsets") {
				if !slices.ContainsFunc(items(after, "spec", "subsets"), func(kept object) bool { return kept["name"] == subset["name"] }) {
					cp.changes[changedRoutes] = "deleted subset " + toJSON(subset)
				}
			}
		}
	}
}

// newVirtualService checks that clients in the mesh keep what they had: any request gets through
// unchanged.
func (cp comparer) newVirtualService(created object) {
	if !slices.Contains(gatewaysOf(created), "mesh") {
		return
	}
	if taken := pick(cp.rules(created), request{"http"}, false); taken == nil || taken.action["rewrite"] != nil {
		cp.changes[changedRoutes] = "a plain request no longer gets through " + toJSON(created["spec"])
	}
}

func gatewaysOf(virtualService object) []string {
	if gateways := stringList(virtualService, "spec", "gateways"); len(gateways) > 0 || len(stringList(virtualService, "spec", "hosts")) == 0 {
		return gateways
	}
	return []string{"mesh"}
}

// scope is all of a router object but its routes: where it listens, and its options.
func (cp comparer) scope(router object) string {
	rest := without(field[object](router, "spec"), "http", "tcp", "tls", "rules", "weighted services")
	if router["kind"] != "VirtualService" {
		return cp.canonical(rest)
	}
	listens := map[string]bool{}
	for _, gateway := range gatewaysOf(router) {
		for _, host := range stringList(router, "spec", "hosts") {
			// Nobody outside asks for a Service's name.
			host = cp.short(host)
			if host != cp.service || gateway == "mesh" {
				listens[gateway+" "+host] = true
			}
		}
	}
	return fmt.Sprint(slices.Sorted(maps.Keys(listens)), slices.Sorted(slices.Values(gatewaysOf(router))), cp.canonical(without(rest, "hosts", "gateways")))
}

func (cp comparer) short(host string) string {
	return strings.TrimSuffix(host, "."+cp.namespace+".svc.cluster.local")
}

func (cp comparer) routes(before, after object) {
	cp.changes.compare(changedRoutes, cp.scope(before), cp.scope(after))
	rulesBefore, rulesAfter := cp.rules(before), cp.rules(after)
	bySpecificity := before["kind"] == "HTTPRoute"
	for _, r := range slices.Concat(rulesBefore, rulesAfter) {
		for _, match := range r.matches {
			for _, sent := range cp.requests(match, before) {
				was, is := pick(rulesBefore, sent, bySpecificity), pick(rulesAfter, sent, bySpecificity)
				cp.compareOutcomes(sent, cp.outcome(cp.before, was, sent), cp.outcome(cp.after, is, sent))
				cp.serviceOptions(is)
			}
		}
	}
}

func (cp comparer) compareOutcomes(sent request, before, after outcome) {
	label := fmt.Sprint(sent, " ")
	cp.changes.compare(changedRoutes, label+before.handling, label+after.handling)
	if before.port == "" || after.port == "" {
		return
	}
	cp.changes.compare(changedRoutePort, label+before.port, label+after.port)
	if before.policy == "" && after.policy != "" && after.policy != "{}" {
		cp.changes[addedPolicy] = after.policy
	} else if before.policy != "" {
		cp.changes.compare(changedPolicy, before.policy, cmp.Or(after.policy, "{}"))
	}
}

// requests are the minimal ones that meet a match: from outside, and from the mesh to each port
// that stays.
func (cp comparer) requests(match request, router object) []request {
	gateways := gatewaysOf(router)
	if router["kind"] != "VirtualService" || !slices.Contains(gateways, "mesh") {
		return []request{match}
	}
	var sent []request
	if len(gateways) > 1 {
		sent = append(sent, match)
	}
	for _, port := range cp.portsOf(cp.before, cp.service) {
		addressed := fmt.Sprint("port: ", port)
		fits := !slices.ContainsFunc(match, func(met string) bool { return strings.HasPrefix(met, "port: ") && met != addressed })
		if fits && (slices.Contains(cp.portsOf(cp.after, cp.service), port) || len(cp.portsOf(cp.before, cp.service)) == 1) {
			sent = append(sent, slices.Concat(match, request{"mesh", addressed}))
		}
	}
	return sent
}

func (comparer) portsOf(from objects, service string) []int64 {
	var ports []int64
	for _, port := range items(from["Service/"+service], "spec", "ports") {
		ports = append(ports, field[int64](port, "port"))
	}
	return ports
}

// pick is the first rule that matches, or with bySpecificity the one with most conditions. It is
// nil if none matches.
func pick(rules []rule, sent request, bySpecificity bool) (taken *rule) {
	most := -1
	for i, r := range rules {
		for _, match := range r.matches {
			met := !slices.ContainsFunc(match, func(wanted string) bool { return !slices.Contains(sent, wanted) })
			if met && (taken == nil || (bySpecificity && len(match) > most)) {
				taken, most = &rules[i], len(match)
			}
		}
	}
	return taken
}

func (cp comparer) isApp(b backend) bool {
	return b.host == cp.service || b.host == cp.service+"-primary"
}

func (cp comparer) outcome(in objects, taken *rule, sent request) outcome {
	if taken == nil {
		return outcome{handling: "no route"}
	}
	result := outcome{handling: cp.canonical(taken.action)}
	var total int64
	for _, b := range taken.backends {
		total += b.weight
	}
	for _, b := range taken.backends {
		if b.weight == 0 {
			continue
		}
		host := b.host
		if cp.isApp(b) {
			host, result.port, result.policy = "the app", cp.portOf(in, b, sent), cp.policyOf(in, b)
		}
		result.handling += fmt.Sprintf(", %d%% to %s %s", 100*b.weight/total, host, cp.canonical(b.options))
	}
	return result
}

// portOf does as Istio does for a route that names none.
func (cp comparer) portOf(in objects, b backend, sent request) string {
	switch ports := cp.portsOf(in, b.host); {
	case b.port != 0:
		return fmt.Sprint("port: ", b.port)
	case len(ports) == 1:
		return fmt.Sprint("port: ", ports[0])
	case slices.Contains(sent, "mesh"):
		return sent[len(sent)-1]
	default:
		return "the gateway's port"
	}
}

// policyOf is "" if no DestinationRule applies.
func (cp comparer) policyOf(in objects, b backend) string {
	for _, destinationRule := range in.named("DestinationRule") {
		if cp.short(field[string](destinationRule, "spec", "host")) != b.host {
			continue
		}
		policy := without(field[object](destinationRule, "spec", "trafficPolicy"))
		for _, subset := range items(destinationRule, "spec", "subsets") {
			if subset["name"] == b.subset {
				maps.Copy(policy, field[object](subset, "trafficPolicy"))
			}
		}
		return cp.canonical(policy)
	}
	return ""
}

// serviceOptions finds those that a router read from the app's Service, and no longer finds.
func (cp comparer) serviceOptions(taken *rule) {
	if taken == nil {
		return
	}
	before := field[object](cp.before["Service/"+cp.service], "spec")
	for _, b := range slices.DeleteFunc(slices.Clone(taken.backends), func(b backend) bool { return !cp.isApp(b) }) {
		after := field[object](cp.after["Service/"+b.host], "spec")
		if before["clusterIP"] == "None" {
			cp.changes.compare(changedRoutes, "clusterIP None", "clusterIP "+field[string](after, "clusterIP"))
		}
		if before["trafficDistribution"] != nil {
			cp.changes.compare(changedRoutes, toJSON(before["trafficDistribution"]), toJSON(after["trafficDistribution"]))
		}
	}
}
