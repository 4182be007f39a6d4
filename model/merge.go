package model

import (
	"cmp"
	"slices"
	"time"
)

// Cluster is how one of several clusters stands.
type Cluster struct {
	Context string `json:"context,omitempty"`
	// Fault is "" while all of it can be read, and otherwise the gravest cause.
	Fault Cause `json:"fault,omitempty"`
	// StaleSince is when its data was last current; zero while it is.
	StaleSince time.Time `json:"staleSince,omitzero"`
}

// Part is one cluster's share of a merged snapshot.
type Part struct {
	Context string
	// Snapshot is nil until it has one.
	Snapshot *Snapshot
	// Listed is set once it has been synced. Until then it is a gap, and keeps no other cluster waiting.
	Listed bool
}

// Unreadable is the snapshot of a cluster that could not be read at all.
func Unreadable(cause Cause, detail string) *Snapshot {
	gap := Gap{Source: "cluster", Cause: cause, Detail: detail}
	return &Snapshot{Sources: 1, Unknown: []Gap{gap}, Unlisted: true, WhyUnlisted: gap}
}

// Merge is one snapshot of several clusters. It is stale only if they all are.
func Merge(parts []Part) *Snapshot {
	merged := &Snapshot{}
	for _, part := range parts {
		s := *cmp.Or(part.Snapshot, &Snapshot{})
		if part.Listed {
			merged.Sources, merged.Pending = merged.Sources+s.Sources, merged.Pending+s.Pending
		} else {
			waiting := Unreadable(CauseSyncing, "its objects have not all been listed yet")
			s.Unknown, s.Unlisted, s.WhyUnlisted = waiting.Unknown, true, waiting.WhyUnlisted
		}
		merged.At, merged.Releases = latest(merged.At, s.At), mergeByUrgency(merged.Releases, s.Releases)
		for _, hazard := range s.Hazards {
			hazard.Context = part.Context
			merged.Hazards = append(merged.Hazards, hazard)
		}
		for _, gap := range s.Unknown {
			gap.Context = part.Context
			merged.Unknown = append(merged.Unknown, gap)
		}
		if s.Unlisted && !merged.Unlisted {
			merged.Unlisted, merged.WhyUnlisted = true, s.WhyUnlisted
			merged.WhyUnlisted.Context = part.Context
		}
		merged.Clusters = append(merged.Clusters, Cluster{Context: part.Context, Fault: gravest(s.Unknown), StaleSince: s.StaleSince})
	}
	if all(merged.Clusters, func(c Cluster) bool { return !c.StaleSince.IsZero() }) {
		for _, c := range merged.Clusters {
			merged.StaleSince = latest(merged.StaleSince, c.StaleSince)
		}
	}
	return merged
}

func gravest(gaps []Gap) Cause {
	for _, cause := range []Cause{CauseUnreachable, CauseStale, CauseForbidden} {
		if hasCause(gaps, cause) {
			return cause
		}
	}
	if len(gaps) > 0 {
		return gaps[0].Cause
	}
	return ""
}

func mergeByUrgency(a, b []*Release) []*Release {
	merged := make([]*Release, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if byUrgency(a[0], b[0]) <= 0 {
			merged, a = append(merged, a[0]), a[1:]
		} else {
			merged, b = append(merged, b[0]), b[1:]
		}
	}
	return append(append(merged, a...), b...)
}

// IsListed reports whether every cluster has answered, one way or another.
func (s *Snapshot) IsListed() bool {
	return s.Synced() && !slices.ContainsFunc(s.Clusters, func(c Cluster) bool { return c.Fault == CauseSyncing })
}

// StaleSinceIn is [Snapshot.StaleSince] for one cluster.
func (s *Snapshot) StaleSinceIn(context string) time.Time {
	if cluster, found := find(s.Clusters, func(c Cluster) bool { return c.Context == context }); found {
		return cluster.StaleSince
	}
	return s.StaleSince
}
