package model

import "slices"

// Relation is a way in which objects are indexed.
type Relation int

// The relations. The zero value indexes a whole scope.
const (
	ByScope Relation = iota
	ByName
	ByOwner
	ByService
	BySubject
	BySelector
	// The rest are also indexed across namespaces.
	ByBackend
	ByAddress
)

// Tag is an index entry within one kind and namespace.
type Tag struct {
	By    Relation
	Value string
}

// Named finds one object by its name.
func Named(name string) Tag { return Tag{ByName, name} }

// OwnedBy finds the objects that owner controls.
func OwnedBy(owner Ref) Tag { return Tag{ByOwner, owner.String()} }

// EndpointsOf finds a Service's EndpointSlices.
func EndpointsOf(service string) Tag { return Tag{ByService, service} }

// About finds the Events of an object.
func About(subject Ref) Tag { return Tag{BySubject, subject.String()} }

// LeadsTo finds the objects that send requests to another, or scale it.
func LeadsTo(backend Ref) Tag { return Tag{ByBackend, backend.Kind.Short() + "/" + backend.Path()} }

// Serves finds the objects with a rule for a host and path.
func Serves(address string) Tag { return Tag{ByAddress, address} }

// Key selects objects. With a zero Tag it selects the whole scope.
type Key struct {
	Scope
	Tag
}

// store indexes objects under their keys.
type store struct {
	kinds  map[Kind]map[Ref]Object
	tagged map[Key][]Object
}

func (s *store) get(ref Ref) Object { return s.kinds[ref.Kind][ref] }

// find returns objects in a stable order. The caller must not keep the slice.
func (s *store) find(key Key) []Object {
	switch key.By {
	case ByName:
		if object := s.get(Ref{key.Kind, key.Namespace, key.Value}); object != nil {
			return []Object{object}
		}
		return nil
	case ByScope:
		var found []Object
		for ref, object := range s.kinds[key.Kind] {
			if key.Namespace == "" || key.Namespace == ref.Namespace {
				found = append(found, object)
			}
		}
		slices.SortFunc(found, func(a, b Object) int { return compareTo(a, b.Metadata().Ref) })
		return found
	default:
		return s.tagged[key]
	}
}

// add stores an object that is not in the store.
func (s *store) add(object Object) {
	ref := object.Metadata().Ref
	if s.kinds[ref.Kind] == nil {
		s.kinds[ref.Kind] = map[Ref]Object{}
	}
	s.kinds[ref.Kind][ref] = object
	for _, key := range taggedKeys(object) {
		if at, found := slices.BinarySearchFunc(s.tagged[key], ref, compareTo); !found {
			s.tagged[key] = slices.Insert(s.tagged[key], at, object)
		}
	}
}

func (s *store) remove(object Object) {
	ref := object.Metadata().Ref
	delete(s.kinds[ref.Kind], ref)
	for _, key := range taggedKeys(object) {
		if at, found := slices.BinarySearchFunc(s.tagged[key], ref, compareTo); found {
			s.tagged[key] = slices.Delete(s.tagged[key], at, at+1)
		}
		if len(s.tagged[key]) == 0 {
			delete(s.tagged, key)
		}
	}
}

// keysOf lists every key that finds the object.
func keysOf(object Object) []Key {
	ref := object.Metadata().Ref
	return append(taggedKeys(object), ref.key(), Key{Scope: ref.scope()}, Key{Scope: Scope{Kind: ref.Kind}})
}

func taggedKeys(object Object) []Key {
	scope, tags := object.Metadata().scope(), object.Tags()
	keys := make([]Key, 0, len(tags)+3)
	for _, tag := range tags {
		keys = append(keys, Key{scope, tag})
		if tag.By >= ByBackend {
			keys = append(keys, Key{Scope{Kind: scope.Kind}, tag})
		}
	}
	return keys
}

func compareTo(object Object, ref Ref) int { return object.Metadata().Compare(ref) }

func (r Ref) scope() Scope { return Scope{r.Kind, r.Namespace} }

func (r Ref) key() Key { return Key{r.scope(), Named(r.Name)} }
