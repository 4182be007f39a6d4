package flagger

import (
	"slices"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// claimWait finds the gate that holds the run up. Flagger shows that by its phase
// for two types of gate, and for the others hardly at all.
func (c *Canary) claimWait(claim *model.ControllerStatus, around model.Inputs, log runLog) {
	since := c.status.promoted().LastUpdateTime.Time
	enforced := slices.ContainsFunc(claim.Gates, func(g model.Gate) bool { return g.Handler == model.HandlerReadiness })
	switch {
	case claim.Lifecycle == model.Queued:
		name, _ := log.last("Halt advancement waiting for approval ")
		markWaiting(claim, model.GateRollout, name, since, around.Now)
	case claim.Lifecycle != model.Running:
	case claim.Approvals.Unapproved && enforced:
		// The revision restarted the run, and our other hooks hold it until it is approved.
		if _, restart := log.last("New revision detected! Restarting"); restart.After(since) {
			since = restart
		}
		markWaiting(claim, model.GateRollout, "", since, around.Now)
	case c.status.Phase == phaseWaitingPromotion:
		name, _ := log.last("Halt advancement waiting for promotion approval ")
		markWaiting(claim, model.GatePromotion, name, since, around.Now)
	case claim.Strategy == model.StrategyCanary && !c.Spec.Suspend:
		c.claimTrafficGate(claim, around, log)
	}
}

// claimTrafficGate spots a wait at confirm-traffic-increase, which no phase shows.
// An Event proves it. Events get dropped, so two silent intervals with enough pods
// ready count too: nothing else stops Flagger without touching the status.
func (c *Canary) claimTrafficGate(claim *model.ControllerStatus, around model.Inputs, log runLog) {
	name, at := log.last("Halt advancement waiting for traffic increase approval ")
	if !at.After(claim.Since) {
		if !slices.ContainsFunc(claim.Gates, func(g model.Gate) bool { return g.Type == model.GateTrafficIncrease && needsPerson(g) }) {
			return
		}
		settled, ready := c.readySince(around)
		if !ready {
			return
		}
		if due := settled.Add(2 * claim.Interval); due.After(around.Now) {
			recheck(claim, due, around.Now)
			return
		}
	}
	markWaiting(claim, model.GateTrafficIncrease, name, claim.Since, around.Now)
}

// readySince says from when Flagger has had no other reason to stand still.
func (c *Canary) readySince(around model.Inputs) (since time.Time, ready bool) {
	if around.Controller != nil && around.Controller.Ready.IsKnownZero() {
		return since, false
	}
	for _, ref := range []model.Ref{c.Primary(), c.Target()} {
		if workload, _ := model.Get[*model.Workload](around.Read, ref); workload == nil || !workload.Ready.IsKnown() {
			return since, false
		}
	}
	if c.unreadyWorkload(around.Read) != nil {
		return since, false
	}
	since = c.status.LastTransitionTime.Time
	endpoints := c.Beside(model.KindEndpointSlice, model.EndpointsOf(c.Service(CanarySuffix).Name))
	parts, _ := model.List[*model.EndpointSlice](around.Read, endpoints)
	for _, part := range parts {
		if part.Changed.After(since) {
			since = part.Changed
		}
	}
	return since, true
}

func needsPerson(gate model.Gate) bool {
	return gate.Handler != model.HandlerReadiness && (gate.Handler != model.HandlerFixed || gate.State != model.GateOpen)
}

// markWaiting marks one gate of a type as waited at: one that is not open before one that
// is, one that needs a person before one that does not, and then the one that
// Flagger named.
func markWaiting(claim *model.ControllerStatus, kind model.GateType, name string, since, now time.Time) {
	var waiting *model.Gate
	rank := func(gate *model.Gate) int {
		return slices.Index([]bool{
			gate.State != model.GateOpen && needsPerson(*gate) && gate.Name == name,
			gate.State != model.GateOpen && needsPerson(*gate),
			needsPerson(*gate),
			true,
		}, true)
	}
	for i := range claim.Gates {
		gate := &claim.Gates[i]
		alwaysOpen := gate.Handler == model.HandlerFixed && gate.State == model.GateOpen
		if gate.Type == kind && !alwaysOpen && (waiting == nil || rank(gate) < rank(waiting)) {
			waiting = gate
		}
	}
	if waiting == nil {
		return
	}
	waiting.Waiting, waiting.Since = true, since
	if waiting.State != model.GateOpen {
		waiting.State = model.GateClosed
	}
	// An approval that Flagger should have used by now calls for a person again.
	if approval, given := claim.Approvals.Given[kind]; given && waiting.Handler == model.HandlerSignalbox {
		if due := approval.At.Add(model.GateTimeout(kind, claim.Interval)); due.After(now) {
			waiting.Until = due
			recheck(claim, due, now)
		}
	}
}
