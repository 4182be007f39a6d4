package projection

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/flagger"
)

func invalidSpec(fix, format string, args ...any) []Difference {
	return difference(Outage, "invalid-spec", fix, nil, format, args...)
}

// Validate finds what the Canary's CRD admits, but Flagger fails on or the API server rejects in
// Flagger's objects. The Canary would stay Initializing, in some cases with the app already scaled
// down. provider is without its version.
func (p *Projection) Validate(provider string) []Difference {
	found := slices.Concat(p.invalidNames(), p.invalidPorts(), p.invalidMetadata())
	if cookie := p.Manifest.Analysis.SessionAffinity; cookie != nil && cookie.Name == cookie.PrimaryName {
		found = append(found, invalidSpec("Change spec.analysis.sessionAffinity.primaryCookieName", "Flagger ignores a Canary whose two cookies have one name")...)
	}
	switch provider {
	case flagger.ProviderIstio:
		found = append(found, p.invalidVirtualService()...)
	case flagger.ProviderGateway:
		found = append(found, p.invalidHTTPRoute()...)
	}
	return found
}

func (p *Projection) invalidNames() []Difference {
	const fix = "Give it a value of at most %d characters first, or migrate to a Rollout"
	maxLength := validation.DNS1035LabelMaxLength - len(flagger.PrimarySuffix)
	var found []Difference
	if name := p.Canary.Service("").Name; len(name) > maxLength {
		found = difference(Outage, "invalid-name", fmt.Sprintf("Put the app behind a Service whose name has at most %d characters, or migrate to a Rollout", maxLength), nil,
			"Flagger would need a Service %s, and a Service's name has at most 63 characters", name+flagger.PrimarySuffix)
	}
	if value := p.Selector()[p.Label]; len(value) > validation.LabelValueMaxLength {
		found = append(found, difference(Outage, "invalid-name", fmt.Sprintf(fix, maxLength), nil,
			"Flagger would append %s to the pods' label %s, and a label's value has at most 63 characters", flagger.PrimarySuffix, p.Label)...)
	}
	return found
}

func (p *Projection) invalidPorts() []Difference {
	ports := p.Ports()
	for i, port := range ports {
		if problems := validation.IsDNS1123Label(port.Name); len(problems) > 0 {
			return invalidSpec("Give that port another name", "%q is not a valid name for a Service's port: %s", port.Name, problems[0])
		}
		if at := slices.IndexFunc(ports[:i], func(other corev1.ServicePort) bool { return other.Name == port.Name || other.Port == port.Port }); at >= 0 {
			return difference(Outage, "invalid-spec", "Remove spec.service.portDiscovery, or give those ports other names and numbers",
				[]string{"+ " + describePort(ports[at]), "+ " + describePort(port)},
				"the API server would refuse Flagger's Services, in which two ports have one name or number")
		}
	}
	return nil
}

func (p *Projection) invalidMetadata() []Difference {
	spec := p.Manifest.Service
	parts := map[string]*flagger.Metadata{"apex": spec.Apex, "primary": spec.Primary, "canary": spec.Canary}
	var found []Difference
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		if metadata, path := parts[name], field.NewPath("spec", "service", name); metadata != nil {
			problems := slices.Concat(
				metavalidation.ValidateLabels(metadata.Labels, path.Child("labels")),
				apivalidation.ValidateAnnotations(metadata.Annotations, path.Child("annotations")),
			)
			if len(problems) > 0 {
				found = append(found, invalidSpec("Correct it", "the API server would refuse %s", problems[0])...)
			}
		}
	}
	return found
}

func (p *Projection) invalidVirtualService() []Difference {
	spec := p.Manifest.Service
	if spec.Delegation && len(spec.Hosts)+len(spec.Gateways) > 0 {
		return invalidSpec("Remove spec.service.hosts and spec.service.gateways", "Flagger refuses hosts and gateways on a delegate VirtualService")
	}
	for _, route := range p.virtualService().HTTP {
		for _, text := range []string{route.Timeout, ptr.Deref(route.Retries, retries{}).PerTryTimeout, ptr.Deref(route.CORS, corsPolicy{}).MaxAge} {
			if duration, _ := time.ParseDuration(text); text != "" && duration < time.Millisecond {
				return invalidSpec("Write it in h, m, s or ms, as at least 1ms", "Istio would refuse the duration %s in Flagger's VirtualService", text)
			}
		}
	}
	return nil
}

// These are what an HTTPRoute admits as a timeout, and refuses in a path that is no regex.
var (
	gatewayDuration = regexp.MustCompile(`^([0-9]{1,5}(h|m|s|ms)){1,4}$`)
	invalidPath     = regexp.MustCompile(`^[^/]|//|/\.\.?(/|$)|%2[fF]|[^-A-Za-z0-9/._~!$&'()*+,;=:@%]`)
)

func (p *Projection) invalidHTTPRoute() []Difference {
	spec := p.Manifest.Service
	if len(spec.GatewayRefs) == 0 {
		return invalidSpec("Set spec.service.gatewayRefs to the app's Gateway", "Flagger would scale the app down and then fail, since an HTTPRoute needs gatewayRefs")
	}
	if slices.ContainsFunc(spec.Match, requestMatch.isIstioOnly) {
		return invalidSpec("In spec.service.match, test a method by exact, and headers and query parameters by exact or regex",
			"Flagger would scale the app down and then fail on a match that an HTTPRoute cannot express")
	}
	for _, rule := range p.httpRoute().Rules {
		matches := canonicalHTTPMatches(rule.Matches)
		if at := slices.IndexFunc(matches, func(m httpMatch) bool { return m.Path.Type != matchRegex && invalidPath.MatchString(m.Path.Value) }); at >= 0 {
			return invalidSpec("Write it as a plain path that starts with /", "the API server would refuse the path %s in Flagger's HTTPRoute", matches[at].Path.Value)
		}
		if rule.replacesPrefix() && (len(matches) != 1 || matches[0].Path.Type != matchPrefix) {
			return invalidSpec("Leave one match, by prefix, in spec.service.match, and at most one in spec.analysis.match",
				"the API server would refuse Flagger's HTTPRoute, since %s needs exactly one match, by prefix", replacePrefix)
		}
		for _, timeout := range []string{rule.Timeouts.Request, rule.Timeouts.BackendRequest} {
			if timeout != "" && !gatewayDuration.MatchString(timeout) {
				return invalidSpec("Write it in whole units, as in 1s500ms", "the API server would refuse the timeout %s in Flagger's HTTPRoute", timeout)
			}
		}
		request, _ := time.ParseDuration(rule.Timeouts.Request)
		if backend, _ := time.ParseDuration(rule.Timeouts.BackendRequest); request > 0 && backend > request {
			return invalidSpec("Shorten spec.service.backendTimeout", "the API server would refuse Flagger's HTTPRoute, whose backendTimeout is longer than its timeout")
		}
	}
	return nil
}

func (m requestMatch) isIstioOnly() bool {
	unsupported := func(test stringMatch) bool { return test.Exact == "" && test.Regex == "" }
	return (m.Method != stringMatch{} && m.Method.Exact == "") ||
		slices.ContainsFunc(slices.Collect(maps.Values(m.Headers)), unsupported) ||
		slices.ContainsFunc(slices.Collect(maps.Values(m.QueryParams)), unsupported)
}

// CheckIngress finds what keeps Flagger from making the canary's copy of the app's Ingress,
// and a rule that would lead to no port.
func (p *Projection) CheckIngress(ingress *networkingv1.Ingress) []Difference {
	leads := false
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP == nil {
			return invalidSpec("Give that rule paths, or remove it", "Ingress %s has a rule with no paths, which crashes Flagger", ingress.Name)
		}
		for _, path := range rule.HTTP.Paths {
			backend := path.Backend.Service
			if backend == nil || backend.Name != p.Entry.Name {
				continue
			}
			leads = true
			isUsed := func(port corev1.ServicePort) bool {
				return port.Port == backend.Port.Number || (port.Name != "" && port.Name == backend.Port.Name)
			}
			if at := slices.IndexFunc(p.Entry.Spec.Ports, isUsed); at >= 0 && !slices.ContainsFunc(p.Ports(), isUsed) {
				return difference(Outage, "port-mismatch", "Give spec.service that port and its name", []string{"- " + describePort(p.Entry.Spec.Ports[at])},
					"Ingress %s leads to a port of Service %s that Flagger would not keep", ingress.Name, p.Entry.Name)
			}
		}
	}
	if leads {
		return nil
	}
	return difference(Outage, "missing-reference", "Name an Ingress with a rule that leads to it in spec.ingressRef", nil,
		"no rule of Ingress %s leads to Service %s, so Flagger would scale the app down and then fail", ingress.Name, p.Entry.Name)
}
