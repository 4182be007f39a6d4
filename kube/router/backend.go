package router

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// node is a JSON object within a router's object. It is not a copy, so an edit changes the
// whole and leaves the other fields alone. A nil node reads as empty.
type node map[string]any

func (n node) text(field string) string {
	text, _ := n[field].(string)
	return text
}

func (n node) child(path ...string) node {
	for _, field := range path {
		n, _ = n[field].(map[string]any)
	}
	return n
}

// items lists the objects in an array.
func (n node) items(field string) (items []node) {
	array, _ := n[field].([]any)
	for _, item := range array {
		if object, is := item.(map[string]any); is {
			items = append(items, object)
		}
	}
	return items
}

func (n node) removeItems(field string, remove func(node) bool) {
	if array, is := n[field].([]any); is {
		n[field] = slices.DeleteFunc(array, func(item any) bool {
			object, is := item.(map[string]any)
			return is && remove(object)
		})
	}
}

func specNode(object *unstructured.Unstructured) node { return node(object.Object).child("spec") }

// backendList says where a router keeps one weighted list, and how it spells the entries.
type backendList struct {
	WeightedList
	// parent[field] is the list.
	parent node
	field  string
	// within leads from an entry to its hostField, "namespace" and "subset". It may be empty.
	within    []string
	hostField string
	// defaultWeight is what the router reads an absent weight as.
	defaultWeight int64
	// selective is set if its rule picks out some users, by a header or a cookie.
	selective bool
	// namespace is that of the router's object.
	namespace string
}

// backend is one entry of a [backendList].
type backend struct {
	list               backendList
	entry, destination node
}

func (l backendList) backend(entry node) backend { return backend{l, entry, entry.child(l.within...)} }

func (l backendList) backends() (backends []backend) {
	for _, entry := range l.parent.items(l.field) {
		backends = append(backends, l.backend(entry))
	}
	return backends
}

func (l backendList) remove(remove func(backend) bool) {
	l.parent.removeItems(l.field, func(entry node) bool { return remove(l.backend(entry)) })
}

func (b backend) host() string           { return b.destination.text(b.list.hostField) }
func (b backend) setHost(host string)    { b.destination[b.list.hostField] = host }
func (b backend) setWeight(weight int64) { b.entry["weight"] = weight }

func (b backend) weightOr(absent int64) int64 {
	if weight, is := b.entry["weight"].(int64); is {
		return weight
	}
	return absent
}

// qualifiedHost has the backend's namespace appended, if that is a field of its own.
func (b backend) qualifiedHost() string {
	if namespace := b.destination.text("namespace"); namespace != "" {
		return b.host() + "." + namespace
	}
	return b.host()
}

func (b backend) name() BackendName {
	return BackendName{Service: shortHost(b.qualifiedHost(), b.list.namespace), Subset: b.destination.text("subset")}
}

// shortHost is the name of a Service in the namespace, or else the host as it is.
func shortHost(host, namespace string) string {
	if ref, _ := istioHost(host, namespace); ref.Namespace == namespace {
		return ref.Name
	}
	return host
}

// matches compares the whole name, since apps that share a router may have the same
// subsets, or the same Services in other namespaces.
func (d Destination) matches(b backend) bool {
	ref, _ := istioHost(b.qualifiedHost(), b.list.namespace)
	return ref == d.Service && (d.Subset == "" || d.Subset == b.name().Subset)
}

// pointAt keeps the domain of a full host.
func (b backend) pointAt(side BackendName, weight int64) {
	b.setHost(side.Service + strings.TrimPrefix(b.host(), b.name().Service))
	b.setWeight(weight)
	if side.Subset != "" {
		b.destination["subset"] = side.Subset
	}
}

// isHostOf reports whether a host is a Service's name, or starts with it and a dot.
func isHostOf(host, service string) bool { return strings.HasPrefix(host+".", service+".") }

// withdraw gives the stable backend all the weight. Where there is none, it points the
// canary's backend at the stable Service instead.
func (l backendList) withdraw(stable, canary string) {
	backends := l.backends()
	from := slices.IndexFunc(backends, func(b backend) bool { return isHostOf(b.host(), canary) })
	to := slices.IndexFunc(backends, func(b backend) bool { return isHostOf(b.host(), stable) })
	switch {
	case from < 0:
	case to < 0:
		backends[from].setHost(stable)
	default:
		backends[to].setWeight(100)
		backends[from].setWeight(0)
	}
}

func (l backendList) returnWeight(stable, canary Destination) {
	backends := l.backends()
	if from, to := slices.IndexFunc(backends, canary.matches), slices.IndexFunc(backends, stable.matches); from >= 0 && to >= 0 {
		backends[to].setWeight(max(1, backends[to].weightOr(0)+backends[from].weightOr(0)))
		backends[from].setWeight(0)
	}
}

func (l backendList) addCanary(stable, canary BackendName) error {
	backends := l.backends()
	at := slices.IndexFunc(backends, func(b backend) bool {
		return stable.covers(b.name()) || b.name() == BackendName{Service: stable.Service}
	})
	if at < 0 {
		return fmt.Errorf("a route whose weights the controller sets does not lead to %s", stable)
	}
	hasCanary := false
	for i, b := range backends {
		switch side, idle := b.name(), b.weightOr(l.defaultWeight) == 0; {
		case i == at:
		case canary.covers(side) && idle:
			hasCanary = true
		case canary.covers(side):
			return fmt.Errorf("it gives %s traffic already", side)
		case !idle:
			return fmt.Errorf("it also leads to %s, whose share the controller would not keep", side)
		}
	}
	backends[at].pointAt(stable, 100)
	if !hasCanary {
		added := l.backend(runtime.DeepCopyJSON(backends[at].entry))
		delete(added.destination, "subset")
		added.pointAt(canary, 0)
		entries, _ := l.parent[l.field].([]any)
		l.parent[l.field] = append(entries, map[string]any(added.entry))
	}
	return nil
}
