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

	"github.com/signalbox-console/signalbox/model"
)

// NginxPrefix starts ingress-nginx's annotations, unless it is told otherwise.
const NginxPrefix = "nginx.ingress.kubernetes.io"

var nginxDriver = driver{
	providers: []string{"nginx"},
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
		policy, err := n.policy(canary)
		if err != nil {
			return malformed(read, canary.Ref, err)
		}
		undivided, divided := &table{Meta: main.Meta}, &table{}
		if canary != nil {
			divided.Meta = canary.Meta
		}
		for _, paths := range groupBy(main.paths, func(p ingressPath) [2]ingressBackend { return [2]ingressBackend{p.backend, canary.backendFor(p)} }) {
			if other := canary.backendFor(paths[0]); other != paths[0].backend {
				policy.addRules(divided, main, paths, other)
			} else {
				undivided.add("path", main.singleBackendRule(paths))
			}
		}
		return model.Split{Rules: slices.Concat(divided.rules, undivided.rules)}
	})
}

// backendFor is the canary Ingress's backend for a path of the main one. It is the path's own
// backend if the canary Ingress is nil or lacks that path.
func (in *ingress) backendFor(main ingressPath) ingressBackend {
	if in != nil {
		if at := slices.IndexFunc(in.paths, main.sameHostAndPath); at >= 0 {
			return in.paths[at].backend
		}
	}
	return main.backend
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
}

func (n Nginx) policy(canary *ingress) (nginxPolicy, error) {
	policy := nginxPolicy{total: 100}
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
		policy.addCanaryMatch("header", header, value)
	}
	if cookie := get("-by-cookie"); cookie != "" {
		policy.addCanaryMatch("cookie", cookie, equals("always"))
	}
	return policy, cmp.Or(weightErr, totalErr)
}

func (p *nginxPolicy) addCanaryMatch(what, name string, value pattern) {
	var m match
	m.addSelective(what, name, value)
	p.selective = append(p.selective, m)
}

func (p *nginxPolicy) addRules(to *table, main *ingress, paths []ingressPath, canary ingressBackend) {
	rule := func(weight float64) model.Rule {
		stable := main.target(paths[0].backend, p.total-weight)
		// nginx picks the main backend first, and answers 503 if that has no endpoints.
		return model.Rule{
			Writers: p.writers, Targets: []model.Target{stable, main.target(canary, weight)}, Required: []model.Ref{stable.Service},
		}
	}
	if len(p.selective) > 0 {
		matched := rule(p.total)
		matched.Match, matched.Selective = anyOf(p.selective...)
		to.add("canary", matched)
	}
	weighted := rule(p.weight)
	weighted.Match, _ = describe(paths)
	to.add("canary", weighted)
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
