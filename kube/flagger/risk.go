package flagger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/model"
)

// RenamedPortRisk is the risk in a Service port that Flagger would give another name.
func RenamedPortRisk(service model.Ref, port model.ServicePort, name string) model.Risk {
	effect := "which empties it for a moment"
	if port.NodePort != 0 {
		effect += fmt.Sprintf(" and loses nodePort %d", port.NodePort)
	}
	fix := "Set spec.service.portName: " + port.Name
	if port.Name == "" {
		fix = fmt.Sprintf("Name the port %q in the Service first, at a quiet time", name)
	}
	return model.Risk{
		Name: "port-mismatch", Object: service, Fix: fix,
		Message: fmt.Sprintf("Flagger would rename port %d of Service %s from %q to %q, %s", port.Port, service.Name, port.Name, name, effect),
	}
}

// DroppedPortRisk is the risk in a Service port that Flagger would not keep.
func DroppedPortRisk(service model.Ref, port int) model.Risk {
	return model.Risk{
		Name: "port-mismatch", Object: service, Message: fmt.Sprintf("Flagger would drop port %d of Service %s", port, service.Name),
		Fix: "List it as spec.service.port, or as a container port with portDiscovery: true",
	}
}

// TwoBackendsRisk is the risk in a TraefikService that Flagger would mistake for its own during a run.
func TwoBackendsRisk(object model.Ref, service string) model.Risk {
	return model.Risk{
		Name: "traefik-two-backends", Object: object, Fix: "Leave only Service " + service + " in spec.weighted.services",
		Message: object.String() + " has two backends: Flagger would make them primary 100 and canary 100, and Traefik would answer 404",
	}
}

// fillRisks lists what taking over a live app would cost it, as far as the watched
// objects tell. A migration's preflight reads more, and so finds more.
func (c *Canary) fillRisks(out *model.ControllerStatus, read model.Reader) {
	if out.Lifecycle != model.Initializing {
		return
	}
	entry, _ := model.Get[*model.Service](read, c.Service(""))
	target, _ := model.Get[*model.Workload](read, c.Target())
	if entry == nil || target == nil || entry.Owner == c.Ref || !target.Ready.IsPositive() {
		return
	}
	out.Risks = c.portRisks(entry)
	if c.Spec.SkipAnalysis && entry.Selector.Selects(target.Template.Labels) {
		out.Risks = append(out.Risks, model.Risk{
			Name: "skip-analysis", Object: c.Ref, Fix: "Set skipAnalysis only after the take-over",
			Message: "with skipAnalysis, Flagger switches " + entry.String() + " without waiting for the primary's pods",
		})
	}
	for _, routing := range out.Routers {
		out.Risks = append(out.Risks, c.routerRisks(out.Provider, routing.Split(read).Rules)...)
	}
}

// routerRisks is for a router's object of the user's own, which has the name that Flagger will use.
func (c *Canary) routerRisks(provider string, rules []model.Rule) []model.Risk {
	if len(rules) == 0 || slices.ContainsFunc(rules[0].Targets, func(t model.Target) bool { return t.Service == c.Service(PrimarySuffix) }) {
		return nil
	}
	object := rules[0].Object
	switch family, _, _ := strings.Cut(provider, ":"); {
	case family == ProviderTraefik && len(rules[0].Targets) == 2:
		return []model.Risk{TwoBackendsRisk(object.Ref, c.Service("").Name)}
	// A migration has compared the rules already.
	case (family == ProviderGateway || family == ProviderIstio) && len(rules) > 1 && !c.Migrating:
		matches := make([]string, len(rules))
		for i, rule := range rules {
			matches[i] = cmp.Or(rule.Match, "every request")
		}
		return []model.Risk{{
			Name: "lost-routes", Object: object.Ref, Fix: "Move the rules that must stay to an object of another name",
			Message: fmt.Sprintf("Flagger will replace the rules of %s (%s) with its own", object.Ref, strings.Join(matches, "; ")),
		}}
	default:
		return nil
	}
}

func (c *Canary) portRisks(entry *model.Service) []model.Risk {
	spec := c.Spec.Service
	var risks []model.Risk
	for _, port := range entry.Ports {
		switch name := cmp.Or(spec.PortName, "http"); {
		case port.Port == int(spec.Port) && port.Name != name:
			risks = append(risks, RenamedPortRisk(entry.Ref, port, name))
		case port.Port != int(spec.Port) && !spec.PortDiscovery:
			risks = append(risks, DroppedPortRisk(entry.Ref, port.Port))
		}
	}
	return risks
}
