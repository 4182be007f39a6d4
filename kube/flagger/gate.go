package flagger

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// webhook has no metadata, which can hold commands and tokens.
type webhook struct {
	Name string         `json:"name"`
	Type model.GateType `json:"type"`
	URL  string         `json:"url"`
}

func (w *webhook) redact() {
	parsed, err := url.Parse(w.URL)
	if err != nil || parsed.Host == "" || !w.isGate() {
		w.URL = ""
		return
	}
	w.URL = (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path}).String()
}

func (w *webhook) isGate() bool {
	return slices.Contains([]model.GateType{
		model.GateRollout, model.GateTrafficIncrease, model.GatePromotion, model.GateRollback,
	}, w.Type)
}

// gate works out from the URL alone who keeps the gate.
func (w *webhook) gate(controller *model.Controller) model.Gate {
	gate := model.Gate{Name: w.Name, Type: w.Type, State: model.GateUnknown, URL: w.URL, Keeper: model.KeeperForeign}
	parsed, err := url.Parse(w.URL)
	if err != nil {
		return gate
	}
	if gate.Service = serviceAt(parsed.Hostname(), controller); gate.Service.IsZero() || parsed.Scheme != "http" {
		return gate
	}
	if gate.Port, err = strconv.Atoi(cmp.Or(parsed.Port(), "80")); err != nil {
		return gate
	}
	switch parsed.Path {
	case "/gate/approve":
		gate.Keeper, gate.State = model.KeeperFixed, model.GateOpen
	case "/gate/halt":
		gate.Keeper, gate.State = model.KeeperFixed, model.GateClosed
	case string(FlagOf(w.Type).Check()):
		gate.Keeper = model.KeeperLoadtester
	}
	return gate
}

// serviceAt reads a host as cluster DNS would for Flagger's pod.
func serviceAt(host string, controller *model.Controller) model.Ref {
	labels := strings.Split(strings.TrimSuffix(strings.ToLower(host), "."), ".")
	switch {
	case host == "", host == "localhost", strings.Contains(host, ":"):
		return model.Ref{}
	case len(labels) == 1 && controller != nil:
		return controller.Sibling(model.KindService, labels[0])
	case len(labels) == 2, len(labels) > 2 && labels[2] == "svc":
		return model.Ref{Kind: model.KindService, Namespace: labels[1], Name: labels[0]}
	default:
		return model.Ref{}
	}
}

// claimGates lists the gates, and finds the one that holds the run up.
func (c *Canary) claimGates(claim *model.Claim, around model.Surroundings, log runLog) {
	for _, hook := range c.Spec.Analysis.Webhooks {
		if hook.isGate() {
			gate := hook.gate(around.Controller)
			if gate.Keeper != model.KeeperFixed && passed(gate.Type, claim.Stage) {
				gate.State = model.GatePassed
			}
			claim.Gates = append(claim.Gates, gate)
		}
	}
	if claim.Stage == model.StageTerminating {
		return
	}
	since := c.status.promoted().LastUpdateTime.Time
	switch c.status.Phase {
	case phaseWaiting:
		name, _ := log.last("Halt advancement waiting for approval ")
		hold(claim.Gates, model.GateRollout, name, since)
	case phaseWaitingPromotion:
		name, _ := log.last("Halt advancement waiting for promotion approval ")
		hold(claim.Gates, model.GatePromotion, name, since)
	case phaseProgressing:
		c.claimTrafficGate(claim, around, log)
	}
}

func passed(gate model.GateType, stage model.Stage) bool {
	if stage == model.StagePromoting || stage == model.StageSucceeded {
		return gate != model.GateRollback
	}
	return stage == model.StageRunning && gate == model.GateRollout
}

// claimTrafficGate spots a wait at confirm-traffic-increase, which no phase shows.
// An Event proves it. Events get dropped, so two silent intervals with every pod
// ready count too: nothing else holds Flagger without touching the status.
func (c *Canary) claimTrafficGate(claim *model.Claim, around model.Surroundings, log runLog) {
	if claim.Strategy != model.StrategyCanary || c.Spec.Suspend || len(asked(claim.Gates, model.GateTrafficIncrease)) == 0 {
		return
	}
	name, at := log.last("Halt advancement waiting for traffic increase approval ")
	if !at.After(claim.Since) {
		settled, ready := c.readySince(around)
		if !ready {
			return
		}
		if due := settled.Add(2 * claim.Interval); due.After(around.Now) {
			claim.Recheck = due
			return
		}
	}
	hold(claim.Gates, model.GateTrafficIncrease, name, claim.Since)
}

// readySince says from when Flagger has had no other reason to stand still.
func (c *Canary) readySince(around model.Surroundings) (since time.Time, ready bool) {
	if around.Controller != nil && around.Controller.Ready.IsZero() {
		return since, false
	}
	for _, ref := range []model.Ref{c.Primary(), c.Target()} {
		workload, _ := model.Get[*model.Workload](around.Read, ref)
		if workload == nil || workload.Ready != workload.Desired {
			return since, false
		}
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

// asked indexes the gates of a type that can say no, in the order Flagger asks.
func asked(gates []model.Gate, kind model.GateType) []int {
	var indexes []int
	for i, gate := range gates {
		if gate.Type == kind && gate.State != model.GateOpen {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// hold marks the gate of that name as waited at, or else the first of its type.
func hold(gates []model.Gate, kind model.GateType, name string, since time.Time) {
	indexes := asked(gates, kind)
	if len(indexes) == 0 {
		return
	}
	at := max(0, slices.IndexFunc(indexes, func(i int) bool { return gates[i].Name == name }))
	gate := &gates[indexes[at]]
	gate.State, gate.Waiting, gate.Since = model.GateClosed, true, since
}
