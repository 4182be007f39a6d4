package router

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The functions here edit whole router objects for a migration, and so keep every
// field that they do not know.

// backendList is one weighted list within a router object.
type backendList struct {
	// parent[field] is the list, and path leads to the Service's name in each entry.
	parent map[string]any
	field  string
	path   []string
}

func backendLists(object *unstructured.Unstructured) []backendList {
	spec, _ := object.Object["spec"].(map[string]any)
	var lists []backendList
	for _, route := range slices.Concat(entries(spec, "http"), entries(spec, "tcp"), entries(spec, "tls")) {
		lists = append(lists, backendList{route, "route", []string{"destination", "host"}})
	}
	for _, rule := range entries(spec, "rules") {
		lists = append(lists, backendList{rule, "backendRefs", []string{"name"}})
	}
	if weighted, is := spec["weighted"].(map[string]any); is {
		lists = append(lists, backendList{weighted, "services", []string{"name"}})
	}
	return lists
}

func (l backendList) entries() []map[string]any { return entries(l.parent, l.field) }

func (l backendList) service(entry map[string]any) string {
	host, _, _ := unstructured.NestedString(entry, l.path...)
	name, _, _ := strings.Cut(host, ".")
	return name
}

// Backends names the Service of every weighted entry.
func Backends(object *unstructured.Unstructured) []string {
	var services []string
	for _, list := range backendLists(object) {
		for _, entry := range list.entries() {
			services = append(services, list.service(entry))
		}
	}
	return services
}

// Collapse sends all that went to Flagger's two Services to the app's own.
func Collapse(object *unstructured.Unstructured, primary, canary, entry string) {
	Withdraw(object, primary, canary)
	for _, list := range backendLists(object) {
		dropEntries(list.parent, list.field, func(backend map[string]any) bool { return list.service(backend) == canary })
		for _, backend := range list.entries() {
			if list.service(backend) == primary {
				_ = unstructured.SetNestedField(backend, entry, list.path...)
			}
		}
	}
}

// Side is a Service, or one subset of it.
type Side struct{ Service, Subset string }

// AddCanary gives every list that leads to the stable Service a canary entry with no
// weight, as Argo Rollouts demands, and moves no traffic. If routes is not empty, it
// names the only Istio routes to touch. It fails on a list that the controller would prune.
func AddCanary(object *unstructured.Unstructured, stable, canary Side, routes []string) error {
	found := false
	for _, list := range backendLists(object) {
		if name, _ := list.parent["name"].(string); len(routes) > 0 && !slices.Contains(routes, name) {
			continue
		}
		backends := list.entries()
		at := slices.IndexFunc(backends, func(b map[string]any) bool { return list.is(b, stable) || list.is(b, Side{Service: stable.Service}) })
		if at < 0 {
			continue
		}
		found = true
		hasCanary := false
		for i, backend := range backends {
			switch weight, weighted := backend["weight"].(int64); {
			case i == at:
			case !list.is(backend, canary):
				return fmt.Errorf("it also leads to %s, which the controller would drop", list.service(backend))
			case weight > 0, !weighted && list.field == "services":
				return fmt.Errorf("it gives %s traffic already", list.service(backend))
			default:
				hasCanary = true
			}
		}
		list.point(backends[at], stable, 100)
		if !hasCanary {
			added := (&unstructured.Unstructured{Object: backends[at]}).DeepCopy().Object
			list.point(added, canary, 0)
			items, _ := list.parent[list.field].([]any)
			list.parent[list.field] = append(items, added)
		}
	}
	if !found {
		return fmt.Errorf("it has no route to Service %s", stable.Service)
	}
	return nil
}

func (l backendList) is(entry map[string]any, side Side) bool {
	subset, _, _ := unstructured.NestedString(entry, "destination", "subset")
	return l.service(entry) == side.Service && subset == side.Subset
}

func (l backendList) point(entry map[string]any, side Side, weight int64) {
	host, _, _ := unstructured.NestedString(entry, l.path...)
	_ = unstructured.SetNestedField(entry, side.Service+strings.TrimPrefix(host, l.service(entry)), l.path...)
	if entry["weight"] = weight; side.Subset != "" {
		_ = unstructured.SetNestedField(entry, side.Subset, "destination", "subset")
	}
}

// HostOf is the Service that a DestinationRule is for.
func HostOf(rule *unstructured.Unstructured) string {
	return backendList{path: []string{"spec", "host"}}.service(rule.Object)
}

// Subsets is the labels of each subset of a DestinationRule.
func Subsets(rule *unstructured.Unstructured) map[string]map[string]string {
	spec, _ := rule.Object["spec"].(map[string]any)
	subsets := map[string]map[string]string{}
	for _, subset := range entries(spec, "subsets") {
		name, _ := subset["name"].(string)
		subsets[name], _, _ = unstructured.NestedStringMap(subset, "labels")
	}
	return subsets
}

// SetSubset gives a subset of a DestinationRule these labels, and adds it if need be.
func SetSubset(rule *unstructured.Unstructured, name string, labels map[string]string) {
	subsets, _, _ := unstructured.NestedSlice(rule.Object, "spec", "subsets")
	at := slices.IndexFunc(subsets, func(item any) bool {
		subset, _ := item.(map[string]any)
		return subset["name"] == name
	})
	if at < 0 {
		at, subsets = len(subsets), append(subsets, map[string]any{"name": name})
	}
	subset, _ := subsets[at].(map[string]any)
	_ = unstructured.SetNestedStringMap(subset, labels, "labels")
	_ = unstructured.SetNestedSlice(rule.Object, subsets, "spec", "subsets")
}

// leaf is one value of a document. Its path has no indexes, so that lists compare as sets.
type leaf struct{ path, value string }

func leaves(path string, node any) []leaf {
	var found []leaf
	switch node := node.(type) {
	case nil:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			found = append(found, leaves(strings.TrimPrefix(path+"."+key, "."), node[key])...)
		}
	case []any:
		for _, item := range node {
			found = append(found, leaves(path, item)...)
		}
	default:
		found = []leaf{{path, fmt.Sprint(node)}}
	}
	return found
}

// Lost lists, as lines of a diff, what an object's spec has and the next one has not.
// Backends' names, ports and weights, and defaults that the server fills in, do not count.
func Lost(object *unstructured.Unstructured, next map[string]any) []string {
	ignored := []string{
		"http.name", "http.route.weight", "http.route.destination.host", "http.route.destination.subset", "http.route.destination.port.number",
		"parentRefs.group", "parentRefs.kind", "rules.name",
		"rules.backendRefs.group", "rules.backendRefs.kind", "rules.backendRefs.name", "rules.backendRefs.port", "rules.backendRefs.weight",
		"weighted.services.kind", "weighted.services.name", "weighted.services.namespace", "weighted.services.port", "weighted.services.weight",
	}
	kept := leaves("", next)
	var lost []string
	for _, l := range leaves("", object.Object["spec"]) {
		if slices.Contains(ignored, l.path) || slices.Contains(kept, l) {
			continue
		}
		// A header's or a query parameter's value may be a credential.
		lower := strings.ToLower(l.path)
		if (strings.Contains(lower, "header") || strings.Contains(lower, "queryparams")) && !strings.HasSuffix(lower, ".name") {
			l.value = "…"
		}
		lost = append(lost, "- "+l.path+": "+l.value)
	}
	return slices.Compact(lost)
}
