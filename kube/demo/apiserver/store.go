package apiserver

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// historyLimit is how many changes of one resource a watch may be behind before it gets 410 Gone.
const historyLimit = 1000

// object is one version of an object. It never changes once built, so readers need no lock.
type object struct {
	*unstructured.Unstructured
	encoded json.RawMessage
}

func newObject(u *unstructured.Unstructured) *object { return &object{u, encode(u.Object)} }

// change is one write. A creation has no before, and a deletion's after is the object's last state.
type change struct {
	version       uint64
	before, after *object
	deleted       bool
}

// table holds the objects of one resource and their recent changes.
type table struct {
	Resource
	objects   map[string]*object
	history   []change
	compacted uint64        // the newest version dropped from history
	latest    uint64        // the version of the last change
	changed   chan struct{} // closed and replaced on every change
}

func (t *table) serves(subresource string) bool {
	switch subresource {
	case "status":
		return t.Status
	case "scale":
		return t.Scale
	case "log", "eviction":
		return t.Group == "" && t.Name == "pods"
	case "proxy":
		return t.Group == "" && (t.Name == "pods" || t.Name == "services")
	}
	return subresource == ""
}

func key(namespace, name string) string { return namespace + "/" + name }

func (t *table) get(namespace, name string) (*object, error) {
	o, ok := t.objects[key(namespace, name)]
	if !ok {
		return nil, apierrors.NewNotFound(t.groupResource(), name)
	}
	return o, nil
}

// matching returns the objects that pass keep, ordered by namespace and name.
func (t *table) matching(keep func(*object) bool) []*object {
	var found []*object
	for _, k := range slices.Sorted(maps.Keys(t.objects)) {
		if keep(t.objects[k]) {
			found = append(found, t.objects[k])
		}
	}
	return found
}

// commit gives next a new resourceVersion, stores or deletes it, and wakes the watchers.
func (s *Server) commit(t *table, next *unstructured.Unstructured, deleted bool) *object {
	s.version++
	next.SetResourceVersion(formatVersion(s.version))
	after := newObject(next)
	k := key(next.GetNamespace(), next.GetName())
	t.latest = s.version
	t.history = append(t.history, change{version: s.version, before: t.objects[k], after: after, deleted: deleted})
	if len(t.history) > historyLimit {
		t.compacted, t.history = t.history[0].version, t.history[1:]
	}
	if deleted {
		delete(t.objects, k)
	} else {
		t.objects[k] = after
	}
	close(t.changed)
	close(s.changed)
	t.changed, s.changed = make(chan struct{}), make(chan struct{})
	return after
}

// Restore stores an object from a dump. Unlike a create request, it keeps the UID, the timestamps and the status.
func (s *Server) Restore(u *unstructured.Unstructured) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tables {
		if t.GroupVersion().WithKind(t.Kind) == u.GroupVersionKind() {
			s.commit(t, u.DeepCopy(), false)
			return nil
		}
	}
	return fmt.Errorf("restore %s %s: the kind is not served", u.GetKind(), u.GetName())
}

func formatVersion(version uint64) string { return strconv.FormatUint(version, 10) }

func (s *Server) list(r *request) *http.Response {
	list := metav1.List{
		TypeMeta: metav1.TypeMeta{APIVersion: r.table.GroupVersion().String(), Kind: r.table.Kind + "List"},
		ListMeta: metav1.ListMeta{ResourceVersion: formatVersion(s.version)},
		Items:    []runtime.RawExtension{},
	}
	for _, o := range r.table.matching(r.selects) {
		list.Items = append(list.Items, runtime.RawExtension{Raw: o.encoded})
	}
	return jsonResponse(http.StatusOK, list)
}

// Changed returns a channel that the next write closes.
func (s *Server) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// Stored is an object as the server holds it. JSON must not be modified.
type Stored struct {
	ResourceVersion string
	JSON            []byte
}

// Since returns every object of a resource, ordered by namespace and name, if any has changed since version.
// It also returns the version to pass next time. Simulated controllers use it as a cache that is never stale.
func (s *Server) Since(resource schema.GroupVersionResource, version uint64) (objects []Stored, latest uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, ok := s.tables[resource]
	if !ok || t.latest == version {
		return nil, version
	}
	for _, o := range t.matching(func(*object) bool { return true }) {
		objects = append(objects, Stored{o.GetResourceVersion(), o.encoded})
	}
	return objects, t.latest
}
