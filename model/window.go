package model

import (
	"maps"
	"slices"
	"time"
)

// Window sums up the snapshots of a spell of watching. Its zero value is empty.
type Window struct {
	releases map[ID]*windowEntry
	hazards  []Hazard
	unknown  []Gap
	unlisted *Gap
}

type windowEntry struct {
	latest  *Release
	hazards []Hazard
	gaps    []Gap
}

// Empty reports whether no snapshot has been added.
func (s *Window) Empty() bool { return s.releases == nil }

// Add takes one more snapshot into account.
func (s *Window) Add(snapshot *Snapshot) {
	if s.Empty() {
		s.releases = map[ID]*windowEntry{}
	}
	if snapshot.Pending > 0 {
		// A source that starts to sync on the way is no blind spot.
		snapshot = &Snapshot{Releases: slices.DeleteFunc(slices.Clone(snapshot.Releases), awaitsSource)}
	}
	if snapshot.Unlisted {
		s.unlisted = &snapshot.WhyUnlisted
	}
	s.hazards = withHazards(s.hazards, snapshot.Hazards)
	s.unknown = withGaps(s.unknown, snapshot.Unknown)
	for _, release := range snapshot.Releases {
		entry := s.releases[release.ID()]
		if entry == nil {
			entry = &windowEntry{}
			s.releases[release.ID()] = entry
		}
		if entry.latest != release {
			entry.add(release)
		}
	}
}

func awaitsSource(release *Release) bool {
	return len(release.Hazards) == 0 && slices.ContainsFunc(release.Unknown, func(gap Gap) bool { return gap.Cause == CauseSyncing })
}

func (e *windowEntry) add(release *Release) {
	e.latest = release
	e.hazards = withHazards(e.hazards, release.Hazards)
	// An object that one watch has and another lacks for a moment is no blind spot.
	lasting := slices.DeleteFunc(slices.Clone(release.Unknown), func(gap Gap) bool { return gap.Cause == CauseMissing })
	e.gaps = withGaps(e.gaps, lasting)
}

// Sum is each release as last seen, with every hazard and blind spot of the spell.
func (s *Window) Sum(now time.Time) *Snapshot {
	sum := &Snapshot{At: now, Hazards: s.hazards, Unknown: s.unknown}
	if s.unlisted != nil {
		sum.Unlisted, sum.WhyUnlisted = true, *s.unlisted
	}
	for _, id := range slices.SortedFunc(maps.Keys(s.releases), ID.Compare) {
		entry := s.releases[id]
		release := *entry.latest
		release.Hazards, release.Unknown = entry.hazards, withGaps(slices.Clone(entry.gaps), release.Unknown)
		sum.Releases = append(sum.Releases, &release)
	}
	return sum
}

// withHazards keeps each episode once, at its worst.
func withHazards(hazards, more []Hazard) []Hazard {
	for _, hazard := range more {
		if at := slices.IndexFunc(hazards, hazard.SameOccurrence); at < 0 {
			hazards = append(hazards, hazard)
		} else if hazard.Severity == Critical {
			hazards[at] = hazard
		}
	}
	return hazards
}

func withGaps(gaps, more []Gap) []Gap {
	for _, gap := range more {
		if !slices.ContainsFunc(gaps, func(g Gap) bool { return g.Source == gap.Source && g.Cause == gap.Cause }) {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}
