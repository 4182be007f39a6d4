package model

import "fmt"

// Outcome is a guard's answer. The zero value refuses.
type Outcome int

// The outcomes.
const (
	// CannotTell refuses because evidence is missing.
	CannotTell Outcome = iota
	Unsafe
	Safe
)

// Verdict is a guard's answer, and its reason.
type Verdict struct {
	Outcome Outcome
	Reason  string
}

// GuardGate judges whether a release may be let through a gate. Before a run
// starts, the canary has no pods yet and only the stable side can be checked.
func GuardGate(r *Release, gate GateType) Verdict {
	if len(r.Unknown) > 0 {
		return Verdict{CannotTell, r.Unknown[0].String()}
	}
	if gate == GateRollout {
		return guardSide(RoleStable, r.Stable.Ready, Known(1))
	}
	return guardSide(RoleCanary, r.Canary.Ready, r.CanaryRequired())
}

// CanaryRequired is how many canary pods must be ready before the release moves
// on: those that the next weight needs, but no more than the canary is meant to
// have, and never none.
func (r *Release) CanaryRequired() Count {
	needed := Needed(r.NextWeight(), r.Size)
	if !needed.known || !r.Canary.Desired.known {
		return Count{}
	}
	return Known(max(1, min(needed.value, r.Canary.Desired.value)))
}

func guardSide(role Role, ready, required Count) Verdict {
	reason := fmt.Sprintf("the %s side has %s ready, %s needed", role, ready, required)
	switch {
	case !ready.known || !required.known:
		return Verdict{CannotTell, reason}
	case ready.value < required.value:
		return Verdict{Unsafe, reason}
	default:
		return Verdict{Safe, reason}
	}
}
