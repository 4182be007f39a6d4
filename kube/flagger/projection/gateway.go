package projection

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
)

// defaultCORSMaxAge is the API server's, in seconds.
const defaultCORSMaxAge = 5

// httpRoute is the one that Flagger writes, with the app's Service in place of its two backends.
func (p *Projection) httpRoute() httpRoute {
	spec := p.Manifest.Service
	rule := httpRule{
		Matches: httpMatches(spec.Match), Filters: p.httpFilters(),
		BackendRefs: []httpBackend{{objectRef: objectRef{Name: p.Entry.Name, Port: spec.Port}}},
	}
	if len(rule.Matches) == 0 {
		rule.Matches = []httpMatch{{}}
	}
	if !p.usesGatewayV1beta1() {
		rule.Timeouts.Request = spec.Timeout
		if !p.olderThan(backendTimeoutSince) {
			rule.Timeouts.BackendRequest = spec.BackendTimeout
		}
	}
	// An A/B test's headers replace a match's own, and so may let more requests in.
	test := rule
	test.Matches = nil
	for _, wanted := range httpMatches(p.Manifest.Analysis.Match) {
		for _, match := range rule.Matches {
			if len(wanted.Headers) > 0 {
				match.Headers = wanted.Headers
			}
			if len(wanted.QueryParams) > 0 {
				match.QueryParams = wanted.QueryParams
			}
			test.Matches = append(test.Matches, match)
		}
	}
	next := httpRoute{ParentRefs: spec.GatewayRefs, Hostnames: spec.Hosts, Rules: []httpRule{rule}}
	if len(test.Matches) > 0 {
		next.Rules = []httpRule{test, rule}
	}
	return next
}

// usesGatewayV1beta1 reports whether Flagger uses its older router, which writes no timeouts and no CORS filter.
func (p *Projection) usesGatewayV1beta1() bool {
	return strings.HasSuffix(p.Canary.Provider(p.controller), ":v1beta1")
}

// httpMatches leaves out, as Flagger does, the conditions that only Istio has.
func httpMatches(requested []requestMatch) []httpMatch {
	var matches []httpMatch
	for _, wanted := range requested {
		match := httpMatch{Method: wanted.Method.Exact, Headers: valueMatches(wanted.Headers), QueryParams: valueMatches(wanted.QueryParams)}
		switch uri := wanted.URI; {
		case uri.Regex != "":
			match.Path = valueMatch{Type: matchRegex, Value: uri.Regex}
		case uri.Exact != "":
			match.Path = valueMatch{Type: matchExact, Value: uri.Exact}
		case uri.Prefix != "":
			match.Path = valueMatch{Type: matchPrefix, Value: uri.Prefix}
		}
		if len(leavesOf(match)) > 0 {
			matches = append(matches, match)
		}
	}
	return matches
}

func valueMatches(tests map[string]stringMatch) []valueMatch {
	var matches []valueMatch
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		match := valueMatch{Type: matchExact, Name: name, Value: tests[name].Exact}
		if match.Value == "" {
			match.Type, match.Value = matchRegex, tests[name].Regex
		}
		matches = append(matches, match)
	}
	return matches
}

func (p *Projection) httpFilters() []httpFilter {
	if p.olderThan(gatewayFiltersSince) {
		return nil
	}
	spec := p.Manifest.Service
	var filters []httpFilter
	changes := ptr.Deref(spec.Headers, headers{})
	if changes.Request != nil {
		filters = append(filters, httpFilter{Type: "RequestHeaderModifier", RequestHeaders: changes.Request.modifier()})
	}
	if changes.Response != nil {
		filters = append(filters, httpFilter{Type: "ResponseHeaderModifier", ResponseHeaders: changes.Response.modifier()})
	}
	if requested := spec.Rewrite; requested != nil {
		written := &urlRewrite{Hostname: requested.Authority}
		switch {
		case requested.URI == "":
		case requested.Type == replacePrefix:
			written.Path = pathRewrite{Type: replacePrefix, Prefix: requested.URI}
		default:
			written.Path = pathRewrite{Type: replaceFullPath, FullPath: requested.URI}
		}
		filters = append(filters, httpFilter{Type: "URLRewrite", Rewrite: written})
	}
	for _, mirror := range spec.Mirror {
		filters = append(filters, httpFilter{Type: "RequestMirror", Mirror: &mirror})
	}
	if cors := spec.CORS; cors != nil && !p.usesGatewayV1beta1() && !p.olderThan(gatewayCORSSince) {
		// Flagger ignores allowOrigins, and a maxAge that is no duration.
		maxAge, _ := time.ParseDuration(cors.MaxAge)
		filters = append(filters, httpFilter{Type: "CORS", CORS: &corsFilter{
			AllowOrigins: cors.AllowOrigin, AllowMethods: cors.AllowMethods, AllowHeaders: cors.AllowHeaders, ExposeHeaders: cors.ExposeHeaders,
			AllowCredentials: cors.AllowCredentials, MaxAge: int(maxAge.Seconds()),
		}})
	}
	return filters
}

func (c *headerChanges) modifier() *headerModifier {
	list := func(values map[string]string) (listed []header) {
		for name, value := range values {
			listed = append(listed, header{name, value})
		}
		return listed
	}
	return &headerModifier{Set: list(c.Set), Add: list(c.Add), Remove: c.Remove}
}

func (m *headerModifier) changes() *headerChanges {
	byName := func(listed []header) map[string]string {
		values := map[string]string{}
		for _, h := range listed {
			values[h.Name] = h.Value
		}
		return values
	}
	return &headerChanges{Set: byName(m.Set), Add: byName(m.Add), Remove: m.Remove}
}

func (p *Projection) compareHTTPRoute(object *unstructured.Unstructured) (routeChange, error) {
	live, dropped, err := decode.StrictSpec[httpRoute](object)
	if err != nil {
		return routeChange{}, err
	}
	var change routeChange
	for _, rule := range live.Rules {
		for i, backend := range rule.BackendRefs {
			if ref := p.withoutDefaults(backend.objectRef, "", "Service"); ref != (objectRef{Name: p.Entry.Name, Port: ref.Port}) {
				change.others = append(change.others, strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "/"))
			}
			rule.BackendRefs[i].Port = change.notePortChange(backend.Port, p.Manifest.Service.Port)
		}
	}
	change.diff = diff(p.canonicalHTTPRoute(live), p.canonicalHTTPRoute(p.httpRoute()), dropped)
	return change, nil
}

func (p *Projection) withoutDefaults(ref objectRef, group, kind string) objectRef {
	if ptr.Deref(ref.Group, group) == group {
		ref.Group = nil
	}
	if ref.Kind == kind {
		ref.Kind = ""
	}
	if ref.Namespace == p.Canary.Namespace {
		ref.Namespace = ""
	}
	return ref
}

// canonicalHTTPRoute normalises a route, so that two which behave the same are equal. It joins
// adjacent rules that differ only in what they match.
func (p *Projection) canonicalHTTPRoute(route httpRoute) httpRoute {
	canonical := httpRoute{Hostnames: route.Hostnames}
	for _, parent := range route.ParentRefs {
		parent.objectRef = p.withoutDefaults(parent.objectRef, "gateway.networking.k8s.io", "Gateway")
		canonical.ParentRefs = append(canonical.ParentRefs, parent)
	}
	sortByLeaves(canonical.ParentRefs)
	for _, rule := range route.Rules {
		matches := canonicalHTTPMatches(rule.Matches)
		action := httpRule{Filters: p.canonicalFilters(rule.Filters), Timeouts: rule.Timeouts}
		for _, backend := range rule.BackendRefs {
			if ptr.Deref(backend.Weight, 1) > 0 {
				action.BackendRefs = slices.Compact(append(action.BackendRefs, httpBackend{objectRef: objectRef{Name: backend.Name, Port: backend.Port}}))
			}
		}
		if last := len(canonical.Rules) - 1; last >= 0 {
			action.Matches = canonical.Rules[last].Matches
			if equivalent(action, canonical.Rules[last]) {
				canonical.Rules[last].Matches = append(canonical.Rules[last].Matches, matches...)
				continue
			}
		}
		action.Matches = matches
		canonical.Rules = append(canonical.Rules, action)
	}
	for i, rule := range canonical.Rules {
		canonical.Rules[i].Matches = dropCovered(rule.Matches, func(wide, narrow httpMatch) bool {
			anyPath := wide.Path == valueMatch{Type: matchPrefix, Value: "/"} && !rule.replacesPrefix()
			return (anyPath || wide.Path == narrow.Path) && (wide.Method == "" || wide.Method == narrow.Method) &&
				sets.New(narrow.Headers...).HasAll(wide.Headers...) && sets.New(narrow.QueryParams...).HasAll(wide.QueryParams...)
		})
	}
	return canonical
}

func (r httpRule) replacesPrefix() bool {
	return slices.ContainsFunc(r.Filters, func(f httpFilter) bool { return f.Rewrite != nil && f.Rewrite.Path.Type == replacePrefix })
}

func canonicalHTTPMatches(matches []httpMatch) []httpMatch {
	if len(matches) == 0 {
		matches = []httpMatch{{}}
	}
	sorted := func(tests []valueMatch, name func(string) string) (canonical []valueMatch) {
		for _, test := range tests {
			canonical = append(canonical, valueMatch{Type: cmp.Or(test.Type, matchExact), Name: name(test.Name), Value: test.Value})
		}
		sortByLeaves(canonical)
		return canonical
	}
	canonical := make([]httpMatch, len(matches))
	for i, match := range matches {
		canonical[i] = httpMatch{
			Path: valueMatch{Type: cmp.Or(match.Path.Type, matchPrefix), Value: cmp.Or(match.Path.Value, "/")}, Method: match.Method,
			Headers: sorted(match.Headers, strings.ToLower), QueryParams: sorted(match.QueryParams, strings.Clone),
		}
	}
	return canonical
}

func (p *Projection) canonicalFilters(filters []httpFilter) []httpFilter {
	var canonical []httpFilter
	for _, filter := range filters {
		filter.RequestHeaders, filter.ResponseHeaders = filter.RequestHeaders.canonical(), filter.ResponseHeaders.canonical()
		if filter.Mirror != nil {
			filter.Mirror = &requestMirror{p.withoutDefaults(filter.Mirror.BackendRef, "", "Service")}
		}
		if filter.CORS != nil {
			cors := *filter.CORS
			cors.MaxAge, filter.CORS = cmp.Or(cors.MaxAge, defaultCORSMaxAge), &cors
		}
		canonical = append(canonical, filter)
	}
	sortByLeaves(canonical)
	return canonical
}

// canonical is nil for nil.
func (m *headerModifier) canonical() *headerModifier {
	if m == nil {
		return nil
	}
	sorted := func(listed []header) (canonical []header) {
		for _, h := range listed {
			canonical = append(canonical, header{strings.ToLower(h.Name), h.Value})
		}
		sortByLeaves(canonical)
		return canonical
	}
	return &headerModifier{Set: sorted(m.Set), Add: sorted(m.Add), Remove: m.Remove}
}

func (p *Projection) importHTTPRoute(object *unstructured.Unstructured) (routeSpec, error) {
	live, _, err := decode.StrictSpec[httpRoute](object)
	if err != nil {
		return routeSpec{}, err
	}
	route := p.canonicalHTTPRoute(live)
	spec := routeSpec{Hosts: route.Hostnames, GatewayRefs: route.ParentRefs}
	if len(route.Rules) == 0 {
		return spec, nil
	}
	rule := route.Rules[0]
	spec.Timeout, spec.BackendTimeout = rule.Timeouts.Request, rule.Timeouts.BackendRequest
	if !equivalent(rule.Matches, canonicalHTTPMatches(nil)) {
		for _, match := range rule.Matches {
			spec.Match = append(spec.Match, requestMatch{
				URI: match.Path.stringMatch(), Method: stringMatch{Exact: match.Method}, Headers: stringMatchesByName(match.Headers), QueryParams: stringMatchesByName(match.QueryParams),
			})
		}
	}
	for _, filter := range rule.Filters {
		spec.importFilter(filter)
	}
	return spec, nil
}

func (s *routeSpec) importFilter(filter httpFilter) {
	if s.Headers == nil && (filter.RequestHeaders != nil || filter.ResponseHeaders != nil) {
		s.Headers = &headers{}
	}
	switch {
	case filter.RequestHeaders != nil:
		s.Headers.Request = filter.RequestHeaders.changes()
	case filter.ResponseHeaders != nil:
		s.Headers.Response = filter.ResponseHeaders.changes()
	case filter.Rewrite != nil:
		path := filter.Rewrite.Path
		s.Rewrite = &rewrite{Authority: filter.Rewrite.Hostname, Type: path.Type, URI: cmp.Or(path.FullPath, path.Prefix)}
	case filter.Mirror != nil:
		s.Mirror = append(s.Mirror, *filter.Mirror)
	case filter.CORS != nil:
		cors := filter.CORS
		s.CORS = &corsPolicy{
			AllowOrigin: cors.AllowOrigins, AllowMethods: cors.AllowMethods, AllowHeaders: cors.AllowHeaders, ExposeHeaders: cors.ExposeHeaders,
			AllowCredentials: cors.AllowCredentials, MaxAge: fmt.Sprintf("%ds", cors.MaxAge),
		}
	}
}

// stringMatch is the match as a Canary spells it.
func (m valueMatch) stringMatch() stringMatch {
	switch m.Type {
	case matchPrefix:
		return stringMatch{Prefix: m.Value}
	case matchRegex:
		return stringMatch{Regex: m.Value}
	default:
		return stringMatch{Exact: m.Value}
	}
}

func stringMatchesByName(matches []valueMatch) map[string]stringMatch {
	tests := map[string]stringMatch{}
	for _, match := range matches {
		tests[match.Name] = match.stringMatch()
	}
	return tests
}
