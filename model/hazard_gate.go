package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// gateCloseTime is how long after a run a watch may still show a gate as open. An abort closes its
// flag only once the run has ended, and the next poll comes seconds later.
const gateCloseTime = 20 * time.Second

// gatesLeftOpen finds loadtester gates that are open between runs.
func gatesLeftOpen(e *evidence) []finding {
	r := e.release
	if r.Lifecycle.InFlight() {
		return nil
	}
	var found []finding
	for _, gate := range r.Gates {
		if gate.Handler != HandlerLoadtester || gate.State != GateOpen || !e.isOneShot() && e.isBefore(e.status.Since.Add(gateCloseTime)) {
			continue
		}
		effect := "pass it without approval"
		if gate.Type == GateRollback {
			effect = "be rolled back"
		}
		found = append(found, finding{Hazard: Hazard{
			Code: GateLeftOpen, Severity: Warning, Object: gate.Service, Brief: "gate " + gate.Name + " is left open",
			Message: fmt.Sprintf("gate %s is open while nothing is released, so the next revision will %s", gate.Name, effect),
			Remedy:  fmt.Sprintf("Close it on every pod of %s, or restart them", gate.Service.Path()),
			Repair:  &Repair{Kind: CloseGate, Object: &r.Meta, Gate: gate.Type},
		}})
	}
	return found
}

// skipAnalysisLeftOn finds the setting of a full promotion that has ended.
func skipAnalysisLeftOn(e *evidence) []finding {
	r := e.release
	if !r.SkipsAnalysis || (r.Lifecycle.InFlight() && r.Lifecycle != Queued) {
		return nil
	}
	// A full promotion stays set for a moment after it succeeds.
	return []finding{{after: r.Interval, Hazard: Hazard{
		Code: GateLeftOpen, Severity: Warning, Object: r.Ref, Brief: "skipAnalysis is left on",
		Message: "skipAnalysis is still set from a full promotion, so the next revision will skip every check",
		Remedy:  fmt.Sprintf("Run `signalbox resume %s -n %s`, which unsets it", r.Name, r.Namespace),
		Repair:  &Repair{Kind: UnsetSkipAnalysis, Object: &r.Meta},
	}}}
}

// unreliableGates finds gates that cannot answer, or may answer wrongly.
func unreliableGates(e *evidence) []finding {
	var found []finding
	for _, gate := range e.release.Gates {
		if gate.Service.IsZero() || gate.Handler == HandlerForeign {
			continue
		}
		if message, remedy := whyGateUnreliable(e, gate); message != "" {
			found = append(found, finding{Hazard: Hazard{
				Code: UnreliableGate, Severity: Warning, Object: gate.Service, Brief: "gate " + gate.Name + " is unreliable",
				Message: message, Remedy: remedy,
			}})
		}
	}
	return found
}

func whyGateUnreliable(e *evidence, gate Gate) (message, remedy string) {
	const orUseGateServer = ", or use `signalbox gate serve`"
	read := e.read.Optional()
	service, known := Get[*Service](read, gate.Service)
	if known && service == nil {
		return fmt.Sprintf("gate %s cannot answer: Service %s does not exist", gate.Name, gate.Service.Path()), "Correct the webhook's URL"
	}
	parts, listed := endpointSlices(read, gate.Service)
	pods := len(cmp.Or(service, &Service{}).ReadyEndpoints(parts, nil))
	if listed && service != nil && service.ExternalName == "" && pods == 0 {
		return fmt.Sprintf("gate %s cannot answer: %s has no ready pods", gate.Name, gate.Service.Path()), "Get its pods ready"
	}
	if gate.Handler != HandlerLoadtester {
		return "", ""
	}
	if pods > 1 {
		return fmt.Sprintf("gate %s has %d loadtester pods, and each keeps its own answer", gate.Name, pods), "Run one loadtester pod" + orUseGateServer
	}
	var sharing []string
	for _, other := range e.release.Gates {
		if other.Handler == HandlerLoadtester && other.Service == gate.Service && other.Type != GateRollback {
			sharing = append(sharing, other.Name)
		}
	}
	if len(sharing) > 1 {
		return fmt.Sprintf("gates %s share one flag, so opening one opens all", strings.Join(sharing, " and ")), "Keep one of them" + orUseGateServer
	}
	return "", ""
}

// ungatedRevision finds a revision that took over a run after confirm-rollout had passed.
func ungatedRevision(e *evidence) []finding {
	r, admitted := e.release, e.history.firstRevisionOfRun
	if r.Lifecycle != Running && r.Lifecycle != Promoting {
		return nil
	}
	// Restarted comes from Events, which cover the time before the watch but may have been dropped.
	changed := e.status.Restarted || (r.Lifecycle == Running && admitted != "" && r.Revision() != "" && r.Revision() != admitted)
	_, approved := r.Approvals.Given[GateRollout]
	gated := slices.ContainsFunc(r.Gates, func(g Gate) bool { return g.Type == GateRollout && g.Handler != HandlerFixed })
	if !changed || !gated || approved || slices.ContainsFunc(r.Gates, r.asksLater) {
		return nil
	}
	return []finding{{Hazard: Hazard{
		Code: UngatedRevision, Severity: Critical, Object: r.Ref, Brief: "an unapproved revision is running",
		Message: fmt.Sprintf("revision %s was pushed after confirm-rollout passed, and no gate will ask about it", r.Revision()),
		Cause:   "Flagger restarts a run for a new revision without asking confirm-rollout again",
		Remedy:  "Abort it unless it is wanted, and add the /v1/ready hook that `signalbox gate manifests` prints",
	}}}
}

// asksLater reports whether a gate will still ask a person about a revision that
// skipped confirm-rollout.
func (r *Release) asksLater(gate Gate) bool {
	switch {
	case gate.Type == GateRollout, gate.Type == GateRollback, gate.Handler == HandlerFixed:
		return false
	case gate.Handler == HandlerReadiness:
		return r.Approvals.Unapproved
	default:
		return gate.State != GateOpen || gate.Handler == HandlerSignalbox
	}
}
