package router

import (
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/model"
)

// anyHost stands in an address for a wildcard, a pattern or no host at all.
const anyHost = "*"

// entryObject is an object in which requests begin.
type entryObject interface {
	model.Object
	// entryRules lists its rules as the proxy would load them, each followed to its Services.
	// It may leave out those that are not wanted, which saves following them.
	entryRules(read model.Reader, wanted filter) []model.Rule
}

// filter sees a rule as it was decoded, before the hosts and paths of its entries are added to its When.
type filter func(*model.Rule) bool

func everyRule(*model.Rule) bool { return true }

// proxy is the kinds of entryObject that one proxy reads. It implements [model.Proxy].
type proxy []model.Kind

// Proxies lists those whose rules a request can be traced through.
func Proxies() []model.Proxy {
	return []model.Proxy{
		proxy{KindIngressRoute, KindLegacyIngressRoute}, proxy{KindHTTPRoute}, proxy{KindVirtualService}, proxy{KindIngress},
	}
}

// RulesFor implements [model.Proxy].
func (p proxy) RulesFor(read model.Reader, namespace string, request model.Request) (rules []model.Rule) {
	for _, object := range p.find(read.BestEffort(), namespace, model.Tag{}) {
		if mayServe(object, request.Host) {
			rules = append(rules, object.entryRules(read, everyRule)...)
		}
	}
	return rules
}

func mayServe(object entryObject, host string) bool {
	return slices.ContainsFunc(object.Tags(), func(tag model.Tag) bool {
		served, _, _ := strings.Cut(tag.Value, "/")
		return tag.By == model.ByAddress && (served == host || served == anyHost)
	})
}

// RulesTo implements [model.Proxy].
func (p proxy) RulesTo(read model.Reader, services []model.Ref) (rules []model.Rule) {
	if len(services) == 0 {
		return nil
	}
	tags := make([]model.Tag, len(services))
	for i, service := range services {
		tags[i] = model.LeadsTo(service)
	}
	for _, object := range p.find(read, read.AllIfWatched(services[0].Namespace), tags...) {
		for _, rule := range object.entryRules(read, everyRule) {
			if leadsTo(rule, services...) {
				rule.Shadowed = p.shadowOf(read, rule)
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

func leadsTo(rule model.Rule, services ...model.Ref) bool {
	return slices.ContainsFunc(rule.Targets, func(t model.Target) bool { return slices.Contains(services, t.Service) })
}

// find lists the objects that have any of some tags, each once.
func (p proxy) find(read model.Reader, namespace string, tags ...model.Tag) (found []entryObject) {
	for _, kind := range p {
		for _, tag := range tags {
			objects, _ := model.List[entryObject](read, model.Ref{Namespace: namespace}.QueryInNamespace(kind, tag))
			found = append(found, objects...)
		}
	}
	slices.SortFunc(found, func(a, b entryObject) int { return a.Metadata().Compare(b.Metadata().Ref) })
	return slices.Compact(found)
}

// shadowOf names a rule that takes all of another's requests, or is "".
func (p proxy) shadowOf(read model.Reader, rule model.Rule) string {
	if rule.Shadowed != "" || len(rule.When) == 0 {
		return rule.Shadowed
	}
	// A rule that covers every match covers the first, so that one's address is enough to find it.
	address := addressesOf(rule.When[0])[0]
	host, _, _ := strings.Cut(address, "/")
	var tags []model.Tag
	for end := range len(address) + 1 {
		if end == len(address) || address[end] == '/' {
			tags = append(tags, model.Serves(address[:end]), model.Serves(anyHost+address[len(host):end]))
		}
	}
	read = read.Optional()
	for _, object := range p.find(read, read.AllIfWatched(rule.Object.Namespace), tags...) {
		for _, other := range object.entryRules(read, func(other *model.Rule) bool { return other.When.Covers(rule.When) }) {
			served := other.NoEntry.Cause == "" && other.Rejected == ""
			if served && other.When.Shadows(rule.When) && (!other.FallsThrough || other.WhyDropped(read) == "") {
				return other.String() + " takes all its requests"
			}
		}
	}
	return ""
}

// addressesOf lists a match's hosts, each with the path that all its requests start with.
func addressesOf(match model.Match) (addresses []string) {
	hosts, path := []string{anyHost}, ""
	for _, t := range match.Tests {
		switch {
		case t.Not, t.Operator == model.MatchesRegex, len(t.Values) == 0:
		case t.On == model.OnHost:
			hosts = t.Values
		case t.On == model.OnPath && len(t.Values) == 1 && strings.HasPrefix(t.Values[0], "/"):
			path = strings.TrimSuffix(t.Values[0], "/")
		}
	}
	for _, host := range hosts {
		if strings.ContainsAny(host, "*/") {
			host = anyHost
		}
		addresses = append(addresses, strings.ToLower(host)+path)
	}
	return addresses
}

// tagsOf indexes an object by the addresses that its rules serve, and by what they lead to.
func tagsOf(rules []model.Rule) (tags []model.Tag) {
	seen := map[model.Tag]bool{}
	add := func(tag model.Tag) {
		if !seen[tag] {
			seen[tag], tags = true, append(tags, tag)
		}
	}
	for _, rule := range rules {
		for _, match := range rule.When {
			for _, address := range addressesOf(match) {
				add(model.Serves(address))
			}
		}
		for _, target := range rule.Targets {
			add(model.LeadsTo(target.Service))
		}
		for _, through := range rule.Through {
			add(model.LeadsTo(through))
		}
	}
	return tags
}
