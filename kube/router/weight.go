package router

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// SetWeight gives the canary a percentage, and the stable side the rest, in each list that has both.
// An object's only list gains the canary if it lacks it. It reports whether it found a list to set.
func SetWeight(object *unstructured.Unstructured, stable, canary Destination, percent int) (found bool) {
	lists := listsOf(object)
	for _, l := range lists {
		backends := l.backends()
		to, from := slices.IndexFunc(backends, stable.matches), slices.IndexFunc(backends, canary.matches)
		switch {
		case to < 0, from < 0 && len(lists) > 1:
			continue
		case from < 0:
			added := l.backend(runtime.DeepCopyJSON(backends[to].entry))
			added.pointAt(Side{canary.Service.Name, canary.Subset}, int64(percent))
			entries, _ := l.parent[l.field].([]any)
			l.parent[l.field] = append(entries, map[string]any(added.entry))
		default:
			backends[from].setWeight(int64(percent))
		}
		backends[to].setWeight(int64(100 - percent))
		found = true
	}
	return found
}
