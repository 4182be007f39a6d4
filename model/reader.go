package model

import (
	"slices"
	"time"
)

// Query is a look-up that a release's evaluation made.
type Query struct {
	Key
	// Selector is a label selector that covers the result. It lets an API server
	// answer a query by owner, which it has no index for.
	Selector string
	// Name, if set, is that of every object in the result.
	Name string
}

// Reader is an evaluation's only way to the cluster's objects. It notes every
// look-up, which is how the [World] knows which releases a change touches and
// what has to be fetched, and it notes every gap in the evidence.
type Reader struct {
	view *view
	log  *readLog
	mode readMode
}

// readMode decides where a [Reader] notes what it cannot read.
type readMode int

const (
	readRequired readMode = iota
	readBestEffort
	readOptional
)

// readLog is what one evaluation read, and what it could not.
type readLog struct {
	queries    []Query
	gaps       []Gap
	notChecked []Gap
	// staleSince is when all the evidence was last current; zero while it is.
	staleSince time.Time
}

// Optional reads evidence that a release can be evaluated without. It notes no gaps.
func (r Reader) Optional() Reader {
	r.mode = readOptional
	return r
}

// BestEffort reads kinds that an RBAC role or a dump may lack. What it cannot read goes in [Release.NotChecked],
// and does not make the state unknown. An Optional reader stays Optional, and notes nothing.
func (r Reader) BestEffort() Reader {
	if r.mode == readRequired {
		r.mode = readBestEffort
	}
	return r
}

// NoteGap notes a gap in the evidence.
func (r Reader) NoteGap(gap Gap) {
	switch {
	case r.mode == readBestEffort && gap.Cause != CauseSyncing && gap.Cause != CauseStale:
		r.log.notChecked = withGaps(r.log.notChecked, []Gap{gap})
	case r.mode == readRequired && !slices.Contains(r.log.gaps, gap):
		r.log.gaps = append(r.log.gaps, gap)
	}
}

// AllIfWatched is the namespace to look in for objects that may be in any: "" if all are read anyway.
func (r Reader) AllIfWatched(namespace string) string {
	if r.view.AllNamespaces {
		return ""
	}
	return namespace
}

// AllIfWatchedOrOneShot is like AllIfWatched, but always gives all namespaces in [OneShot] mode, where that costs one list.
// In a watch it would overlap the watch of the release's own namespace.
func (r Reader) AllIfWatchedOrOneShot(namespace string) string {
	if r.view.Mode == OneShot {
		return ""
	}
	return r.AllIfWatched(namespace)
}

// HasListed reports whether a scope is known in full, and its kind is installed.
func (r Reader) HasListed(scope Scope) bool {
	state := r.source(scope).State
	return state == Live || state == Stale
}

// AwaitsController reports whether a controller may yet be found, and if so notes the gap.
func (r Reader) AwaitsController() bool {
	for _, kind := range ControllerKinds() {
		if gap, _ := r.source(Scope{Kind: kind}).gap(); gap.Cause == CauseSyncing {
			r.NoteGap(gap)
			return true
		}
	}
	return false
}

func (r Reader) source(scope Scope) Source {
	if source, exists := r.view.source(scope); exists {
		return source
	}
	return Source{Resource: scope.Kind.Short(), State: Syncing}
}

// Get finds one object. If known is true and the object is nil, it is certain
// not to exist.
func Get[T Object](r Reader, ref Ref) (object T, known bool) {
	if ref.IsZero() {
		return object, true
	}
	found, known := List[T](r, ref.Query())
	if len(found) > 0 {
		object = found[0]
	}
	return object, known
}

// List finds the objects under a key, ordered by name. known is false if there
// may be others.
func List[T Object](r Reader, query Query) (objects []T, known bool) {
	if (query.By == ByBackend || query.By == ByAddress) && r.view.SkipEntries {
		return nil, false
	}
	if r.log.queries == nil {
		r.log.queries, r.view.spare = r.view.spare, nil
	}
	if !slices.Contains(r.log.queries, query) {
		r.log.queries = append(r.log.queries, query)
	}
	source := r.source(query.Scope)
	var found []Object
	if source.readable() {
		found = r.view.objects.find(query.Key)
	}
	// Even a partial source is sure of an object that it has.
	if source.State == Partial && query.By == ByName && len(found) > 0 {
		source.State = Live
	}
	if gap, faulty := source.gap(); faulty && (!source.InSomeNamespaces || query.Namespace != "" || r.mode == readRequired) {
		r.NoteGap(gap)
	}
	if source.State == Stale && r.mode == readRequired {
		r.log.staleSince = earliest(r.log.staleSince, source.Since)
	}
	known = source.readable() && source.State != Partial
	for _, object := range found {
		if broken, is := object.(*Malformed); is {
			r.NoteGap(broken.gap())
			known = false
		} else if typed, is := object.(T); is {
			objects = append(objects, typed)
		}
	}
	return objects, known
}

// Query is the query for this one object.
func (r Ref) Query() Query { return Query{Key: r.key()} }

// QueryInNamespace is a query for objects in the same namespace as r.
func (r Ref) QueryInNamespace(kind Kind, tag Tag) Query {
	return Query{Key: Key{Scope{kind, r.Namespace}, tag}}
}

// owned lists the objects of a kind that owner controls. They all match selector.
func owned[T Object](r Reader, kind Kind, owner Ref, selector Labels) ([]T, bool) {
	query := owner.QueryInNamespace(kind, OwnedBy(owner))
	query.Selector = selector.String()
	return List[T](r, query)
}

func (m *Malformed) gap() Gap {
	return Gap{Source: m.String(), Cause: CauseMalformed, Detail: m.String() + " is malformed: " + m.Problem}
}

// Missing is the gap left by an object that should exist.
func Missing(ref Ref) Gap {
	return Gap{Source: ref.String(), Cause: CauseMissing, Detail: ref.String() + " does not exist"}
}
