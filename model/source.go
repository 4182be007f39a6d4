package model

import (
	"cmp"
	"slices"
	"time"
)

// Scope is one kind in one namespace, or in all if Namespace is "".
type Scope struct {
	Kind      Kind
	Namespace string
}

// Cause says why something is unknown. The values are public interface.
type Cause string

// The causes.
const (
	CauseSyncing     Cause = "syncing"
	CauseStale       Cause = "stale"
	CauseForbidden   Cause = "forbidden"
	CauseUnreachable Cause = "unreachable"
	CauseUnsupported Cause = "unsupported"
	CauseMissing     Cause = "missing"
	CauseMalformed   Cause = "malformed"
	CauseExternal    Cause = "external"
)

// Gap is a piece of evidence that could not be read.
type Gap struct {
	// Source is a resource, as in "endpointslices.discovery.k8s.io", or an object.
	Source string `json:"source,omitempty"`
	Cause  Cause  `json:"cause,omitempty"`
	// Detail is a clause for people, as in "may not list pods in shop".
	Detail string `json:"detail,omitempty"`
	// Context is set on a gap of one cluster among several.
	Context string `json:"context,omitempty"`
}

func hasCause(gaps []Gap, cause Cause) bool {
	return slices.ContainsFunc(gaps, func(gap Gap) bool { return gap.Cause == cause })
}

// String is the gap as a clause.
func (g Gap) String() string {
	clause := cmp.Or(g.Detail, g.Source+": "+string(g.Cause))
	if g.Context != "" {
		return "in " + g.Context + ", " + clause
	}
	return clause
}

// SourceState is how far the objects of a scope can be trusted.
type SourceState int

// The states. The zero value trusts nothing.
const (
	// Syncing sources have not been listed yet.
	Syncing SourceState = iota
	// Live sources are complete and current.
	Live
	// Absent kinds are not installed, which proves that no such object exists.
	Absent
	// Stale sources hold what was last seen.
	Stale
	// Forbidden sources may not be read with these credentials.
	Forbidden
	// Unreachable sources failed before anything was read.
	Unreachable
	// Partial sources, such as a folder of manifests, hold some objects and say
	// nothing of the rest.
	Partial
)

// Source is the state of one scope.
type Source struct {
	// Resource is its name in RBAC rules, as in "deployments.apps".
	Resource string
	State    SourceState
	Detail   string
	// Since is when a stale source was last known to be current.
	Since time.Time
	// BestEffort is set if only the releases that read it mention its gap, as not checked.
	BestEffort bool
	// InSomeNamespaces is set on a partial source for all namespaces, if some of them are listed.
	InSomeNamespaces bool
}

// IsCurrent reports whether the source is known to be complete.
func (s Source) IsCurrent() bool { return s.State == Live || s.State == Absent }

// readable reports whether there is anything to show, current or not.
func (s Source) readable() bool {
	return s.State == Live || s.State == Absent || s.State == Stale || s.State == Partial
}

// gap describes what is wrong with the source, if anything is.
func (s Source) gap() (Gap, bool) {
	if s.IsCurrent() {
		return Gap{}, false
	}
	causes := [...]Cause{Syncing: CauseSyncing, Stale: CauseStale, Forbidden: CauseForbidden, Unreachable: CauseUnreachable, Partial: CauseMissing}
	return Gap{Source: s.Resource, Cause: causes[s.State], Detail: s.Detail}, true
}
