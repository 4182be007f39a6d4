package router

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/model"
)

// CanWithdraw reports whether [Withdraw] and [ReturnWeight] know the objects of a provider.
func CanWithdraw(provider string) bool {
	family, _, _ := strings.Cut(provider, ":")
	return slices.Contains([]string{"istio", "gatewayapi", "traefik", "nginx"}, family)
}

// Withdraw edits a router object as Flagger would on a rollback, so that the canary
// Service gets nothing. It works on the whole object, to keep every field it does not know.
func Withdraw(object *unstructured.Unstructured, stable, canary string) {
	spec, _ := object.Object["spec"].(map[string]any)
	switch object.GetKind() {
	case KindVirtualService.Short():
		for _, route := range slices.Concat(entries(spec, "http"), entries(spec, "tcp"), entries(spec, "tls")) {
			reweigh(entries(route, "route"), stable, canary, "destination", "host")
			if names(route, canary, "mirror", "host") {
				delete(route, "mirror")
				delete(route, "mirrorPercentage")
			}
		}
	case KindHTTPRoute.Short():
		for _, rule := range entries(spec, "rules") {
			reweigh(entries(rule, "backendRefs"), stable, canary, "name")
			dropEntries(rule, "filters", func(filter map[string]any) bool { return names(filter, canary, "requestMirror", "backendRef", "name") })
		}
	case KindTraefikService.Short():
		// An entry that stayed would take the rest down once it had no pods.
		weighted, _ := spec["weighted"].(map[string]any)
		reweigh(entries(weighted, "services"), stable, canary, "name")
		dropEntries(weighted, "services", func(service map[string]any) bool { return names(service, canary, "name") })
	case KindIngress.Short():
		annotations := object.GetAnnotations()
		maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.Contains(key, "/canary-by-") })
		object.SetAnnotations(annotations)
		zeroCanaryWeight(object)
	}
}

// Destination is how a Rollout's routers name one side: by its Service, and by a subset of it if there is one.
type Destination struct {
	Service model.Ref
	Subset  string
}

// matches goes by the whole name, since apps that share a router may have the
// same subsets, or the same Services in other namespaces. home is the router's.
func (d Destination) matches(backend map[string]any, home string) bool {
	field := func(path ...string) string {
		text, _, _ := unstructured.NestedString(backend, path...)
		return text
	}
	named := service(cmp.Or(field("namespace"), home), field("name"))
	if host := field("destination", "host"); host != "" {
		named, _ = istioHost(host, home)
	}
	return named == d.Service && (d.Subset == "" || d.Subset == field("destination", "subset"))
}

// ReturnWeight moves the canary's weight to the stable side, as Argo Rollouts would on an
// abort. Unlike [Withdraw] it keeps every entry: the object is the user's, and the controller
// fails on one that lacks the canary's.
func ReturnWeight(object *unstructured.Unstructured, stable, canary Destination) {
	move := func(backends []map[string]any) {
		find := func(side Destination) int {
			return slices.IndexFunc(backends, func(b map[string]any) bool { return side.matches(b, object.GetNamespace()) })
		}
		if from, to := find(canary), find(stable); from >= 0 && to >= 0 {
			moved, _ := backends[from]["weight"].(int64)
			kept, _ := backends[to]["weight"].(int64)
			backends[to]["weight"], backends[from]["weight"] = max(1, kept+moved), int64(0)
		}
	}
	spec, _ := object.Object["spec"].(map[string]any)
	switch object.GetKind() {
	case KindVirtualService.Short():
		for _, route := range slices.Concat(entries(spec, "http"), entries(spec, "tcp"), entries(spec, "tls")) {
			move(entries(route, "route"))
		}
	case KindTraefikService.Short():
		weighted, _ := spec["weighted"].(map[string]any)
		move(entries(weighted, "services"))
	case KindIngress.Short():
		zeroCanaryWeight(object)
	default:
		// The routes of Gateway API all have this shape.
		for _, rule := range entries(spec, "rules") {
			move(entries(rule, "backendRefs"))
		}
	}
}

// LabelSubset sets one label of a DestinationRule's subset.
func LabelSubset(rule *unstructured.Unstructured, subset, key, value string) {
	spec, _ := rule.Object["spec"].(map[string]any)
	for _, entry := range entries(spec, "subsets") {
		if entry["name"] == subset {
			_ = unstructured.SetNestedField(entry, value, "labels", key)
		}
	}
}

func zeroCanaryWeight(ingress *unstructured.Unstructured) {
	annotations := ingress.GetAnnotations()
	for key := range annotations {
		if strings.HasSuffix(key, "/canary-weight") {
			annotations[key] = "0"
		}
	}
	ingress.SetAnnotations(annotations)
}

// reweigh gives the stable entry all the weight. Where there is none, the canary's
// entry is pointed at the stable Service instead.
func reweigh(backends []map[string]any, stable, canary string, path ...string) {
	from := slices.IndexFunc(backends, func(b map[string]any) bool { return names(b, canary, path...) })
	to := slices.IndexFunc(backends, func(b map[string]any) bool { return names(b, stable, path...) })
	switch {
	case from < 0:
	case to < 0:
		_ = unstructured.SetNestedField(backends[from], stable, path...)
	default:
		backends[to]["weight"], backends[from]["weight"] = int64(100), int64(0)
	}
}

// names reports whether the field at path is a Service's name, or a host that starts with it.
func names(entry map[string]any, service string, path ...string) bool {
	host, _, _ := unstructured.NestedString(entry, path...)
	name, _, _ := strings.Cut(host, ".")
	return name == service
}

// entries is a list of objects, not copied, so that changing one changes the parent.
func entries(parent map[string]any, field string) []map[string]any {
	list, _ := parent[field].([]any)
	var objects []map[string]any
	for _, item := range list {
		if object, is := item.(map[string]any); is {
			objects = append(objects, object)
		}
	}
	return objects
}

func dropEntries(parent map[string]any, field string, drop func(map[string]any) bool) {
	if list, is := parent[field].([]any); is {
		parent[field] = slices.DeleteFunc(list, func(item any) bool {
			object, is := item.(map[string]any)
			return is && drop(object)
		})
	}
}
