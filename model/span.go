package model

import (
	"time"
)

// HazardSpan is one hazard of a recording, from its beginning to its end.
type HazardSpan struct {
	// Hazard is as it was first seen at its worst severity. Later sightings tend to
	// name the recovery as their cause.
	Hazard
	// Release is zero for a hazard that belongs to no release.
	Release ID
	// Raised is when it was first shown, which is a grace after Since.
	Raised time.Time
	// Until is when it ended. It is zero if it outlasted the recording.
	Until time.Time
}

// Start is when the hazard began, or else when it was first shown.
func (s HazardSpan) Start() time.Time { return earliest(s.Since, s.Raised) }

// SameOccurrence reports whether two sightings are of one unbroken hazard.
func (h Hazard) SameOccurrence(other Hazard) bool {
	return h.Code == other.Code && h.Object == other.Object && h.Since.Equal(other.Since)
}
