package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// object is a piece of JSON. The suite has no types of its own for what it compares, so
// that it sees the fields that signalbox's types leave out.
type object = map[string]any

// objects are keyed by "Kind/name".
type objects map[string]object

func field[T any](from object, path ...string) T {
	value, _, _ := unstructured.NestedFieldNoCopy(from, path...)
	typed, _ := value.(T)
	return typed
}

// items is a list of objects, not copied.
func items(from object, path ...string) []object {
	var listed []object
	for _, item := range field[[]any](from, path...) {
		if typed, is := item.(object); is {
			listed = append(listed, typed)
		}
	}
	return listed
}

func stringList(from object, path ...string) []string {
	listed, _, _ := unstructured.NestedStringSlice(from, path...)
	return listed
}

// without is a deep copy that lacks some fields, each a path with spaces between its parts.
func without(from object, paths ...string) object {
	rest := object{}
	maps.Copy(rest, runtime.DeepCopyJSON(from))
	for _, path := range paths {
		unstructured.RemoveNestedField(rest, strings.Fields(path)...)
	}
	return rest
}

func toJSON(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("%v is not JSON: %v", value, err))
	}
	return string(encoded)
}

// merge is a JSON merge patch in which lists of objects merge by position. A key's last
// character may say otherwise: "+" appends, "!" replaces, and "*" merges into every item.
func merge(into, patch object) {
	for _, key := range slices.Sorted(maps.Keys(patch)) {
		value, name := runtime.DeepCopyJSONValue(patch[key]), strings.TrimRight(key, "+!*")
		part, isObject := value.(object)
		list, _ := value.([]any)
		switch {
		case value == nil:
			delete(into, name)
		case strings.HasSuffix(key, "+"):
			into[name] = append(field[[]any](into, name), list...)
		case strings.HasSuffix(key, "*"):
			for _, item := range items(into, name) {
				merge(item, part)
			}
		case isObject:
			if into[name] == nil {
				into[name] = object{}
			}
			merge(field[object](into, name), part)
		case len(items(patch, key)) > 0 && !strings.HasSuffix(key, "!"):
			into[name] = mergeItems(field[[]any](into, name), items(patch, key))
		default:
			into[name] = value
		}
	}
}

func mergeItems(list []any, patches []object) []any {
	for i, patch := range patches {
		if i == len(list) {
			list = append(list, object{})
		}
		item, _ := list[i].(object)
		merge(item, patch)
	}
	return list
}

// named lists the objects of a kind, in the order of their names.
func (o objects) named(kind string) []object {
	var listed []object
	for _, key := range slices.Sorted(maps.Keys(o)) {
		if strings.HasPrefix(key, kind+"/") {
			listed = append(listed, o[key])
		}
	}
	return listed
}

func nameOf(o object) string { return field[string](o, "metadata", "name") }

func keyOf(o object) string { return field[string](o, "kind") + "/" + nameOf(o) }
