package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The judge knows nothing of how a controller makes a route. It sends imagined requests
// through the router object as it was and as it is, and compares what becomes of them.

// request is the set of conditions that it meets, as in "method: GET".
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

func (j judge) routers() {
	for key, after := range j.after {
		switch before := j.before[key]; {
		case before == nil && after["kind"] == "VirtualService":
			j.newVirtualService(after)
		case before == nil:
		case after["kind"] == "VirtualService", after["kind"] == "HTTPRoute", after["kind"] == "TraefikService":
			j.metadata(before, after)
			j.routes(before, after)
		case after["kind"] == "DestinationRule":
			for _, subset := range items(before, "spec", "subsets") {
				if !slices.ContainsFunc(items(after, "spec", "subsets"), func(kept object) bool { return kept["name"] == subset["name"] }) {
					j.verdict[changedRoutes] = "deleted subset " + text(subset)
				}
			}
		}
	}
}

// newVirtualService holds one to what clients in the mesh had: any request gets through as it is.
func (j judge) newVirtualService(created object) {
	if !slices.Contains(gatewaysOf(created), "mesh") {
		return
	}
	if taken := pick(j.rules(created), request{"http"}, false); taken == nil || taken.action["rewrite"] != nil {
		j.verdict[changedRoutes] = "a plain request no longer gets through " + text(created["spec"])
	}
}

func gatewaysOf(virtualService object) []string {
	if gateways := words(virtualService, "spec", "gateways"); len(gateways) > 0 || len(words(virtualService, "spec", "hosts")) == 0 {
		return gateways
	}
	return []string{"mesh"}
}

// scope is all of a router object but its routes: where it listens, and its options.
func (j judge) scope(router object) string {
	rest := without(field[object](router, "spec"), "http", "tcp", "tls", "rules", "weighted services")
	if router["kind"] != "VirtualService" {
		return j.meaning(rest)
	}
	listens := map[string]bool{}
	for _, gateway := range gatewaysOf(router) {
		for _, host := range words(router, "spec", "hosts") {
			// Nobody outside asks for a Service's name.
			if host = j.short(host); host != j.service || gateway == "mesh" {
				listens[gateway+" "+host] = true
			}
		}
	}
	return fmt.Sprint(slices.Sorted(maps.Keys(listens)), slices.Sorted(slices.Values(gatewaysOf(router))), j.meaning(without(rest, "hosts", "gateways")))
}

func (j judge) short(host string) string {
	return strings.TrimSuffix(host, "."+j.namespace+".svc.cluster.local")
}

func (j judge) routes(before, after object) {
	j.verdict.compare(changedRoutes, j.scope(before), j.scope(after))
	rulesBefore, rulesAfter := j.rules(before), j.rules(after)
	bySpecificity := before["kind"] == "HTTPRoute"
	for _, r := range slices.Concat(rulesBefore, rulesAfter) {
		for _, match := range r.matches {
			for _, sent := range j.requests(match, before) {
				was, is := pick(rulesBefore, sent, bySpecificity), pick(rulesAfter, sent, bySpecificity)
				j.compareOutcomes(sent, j.outcome(j.before, was, sent), j.outcome(j.after, is, sent))
				j.serviceOptions(is)
			}
		}
	}
}

func (j judge) compareOutcomes(sent request, before, after outcome) {
	label := fmt.Sprint(sent, " ")
	j.verdict.compare(changedRoutes, label+before.handling, label+after.handling)
	if before.port == "" || after.port == "" {
		return
	}
	j.verdict.compare(changedRoutePort, label+before.port, label+after.port)
	if before.policy == "" && after.policy != "" && after.policy != "{}" {
		j.verdict[addedPolicy] = after.policy
	} else if before.policy != "" {
		j.verdict.compare(changedPolicy, before.policy, cmp.Or(after.policy, "{}"))
	}
}

// requests are the least that meet a match: from outside, and from the mesh to each port that stays.
func (j judge) requests(match request, router object) []request {
	gateways := gatewaysOf(router)
	if router["kind"] != "VirtualService" || !slices.Contains(gateways, "mesh") {
		return []request{match}
	}
	var sent []request
	if len(gateways) > 1 {
		sent = append(sent, match)
	}
	for _, port := range j.portsOf(j.before, j.service) {
		addressed := fmt.Sprint("port: ", port)
		fits := !slices.ContainsFunc(match, func(met string) bool { return strings.HasPrefix(met, "port: ") && met != addressed })
		if fits && (slices.Contains(j.portsOf(j.after, j.service), port) || len(j.portsOf(j.before, j.service)) == 1) {
			sent = append(sent, slices.Concat(match, request{"mesh", addressed}))
		}
	}
	return sent
}

func (judge) portsOf(from objects, service string) []int64 {
	var ports []int64
	for _, port := range items(from["Service/"+service], "spec", "ports") {
		ports = append(ports, field[int64](port, "port"))
	}
	return ports
}

// pick is the first rule that matches, or else the one that asks for most. It is nil if none does.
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

func (j judge) isApp(b backend) bool { return b.host == j.service || b.host == j.service+"-primary" }

func (j judge) outcome(in objects, taken *rule, sent request) outcome {
	if taken == nil {
		return outcome{handling: "no route"}
	}
	result := outcome{handling: j.meaning(taken.action)}
	var total int64
	for _, b := range taken.backends {
		total += b.weight
	}
	for _, b := range taken.backends {
		if b.weight == 0 {
			continue
		}
		host := b.host
		if j.isApp(b) {
			host, result.port, result.policy = "the app", j.portOf(in, b, sent), j.policyOf(in, b)
		}
		result.handling += fmt.Sprintf(", %d%% to %s %s", 100*b.weight/total, host, j.meaning(b.options))
	}
	return result
}

// portOf does as Istio does for a route that names none.
func (j judge) portOf(in objects, b backend, sent request) string {
	switch ports := j.portsOf(in, b.host); {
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
func (j judge) policyOf(in objects, b backend) string {
	for _, destinationRule := range in.named("DestinationRule") {
		if j.short(field[string](destinationRule, "spec", "host")) != b.host {
			continue
		}
		policy := without(field[object](destinationRule, "spec", "trafficPolicy"))
		for _, subset := range items(destinationRule, "spec", "subsets") {
			if subset["name"] == b.subset {
				maps.Copy(policy, field[object](subset, "trafficPolicy"))
			}
		}
		return j.meaning(policy)
	}
	return ""
}

// serviceOptions finds those that a router read from the app's Service, and no longer finds.
func (j judge) serviceOptions(taken *rule) {
	if taken == nil {
		return
	}
	before := field[object](j.before["Service/"+j.service], "spec")
	for _, b := range slices.DeleteFunc(slices.Clone(taken.backends), func(b backend) bool { return !j.isApp(b) }) {
		after := field[object](j.after["Service/"+b.host], "spec")
		if before["clusterIP"] == "None" {
			j.verdict.compare(changedRoutes, "clusterIP None", "clusterIP "+field[string](after, "clusterIP"))
		}
		if before["trafficDistribution"] != nil {
			j.verdict.compare(changedRoutes, text(before["trafficDistribution"]), text(after["trafficDistribution"]))
		}
	}
}
