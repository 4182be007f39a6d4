package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// gateHazards finds gates that do not hold, and stops that are not obeyed.
func (j *join) gateHazards() []finding {
	return slices.Concat(j.gatesLeftOpen(), j.skipLeftOn(), j.unreliableGates(), j.ungatedRevision(), j.ignoredStop(), j.unfinishedAbort())
}

func (j *join) gatesLeftOpen() []finding {
	r := j.release
	if r.Lifecycle.InFlight() {
		return nil
	}
	var found []finding
	for _, gate := range r.Gates {
		if gate.Handler != HandlerLoadtester || gate.State != GateOpen {
			continue
		}
		effect := "pass it unasked"
		if gate.Type == GateRollback {
			effect = "be rolled back"
		}
		found = append(found, finding{Hazard: Hazard{
			Code: GateLeftOpen, Severity: Warning, Object: gate.Service, Brief: "gate " + gate.Name + " is left open",
			Message: fmt.Sprintf("gate %s is open while nothing is released, so the next revision will %s", gate.Name, effect),
			Remedy:  fmt.Sprintf("Close it on every pod of %s, or restart them", gate.Service.Path()),
		}})
	}
	return found
}

func (j *join) skipLeftOn() []finding {
	r := j.release
	if !r.SkipsAnalysis || (r.Lifecycle.InFlight() && r.Lifecycle != Queued) {
		return nil
	}
	// A full promotion is still being seen through for a moment after it succeeds.
	return []finding{{after: r.Interval, Hazard: Hazard{
		Code: GateLeftOpen, Severity: Warning, Object: r.Ref, Brief: "skipAnalysis is left on",
		Message: "skipAnalysis is still set from a full promotion, so the next revision will skip every check",
		Remedy:  fmt.Sprintf("Run `signalbox resume %s -n %s`, which unsets it", r.Name, r.Namespace),
	}}}
}

func (j *join) unreliableGates() []finding {
	var found []finding
	for _, gate := range j.release.Gates {
		if gate.Service.IsZero() || gate.Handler == HandlerForeign {
			continue
		}
		if message, remedy := j.whyUnreliable(gate); message != "" {
			found = append(found, finding{Hazard: Hazard{
				Code: UnreliableGate, Severity: Warning, Object: gate.Service, Brief: "gate " + gate.Name + " is unreliable",
				Message: message, Remedy: remedy,
			}})
		}
	}
	return found
}

func (j *join) whyUnreliable(gate Gate) (message, remedy string) {
	const useOurs = ", or use `signalbox gate serve`"
	read := j.read.Optional()
	service, known := Get[*Service](read, gate.Service)
	if known && service == nil {
		return fmt.Sprintf("gate %s cannot answer: Service %s does not exist", gate.Name, gate.Service.Path()), "Correct the webhook's URL"
	}
	parts, listed := List[*EndpointSlice](read, gate.Service.Beside(KindEndpointSlice, EndpointsOf(gate.Service.Name)))
	pods := len(cmp.Or(service, &Service{}).ReadyEndpoints(parts, nil))
	if listed && service != nil && service.ExternalName == "" && pods == 0 {
		return fmt.Sprintf("gate %s cannot answer: %s has no ready pods", gate.Name, gate.Service.Path()), "Get its pods ready"
	}
	if gate.Handler != HandlerLoadtester {
		return "", ""
	}
	if pods > 1 {
		return fmt.Sprintf("gate %s has %d loadtester pods, and each keeps its own answer", gate.Name, pods), "Run one loadtester pod" + useOurs
	}
	var sharing []string
	for _, other := range j.release.Gates {
		if other.Handler == HandlerLoadtester && other.Service == gate.Service && other.Type != GateRollback {
			sharing = append(sharing, other.Name)
		}
	}
	if len(sharing) > 1 {
		return fmt.Sprintf("gates %s share one flag, so opening one opens all", strings.Join(sharing, " and ")), "Keep one of them" + useOurs
	}
	return "", ""
}

func (j *join) ungatedRevision() []finding {
	r, past := j.release, j.past
	// Events tell of a restart from before signalbox looked, unless they were dropped.
	if r.Lifecycle != Running && r.Lifecycle != Promoting {
		past.admitted = ""
		return nil
	}
	switch stale := j.hasGap(CauseStale); {
	case stale && past.admitted == r.Revision():
		// This run may end unseen, and the next be admitted as it should.
		past.admitted = ""
	case !stale && past.admitted == "":
		past.admitted = r.Revision()
	}
	replaced := past.admitted != "" && r.Revision() != "" && r.Revision() != past.admitted
	changed := j.claim.Restarted || (r.Lifecycle == Running && replaced)
	_, approved := r.Approvals.Given[GateRollout]
	gated := slices.ContainsFunc(r.Gates, func(g Gate) bool { return g.Type == GateRollout && g.Handler != HandlerFixed })
	if !changed || !gated || approved || slices.ContainsFunc(r.Gates, j.asksLater) {
		return nil
	}
	return []finding{{Hazard: Hazard{
		Code: UngatedRevision, Severity: Critical, Object: r.Ref, Brief: "an unapproved revision is running",
		Message: fmt.Sprintf("revision %s was pushed after confirm-rollout passed, and no gate will ask about it", r.Revision()),
		Cause:   "Flagger restarts a run for a new revision without asking confirm-rollout again",
		Remedy:  "Abort it unless it is wanted, and add the /v1/ready hook that `signalbox gate manifests` prints",
	}}}
}

// asksLater reports whether a gate brings a revision that skipped confirm-rollout
// before a person after all.
func (j *join) asksLater(gate Gate) bool {
	switch {
	case gate.Type == GateRollout, gate.Type == GateRollback, gate.Handler == HandlerFixed:
		return false
	case gate.Handler == HandlerReadiness:
		return j.release.Approvals.Unapproved
	default:
		return gate.State != GateOpen || gate.Handler == HandlerSignalbox
	}
}
