package model

import "slices"

// find returns the first item that matches, or else the zero value.
func find[T any](items []T, matches func(T) bool) (item T, found bool) {
	for _, item := range items {
		if matches(item) {
			return item, true
		}
	}
	return item, false
}

// appendNew appends each of more, unless it repeats an earlier item.
func appendNew[T any](items, more []T, repeats func(item, earlier T) bool) []T {
	for _, item := range more {
		if !slices.ContainsFunc(items, func(earlier T) bool { return repeats(item, earlier) }) {
			items = append(items, item)
		}
	}
	return items
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
