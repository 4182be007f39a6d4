package model

// find returns the first item that matches, or else the zero value.
func find[T any](items []T, matches func(T) bool) (item T, found bool) {
	for _, item := range items {
		if matches(item) {
			return item, true
		}
	}
	return item, false
}
