package model

import (
	"cmp"
	"slices"
	"time"
)

// Snapshot is every release at one moment. Nothing in it ever changes, and
// a release that did not change keeps its pointer from one snapshot to the next.
type Snapshot struct {
	At time.Time `json:"at"`
	// Releases come most urgent first.
	Releases []*Release `json:"-"`
	// Hazards are those that belong to no release.
	Hazards []Hazard `json:"hazards,omitempty"`
	// Unknown lists the sources that could not be read, or are stale.
	Unknown []Gap `json:"unknown,omitempty"`
	// Pending counts the sources that are still being listed, of Sources in all.
	Pending int `json:"pending,omitempty"`
	Sources int `json:"sources"`
	// StaleSince is when the data was last current; zero while it is.
	StaleSince time.Time `json:"staleSince,omitzero"`
	// Expires is when the snapshot would change even if no object does; zero for never.
	Expires time.Time `json:"-"`
	// Unlisted is set if there may be releases that could not be listed.
	Unlisted    bool `json:"unlisted,omitempty"`
	WhyUnlisted Gap  `json:"whyUnlisted,omitzero"`
	// NotCurrent has the kinds of which some objects may be missing or out of date.
	NotCurrent []Kind `json:"-"`
	// Clusters is empty unless there are several.
	Clusters []Cluster `json:"clusters,omitempty"`
	// Trace answers the world's [TraceQuery], if it has one.
	Trace *Trace `json:"-"`
}

// Synced reports whether every source has answered, one way or another.
func (s *Snapshot) Synced() bool { return s.Sources > 0 && s.Pending == 0 }

// Find returns the release with that ID, or nil.
func (s *Snapshot) Find(id ID) *Release {
	release, _ := find(s.Releases, func(r *Release) bool { return r.ID() == id })
	return release
}

// Count is the number of releases in a state.
func (s *Snapshot) Count(state State) int {
	count := 0
	for _, release := range s.Releases {
		if release.State == state {
			count++
		}
	}
	return count
}

func (s *Snapshot) describeSources(sources map[Scope]Source) {
	s.Sources = len(sources)
	for scope, source := range sources {
		gap, faulty := source.gap()
		if !faulty {
			continue
		}
		s.NotCurrent = append(s.NotCurrent, scope.Kind)
		if scope.Kind.IsControlled() && (!s.Unlisted || gap.Source < s.WhyUnlisted.Source) {
			s.Unlisted, s.WhyUnlisted = true, gap
		}
		if source.State == Syncing {
			s.Pending++
			continue
		}
		if source.BestEffort || source.InSomeNamespaces {
			continue
		}
		if source.State == Stale {
			s.StaleSince = earliest(s.StaleSince, source.Since)
		}
		s.Unknown = append(s.Unknown, gap)
	}
	slices.SortFunc(s.Unknown, func(a, b Gap) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Detail, b.Detail))
	})
	s.Unknown = slices.Compact(s.Unknown)
	slices.Sort(s.NotCurrent)
}

// SortByUrgency puts releases in the order of a [Snapshot].
func SortByUrgency(releases []*Release) { slices.SortFunc(releases, byUrgency) }

func byUrgency(a, b *Release) int {
	if a.State != b.State {
		return cmp.Compare(a.State.urgency(), b.State.urgency())
	}
	return a.ID().Compare(b.ID())
}
