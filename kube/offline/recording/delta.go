package recording

import (
	"reflect"
	"slices"
)

// delta turns the list that a release last had into the one that it has now.
type delta[T comparable] struct {
	// Drop lists indexes in the last list, in order.
	Drop []int `json:"drop,omitempty"`
	Add  []T   `json:"add,omitempty"`
}

func deltaOf[T comparable](before, after []T) delta[T] {
	var d delta[T]
	for i, item := range before {
		if len(after) > 0 && after[0] == item {
			after = after[1:]
		} else {
			d.Drop = append(d.Drop, i)
		}
	}
	if len(after) > 0 {
		d.Add = after
	}
	return d
}

func (d delta[T]) apply(before []T) []T {
	if d.dropsOnlyOldest(before) {
		return append(before[len(d.Drop):], d.Add...)
	}
	var kept []T
	for i, item := range before {
		if _, dropped := slices.BinarySearch(d.Drop, i); !dropped {
			kept = append(kept, item)
		}
	}
	return append(kept, d.Add...)
}

// dropsOnlyOldest is the usual case, in which the two lists can share one array.
func (d delta[T]) dropsOnlyOldest(before []T) bool {
	for i, dropped := range d.Drop {
		if dropped != i {
			return false
		}
	}
	return len(d.Drop) <= len(before)
}

// copiedBytes is how much of before apply has to copy.
func (d delta[T]) copiedBytes(before []T) int {
	if d.dropsOnlyOldest(before) {
		return 0
	}
	return len(before) * int(reflect.TypeFor[T]().Size())
}
