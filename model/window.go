package model

import (
	"maps"
	"slices"
	"time"
)

// Window sums up the snapshots of a period of watching. Its zero value is empty.
type Window struct {
	releases map[ID]*windowEntry
	// rest holds what belongs to no release.
	rest Snapshot
}

type windowEntry struct {
	latest  *Release
	hazards []Hazard
	gaps    []Gap
}

// Empty reports whether no snapshot has been added.
func (w *Window) Empty() bool { return w.releases == nil }

// Add takes one more snapshot into account.
func (w *Window) Add(snapshot *Snapshot) {
	if w.Empty() {
		w.releases = map[ID]*windowEntry{}
	}
	w.rest.Clusters = snapshot.Clusters
	if snapshot.Pending > 0 {
		// A source that starts to sync during the watch leaves no gap.
		snapshot = &Snapshot{Releases: slices.DeleteFunc(slices.Clone(snapshot.Releases), isStillSyncing)}
	}
	if snapshot.Unlisted {
		w.rest.Unlisted, w.rest.WhyUnlisted = true, snapshot.WhyUnlisted
	}
	w.rest.Hazards = withHazards(w.rest.Hazards, snapshot.Hazards)
	w.rest.Unknown = withGaps(w.rest.Unknown, snapshot.Unknown)
	for _, release := range snapshot.Releases {
		entry := w.releases[release.ID()]
		if entry == nil {
			entry = &windowEntry{}
			w.releases[release.ID()] = entry
		}
		if entry.latest != release {
			entry.add(release)
		}
	}
}

func isStillSyncing(release *Release) bool {
	return len(release.Hazards) == 0 && hasCause(release.Unknown, CauseSyncing)
}

func (e *windowEntry) add(release *Release) {
	e.latest = release
	e.hazards = withHazards(e.hazards, release.Hazards)
	// An object that one watch has and another lacks for a moment is no lasting gap.
	lasting := slices.DeleteFunc(slices.Clone(release.Unknown), func(gap Gap) bool { return gap.Cause == CauseMissing })
	e.gaps = withGaps(e.gaps, lasting)
}

// Sum is each release as last seen, with every hazard and gap of the period.
func (w *Window) Sum(now time.Time) *Snapshot {
	sum := w.rest
	sum.At = now
	for _, id := range slices.SortedFunc(maps.Keys(w.releases), ID.Compare) {
		entry := w.releases[id]
		release := *entry.latest
		release.Hazards, release.Unknown = entry.hazards, withGaps(slices.Clone(entry.gaps), release.Unknown)
		sum.Releases = append(sum.Releases, &release)
	}
	return &sum
}

// withHazards keeps each hazard once, at its worst.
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
	return appendNew(gaps, more, func(a, b Gap) bool { return a.Source == b.Source && a.Cause == b.Cause && a.Context == b.Context })
}
