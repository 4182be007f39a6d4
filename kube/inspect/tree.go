package inspect

import (
	"slices"
	"strconv"
)

// tree is an object as JSON decodes it. It stays loose because every field must be
// shown, including those of kinds and versions that signalbox has no type for.
type tree = map[string]any

// fieldPath is where in a tree a scalar is.
type fieldPath struct {
	// fields lead to it from the root. Lists add nothing to them.
	fields []string
	// id is the same for the same scalar in two revisions of an object: it identifies
	// the items of a list by name where they have one.
	id string
}

func (p fieldPath) endsIn(fields ...string) bool {
	return len(p.fields) >= len(fields) && slices.Equal(p.fields[len(p.fields)-len(fields):], fields)
}

// within reports whether the scalar is at, or anywhere below, a parent's field.
func (p fieldPath) within(parent, field string) bool {
	for i := 1; i < len(p.fields); i++ {
		if p.fields[i-1] == parent && p.fields[i] == field {
			return true
		}
	}
	return false
}

// rewrite replaces, in place, every scalar below node with what change returns.
func rewrite(node any, at fieldPath, change func(fieldPath, any) any) any {
	switch node := node.(type) {
	case tree:
		for field, child := range node {
			node[field] = rewrite(child, fieldPath{append(slices.Clip(at.fields), field), at.id + "/" + field}, change)
		}
		return node
	case []any:
		for i, item := range node {
			object, _ := item.(tree)
			name, named := object["name"].(string)
			if !named {
				name = strconv.Itoa(i)
			}
			node[i] = rewrite(item, fieldPath{at.fields, at.id + "/" + name}, change)
		}
		return node
	case nil:
		return nil
	default:
		return change(at, node)
	}
}

// prune removes null fields, and those of the given names that hold nothing.
func prune(object tree, fields ...string) {
	for field, child := range object {
		empty := false
		switch child := child.(type) {
		case tree:
			prune(child, fields...)
			empty = len(child) == 0
		case []any:
			empty = len(child) == 0
		}
		if child == nil || (empty && slices.Contains(fields, field)) {
			delete(object, field)
		}
	}
}

// nestedMap returns the object at a path, or nil.
func nestedMap(object tree, fields ...string) tree {
	for _, field := range fields {
		object, _ = object[field].(tree)
	}
	return object
}
