package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// change is a kind of thing that a controller did to an app.
type change string

// The changes. The last four cost no request.
const (
	changedPort        change = "a port of the Service"
	changedRoutePort   change = "the port that a route leads to"
	changedRoutes      change = "the routes"
	changedLabels      change = "a router's labels"
	changedAnnotations change = "annotations"
	changedPolicy      change = "the traffic policy"
	changedConfig      change = "a config"
	changedScaler      change = "the autoscaler"
	overwrote          change = "an object that was in the way"
	missedReference    change = "a reference that is missing"

	addedPort       change = "an added port"
	addedPolicy     change = "an added traffic policy"
	changedAppLabel change = "a router's label that names the app"
	tunedScaler     change = "the autoscaler's bounds or query"
)

func (c change) isHarmless() bool {
	return slices.Contains([]change{addedPort, addedPolicy, changedAppLabel, tunedScaler}, c)
}

// changes has an example of each change that was seen.
type changes map[change]string

func (v changes) compare(c change, before, after string) {
	if before != after {
		v[c] = before + " became " + after
	}
}

// comparer compares an app's objects before and after a controller took it over.
type comparer struct {
	before, after             objects
	namespace, service, label string
	changes                   changes
}

func (c testCase) compare(namespace string, before, after objects) changes {
	cp := comparer{before: before, after: after, namespace: namespace, service: c.expand("$SERVICE", namespace), label: c.expand("$LABEL", namespace), changes: changes{}}
	cp.ports()
	cp.routers()
	if c.isFlagger() {
		cp.copies()
	}
	return cp.changes
}

func (cp comparer) ports() {
	pod := field[object](cp.before.named("Deployment")[0], "spec", "template", "spec")
	describe := func(from objects) map[int64]string {
		ports := map[int64]string{}
		for _, port := range items(from["Service/"+cp.service], "spec", "ports") {
			resolved := without(port)
			for _, container := range items(pod, "containers") {
				for _, declared := range items(container, "ports") {
					if declared["name"] == resolved["targetPort"] {
						resolved["targetPort"] = declared["containerPort"]
					}
				}
			}
			ports[field[int64](port, "port")] = toJSON(resolved)
		}
		return ports
	}
	before, after := describe(cp.before), describe(cp.after)
	for number, port := range before {
		cp.changes.compare(changedPort, port, after[number])
	}
	for number, port := range after {
		switch {
		case before[number] != "":
		case strings.Contains(port, "nodePort"):
			cp.changes[changedPort] = "opened " + port
		default:
			cp.changes[addedPort] = port
		}
	}
}

func (cp comparer) metadata(before, after object) {
	for _, key := range lostEntries(before, after, "labels") {
		if key == cp.label {
			cp.changes[changedAppLabel] = key
		} else {
			cp.changes[changedLabels] = key
		}
	}
	for _, key := range lostEntries(before, after, "annotations") {
		cp.changes[changedAnnotations] = key
	}
}

// lostEntries ignores the keys of Helm and kubectl that the traits use.
func lostEntries(before, after object, part string) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(field[object](before, "metadata", part))), func(key string) bool {
		return key == "helm.sh/chart" || key == "kubectl.kubernetes.io/last-applied-configuration" ||
			field[string](before, "metadata", part, key) == field[string](after, "metadata", part, key)
	})
}

// copies compares each config and autoscaler with the one that Flagger's primary gets.
func (cp comparer) copies() {
	content := func(o object) string { return toJSON(without(o, "metadata", "status", "immutable")) }
	for key, original := range cp.before {
		if strings.HasSuffix(key, "-primary") || strings.HasSuffix(key, "-canary") {
			cp.changes.compare(overwrote, content(original), content(cp.after[key]))
			continue
		}
		switch copied := cp.after[key+"-primary"]; original["kind"] {
		case "ConfigMap", "Secret":
			if copied != nil {
				cp.changes.compare(changedConfig, content(original), content(copied))
			}
		case "HorizontalPodAutoscaler", "ScaledObject":
			cp.scaler(original, copied)
		}
	}
}

func (cp comparer) scaler(original, copied object) {
	if copied == nil {
		cp.changes[changedScaler] = "the primary has none"
		return
	}
	split := func(scaler object) (rules, tuning string) {
		spec := without(field[object](scaler, "spec"), "scaleTargetRef name", "minReplicas", "maxReplicas")
		tuning = fmt.Sprint(field[any](scaler, "spec", "minReplicas"), field[any](scaler, "spec", "maxReplicas"))
		for _, trigger := range items(spec, "triggers") {
			tuning += field[string](trigger, "metadata", "query")
			delete(field[object](trigger, "metadata"), "query")
		}
		// Flagger adds these two, empty.
		merge(spec, object{"advanced": object{"horizontalPodAutoscalerConfig": object{}}})
		return toJSON(spec), tuning
	}
	rulesBefore, tuningBefore := split(original)
	rulesAfter, tuningAfter := split(copied)
	cp.changes.compare(changedScaler, rulesBefore, rulesAfter)
	cp.changes.compare(tunedScaler, tuningBefore, tuningAfter)
	cp.metadata(original, copied)
}

// canonical gives the same text for values that a router treats the same. It ignores the order of
// a list, the case of a name, the unit of a duration, and the object's own namespace.
func (cp comparer) canonical(value any) string {
	var parts []string
	switch value := value.(type) {
	case object:
		for key, part := range value {
			if name, is := part.(string); is && key == "name" {
				part = strings.ToLower(name)
			}
			if key != "namespace" || part != cp.namespace {
				parts = append(parts, key+": "+cp.canonical(part))
			}
		}
	case []any:
		for _, item := range value {
			parts = append(parts, cp.canonical(item))
		}
	case string:
		if duration, err := time.ParseDuration(value); err == nil {
			return duration.String()
		}
		return cmp.Or(value, `""`)
	case nil:
	default:
		return fmt.Sprint(value)
	}
	slices.Sort(parts)
	return "{" + strings.Join(parts, ", ") + "}"
}
