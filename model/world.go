package model

import (
	"maps"
	"slices"
	"time"
)

// Mode says whether a [World] sees a cluster over time.
type Mode int

// The modes.
const (
	// OneShot judges the state as it stands: there is no history to wait for.
	OneShot Mode = iota
	// Watch keeps each release's history, and lets watches settle before it alarms.
	Watch
)

// World holds a cluster's objects and keeps its releases evaluated. A change
// re-evaluates only the releases that read the changed object. It is not safe
// for concurrent use.
type World struct {
	mode    Mode
	objects *store
	sources map[Scope]Source
	// releases also holds each Service with a revision's hash, if strays is set.
	releases map[Ref]*tracked
	strays   bool
	// frugal is set if every look-up costs a request.
	frugal  bool
	mutes   []Mute
	readers map[Key][]*tracked
	// unseen holds the objects whose last change no evaluation has seen yet.
	unseen map[Ref]struct{}
	// unsourced holds the scopes that were asked about and have no source.
	unsourced map[Scope]struct{}
}

// tracked is one release between evaluations.
type tracked struct {
	ref     Ref
	release *Release
	queries []Query
	history history
	flags   LoadtesterGates
	dirty   bool
	// wake is when the verdict changes even if no object does.
	wake time.Time
}

// NewWorld returns a world in which nothing is known yet.
func NewWorld(mode Mode) *World {
	return &World{
		mode:      mode,
		objects:   newStore(),
		sources:   map[Scope]Source{},
		releases:  map[Ref]*tracked{},
		readers:   map[Key][]*tracked{},
		unseen:    map[Ref]struct{}{},
		unsourced: map[Scope]struct{}{},
	}
}

// CheckOrphanedServices has the world look for what a deleted release left behind. Call it
// first, and only if no release is filtered out: one that is would pass for deleted.
func (w *World) CheckOrphanedServices() { w.strays = true }

// SkipNamespaceLists has the world skip the one warning, bypass, that takes a list of all
// the Services in a namespace. Call it first.
func (w *World) SkipNamespaceLists() { w.frugal = true }

func (w *World) judges(object Object) bool {
	if service, is := object.(*Service); is {
		return w.strays && service.PinLabel != ""
	}
	return object.Metadata().Kind.IsRelease()
}

// Put adds or replaces an object.
func (w *World) Put(object Object, now time.Time) {
	meta := object.Metadata()
	if old := w.objects.get(meta.Ref); old != nil {
		if old.Metadata().UID != meta.UID {
			w.Remove(meta.Ref, now)
		} else {
			w.evict(old, now)
		}
	}
	w.objects.add(object)
	if w.judges(object) && w.releases[meta.Ref] == nil {
		w.releases[meta.Ref] = &tracked{ref: meta.Ref, dirty: true}
	}
	w.touch(object)
}

// Remove forgets an object.
func (w *World) Remove(ref Ref, now time.Time) {
	if old := w.objects.get(ref); old != nil {
		w.evict(old, now)
	}
	if t := w.releases[ref]; t != nil {
		w.subscribe(t, nil)
		delete(w.releases, ref)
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
	for _, old := range w.objects.find(Key{Scope: scope}) {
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
	if old, ok := w.sources[scope]; ok && old == source {
		return
	}
	w.sources[scope] = source
	for _, t := range w.releases {
		t.dirty = t.dirty || slices.ContainsFunc(t.queries, func(q Query) bool { return q.Kind == scope.Kind })
	}
}

// Queries lists every look-up that the last snapshot rested on.
func (w *World) Queries() []Query {
	distinct := map[Query]struct{}{}
	for _, t := range w.releases {
		for _, query := range t.queries {
			distinct[query] = struct{}{}
		}
	}
	return slices.Collect(maps.Keys(distinct))
}

// Snapshot evaluates whatever changed, and returns the whole picture.
func (w *World) Snapshot(now time.Time) *Snapshot {
	snapshot := &Snapshot{At: now, Releases: make([]*Release, 0, len(w.releases))}
	for _, t := range w.releases {
		if t.dirty || (!t.wake.IsZero() && !t.wake.After(now)) {
			w.evaluate(t, now)
		}
		if t.ref.Kind.IsRelease() {
			snapshot.Releases = append(snapshot.Releases, t.release)
		} else {
			snapshot.Hazards = append(snapshot.Hazards, t.release.Hazards...)
		}
		snapshot.Expires = earliest(snapshot.Expires, t.wake)
	}
	clear(w.unseen)
	slices.SortFunc(snapshot.Releases, byUrgency)
	slices.SortFunc(snapshot.Hazards, func(a, b Hazard) int { return a.Object.Compare(b.Object) })
	snapshot.describeSources(w.sources)
	return snapshot
}

// MissingSources lists the scopes that evaluations asked about and nothing feeds.
func (w *World) MissingSources() []Scope {
	maps.DeleteFunc(w.unsourced, func(scope Scope, _ struct{}) bool {
		_, fed := w.findSource(scope)
		return fed
	})
	return slices.Collect(maps.Keys(w.unsourced))
}

func (w *World) source(scope Scope) Source {
	if source, ok := w.findSource(scope); ok {
		return source
	}
	w.unsourced[scope] = struct{}{}
	return Source{Resource: scope.Kind.Short()}
}

func (w *World) findSource(scope Scope) (Source, bool) {
	if source, ok := w.sources[scope]; ok {
		return source, true
	}
	source, ok := w.sources[Scope{Kind: scope.Kind}]
	return source, ok
}

// evict takes an object out of the store. If nothing has looked at it yet, its
// readers do so first: two writers can undo each other faster than snapshots
// are taken, and that fight belongs on the timeline.
func (w *World) evict(old Object, now time.Time) {
	ref := old.Metadata().Ref
	if _, unseen := w.unseen[ref]; unseen {
		for _, t := range slices.Clone(w.readers[ref.key()]) {
			if t.dirty {
				w.evaluate(t, now)
			}
		}
	}
	w.objects.remove(old)
	w.touch(old)
}

func (w *World) touch(object Object) {
	for _, key := range keysOf(object) {
		for _, t := range w.readers[key] {
			t.dirty = true
		}
	}
	if ref := object.Metadata().Ref; w.mode == Watch && ref.Kind != KindPod && len(w.readers[ref.key()]) > 0 {
		w.unseen[ref] = struct{}{}
	}
}

func (w *World) evaluate(t *tracked, now time.Time) {
	if w.mode == OneShot {
		t.history = history{}
	}
	j := join{read: Reader{world: w, trail: &trail{}}, past: &t.history, flags: t.flags, mode: w.mode, now: now}
	if t.ref.Kind.IsRelease() {
		t.release = j.evaluate(w.objects.get(t.ref))
	} else {
		t.release = j.evaluateStray(t.ref)
	}
	t.wake, t.dirty = j.wake, false
	w.subscribe(t, j.read.trail.queries)
}

func (w *World) subscribe(t *tracked, queries []Query) {
	if slices.Equal(t.queries, queries) {
		return
	}
	for _, query := range t.queries {
		rest := slices.DeleteFunc(w.readers[query.Key], func(other *tracked) bool { return other == t })
		if w.readers[query.Key] = rest; len(rest) == 0 {
			delete(w.readers, query.Key)
		}
	}
	t.queries = slices.Clone(queries)
	for _, query := range queries {
		w.readers[query.Key] = append(w.readers[query.Key], t)
	}
}

// earliest treats the zero time as never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
