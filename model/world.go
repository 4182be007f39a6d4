package model

import (
	"hash/maphash"
	"maps"
	"reflect"
	"slices"
	"time"
)

// Mode says whether a [World] sees a cluster over time.
type Mode int

// The modes.
const (
	// OneShot evaluates the present state alone, with no history.
	OneShot Mode = iota
	// Watch keeps each release's history, and raises a hazard only once it has lasted.
	Watch
)

// Options configure a [World].
type Options struct {
	Mode Mode
	// Context names the cluster in each release's [ID].
	Context string
	// Mutes must be empty in a world that a guard reads.
	Mutes []Mute
	// CheckOrphanedServices looks for Services that a deleted Rollout left pinned. It needs
	// every Rollout: one that is filtered out would look deleted.
	CheckOrphanedServices bool
	// SkipNamespaceLists skips the bypass rule, which lists all the Services in a namespace.
	SkipNamespaceLists bool
	// SkipEntries skips the search for what leads to a router, which lists all objects of its kinds.
	SkipEntries bool
	// AllNamespaces is set if every namespace is read, so that looking in others costs nothing.
	AllNamespaces bool
	// Trace, if set, is answered in each snapshot.
	Trace *TraceQuery
}

// view is all that an evaluation may read.
type view struct {
	Options
	objects *store
	sources map[Scope]Source
	polled  map[Ref]Polled
	// spare is room for the next log of queries, which would otherwise grow anew in each evaluation.
	spare []Query
}

// source falls back from one namespace to the kind's source for all.
func (v *view) source(scope Scope) (source Source, exists bool) {
	if source, exists := v.sources[scope]; exists {
		return source, true
	}
	source, exists = v.sources[Scope{Kind: scope.Kind}]
	return source, exists
}

// World holds a cluster's objects and keeps its releases evaluated. A change
// re-evaluates only the releases that read the changed object. It is not safe
// for concurrent use.
type World struct {
	view view
	// tracked holds the releases, and with CheckOrphanedServices each pinned Service.
	tracked map[Ref]*tracked
	// readers holds who queried each key, under its hash. That takes half the memory, and two
	// keys with one hash only cost an evaluation.
	readers map[uint64][]*tracked
	// unseen holds the objects whose last change no evaluation has seen yet.
	unseen map[Ref]struct{}
	// queried holds the scopes that have been queried, until they are found to have a source.
	queried map[Scope]struct{}
	// traced holds the queries of the last trace.
	traced []Query
}

// tracked is a release's latest evaluation.
type tracked struct {
	evaluation
	ref   Ref
	dirty bool
}

// NewWorld returns a world in which nothing is known yet.
func NewWorld(options Options) *World {
	objects := &store{kinds: map[Kind]map[Ref]Object{}, tagged: map[Key][]Object{}}
	return &World{
		view:    view{Options: options, objects: objects, sources: map[Scope]Source{}, polled: map[Ref]Polled{}},
		tracked: map[Ref]*tracked{}, readers: map[uint64][]*tracked{},
		unseen: map[Ref]struct{}{}, queried: map[Scope]struct{}{},
	}
}

func (w *World) tracks(object Object) bool {
	if service, is := object.(*Service); is {
		return w.view.CheckOrphanedServices && service.PinLabel != ""
	}
	return object.Metadata().Kind.IsRelease()
}

// Put adds or replaces an object.
func (w *World) Put(object Object, now time.Time) {
	meta := object.Metadata()
	if old := w.view.objects.get(meta.Ref); old != nil {
		if old.Metadata().UID != meta.UID {
			w.Remove(meta.Ref, now)
		} else {
			w.evict(old, now)
		}
	}
	w.view.objects.add(object)
	if w.tracks(object) && w.tracked[meta.Ref] == nil {
		w.tracked[meta.Ref] = &tracked{ref: meta.Ref, dirty: true}
	}
	w.markReadersDirty(object)
}

// Remove forgets an object.
func (w *World) Remove(ref Ref, now time.Time) {
	if old := w.view.objects.get(ref); old != nil {
		w.evict(old, now)
	}
	if t := w.tracked[ref]; t != nil {
		w.subscribe(t, nil)
		delete(w.tracked, ref)
		delete(w.view.polled, ref)
	}
}

// Replace makes objects the whole content of a scope, in one step, so that no
// evaluation sees half a list.
func (w *World) Replace(scope Scope, objects []Object, now time.Time) {
	listed := make(map[Ref]struct{}, len(objects))
	for _, object := range objects {
		listed[object.Metadata().Ref] = struct{}{}
	}
	clear(w.unseen)
	for _, old := range w.view.objects.find(Key{Scope: scope}) {
		if _, kept := listed[old.Metadata().Ref]; !kept {
			w.Remove(old.Metadata().Ref, now)
		}
	}
	for _, object := range objects {
		w.Put(object, now)
	}
}

// SetSource records how far a scope can be trusted.
func (w *World) SetSource(scope Scope, source Source) {
	if old, ok := w.view.sources[scope]; ok && old == source {
		return
	}
	w.view.sources[scope] = source
	for _, t := range w.tracked {
		t.dirty = t.dirty || slices.ContainsFunc(t.queries, func(q Query) bool { return q.Kind == scope.Kind })
	}
}

// SetPolled edits what has been polled for a release.
func (w *World) SetPolled(release Ref, edit func(*Polled)) {
	polled := w.view.polled[release]
	edit(&polled)
	if t := w.tracked[release]; t != nil && !reflect.DeepEqual(polled, w.view.polled[release]) {
		w.view.polled[release], t.dirty = polled, true
	}
}

// Queries lists every look-up that the last snapshot depends on.
func (w *World) Queries() []Query {
	distinct := map[Query]struct{}{}
	for _, t := range w.tracked {
		for _, query := range t.queries {
			distinct[query] = struct{}{}
		}
	}
	return append(slices.Collect(maps.Keys(distinct)), w.traced...)
}

// Snapshot evaluates whatever changed, and returns every release.
func (w *World) Snapshot(now time.Time) *Snapshot {
	snapshot := &Snapshot{At: now, Releases: make([]*Release, 0, len(w.tracked))}
	for _, t := range w.tracked {
		if t.dirty || (!t.expires.IsZero() && !t.expires.After(now)) {
			w.reevaluate(t, now)
		}
		if t.ref.Kind.IsRelease() {
			snapshot.Releases = append(snapshot.Releases, t.release)
		} else {
			snapshot.Hazards = append(snapshot.Hazards, t.release.Hazards...)
		}
		snapshot.Expires = earliest(snapshot.Expires, t.expires)
	}
	clear(w.unseen)
	slices.SortFunc(snapshot.Releases, byUrgency)
	slices.SortFunc(snapshot.Hazards, func(a, b Hazard) int { return a.Object.Compare(b.Object) })
	snapshot.describeSources(w.view.sources)
	if query := w.view.Trace; query != nil {
		snapshot.Trace, w.traced = trace(&w.view, *query, snapshot.Releases)
		for _, query := range w.traced {
			w.queried[query.Scope] = struct{}{}
		}
	}
	return snapshot
}

// Ask lets a function read the objects, and returns the queries that it made.
func (w *World) Ask(read func(Reader)) []Query {
	log := &readLog{}
	read(Reader{view: &w.view, log: log})
	return log.queries
}

// MissingSources lists the scopes that evaluations have queried, and that have no source.
func (w *World) MissingSources() []Scope {
	maps.DeleteFunc(w.queried, func(scope Scope, _ struct{}) bool {
		_, exists := w.view.source(scope)
		return exists
	})
	return slices.Collect(maps.Keys(w.queried))
}

// evict takes an object out of the store. If no evaluation has seen it yet, its
// readers are evaluated first: two writers can undo each other faster than snapshots
// are taken, and both changes belong on the timeline.
func (w *World) evict(old Object, now time.Time) {
	ref := old.Metadata().Ref
	if _, unseen := w.unseen[ref]; unseen {
		for _, t := range slices.Clone(w.readers[ref.key().hash()]) {
			if t.dirty {
				w.reevaluate(t, now)
			}
		}
	}
	w.view.objects.remove(old)
	w.markReadersDirty(old)
}

var keySeed = maphash.MakeSeed()

func (k Key) hash() uint64 { return maphash.Comparable(keySeed, k) }

func (w *World) markReadersDirty(object Object) {
	for _, key := range keysOf(object) {
		for _, t := range w.readers[key.hash()] {
			t.dirty = true
		}
	}
	if ref := object.Metadata().Ref; w.view.Mode == Watch && ref.Kind != KindPod && len(w.readers[ref.key().hash()]) > 0 {
		w.unseen[ref] = struct{}{}
	}
}

func (w *World) reevaluate(t *tracked, now time.Time) {
	result := evaluate(&w.view, w.view.objects.get(t.ref), t.history, now)
	if w.view.Mode == OneShot {
		result.history = history{}
	}
	w.subscribe(t, result.queries)
	w.view.spare = result.queries[:0]
	t.release, t.history, t.expires, t.dirty = result.release, result.history, result.expires, false
}

func (w *World) subscribe(t *tracked, queries []Query) {
	if slices.Equal(t.queries, queries) {
		return
	}
	for _, query := range t.queries {
		hash := query.hash()
		rest := slices.DeleteFunc(w.readers[hash], func(other *tracked) bool { return other == t })
		w.readers[hash] = rest
		if len(rest) == 0 {
			delete(w.readers, hash)
		}
	}
	t.queries = slices.Clone(queries)
	for _, query := range queries {
		hash := query.hash()
		w.readers[hash] = append(w.readers[hash], t)
		w.queried[query.Scope] = struct{}{}
	}
}
