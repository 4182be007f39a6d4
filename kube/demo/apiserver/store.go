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
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// historyLimit is how many changes of one resource a watch may be behind before it gets 410 Gone.
const historyLimit = 1000

// object is one version of an object. It never changes once built, so readers need no lock.
type object struct {
	*unstructured.Unstructured
	encoded []byte
}

func newObject(u *unstructured.Unstructured) (*object, error) {
	encoded, err := json.Marshal(u.Object)
	if err != nil {
		return nil, fmt.Errorf("encode %s %s: %w", u.GetKind(), u.GetName(), err)
	}
	return &object{u, encoded}, nil
}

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

func newTable(r Resource) *table {
	return &table{Resource: r, objects: map[string]*object{}, changed: make(chan struct{})}
}

func (t *table) serves(subresource string) bool {
	switch subresource {
	case "status":
		return t.Status
	case "scale":
		return t.Scale
	case "log", "proxy":
		return t.Group == "" && t.Name == "pods"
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
func (s *Server) commit(t *table, next *unstructured.Unstructured, deleted bool) (*object, error) {
	next.SetResourceVersion(formatVersion(s.version + 1))
	after, err := newObject(next)
	if err != nil {
		return nil, err
	}
	s.version++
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
	return after, nil
}

// Restore stores an object from a dump. Unlike a create request, it keeps the UID, the timestamps and the status.
func (s *Server) Restore(u *unstructured.Unstructured) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tables {
		if t.GroupVersion().WithKind(t.Kind) == u.GroupVersionKind() {
			_, err := s.commit(t, u.DeepCopy(), false)
			return err
		}
	}
	return fmt.Errorf("restore %s %s: the kind is not served", u.GetKind(), u.GetName())
}

func formatVersion(version uint64) string { return strconv.FormatUint(version, 10) }

func (s *Server) list(r *request) (*http.Response, error) {
	keep, err := r.filter()
	if err != nil {
		return nil, err
	}
	items := []json.RawMessage{}
	for _, o := range r.table.matching(keep) {
		items = append(items, o.encoded)
	}
	return jsonResponse(http.StatusOK, struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta   `json:"metadata"`
		Items    []json.RawMessage `json:"items"`
	}{
		metav1.TypeMeta{APIVersion: r.table.GroupVersion().String(), Kind: r.table.Kind + "List"},
		metav1.ListMeta{ResourceVersion: formatVersion(s.version)},
		items,
	})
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
