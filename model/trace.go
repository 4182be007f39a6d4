package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// TraceQuery asks where a request would go.
type TraceQuery struct {
	Request Request
	// Namespace is where to look for rules, or "" for everywhere.
	Namespace string
	Proxies   []Proxy
}

// Trace is where a request would go.
type Trace struct {
	// Route is nil if no rule takes the request.
	Route *Route
	// Why says how its rule came to win.
	Why string
	// Release is the one that the route leads to, or zero.
	Release ID
	// Others are the other rules that match the request.
	Others []LosingRule
	// Failures say why some or all such requests fail.
	Failures []string
	// Unknown lists what could change the answer, and NotChecked the kinds that could not be read.
	Unknown, NotChecked []Gap
}

// LosingRule is a rule that matches a request, and does not get it.
type LosingRule struct {
	Object           Ref
	Rule, Match, Why string
}

// candidate is a rule, with the best of its matches that a request meets.
type candidate struct {
	Rule
	match     Match
	undecided string
}

// trace is a pure function of its arguments. The releases give the backends their roles.
func trace(v *view, query TraceQuery, releases []*Release) (*Trace, []Query) {
	read := Reader{view: v, log: &readLog{}}
	e := &evidence{read: read, release: &Release{}}
	result := &Trace{}
	for _, proxy := range query.Proxies {
		next := e.traceThrough(candidates(proxy.RulesFor(read, query.Namespace, query.Request), query.Request))
		next.joinReleases(e, releases)
		// Only DNS says which proxy gets the request, and one may be in front of another.
		if result.Route == nil || result.Release.IsZero() && !next.Release.IsZero() {
			result, next = next, result
		}
		if next.Route != nil {
			result.Others = append(result.Others, next.Route.source.loses("it is another proxy's"))
		}
		result.Others = append(result.Others, next.Others...)
	}
	switch {
	case result.Route != nil:
	case len(result.Others) > 0:
		result.Failures = []string{"no rule that matches is served"}
	default:
		// Requests may begin in a kind that is not followed, so this proves no failure.
		read.NoteGap(Gap{Source: query.Request.Host, Cause: CauseMissing, Detail: "no IngressRoute, HTTPRoute, VirtualService or Ingress has a rule for it"})
	}
	result.Unknown, result.NotChecked = read.log.gaps, read.log.notChecked
	return result, read.log.queries
}

// candidates lists the rules that a request may meet, in the order in which the proxy tries them.
func candidates(rules []Rule, request Request) []candidate {
	var found []candidate
	for _, rule := range rules {
		var best *candidate
		for _, match := range rule.When {
			if meets, undecided := match.Meets(request); meets && (best == nil || match.Rank.Compare(best.match.Rank) > 0) {
				best = &candidate{rule, match, undecided}
			}
		}
		if best != nil {
			found = append(found, *best)
		}
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return b.match.Rank.Compare(a.match.Rank) })
	return found
}

// listensWith reports whether c listens wherever other does, or is known to listen for the request's scheme.
func (c candidate) listensWith(other candidate) bool {
	listeners := slices.DeleteFunc(slices.Clone(c.match.Tests), func(t Test) bool { return t.On != OnListener })
	return Match{Tests: listeners}.Covers(other.match) || slices.ContainsFunc(c.match.Tests, func(t Test) bool { return t.On == OnScheme })
}

func (e *evidence) traceThrough(found []candidate) *Trace {
	result := &Trace{}
	var winner *candidate
	for _, c := range found {
		why := cmp.Or(c.NoEntry.Cause, c.Rejected, c.Shadowed)
		if why == "" && c.FallsThrough {
			why = c.WhyDropped(e.read)
		}
		switch {
		case why != "":
			result.Others = append(result.Others, c.loses(why))
		case winner == nil:
			winner = &c
		case !winner.listensWith(c):
			e.read.NoteGap(c.gap(fmt.Sprintf("%s and %s are on different listeners, so either may get the request", winner, c)))
		case c.match.Rank == winner.match.Rank:
			e.read.NoteGap(c.gap(fmt.Sprintf("%s and %s match with the same priority, so either may get the request", winner, c)))
		default:
			result.Others = append(result.Others, c.loses("the proxy tries it later"))
		}
	}
	if winner == nil {
		return result
	}
	if winner.undecided != "" {
		e.read.NoteGap(winner.gap(fmt.Sprintf("%s also depends on %s", winner, winner.undecided)))
	}
	result.Why = "no other rule matches"
	if len(found) > 1 {
		result.Why = "of the rules that match and are served, the proxy tries it first"
	}
	result.Route = new(e.route(winner.Rule))
	result.Failures = e.failures(*result.Route)
	return result
}

func hostsOf(entries []Entry) (hosts []string) {
	for _, entry := range entries {
		hosts = appendNew(hosts, entry.Hosts, strings.EqualFold)
	}
	return hosts
}

func (r Rule) loses(why string) LosingRule { return LosingRule{r.Object.Ref, r.Name, r.Match, why} }

func (r Rule) gap(detail string) Gap {
	return Gap{Source: r.Object.String(), Cause: CauseUnsupported, Detail: detail}
}

func (e *evidence) failures(route Route) (failures []string) {
	rule := route.source
	if rule.Fault.Severity == Critical {
		failures = append(failures, rule.Fault.Message)
	}
	if rule.hasOnlyZeroWeights() {
		failures = append(failures, "every weight is 0")
	}
	for _, b := range route.Backends {
		if b.Share.IsPositive() && !b.Mirror && b.Ready.IsKnownZero() {
			failures = append(failures, fmt.Sprintf("%s %s, which %s", route.sends(b), b.Name, cmp.Or(b.Problem, "has no ready pods")))
		}
	}
	if why := rule.WhyDropped(e.read); why != "" && len(failures) == 0 {
		failures = append(failures, why)
	}
	return failures
}

// joinReleases says whose each backend is, and which pods are behind it.
func (t *Trace) joinReleases(e *evidence, releases []*Release) {
	if t.Route == nil {
		return
	}
	for i := range t.Route.Backends {
		b := &t.Route.Backends[i]
		b.Groups = e.groupsBehind(*b)
		for _, r := range releases {
			for _, route := range slices.Concat(r.Routes, r.Bypasses) {
				if own, found := find(route.Backends, b.sameDestination); found && len(own.workloads) > 0 {
					b.Role, b.Desired, t.Release = own.Role, own.Desired, cmp.Or(t.Release, r.ID())
				}
			}
		}
	}
}

func (b Backend) sameDestination(other Backend) bool {
	return b.Object == other.Object && b.Name == other.Name
}

// groupsBehind groups a backend's ready pods by their owners.
func (e *evidence) groupsBehind(b Backend) (groups []PodGroup) {
	read := e.read.Optional()
	for _, name := range b.endpoints {
		pod, _ := Get[*Pod](read, b.Object.Sibling(KindPod, name))
		if pod == nil {
			continue
		}
		owner := cmp.Or(pod.Owner, pod.Ref)
		at := slices.IndexFunc(groups, func(g PodGroup) bool { return g.Owner == owner })
		if at < 0 {
			at, groups = len(groups), append(groups, PodGroup{Owner: owner, PodsKnown: true})
			if workload := ownerOf(read, pod); workload != nil {
				groups[at].Images, groups[at].Desired = workload.Template.Images, workload.Desired
			}
		}
		groups[at].Pods = append(groups[at].Pods, pod)
		groups[at].Ready = Known(len(groups[at].Pods))
	}
	return groups
}

// ownerOf is nil unless a pod's owner is a kind that is watched.
func ownerOf(read Reader, pod *Pod) *Workload {
	if pod.Owner.Kind != KindReplicaSet && pod.Owner.Kind != KindDaemonSet {
		return nil
	}
	owner, _ := Get[*Workload](read, pod.Owner)
	return owner
}
