package model

import (
	"cmp"
	"slices"
	"time"
)

// runRules runs every hazard rule. A rule is a function from evidence to findings. Among
// findings of one severity, this order decides which is shown first.
func runRules(e *evidence) []finding {
	// The other rules are about controllers, and a migration has none.
	if e.release.Migration != nil {
		return slices.Concat(emptyBackends(e), migrationPins(e))
	}
	return slices.Concat(
		routesInPlaceOfSplit(e), brokenReferences(e), stalePins(e), emptyBackends(e), noEntry(e), foreignPods(e), failingBackends(e),
		unsafeAdoptions(e), unsafeRemovals(e),
		gatesLeftOpen(e), skipAnalysisLeftOn(e), unreliableGates(e), ungatedRevision(e), ignoredAbort(e), unreadAbort(e), unfinishedAbort(e),
		flapping(e), thinBackends(e), thinApp(e), emptySiblings(e), unverifiedWeights(e), withheldShares(e), weightDrift(e), lostMatchRoute(e),
		shareMismatch(e), stalled(e), repeatedStep(e), secondWriters(e), bypassingServices(e), routesBesideSplit(e), undeclaredPorts(e), leftoverWorkloads(e),
		deliveryBlocked(e),
	)
}

// finding is what a rule found. It becomes a hazard once it has lasted long enough. Its
// Since is an estimate from the cluster's timestamps, used only if its start was not watched.
type finding struct {
	Hazard
	// after is how long it must last, if that is longer than Grace. A one-shot check then only warns.
	after time.Duration
	// exactSince is set if Since is no estimate.
	exactSince bool
	// explains lists the findings that are only symptoms of this one.
	explains []hazardID
}

// hazardID tells one hazard from another across evaluations.
type hazardID struct {
	code   Code
	object Ref
}

func (h Hazard) id() hazardID { return hazardID{h.Code, h.Object} }

// findingState is what is remembered of a finding while it lasts.
type findingState struct {
	since  time.Time
	raised bool
}

// raise turns the findings that have lasted long enough into hazards, the critical ones first.
func raise(e *evidence, findings []finding) (hazards []Hazard, states map[hazardID]findingState) {
	findings = withoutSymptoms(slices.DeleteFunc(findings, func(f finding) bool { return isMuted(e, f) }))
	if len(findings) == 0 {
		return nil, nil
	}
	// "critical" sorts before "warning".
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(a.Severity, b.Severity) })
	states = map[hazardID]findingState{}
	for _, f := range findings {
		_, repeated := states[f.id()]
		state, ongoing := e.history.findings[f.id()]
		// In an outage, sources fail and recover one by one, and disagree meanwhile.
		if repeated || (!state.raised && e.hasGap(CauseStale)) {
			continue
		}
		if !ongoing {
			state.since = findingStart(e, f)
		}
		state.raised = e.isOneShot() || !e.isBefore(state.since.Add(max(f.after, Grace)))
		states[f.id()] = state
		// One look cannot show that it has lasted.
		if e.isOneShot() && f.after > 0 {
			f.Severity = Warning
		}
		if state.raised {
			f.Since = state.since
			hazards = append(hazards, f.Hazard)
		}
	}
	return hazards, states
}

func findingStart(e *evidence, f finding) time.Time {
	beganUnwatched := !e.history.synced && !f.Since.IsZero() && f.Since.Before(e.now)
	if e.isOneShot() || f.exactSince || beganUnwatched {
		return f.Since
	}
	return e.now
}

// withoutSymptoms leaves one finding for each fault. A warning never hides a critical finding.
func withoutSymptoms(findings []finding) []finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding) bool {
		return slices.ContainsFunc(findings, func(cause finding) bool {
			return (cause.Severity == Critical || f.Severity != Critical) && slices.Contains(cause.explains, f.id())
		})
	})
}

func isMuted(e *evidence, f finding) bool {
	return slices.ContainsFunc(e.read.view.Mutes, func(m Mute) bool {
		return m.Code == f.Code &&
			(m.Namespace == "" || m.Namespace == cmp.Or(e.release.Namespace, f.Object.Namespace)) &&
			(m.Release == "" || m.Release == e.release.Name)
	})
}
