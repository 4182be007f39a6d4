package router

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/signalbox-console/signalbox/kube/decode"
)

// SetWeight gives the canary a percentage, and the stable side the rest, in each list that has both.
// An object's only list gains the canary if it lacks it. A rule for some users only, such as those
// with a session's cookie, has weights of its own, and keeps them.
func SetWeight(object *unstructured.Unstructured, stable, canary Destination, percent int) {
	lists := listsOf(object)
	for _, l := range lists {
		backends := l.backends()
		stableAt, canaryAt := slices.IndexFunc(backends, stable.matches), slices.IndexFunc(backends, canary.matches)
		switch {
		case l.selective, stableAt < 0, canaryAt < 0 && len(lists) > 1:
			continue
		case canaryAt < 0:
			added := l.backend(runtime.DeepCopyJSON(backends[stableAt].entry))
			added.pointAt(BackendName{canary.Service.Name, canary.Subset}, int64(percent))
			entries, _ := l.parent[l.field].([]any)
			l.parent[l.field] = append(entries, map[string]any(added.entry))
		default:
			backends[canaryAt].setWeight(int64(percent))
		}
		backends[stableAt].setWeight(int64(100 - percent))
	}
}

// isSelective reads a rule's matches as its decoder does. One that cannot be read may be selective.
func isSelective[M interface{ describe() match }](written []node) bool {
	matches := make([]M, len(written))
	for i, m := range written {
		if decode.Into(&unstructured.Unstructured{Object: m}, &matches[i]) != nil {
			return true
		}
	}
	_, selective := describe(matches)
	return selective
}
