package router

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

// NginxPrefix starts ingress-nginx's annotations, unless it is told otherwise.
const NginxPrefix = "nginx.ingress.kubernetes.io"

// nginxCanaries finds the canary Ingresses. No host has a space.
var nginxCanaries = model.Serves("nginx canary")

var nginxDriver = driver{
	providers: []string{"nginx"},
	meter:     nginxMeter,
	forCanary: func(c Canary) model.Router { return Nginx{c.Namespace, c.Ingress, c.CanaryIngress, c.IngressPrefix} },
	resources: ingressResources,
	// The writer edits the canary Ingress, whose weight is in an annotation and not in a list.
	writer: &writer{kinds: []model.Kind{KindIngress}, targets: nginxTargets, zeroWeight: zeroNginxWeight, dropCanary: dropNginxCanary},
}

// Nginx routes by two Ingresses: the canary one takes a part of the traffic of
// each path that it shares with the main one. Prefix may be empty for [NginxPrefix].
type Nginx struct{ Namespace, Ingress, CanaryIngress, Prefix string }

// Split implements [model.Router].
func (n Nginx) Split(read model.Reader) model.Split {
	return splitBy(read, []model.Ref{ingressRef(n.Namespace, n.Ingress)}, func(main *ingress) model.Split {
		canary, known := model.Get[*ingress](read, ingressRef(n.Namespace, n.CanaryIngress))
		if !known {
			return model.Split{Partial: true}
		}
		split := n.split(read, main, canary)
		split.Proxy = proxy{KindIngress}
		return split
	})
}

// split accepts a nil canary.
func (n Nginx) split(read model.Reader, main, canary *ingress) model.Split {
	policy, err := n.policy(canary)
	if err != nil {
		return malformed(read, canary.Ref, err)
	}
	undivided, divided := &table{Meta: main.Meta}, &table{}
	if canary != nil {
		divided.Meta = canary.Meta
	}
	for _, paths := range main.byBackend() {
		rule := main.ruleFor(paths)
		stable := nginxTarget(read, main, paths[0].backend)
		if other, divides := canary.backendFor(paths); divides {
			if n.Ingress != "" {
				main.addSharedPaths(read, &rule, paths[0].backend)
			}
			alternative := nginxTarget(read, main, other)
			alternative.SkipIfEmpty, alternative.Ignored = true, canary.whyNoCanary(read, other)
			policy.addRules(divided, rule, stable, alternative)
		} else {
			rule.Targets = []model.Target{stable}
			undivided.add("path", rule)
		}
	}
	return model.Split{Rules: slices.Concat(divided.rules, undivided.rules)}
}

// nginxTarget also takes a port to be the one whose targetPort it is.
func nginxTarget(read model.Reader, in *ingress, backend ingressBackend) model.Target {
	target := in.target(backend, 100)
	if service, _ := model.Get[*model.Service](read.Optional(), target.Service); service != nil {
		_, exists := service.Port(backend.port)
		if at := slices.IndexFunc(service.Ports, func(p model.ServicePort) bool { return p.Target == backend.port }); !exists && at >= 0 {
			target.Port = strconv.Itoa(service.Ports[at].Port)
		}
	}
	return target
}

// backendFor is the canary Ingress's backend for paths of the main one that share theirs. One
// path in common is enough, since ingress-nginx hangs a canary on a Service and port. in may be nil.
func (in *ingress) backendFor(main []ingressPath) (backend ingressBackend, divides bool) {
	if in == nil {
		return backend, false
	}
	for _, p := range in.paths {
		if p.backend != main[0].backend && slices.ContainsFunc(main, p.sameHostAndPath) {
			return p.backend, true
		}
	}
	return backend, false
}

// addSharedPaths gives a rule the paths of other Ingresses to the same backend, which are divided too.
func (in *ingress) addSharedPaths(read model.Reader, rule *model.Rule, backend ingressBackend) {
	for _, other := range in.sharing(read, model.LeadsTo(service(in.Namespace, backend.name))) {
		paths := slices.DeleteFunc(slices.Clone(other.paths), func(p ingressPath) bool { return p.backend != backend })
		if len(paths) > 0 && !other.isNginxCanary() {
			rule.Entries = append(rule.Entries, other.ruleFor(paths).Entries...)
		}
	}
}

// whyNoCanary finds an older plain Ingress to a canary Ingress's backend. The first to name a backend
// decides whether it is a canary.
func (in *ingress) whyNoCanary(read model.Reader, backend ingressBackend) model.Fault {
	for _, other := range in.sharing(read, model.LeadsTo(service(in.Namespace, backend.name))) {
		first := !other.isNginxCanary() && !other.Created.After(in.Created)
		if first && slices.ContainsFunc(other.paths, func(p ingressPath) bool { return p.backend == backend }) {
			return model.Fault{
				Cause:  fmt.Sprintf("%s also leads to %s, so ingress-nginx ignores its canary annotations", other.Ref, backend.name),
				Remedy: fmt.Sprintf("Give %s a Service of its own", other.Ref),
			}
		}
	}
	return model.Fault{}
}

func (in *ingress) isNginxCanary() bool {
	enabled, _ := strconv.ParseBool(in.annotations[Nginx{}.canaryKey(in)].value)
	return enabled
}

// nginxCanary finds the canary Ingress that divides one of its backends, or nil.
func (in *ingress) nginxCanary(read model.Reader) *ingress {
	for _, other := range in.sharing(read, nginxCanaries) {
		for _, main := range other.sharing(read, other.addressTags()...) {
			for _, paths := range main.byBackend() {
				backend, divides := other.backendFor(paths)
				if !divides || main.isNginxCanary() || !slices.ContainsFunc(in.paths, func(p ingressPath) bool { return p.backend == paths[0].backend }) {
					continue
				}
				// The canary may be written for another Ingress's path to the same backend.
				canary := *other
				canary.paths = slices.DeleteFunc(slices.Clone(in.paths), func(p ingressPath) bool { return p.backend != paths[0].backend })
				for i := range canary.paths {
					canary.paths[i].backend = backend
				}
				return &canary
			}
		}
	}
	return nil
}

func (in *ingress) addressTags() []model.Tag {
	return slices.DeleteFunc(in.Tags(), func(tag model.Tag) bool { return tag.By != model.ByAddress || tag == nginxCanaries })
}

// canaryKey is the annotation that marks a canary. An unknown prefix is taken from the Ingress.
func (n Nginx) canaryKey(canary *ingress) string {
	const name = "/canary"
	key := cmp.Or(n.Prefix, NginxPrefix) + name
	if _, marked := canary.annotations[key]; marked || n.Prefix != "" {
		return key
	}
	for _, other := range slices.Sorted(maps.Keys(canary.annotations)) {
		if strings.HasSuffix(other, name) {
			return other
		}
	}
	return key
}

// nginxPolicy is what a canary Ingress asks for.
type nginxPolicy struct {
	weight, total float64
	writers       model.Writers
	// selective describes the users who go to the canary whatever the weight.
	selective []match
	// always and never are the tests of the users who go to the canary, and to the main backend, whatever the weight.
	always, never model.Condition
	// withOptOut asks for a rule for the latter, which only a trace needs.
	withOptOut bool
}

func (n Nginx) policy(canary *ingress) (nginxPolicy, error) {
	policy := nginxPolicy{total: 100, withOptOut: n.Ingress == ""}
	if canary == nil {
		return policy, nil
	}
	prefix := n.canaryKey(canary)
	get := func(suffix string) string { return canary.annotations[prefix+suffix].value }
	number := func(suffix string) (float64, error) {
		parsed, err := strconv.ParseUint(cmp.Or(strings.TrimSpace(get(suffix)), "0"), 10, 32)
		if err != nil {
			return 0, fmt.Errorf("annotation %s is not a whole number", prefix+suffix)
		}
		return float64(parsed), nil
	}
	policy.writers = canary.annotations[prefix+"-weight"].writers
	if enabled, _ := strconv.ParseBool(get("")); !enabled {
		return policy, nil
	}
	weight, weightErr := number("-weight")
	total, totalErr := number("-weight-total")
	// ingress-nginx ignores a total under 100.
	policy.total = max(total, 100)
	policy.weight = min(weight, policy.total)

	if header := get("-by-header"); header != "" {
		value := equals(cmp.Or(get("-by-header-value"), "always"))
		if get("-by-header-value") == "" && get("-by-header-pattern") != "" {
			value = matchesRegex(get("-by-header-pattern"))
		}
		policy.addCanaryMatch(model.OnHeader, header, value)
	}
	if cookie := get("-by-cookie"); cookie != "" {
		policy.addCanaryMatch(model.OnCookie, cookie, equals("always"))
	}
	return policy, cmp.Or(weightErr, totalErr)
}

// addCanaryMatch is called for the header before the cookie, which is the order in which they count.
func (p *nginxPolicy) addCanaryMatch(on model.Subject, name string, value pattern) {
	var m match
	m.addSelective(string(on), name, value)
	p.selective = append(p.selective, m)
	asks := func(operator model.Operator, value string) model.Match {
		return model.Match{Tests: []model.Test{namedTest(on, name, operator, value)}, Rank: model.Rank{4: 3 - len(p.selective)}}
	}
	switch value {
	case matchesRegex(value.text):
		p.always = append(p.always, asks(model.MatchesRegex, value.text))
	case equals("always"):
		p.never = append(p.never, asks(model.Equals, "never"))
		fallthrough
	default:
		p.always = append(p.always, asks(model.Equals, value.text))
	}
}

func (p *nginxPolicy) addRules(to *table, base model.Rule, stable, canary model.Target) {
	// nginx picks the main backend first, and answers 503 if that has no endpoints.
	base.Writers, base.Required, base.EmptyAlwaysFails = p.writers, []model.Ref{stable.Service}, true
	withWeight := func(weight float64) model.Rule {
		rule := base
		stable.Weight, canary.Weight = p.total-weight, weight
		rule.Targets = []model.Target{stable, canary}
		return rule
	}
	if len(p.selective) > 0 {
		matched := withWeight(p.total)
		matched.Match, matched.Selective = anyOf(p.selective...)
		matched.When = both(base.When, p.always)
		to.add("canary", matched)
	}
	to.add("canary", withWeight(p.weight))
	if p.withOptOut && len(p.never) > 0 {
		optOut := withWeight(0)
		optOut.When = both(base.When, p.never)
		optOut.Match, optOut.Selective = describeCondition(p.never)
		to.add("never", optOut)
	}
}

func nginxTargets(object *unstructured.Unstructured) (targets []model.Target, err error) {
	spec, err := specOf[networkingv1.IngressSpec](object)
	for _, path := range ingressPaths(spec) {
		if to := path.backend; to.kind == "" && to.name != "" {
			targets = append(targets, model.Target{Service: service(object.GetNamespace(), to.name), Port: to.port, Weight: 1})
		}
	}
	return targets, err
}

func dropNginxCanary(object *unstructured.Unstructured, _ string) {
	annotations := object.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.Contains(key, "/canary-by-") })
	object.SetAnnotations(annotations)
	zeroNginxWeight(object)
}

func zeroNginxWeight(object *unstructured.Unstructured) {
	annotations := object.GetAnnotations()
	for key := range annotations {
		if strings.HasSuffix(key, "/canary-weight") {
			annotations[key] = "0"
		}
	}
	object.SetAnnotations(annotations)
}

// nginxMeter goes by the main backend's Service, under which ingress-nginx counts both sides.
func nginxMeter(route model.Route, b model.Backend) prometheus.Meter {
	main, canary := route.Backends[0], ""
	if b.Name != main.Name {
		canary = exactly(b.Object.Namespace, "-", b.Object.Name, "-") + prometheus.AnyOf(b.Ports()...)
	}
	return meterOf(prometheus.Family{
		Counter: "nginx_ingress_controller_requests", Histogram: "nginx_ingress_controller_request_duration_seconds", Status: "status",
		Labels: []string{"namespace", "service", "canary"}, AtSplit: true,
	}, exactly(main.Object.Namespace), exactly(main.Object.Name), canary)
}
