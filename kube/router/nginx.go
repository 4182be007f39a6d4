package router

import (
	"cmp"
	"fmt"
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
		for _, fork := range nginxForks(main, canary) {
			if fork.canary == fork.main {
				rule := model.Rule{Targets: []model.Target{main.target(fork.main, 100)}}
				rule.Match, _ = describe(fork.paths)
				plain.add("path", rule)
			} else {
				policy.addRules(divided, main, fork)
			}
		}
		return model.Split{Rules: slices.Concat(divided.rules, plain.rules)}
	})
}

// nginxFork is the paths that are divided between the same two backends. These
// are equal for paths that are not divided.
type nginxFork struct {
	main, canary ingressBackend
	paths        []ingressPath
}

func nginxForks(main, canary *ingress) []nginxFork {
	var forks []nginxFork
	for _, path := range main.paths {
		other := path.backend
		if canary != nil {
			if at := slices.IndexFunc(canary.paths, path.samePlace); at >= 0 {
				other = canary.paths[at].backend
			}
		}
		at := slices.IndexFunc(forks, func(fork nginxFork) bool { return fork.main == path.backend && fork.canary == other })
		if at < 0 {
			at, forks = len(forks), append(forks, nginxFork{main: path.backend, canary: other})
		}
		forks[at].paths = append(forks[at].paths, path)
	}
	return forks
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
	prefix := cmp.Or(n.Prefix, NginxPrefix) + "/canary"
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

func (p *nginxPolicy) addRules(to *table, main *ingress, fork nginxFork) {
	rule := func(weight float64) model.Rule {
		stable := main.target(fork.main, p.total-weight)
		// nginx picks the main backend first, and answers 503 if that has no endpoints.
		return model.Rule{
			Writers: p.writers, Targets: []model.Target{stable, main.target(fork.canary, weight)}, Vital: []model.Ref{stable.Service},
		}
	}
	if len(p.chosen) > 0 {
		chosen := rule(p.total)
		chosen.Match, chosen.Selective = anyOf(p.chosen...)
		to.add("canary", chosen)
	}
	weighted := rule(p.weight)
	weighted.Match, _ = describe(fork.paths)
	to.add("canary", weighted)
}
