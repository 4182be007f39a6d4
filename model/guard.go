package model

import (
	"fmt"
	"slices"
)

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

// GuardGate checks whether a release may be let through a gate, and refuses on
// any gap in the evidence.
func GuardGate(r *Release, gate GateType) Verdict {
	if len(r.Unknown) > 0 {
		return Verdict{CannotTell, r.Unknown[0].String()}
	}
	return GuardReadiness(r, gate)
}

// GuardReadiness is [GuardGate] for a caller that cannot see routers. Before a run
// starts, the canary has no pods yet and only the stable side can be checked.
func GuardReadiness(r *Release, gate GateType) Verdict {
	switch {
	case gate == GateRollout:
		return guardSide(RoleStable, r.Stable.Ready, Known(1))
	case r.ScalesFirst.Canary:
		return Verdict{Safe, "the controller scales the canary up before it moves traffic"}
	default:
		return guardSide(RoleCanary, r.Canary.Ready, r.CanaryRequired())
	}
}

// GuardStableCapacity checks whether the stable side can take all the traffic back.
func GuardStableCapacity(r *Release) Verdict {
	switch {
	case len(r.Unknown) > 0:
		return Verdict{CannotTell, r.Unknown[0].String()}
	case r.Share.IsKnownZero():
		return Verdict{Safe, "the stable side has all the traffic already"}
	case r.ScalesFirst.Stable:
		return Verdict{Safe, "the controller scales the stable side up before it moves traffic"}
	default:
		return guardSide(RoleStable, r.Stable.Ready, required(r.Size, r.Stable.Desired))
	}
}

// GuardSelectsStable checks the pods behind a Service that is to get all the traffic: it
// must lead to the pods of stable, and to no other ready pod. selected are the pods that it selects.
func GuardSelectsStable(r *Release, service *Service, stable *Workload, selected []*Pod) Verdict {
	ports := map[string]int{}
	for _, name := range stable.Template.PortNames {
		ports[name] = 0
	}
	after := Topology{Services: []*Service{service}, Pods: []PodClass{{Workload: stable.Ref, Labels: stable.Template.Labels, Ports: ports}}}
	for _, pod := range selected {
		if pod.Ready && !slices.ContainsFunc(r.Stable.Groups, func(g PodGroup) bool { return g.Owner == pod.Owner }) {
			// A pod's own ports are not kept, so assume that it has the app's.
			after = after.WithPods(PodClass{Workload: pod.Ref, Labels: pod.Labels, Ports: ports, Ready: 1})
		}
	}
	answer, own := after.Behind(service.Ref), []Ref{stable.Ref}
	if _, leads := answer.Of(own); !leads {
		return Verdict{Unsafe, fmt.Sprintf("%s would not lead to the pods of %s", service.Ref, stable.Ref)}
	}
	if others := answer.Others(own).Workloads(); len(others) > 0 {
		return Verdict{Unsafe, fmt.Sprintf("%s would also lead to %s, which is not of %s", service.Ref, others[0], stable.Ref)}
	}
	return Verdict{Safe, "only the stable side's pods would answer"}
}

// GuardRolledOut checks whether a revision may skip its remaining steps: every pod that
// it has been given must be ready, and there must be one.
func GuardRolledOut(r *Release) Verdict {
	if len(r.Unknown) > 0 {
		return Verdict{CannotTell, r.Unknown[0].String()}
	}
	if r.Canary.Desired.IsKnownZero() && r.ScalesFirst.Canary {
		return Verdict{Safe, "the controller scales the canary up before it moves traffic"}
	}
	return guardSide(RoleCanary, r.Canary.Ready, required(r.Canary.Desired, r.Canary.Desired))
}

// GuardRestart checks whether each side that has traffic can spare a pod.
func GuardRestart(r *Release) Verdict {
	const spare = 2
	if len(r.Unknown) > 0 {
		return Verdict{CannotTell, r.Unknown[0].String()}
	}
	if verdict := guardSide(RoleCanary, r.Canary.Ready, Known(spare)); !r.Share.IsKnownZero() && verdict.Outcome != Safe {
		return verdict
	}
	return guardSide(RoleStable, r.Stable.Ready, Known(spare))
}

// GuardSwitch checks whether a set of pods can take all the traffic: enough of them
// must be ready, both in their status and among a Service's ready endpoints, and
// no other pod may be left among those endpoints.
func GuardSwitch(pods []*Pod, endpoints []string, required int) Verdict {
	ready, ours := 0, 0
	for _, pod := range pods {
		if slices.Contains(endpoints, pod.Name) {
			ours++
			if pod.Ready {
				ready++
			}
		}
	}
	reason := fmt.Sprintf("%d of %d pods ready", ready, required)
	switch {
	case ready < max(1, required):
		if pod, found := find(pods, (*Pod).IsUnready); found {
			reason += fmt.Sprintf("; %s: %s", pod.Name, pod.Why())
		}
		return Verdict{Unsafe, reason}
	case len(endpoints) > ours:
		return Verdict{Unsafe, fmt.Sprintf("%s, with %d others still among the endpoints", reason, len(endpoints)-ours)}
	default:
		return Verdict{Safe, reason}
	}
}

// CanaryRequired is how many canary pods must be ready before the release moves on.
func (r *Release) CanaryRequired() Count {
	return required(Needed(r.NextWeight(), r.Size), r.Canary.Desired)
}

// required is the pods that a share needs, but no more than the side is meant to
// have, and never none.
func required(needed, desired Count) Count {
	if !needed.known || !desired.known {
		return Count{}
	}
	return Known(max(1, min(needed.value, desired.value)))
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
