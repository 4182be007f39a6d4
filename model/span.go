package model

import (
	"time"
)

// Span is one hazard of a recording, from its beginning to its end.
type Span struct {
	// Hazard is as it was first seen at its worst severity. Later sightings tend to
	// name the recovery as their cause.
	Hazard
	// Release is zero for a hazard that belongs to no release.
	Release Ref
	// Raised is when it was first shown, which is a grace after Since.
	Raised time.Time
	// Until is when it ended. It is zero if it outlasted the recording.
	Until time.Time
}

// Start is when the hazard began, or else when it was first shown.
func (s Span) Start() time.Time { return earliest(s.Since, s.Raised) }

// SameEpisode reports whether two sightings are of one unbroken hazard.
func (h Hazard) SameEpisode(other Hazard) bool {
	return h.Code == other.Code && h.Object == other.Object && h.Since.Equal(other.Since)
}
