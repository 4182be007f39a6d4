package conformance

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// prepareManually edits an app as Argo Rollouts' documentation tells a user to before applying a
// Rollout: a second Service or subset, and a destination with no weight in each route.
func prepareManually(app objects, rollout object, service string) objects {
	prepared := objects{}
	for key, o := range app {
		prepared[key] = without(o)
	}
	canary := field[object](rollout, "spec", "strategy", "canary")
	second := field[string](canary, "canaryService") + field[string](rollout, "spec", "strategy", "blueGreen", "previewService")
	if prepared["Service/"+second] == nil && len(validation.IsDNS1035Label(second)) == 0 {
		live := field[object](app["Service/"+service], "spec")
		prepared["Service/"+second] = object{
			"apiVersion": "v1", "kind": "Service", "metadata": object{"name": second}, "spec": object{"selector": live["selector"], "ports": live["ports"]},
		}
	}
	for _, o := range prepared.named("TraefikService") {
		addDestination(field[object](o, "spec", "weighted"), "services", func(backend object, isCanary bool) {
			if isCanary {
				backend["name"] = second
			}
		})
	}
	istio := field[object](canary, "trafficRouting", "istio")
	for _, listed := range append(items(istio, "virtualServices"), field[object](istio, "virtualService")) {
		name, _, _ := strings.Cut(field[string](listed, "name"), ".")
		prepareRoutes(prepared["VirtualService/"+name], listed, service, second, field[object](istio, "destinationRule"))
	}
	if rule := prepared["DestinationRule/"+field[string](istio, "destinationRule", "name")]; rule != nil {
		selector := field[object](app.named("Deployment")[0], "spec", "selector", "matchLabels")
		merge(rule, object{"spec": object{"subsets+": []any{object{"name": "canary", "labels": maps.Clone(selector)}}}})
	}
	for _, scaler := range slices.Concat(prepared.named("HorizontalPodAutoscaler"), prepared.named("ScaledObject")) {
		merge(scaler, object{"spec": object{"scaleTargetRef": object{"apiVersion": rollout["apiVersion"], "kind": "Rollout"}}})
	}
	return prepared
}

func prepareRoutes(virtualService, listed object, service, second string, subsets object) {
	for _, protocol := range []string{"http", "tcp", "tls"} {
		for _, route := range items(virtualService, "spec", protocol) {
			host := field[string](items(route, "route")[0], "destination", "host")
			if !strings.HasPrefix(host+".", service+".") || !isListed(listed, protocol, route) {
				continue
			}
			addDestination(route, "route", func(backend object, isCanary bool) {
				destination := field[object](backend, "destination")
				switch {
				case subsets != nil && isCanary:
					destination["subset"] = subsets["canarySubsetName"]
				case subsets != nil:
					destination["subset"] = subsets["stableSubsetName"]
				case isCanary:
					destination["host"] = second + strings.TrimPrefix(host, service)
					delete(destination, "subset")
				}
			})
		}
	}
}

func isListed(listed object, protocol string, route object) bool {
	if protocol == "http" {
		return listed["routes"] == nil || slices.Contains(stringList(listed, "routes"), field[string](route, "name"))
	}
	return listed[protocol+"Routes"] == nil || toJSON(listed[protocol+"Routes"]) == toJSON(route["match"])
}

// addDestination appends a copy of the first, with no weight.
func addDestination(parent object, list string, point func(backend object, isCanary bool)) {
	backends := items(parent, list)
	if len(backends) == 1 {
		backends[0]["weight"] = int64(100)
	}
	added := without(backends[0])
	added["weight"] = int64(0)
	point(backends[0], false)
	point(added, true)
	parent[list] = append(field[[]any](parent, list), added)
}
