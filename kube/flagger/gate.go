package flagger

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// Route is a path of signalbox's gate server. The values are public interface.
type Route string

// The routes.
const (
	RouteRollout         Route = "/v1/confirm-rollout"
	RouteTrafficIncrease Route = "/v1/confirm-traffic-increase"
	RoutePromotion       Route = "/v1/confirm-promotion"
	RoutePreRollout      Route = "/v1/pre-rollout"
	RouteRollback        Route = "/v1/rollback"
	RouteReady           Route = "/v1/ready"
)

// webhook leaves out the metadata, which can contain commands and tokens.
type webhook struct {
	Name string         `json:"name"`
	Type model.GateType `json:"type"`
	URL  string         `json:"url"`
}

func (w *webhook) redact() {
	parsed, err := url.Parse(w.URL)
	if err != nil || parsed.Host == "" {
		w.URL = ""
		return
	}
	w.URL = decode.MaskPaths((&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path}).String())
	if !w.isGate() {
		w.URL = ""
	}
}

// isGate is false for a pre-rollout hook that does not call the gate server, since that is a test.
func (w *webhook) isGate() bool {
	if w.Type == model.GatePreRollout {
		return w.calls(RoutePreRollout)
	}
	return slices.Contains([]model.GateType{
		model.GateRollout, model.GateTrafficIncrease, model.GatePromotion, model.GateRollback,
	}, w.Type)
}

func (w *webhook) calls(route Route) bool { return strings.HasSuffix(w.URL, string(route)) }

// calls reports whether the Canary has a hook of a type on a route of the gate server.
func (c *Canary) calls(kind model.GateType, route Route) bool {
	return slices.ContainsFunc(c.Spec.Analysis.Webhooks, func(w webhook) bool { return w.Type == kind && w.calls(route) })
}

// gate works out from the URL alone what handles the gate.
func (w *webhook) gate(controller *model.Controller) model.Gate {
	gate := model.Gate{Name: w.Name, Type: w.Type, State: model.GateUnknown, URL: w.URL, Handler: model.HandlerForeign}
	parsed, err := url.Parse(w.URL)
	if err != nil {
		return gate
	}
	// Over TLS, a host of two labels is more likely a public domain than a Service.
	port, err := strconv.Atoi(cmp.Or(parsed.Port(), "80"))
	if service := ServiceAt(parsed.Hostname(), controller); err == nil && parsed.Scheme == "http" && !service.IsZero() {
		gate.Service, gate.Port = service, port
	}
	switch {
	case w.calls(RouteReady), w.calls(RoutePreRollout):
		gate.Handler = model.HandlerReadiness
	case w.calls("/v1/" + Route(w.Type)):
		gate.Handler = model.HandlerSignalbox
	case gate.Service.IsZero():
	case parsed.Path == "/gate/approve":
		gate.Handler, gate.State = model.HandlerFixed, model.GateOpen
	case parsed.Path == "/gate/halt":
		gate.Handler, gate.State = model.HandlerFixed, model.GateClosed
	case parsed.Path == string(FlagOf(w.Type).Check()):
		gate.Handler = model.HandlerLoadtester
	}
	return gate
}

// ServiceAt reads a host as cluster DNS would for Flagger's pod.
func ServiceAt(host string, controller *model.Controller) model.Ref {
	labels := strings.Split(strings.TrimSuffix(strings.ToLower(host), "."), ".")
	switch _, err := netip.ParseAddr(host); {
	case host == "", host == "localhost", err == nil, strings.Contains(host, ":"):
		return model.Ref{}
	case len(labels) == 1 && controller != nil:
		return controller.Sibling(model.KindService, labels[0])
	case len(labels) == 2, len(labels) > 2 && labels[2] == "svc":
		return model.Ref{Kind: model.KindService, Namespace: labels[1], Name: labels[0]}
	default:
		return model.Ref{}
	}
}

// fillGates lists the gates, and finds the one that the run waits at.
func (c *Canary) fillGates(out *model.ControllerStatus, inputs model.Inputs, events runEvents) {
	c.fillApprovals(out, inputs)
	_, restart := events.last("New revision detected! Restarting")
	out.Restarted = !restart.IsZero()
	for _, hook := range c.Spec.Analysis.Webhooks {
		if hook.isGate() {
			gate := hook.gate(inputs.Controller)
			gate.State = gateState(gate, out, inputs.Polled.Gates.Value)
			if approval, given := out.Approvals.Given[gate.Type]; given && gate.Handler == model.HandlerSignalbox {
				gate.ApprovedBy = approval.By
			}
			out.Gates = append(out.Gates, gate)
		}
	}
	c.fillWaitingGate(out, inputs, events)
}

func gateState(gate model.Gate, out *model.ControllerStatus, flags model.LoadtesterGates) model.GateState {
	_, approved := out.Approvals.Given[gate.Type]
	flag := flags.Confirm
	if gate.Type == model.GateRollback {
		flag = flags.Rollback
	}
	switch {
	case gate.Handler == model.HandlerFixed:
		return gate.State
	case gate.Handler == model.HandlerLoadtester && flag == model.GateOpen:
		return model.GateOpen
	case gate.Handler == model.HandlerSignalbox && !approved && out.Lifecycle != model.Promoting:
		return model.GateClosed
	case passed(gate.Type, out):
		return model.GatePassed
	case gate.Handler == model.HandlerSignalbox && approved:
		return model.GateOpen
	case gate.Handler == model.HandlerLoadtester:
		return cmp.Or(flag, model.GateUnknown)
	default:
		return model.GateUnknown
	}
}

func passed(gate model.GateType, out *model.ControllerStatus) bool {
	if out.Lifecycle == model.Promoting || out.Lifecycle == model.Succeeded {
		return gate != model.GateRollback
	}
	return out.Lifecycle == model.Running && gate == model.GateRollout
}
