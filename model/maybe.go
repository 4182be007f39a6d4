package model

import (
	"encoding/json"
	"math"
	"strconv"
)

// Maybe is a number that may be unknown. Its zero value is unknown, so that
// evidence that could not be read is never taken for zero.
type Maybe[T int | float64] struct {
	value T
	known bool
}

type (
	// Count is a whole number, usually of pods.
	Count = Maybe[int]
	// Percent is a share of traffic, from 0 to 100.
	Percent = Maybe[float64]
)

// Known wraps a number that was really observed.
func Known[T int | float64](value T) Maybe[T] { return Maybe[T]{value: value, known: true} }

// Get returns the number, and whether it is known.
func (m Maybe[T]) Get() (T, bool) { return m.value, m.known }

// IsKnown reports whether the number was observed.
func (m Maybe[T]) IsKnown() bool { return m.known }

// IsKnownZero reports whether the number is known to be zero.
func (m Maybe[T]) IsKnownZero() bool { return m.known && m.value == 0 }

// IsPositive reports whether the number is known to be above zero.
func (m Maybe[T]) IsPositive() bool { return m.known && m.value > 0 }

// Equal reports whether both are unknown, or both are the same number.
func (m Maybe[T]) Equal(other Maybe[T]) bool { return m == other }

// Plus adds two numbers. The sum is unknown if either is.
func (m Maybe[T]) Plus(other Maybe[T]) Maybe[T] {
	if !m.known || !other.known {
		return Maybe[T]{}
	}
	return Known(m.value + other.value)
}

// String is "?" when unknown. It keeps one decimal at most, yet never rounds a
// trickle of traffic down to "0".
func (m Maybe[T]) String() string {
	if !m.known {
		return "?"
	}
	rounded := math.Round(float64(m.value)*10) / 10
	if rounded == 0 && m.value > 0 {
		return "<0.1"
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// MarshalJSON writes null for a number that is unknown, or that JSON cannot hold.
func (m Maybe[T]) MarshalJSON() ([]byte, error) {
	if value := float64(m.value); !m.known || math.IsNaN(value) || math.IsInf(value, 0) {
		return []byte("null"), nil
	}
	return json.Marshal(m.value)
}

// UnmarshalJSON reads null as unknown.
func (m *Maybe[T]) UnmarshalJSON(text []byte) error {
	*m = Maybe[T]{known: string(text) != "null"}
	return json.Unmarshal(text, &m.value)
}

// Needed is how many of a release's full size it takes to carry a share.
func Needed(share Percent, size Count) Count {
	if share.IsKnownZero() {
		return Known(0)
	}
	if !share.known || !size.known {
		return Count{}
	}
	return Known(int(math.Ceil(share.value*float64(size.value)/100 - roundingSlack)))
}

// roundingSlack keeps a third of three pods at exactly one.
const roundingSlack = 1e-9
