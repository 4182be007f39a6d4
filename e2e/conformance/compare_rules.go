package conformance

import (
	"cmp"
	"strings"
)

// rules reads the routes of a VirtualService, an HTTPRoute or a TraefikService.
func (cp comparer) rules(router object) []rule {
	var rules []rule
	for _, protocol := range []string{"http", "tcp", "tls"} {
		for _, route := range items(router, "spec", protocol) {
			rules = append(rules, cp.istioRule(protocol, route))
		}
	}
	for _, listed := range items(router, "spec", "rules") {
		rules = append(rules, cp.gatewayRule(listed))
	}
	if backends := items(router, "spec", "weighted", "services"); len(backends) > 0 {
		rules = append(rules, cp.traefikRule(backends))
	}
	return rules
}

func (cp comparer) istioRule(protocol string, route object) rule {
	r := rule{matches: cp.matches(protocol, items(route, "match")), action: without(route, "name", "match", "route")}
	destinations := items(route, "route")
	for _, destination := range destinations {
		b := backend{
			host: cp.short(field[string](destination, "destination", "host")), subset: field[string](destination, "destination", "subset"),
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

func (cp comparer) gatewayRule(listed object) rule {
	r := rule{matches: cp.matches("http", items(listed, "matches")), action: without(listed, "name", "matches", "backendRefs")}
	for _, ref := range items(listed, "backendRefs") {
		r.backends = append(r.backends, backend{
			host: cp.hostOf(ref), port: field[int64](ref, "port"), weight: field[int64](ref, "weight"), options: without(ref, "name", "port", "weight"),
		})
	}
	return r
}

func (cp comparer) traefikRule(backends []object) rule {
	r := rule{matches: cp.matches("http", nil)}
	for _, listed := range backends {
		whole := object{"weight": int64(1), "kind": "Service", "scheme": "http", "passHostHeader": true}
		merge(whole, listed)
		b := backend{host: cp.hostOf(listed), port: field[int64](listed, "port"), weight: field[int64](whole, "weight"), options: without(whole, "name", "port", "weight")}
		for _, port := range items(cp.before["Service/"+cp.service], "spec", "ports") {
			if listed["port"] == port["name"] || listed["port"] == toJSON(port["port"]) {
				b.port = field[int64](port, "port")
			}
		}
		r.backends = append(r.backends, b)
	}
	return r
}

func (cp comparer) hostOf(ref object) string {
	return strings.TrimSuffix(field[string](ref, "name")+"."+cmp.Or(field[string](ref, "namespace"), cp.namespace), "."+cp.namespace)
}

func (cp comparer) matches(protocol string, listed []object) []request {
	if len(listed) == 0 {
		listed = []object{{}}
	}
	var matches []request
	for _, match := range listed {
		conditions := request{protocol}
		for key, test := range without(match, "name") {
			conditions = append(conditions, cp.conditions(key, test)...)
		}
		matches = append(matches, conditions)
	}
	return matches
}

// conditions has one for each header or query parameter, and none for a path that any request has.
func (cp comparer) conditions(key string, test any) (conditions []string) {
	byName, _ := test.(object)
	listed, isList := test.([]any)
	switch canonical := cp.canonical(test); {
	case canonical == "{prefix: /}", canonical == "{type: PathPrefix, value: /}":
	case key != "headers" && key != "queryParams":
		conditions = []string{key + ": " + canonical}
	case isList:
		for _, one := range listed {
			conditions = append(conditions, key+": "+cp.canonical(one))
		}
	default:
		for name, one := range byName {
			conditions = append(conditions, key+": "+name+cp.canonical(one))
		}
	}
	return conditions
}
