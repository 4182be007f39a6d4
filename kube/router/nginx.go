package router

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/signalbox-console/signalbox/model"
)

// NginxPrefix starts ingress-nginx's annotations, unless it is told otherwise.
const NginxPrefix = "nginx.ingress.kubernetes.io"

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
		plain, divided := &table{Meta: main.Meta}, &table{}
		if canary != nil {
			divided.Meta = canary.Meta
		}
		for _, paths := range groupBy(main.paths, func(p ingressPath) [2]ingressBackend { return [2]ingressBackend{p.backend, canary.beside(p)} }) {
			if other := canary.beside(paths[0]); other != paths[0].backend {
				policy.addRules(divided, main, paths, other)
			} else {
				plain.add("path", main.plainRule(paths))
			}
		}
		return model.Split{Rules: slices.Concat(divided.rules, plain.rules)}
	})
}

// beside is the canary's backend for a path of the main Ingress, or that path's
// own if it has none. in may be nil.
func (in *ingress) beside(main ingressPath) ingressBackend {
	if in != nil {
		if at := slices.IndexFunc(in.paths, main.samePlace); at >= 0 {
			return in.paths[at].backend
		}
	}
	return main.backend
}

// canaryKey is the annotation that marks a canary. If the prefix is not known,
// the Ingress itself shows it.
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
	// chosen describes the users who go to the canary whatever the weight.
	chosen []match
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
			value = resembles(get("-by-header-pattern"))
		}
		policy.choose("header", header, value)
	}
	if cookie := get("-by-cookie"); cookie != "" {
		policy.choose("cookie", cookie, equals("always"))
	}
	return policy, cmp.Or(weightErr, totalErr)
}

func (p *nginxPolicy) choose(what, name string, value pattern) {
	var chosen match
	chosen.users(what, name, value)
	p.chosen = append(p.chosen, chosen)
}

func (p *nginxPolicy) addRules(to *table, main *ingress, paths []ingressPath, canary ingressBackend) {
	rule := func(weight float64) model.Rule {
		stable := main.target(paths[0].backend, p.total-weight)
		// nginx picks the main backend first, and answers 503 if that has no endpoints.
		return model.Rule{
			Writers: p.writers, Targets: []model.Target{stable, main.target(canary, weight)}, Required: []model.Ref{stable.Service},
		}
	}
	if len(p.chosen) > 0 {
		chosen := rule(p.total)
		chosen.Match, chosen.Selective = anyOf(p.chosen...)
		to.add("canary", chosen)
	}
	weighted := rule(p.weight)
	weighted.Match, _ = describe(paths)
	to.add("canary", weighted)
}
