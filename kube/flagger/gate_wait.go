package flagger

import (
	"slices"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// fillWaitingGate finds the gate that the run waits at. Only confirm-rollout and confirm-promotion
// have a phase that shows it.
func (c *Canary) fillWaitingGate(out *model.ControllerStatus, inputs model.Inputs, events runEvents) {
	since := c.status.promoted().LastUpdateTime.Time
	enforced := slices.ContainsFunc(out.Gates, func(g model.Gate) bool { return g.Handler == model.HandlerReadiness })
	switch {
	case out.Lifecycle == model.Queued:
		name, _ := events.last("Halt advancement waiting for approval ")
		markWaiting(out, model.GateRollout, name, since, inputs.Now)
	case out.Lifecycle != model.Running:
	case out.Approvals.Unapproved && enforced:
		// A new revision restarted the run, and the gate server's other hooks block it until it is approved.
		if _, restart := events.last("New revision detected! Restarting"); restart.After(since) {
			since = restart
		}
		markWaiting(out, model.GateRollout, "", since, inputs.Now)
	case c.status.Phase == phaseWaitingPromotion:
		name, _ := events.last("Halt advancement waiting for promotion approval ")
		markWaiting(out, model.GatePromotion, name, since, inputs.Now)
	case out.Strategy == model.StrategyCanary && !c.Spec.Suspend:
		c.fillTrafficIncreaseWait(out, inputs, events)
	}
}

// fillTrafficIncreaseWait detects a wait at confirm-traffic-increase, which no phase shows. An
// Event proves it. Events can be dropped, so two intervals with enough pods ready and no change of
// status count too: nothing else stops Flagger without changing the status.
func (c *Canary) fillTrafficIncreaseWait(out *model.ControllerStatus, inputs model.Inputs, events runEvents) {
	name, at := events.last("Halt advancement waiting for traffic increase approval ")
	if !at.After(out.Since) {
		if !slices.ContainsFunc(out.Gates, func(g model.Gate) bool { return g.Type == model.GateTrafficIncrease && needsApproval(g) }) {
			return
		}
		settled, ready := c.readySince(inputs)
		if !ready {
			return
		}
		if due := settled.Add(2 * out.Interval); due.After(inputs.Now) {
			reevaluateAt(out, due, inputs.Now)
			return
		}
	}
	markWaiting(out, model.GateTrafficIncrease, name, out.Since, inputs.Now)
}

// readySince says since when Flagger has had no other reason to wait.
func (c *Canary) readySince(inputs model.Inputs) (since time.Time, ready bool) {
	if inputs.Controller != nil && inputs.Controller.Ready.IsKnownZero() {
		return since, false
	}
	for _, ref := range []model.Ref{c.Primary(), c.Target()} {
		if workload, _ := model.Get[*model.Workload](inputs.Read, ref); workload == nil || !workload.Ready.IsKnown() {
			return since, false
		}
	}
	if c.unreadyWorkload(inputs.Read) != nil {
		return since, false
	}
	since = c.status.LastTransitionTime.Time
	endpoints := c.QueryInNamespace(model.KindEndpointSlice, model.EndpointsOf(c.Service(CanarySuffix).Name))
	parts, _ := model.List[*model.EndpointSlice](inputs.Read, endpoints)
	for _, part := range parts {
		if part.Changed.After(since) {
			since = part.Changed
		}
	}
	return since, true
}

func needsApproval(gate model.Gate) bool {
	return gate.Handler != model.HandlerReadiness && (gate.Handler != model.HandlerFixed || gate.State != model.GateOpen)
}

// markWaiting marks one gate of a type as waited at. It prefers one that needs an approval, then
// one that is not open, then the one that Flagger named.
func markWaiting(out *model.ControllerStatus, kind model.GateType, name string, since, now time.Time) {
	var waiting *model.Gate
	rank := func(gate *model.Gate) int {
		return slices.Index([]bool{
			gate.State != model.GateOpen && needsApproval(*gate) && gate.Name == name,
			gate.State != model.GateOpen && needsApproval(*gate),
			needsApproval(*gate),
			true,
		}, true)
	}
	for i := range out.Gates {
		gate := &out.Gates[i]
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
	// If Flagger has not used an approval by its deadline, the gate needs attention again.
	if approval, given := out.Approvals.Given[kind]; given && waiting.Handler == model.HandlerSignalbox {
		if due := approval.At.Add(model.GateTimeout(kind, out.Interval)); due.After(now) {
			waiting.Until = due
			reevaluateAt(out, due, now)
		}
	}
}
