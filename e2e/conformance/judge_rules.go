package conformance

import (
	"cmp"
	"strings"
)

// rules reads the routes of a VirtualService, an HTTPRoute or a TraefikService.
func (j judge) rules(router object) []rule {
	var rules []rule
	for _, protocol := range []string{"http", "tcp", "tls"} {
		for _, route := range items(router, "spec", protocol) {
			rules = append(rules, j.istioRule(protocol, route))
		}
	}
	for _, listed := range items(router, "spec", "rules") {
		rules = append(rules, j.gatewayRule(listed))
	}
	if backends := items(router, "spec", "weighted", "services"); len(backends) > 0 {
		rules = append(rules, j.traefikRule(backends))
	}
	return rules
}

func (j judge) istioRule(protocol string, route object) rule {
	r := rule{matches: j.matches(protocol, items(route, "match")), action: without(route, "name", "match", "route")}
	destinations := items(route, "route")
	for _, destination := range destinations {
		b := backend{
			host: j.short(field[string](destination, "destination", "host")), subset: field[string](destination, "destination", "subset"),
			port: field[int64](destination, "destination", "port", "number"), weight: field[int64](destination, "weight"),
			options: without(destination, "destination", "weight"),
		}
		if len(destinations) == 1 {
			b.weight = 1
		}
		r.backends = append(r.backends, b)
	}
	return r
}

func (j judge) gatewayRule(listed object) rule {
	r := rule{matches: j.matches("http", items(listed, "matches")), action: without(listed, "name", "matches", "backendRefs")}
	for _, ref := range items(listed, "backendRefs") {
		r.backends = append(r.backends, backend{
			host: j.hostOf(ref), port: field[int64](ref, "port"), weight: field[int64](ref, "weight"), options: without(ref, "name", "port", "weight"),
		})
	}
	return r
}

func (j judge) traefikRule(backends []object) rule {
	r := rule{matches: j.matches("http", nil)}
	for _, listed := range backends {
		whole := object{"weight": int64(1), "kind": "Service", "scheme": "http", "passHostHeader": true}
		merge(whole, listed)
		b := backend{host: j.hostOf(listed), port: field[int64](listed, "port"), weight: field[int64](whole, "weight"), options: without(whole, "name", "port", "weight")}
		for _, port := range items(j.before["Service/"+j.service], "spec", "ports") {
			if listed["port"] == port["name"] || listed["port"] == text(port["port"]) {
				b.port = field[int64](port, "port")
			}
		}
		r.backends = append(r.backends, b)
	}
	return r
}

func (j judge) hostOf(ref object) string {
	return strings.TrimSuffix(field[string](ref, "name")+"."+cmp.Or(field[string](ref, "namespace"), j.namespace), "."+j.namespace)
}

func (j judge) matches(protocol string, listed []object) []request {
	if len(listed) == 0 {
		listed = []object{{}}
	}
	var matches []request
	for _, match := range listed {
		conditions := request{protocol}
		for key, test := range without(match, "name") {
			conditions = append(conditions, j.conditions(key, test)...)
		}
		matches = append(matches, conditions)
	}
	return matches
}

// conditions has one for each header or query parameter, and none for a path that any request has.
func (j judge) conditions(key string, test any) (conditions []string) {
	byName, _ := test.(object)
	listed, isList := test.([]any)
	switch meaning := j.meaning(test); {
	case meaning == "{prefix: /}", meaning == "{type: PathPrefix, value: /}":
	case key != "headers" && key != "queryParams":
		conditions = []string{key + ": " + meaning}
	case isList:
		for _, one := range listed {
			conditions = append(conditions, key+": "+j.meaning(one))
		}
	default:
		for name, one := range byName {
			conditions = append(conditions, key+": "+name+j.meaning(one))
		}
	}
	return conditions
}
