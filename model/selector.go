package model

import (
	"maps"
	"slices"
)

// selectorTag indexes a selector under one of its pairs. Any pair would do, as pods
// that match carry them all, so it takes the one least likely to be shared.
func selectorTag(selector Labels) []Tag {
	keys := append([]string{"app", "app.kubernetes.io/instance", "app.kubernetes.io/name", "name"}, slices.Sorted(maps.Keys(selector))...)
	for _, key := range keys {
		if value, has := selector[key]; has {
			return []Tag{{BySelector, key + "=" + value}}
		}
	}
	return nil
}

// selecting lists, by name, the objects of a kind whose selector may match pods
// with these labels.
func selecting[T Object](read Reader, kind Kind, namespace string, pod Labels) (found []T, known bool) {
	known = true
	for _, pair := range pod.Pairs() {
		objects, certain := List[T](read, Ref{Namespace: namespace}.QueryInNamespace(kind, Tag{BySelector, pair}))
		found, known = append(found, objects...), known && certain
	}
	slices.SortFunc(found, func(a, b T) int { return a.Metadata().Compare(b.Metadata().Ref) })
	return found, known
}

// ServicesSelecting lists the Services that select pods with these labels.
func ServicesSelecting(read Reader, namespace string, pod Labels) (services []*Service, known bool) {
	services, known = selecting[*Service](read, KindService, namespace, pod)
	return slices.DeleteFunc(services, func(s *Service) bool { return !s.Selector.Selects(pod) }), known
}

// DeploymentsSelecting lists the Deployments whose selector matches pods with these labels.
func DeploymentsSelecting(read Reader, namespace string, pod Labels) []*Workload {
	deployments, _ := selecting[*Workload](read, KindDeployment, namespace, pod)
	return slices.DeleteFunc(deployments, func(d *Workload) bool { return !d.Selector.Selects(pod) })
}
