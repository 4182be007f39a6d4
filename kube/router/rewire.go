package router

import (
	"fmt"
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
	// protocol is set in a VirtualService.
	protocol string
	// namespace is the object's.
	namespace string
}

func backendLists(object *unstructured.Unstructured) []backendList {
	spec, _ := object.Object["spec"].(map[string]any)
	var lists []backendList
	for _, protocol := range []string{"http", "tcp", "tls"} {
		for _, route := range entries(spec, protocol) {
			lists = append(lists, backendList{parent: route, field: "route", path: []string{"destination", "host"}, protocol: protocol})
		}
	}
	for _, rule := range entries(spec, "rules") {
		lists = append(lists, backendList{parent: rule, field: "backendRefs", path: []string{"name"}})
	}
	if weighted, is := spec["weighted"].(map[string]any); is {
		lists = append(lists, backendList{parent: weighted, field: "services", path: []string{"name"}})
	}
	for i := range lists {
		lists[i].namespace = object.GetNamespace()
	}
	return lists
}

func (l backendList) entries() []map[string]any { return entries(l.parent, l.field) }

// service is a plain name only for a Service in the object's own namespace.
func (l backendList) service(entry map[string]any) string {
	host, _, _ := unstructured.NestedString(entry, l.path...)
	if namespace, _ := entry["namespace"].(string); namespace != "" {
		host += "." + namespace
	}
	if ref, _ := istioHost(host, l.namespace); ref.Namespace == l.namespace {
		return ref.Name
	}
	return host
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

func (s Side) String() string {
	if s.Subset == "" {
		return s.Service
	}
	return "subset " + s.Subset + " of " + s.Service
}

// covers takes a Service to include its subsets.
func (s Side) covers(other Side) bool { return s == other || s == Side{Service: other.Service} }

// WeightedList outlines one route of a VirtualService, or the one list of a TraefikService.
type WeightedList struct {
	// Protocol is "http", "tcp" or "tls" in a VirtualService.
	Protocol, Name string
	// Ports and SNIHosts are those that it matches, sorted. A match on any port counts as 0.
	Ports    []int64
	SNIHosts []string
	Sides    []Side
}

// WeightedLists outlines an object's lists. [AddCanary] goes by their positions.
func WeightedLists(object *unstructured.Unstructured) []WeightedList {
	var outlines []WeightedList
	for _, list := range backendLists(object) {
		outline := WeightedList{Protocol: list.protocol}
		outline.Name, _ = list.parent["name"].(string)
		for _, match := range entries(list.parent, "match") {
			port, _ := match["port"].(int64)
			hosts, _, _ := unstructured.NestedStringSlice(match, "sniHosts")
			outline.Ports, outline.SNIHosts = append(outline.Ports, port), append(outline.SNIHosts, hosts...)
		}
		slices.Sort(outline.Ports)
		slices.Sort(outline.SNIHosts)
		outline.Ports, outline.SNIHosts = slices.Compact(outline.Ports), slices.Compact(outline.SNIHosts)
		for _, entry := range list.entries() {
			outline.Sides = append(outline.Sides, list.side(entry))
		}
		outlines = append(outlines, outline)
	}
	return outlines
}

// AddCanary gives the lists at some positions a canary entry with no weight, as Argo
// Rollouts demands, and moves no traffic. It fails on a list whose traffic the controller would move.
func AddCanary(object *unstructured.Unstructured, stable, canary Side, positions []int) error {
	lists := backendLists(object)
	if len(positions) == 0 || slices.Max(positions) >= len(lists) {
		return fmt.Errorf("it has no route to Service %s", stable.Service)
	}
	for _, at := range positions {
		if err := lists[at].addCanary(stable, canary); err != nil {
			return err
		}
	}
	return nil
}

func (l backendList) addCanary(stable, canary Side) error {
	backends := l.entries()
	at := slices.IndexFunc(backends, func(b map[string]any) bool {
		return stable.covers(l.side(b)) || l.side(b) == Side{Service: stable.Service}
	})
	if at < 0 {
		return fmt.Errorf("a route whose weights the controller sets does not lead to %s", stable)
	}
	hasCanary := false
	for i, backend := range backends {
		// Traefik takes a missing weight for 1, and Istio for 0.
		weight, weighted := backend["weight"].(int64)
		idle := weight == 0 && (weighted || l.protocol != "")
		switch side := l.side(backend); {
		case i == at:
		case canary.covers(side) && idle:
			hasCanary = true
		case canary.covers(side):
			return fmt.Errorf("it gives %s traffic already", side)
		case !idle:
			return fmt.Errorf("it also leads to %s, whose share the controller would not keep", side)
		}
	}
	l.point(backends[at], stable, 100)
	if !hasCanary {
		added := (&unstructured.Unstructured{Object: backends[at]}).DeepCopy().Object
		unstructured.RemoveNestedField(added, "destination", "subset")
		l.point(added, canary, 0)
		items, _ := l.parent[l.field].([]any)
		l.parent[l.field] = append(items, added)
	}
	return nil
}

func (l backendList) side(entry map[string]any) Side {
	subset, _, _ := unstructured.NestedString(entry, "destination", "subset")
	return Side{Service: l.service(entry), Subset: subset}
}

func (l backendList) point(entry map[string]any, side Side, weight int64) {
	host, _, _ := unstructured.NestedString(entry, l.path...)
	_ = unstructured.SetNestedField(entry, side.Service+strings.TrimPrefix(host, l.service(entry)), l.path...)
	entry["weight"] = weight
	if side.Subset != "" {
		_ = unstructured.SetNestedField(entry, side.Subset, "destination", "subset")
	}
}

// HostOf is the Service that a DestinationRule is for.
func HostOf(rule *unstructured.Unstructured) string {
	return backendList{path: []string{"spec", "host"}, namespace: rule.GetNamespace()}.service(rule.Object)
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

// HasPolicy reports whether a subset of a DestinationRule has a traffic policy of its own.
// With no name, it asks of the rule's host.
func HasPolicy(rule *unstructured.Unstructured, name string) bool {
	spec, _ := rule.Object["spec"].(map[string]any)
	if name == "" {
		return spec["trafficPolicy"] != nil
	}
	return slices.ContainsFunc(entries(spec, "subsets"), func(subset map[string]any) bool {
		return subset["name"] == name && subset["trafficPolicy"] != nil
	})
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
