package router

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/model"
)

// checkDestinations reads a rule's hosts, ports and subsets as Istio would.
func checkDestinations(read model.Reader, rule *model.Rule) {
	for at := range rule.Targets {
		target := &rule.Targets[at]
		if target.WhyExternal != "" {
			checkHost(read, target)
		}
		if target.WhyExternal != "" || target.Broken != "" {
			continue
		}
		if target.Subset != nil {
			defineSubset(read, target, callers(*rule))
		}
		if rule.Fault.Message == "" {
			rule.Fault = unnamedPort(read, *rule, *target)
		}
	}
}

// checkHost tells by the Services that exist what a host was meant to be.
func checkHost(read model.Reader, target *model.Target) {
	host := target.Name
	if service, _ := model.Get[*model.Service](read.Optional(), target.Service); service == nil {
		return
	}
	if _, inCluster := istioHost(host, ""); inCluster {
		// The cluster has a domain of its own.
		target.Name, target.WhyExternal = "", ""
	} else if full := target.Service.Name + "." + target.Service.Namespace + clusterSuffix; strings.HasPrefix(full, host+".") {
		target.WhyExternal, target.Broken = "", "is no host that Istio knows: its full name is "+full
	}
}

// unnamedPort finds a destination for which a gateway would use its own port, as the Service has several.
func unnamedPort(read model.Reader, rule model.Rule, target model.Target) model.Fault {
	service, _ := model.Get[*model.Service](read.Optional(), target.Service)
	if target.Port != "" || service == nil || len(service.Ports) < 2 {
		return model.Fault{}
	}
	lacks := func(l listener) bool {
		return !slices.ContainsFunc(service.Ports, func(p model.ServicePort) bool { return p.Port == l.Port })
	}
	for _, entry := range rule.Entries {
		if entry.Object.Kind != KindIstioGateway {
			continue
		}
		if a, _ := attach(read.Optional(), attachment{Entry: entry}, rule.Object.Namespace); len(a.listeners) == 0 || slices.ContainsFunc(a.listeners, lacks) {
			return model.Fault{
				Severity: model.Warning, Message: fmt.Sprintf("%s names no port of %s, which has several", rule, target.Service),
				Cause:  fmt.Sprintf("Istio then uses the port on which %s listens, and fails if the Service lacks it", entry.Object),
				Remedy: fmt.Sprintf("Set port.number on each destination, as in %d", service.Ports[0].Port),
			}
		}
	}
	return model.Fault{}
}

// callers lists the namespaces from which a rule's requests are known to come.
func callers(rule model.Rule) (namespaces []string) {
	for _, entry := range rule.Entries {
		namespaces = append(namespaces, entry.Object.Namespace)
	}
	if len(namespaces) == 0 {
		return []string{rule.Object.Namespace}
	}
	return sortedSet(namespaces)
}

// defineSubset finds the labels of a subset that a target only names. It is broken if any caller lacks it.
func defineSubset(read model.Reader, target *model.Target, callers []string) {
	name := target.Subset.Name
	for _, caller := range callers {
		rules, known := rulesFor(read, caller, target.Service)
		var found *model.Subset
		for _, rule := range slices.Backward(rules) {
			if at := slices.IndexFunc(rule.subsets, func(s model.Subset) bool { return s.Name == name }); at >= 0 {
				found = &rule.subsets[at]
			}
		}
		switch {
		case found != nil:
			target.Subset = found
		case !known:
			// Reading them again notes the gap.
			model.List[*destinationRule](read, allIn(KindDestinationRule, target.Service.Namespace))
			target.WhyExternal = "is a subset whose DestinationRule cannot be read"
		case len(rules) > 0 && rules[0].Namespace != target.Service.Namespace:
			target.Broken = fmt.Sprintf("has no subset %s for callers in %s, to whom only DestinationRule %s applies", name, caller, rules[0].Path())
		default:
			target.Broken = "has no subset " + name
		}
	}
	for key := range target.Subset.Labels {
		if strings.HasPrefix(key, "topology.istio.io/") || strings.HasPrefix(key, "topology.kubernetes.io/") || key == "kubernetes.io/hostname" {
			target.WhyExternal = "selects by where endpoints run, which their pods' labels do not tell"
		}
	}
}

// rulesFor lists the DestinationRules that apply to a caller, oldest first. The first namespace
// that has one for the host wins outright.
func rulesFor(read model.Reader, caller string, host model.Ref) (rules []*destinationRule, known bool) {
	known = true
	for _, namespace := range []string{caller, host.Namespace, istioRootNamespace} {
		// A gateway's namespace is often not the user's to read, and seldom matters.
		all, listed := model.List[*destinationRule](read.BestEffort(), allIn(KindDestinationRule, namespace))
		for _, rule := range all {
			if rule.appliesTo(host, caller) {
				rules = append(rules, rule)
			}
		}
		if known = known && listed; len(rules) > 0 {
			break
		}
	}
	// Only the most specific host counts.
	if slices.ContainsFunc(rules, func(rule *destinationRule) bool { return rule.wildcard == "" }) {
		rules = slices.DeleteFunc(rules, func(rule *destinationRule) bool { return rule.wildcard != "" })
	}
	slices.SortStableFunc(rules, func(a, b *destinationRule) int { return cmp.Compare(age(&b.Meta), age(&a.Meta)) })
	if len(rules) > 0 {
		// Reading it again notes if it is stale.
		model.Get[*destinationRule](read, rules[0].Ref)
		known = read.HasListed(model.Scope{Kind: KindDestinationRule, Namespace: rules[0].Namespace})
	}
	return rules, known
}

func (d *destinationRule) appliesTo(host model.Ref, caller string) bool {
	exported := len(d.exportTo) == 0 || slices.ContainsFunc(d.exportTo, func(to string) bool {
		return to == "*" || to == caller || to == "." && caller == d.Namespace
	})
	if d.wildcard != "" {
		return exported && strings.HasSuffix(host.Name+"."+host.Namespace+clusterSuffix, d.wildcard[1:])
	}
	return exported && d.host == host
}
