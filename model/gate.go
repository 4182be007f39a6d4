package model

import "time"

// GateType is the point in a run at which a gate is asked. The values are
// public interface.
type GateType string

// The gate types.
const (
	GateRollout         GateType = "confirm-rollout"
	GateTrafficIncrease GateType = "confirm-traffic-increase"
	GatePromotion       GateType = "confirm-promotion"
	// GatePreRollout is asked before the first traffic. Its refusals count as failed checks.
	GatePreRollout GateType = "pre-rollout"
	// GateRollback works the other way round: opening it ends the run.
	GateRollback GateType = "rollback"
	// GatePause is a pause step, or the pause before a blue/green switch.
	GatePause GateType = "pause"
	// GateInconclusive is an analysis that leaves the decision to a person.
	GateInconclusive GateType = "inconclusive"
)

// GateState is what is known of a gate. The values are public interface.
type GateState string

// The gate states.
const (
	// GateUnknown means that the gate's state has not been read, or cannot be.
	GateUnknown GateState = "unknown"
	GateClosed  GateState = "closed"
	GateOpen    GateState = "open"
	// GatePassed let this run through.
	GatePassed GateState = "passed"
)

// GateHandler is what answers for a gate. The values are public interface.
type GateHandler string

// The handlers.
const (
	// HandlerForeign is a webhook that signalbox knows nothing of, and never calls.
	HandlerForeign GateHandler = "foreign"
	// HandlerLoadtester is a gate in Flagger's loadtester.
	HandlerLoadtester GateHandler = "loadtester"
	// HandlerSignalbox is the gate server, which answers from an [Approval].
	HandlerSignalbox GateHandler = "signalbox"
	// HandlerReadiness is the gate server on a route that needs no person.
	HandlerReadiness GateHandler = "readiness"
	// HandlerFixed always gives the same answer.
	HandlerFixed GateHandler = "fixed"
	// HandlerController is a pause that the controller keeps in the release's status.
	HandlerController GateHandler = "controller"
)

// Gate is a point at which a release asks for permission.
type Gate struct {
	Name  string    `json:"name,omitempty"`
	Type  GateType  `json:"type,omitempty"`
	State GateState `json:"state,omitempty"`
	// Waiting is set on the gate at which the release has waited from Since.
	Waiting bool      `json:"waiting,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Until is when it should have been passed with no more help; zero if it needs a person.
	Until time.Time `json:"until,omitzero"`
	// Reruns is set if passing it has an inconclusive analysis run again, and does not skip it.
	Reruns bool `json:"reruns,omitempty"`
	// URL has no credentials and no query, and its path is masked unless it is a known gate's.
	URL     string      `json:"url,omitempty"`
	Handler GateHandler `json:"keeper,omitempty"`
	// Service and Port are where the URL leads, if that is inside the cluster.
	Service Ref `json:"service,omitzero"`
	Port    int `json:"port,omitempty"`
	// ApprovedBy is who gave the approval that covers this run, if it is on record.
	ApprovedBy string `json:"approvedBy,omitempty"`
}

// Operable reports whether signalbox can open the gate.
func (g Gate) Operable() bool {
	return g.Handler == HandlerLoadtester || g.Handler == HandlerSignalbox || g.Handler == HandlerController
}

// IsManual reports whether the gate stays closed until a person acts.
func (g Gate) IsManual() bool { return g.Until.IsZero() && g.Handler != HandlerReadiness }

// WaitsFor is what a person has to give at a manual gate, as in "approval to start".
func (t GateType) WaitsFor() string {
	switch t {
	case GateRollout:
		return "approval to start"
	case GateTrafficIncrease:
		return "approval of more traffic"
	case GatePromotion:
		return "approval to promote"
	case GateInconclusive:
		return "a verdict: the analysis was inconclusive"
	default:
		return "approval"
	}
}

// GateTimeout is how long a controller with that interval may take to pass a
// gate that is open. Blue/green asks for promotion twice, on every second tick.
func GateTimeout(gate GateType, interval time.Duration) time.Duration {
	const slack = 20 * time.Second
	if gate == GatePromotion {
		return 5*interval + slack
	}
	return 2*interval + slack
}
