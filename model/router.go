package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Router is one way in which a release's traffic is divided. Each router's
// meaning of a weight stays behind this interface.
type Router interface {
	// Split reads the router's objects, and says where they send traffic. It is pure.
	Split(Reader) Split
}

// Split is where a router sends traffic.
type Split struct {
	Rules []Rule
	// Missing names the router's object if it is known not to exist.
	Missing Ref
	// Partial is set if traffic may take ways that Rules does not show. The gap
	// has then been noted on the Reader.
	Partial bool
	// Proxy is nil unless the router's entries are followed.
	Proxy Proxy
}

// Proxy reads all the objects in which a proxy's requests begin, whichever app they are for.
type Proxy interface {
	// RulesTo lists the rules that lead to any of some Services.
	RulesTo(read Reader, services []Ref) []Rule
	// RulesFor lists at least the rules that a request meets. An empty namespace means all.
	RulesFor(read Reader, namespace string, request Request) []Rule
}

// Entry is where a route's requests begin.
type Entry struct {
	Object Ref `json:"object,omitzero"`
	// Hosts is empty if it takes any.
	Hosts []string `json:"hosts,omitempty"`
	// Match describes which of those hosts' requests it passes on.
	Match string `json:"match,omitempty"`
}

// Address is the requests that it takes, as in "shop.example.com, path /cart".
func (e Entry) Address() string {
	return strings.TrimSuffix(cmp.Or(strings.Join(e.Hosts, " "), "any host")+", "+e.Match, ", ")
}

// Fault is something wrong that only the router's driver can tell. It is zero if nothing is.
type Fault struct {
	Severity               Severity
	Message, Cause, Remedy string
}

// Rule is one set of requests, and where they go.
type Rule struct {
	// Object holds the rule's weights, and Writers own them.
	Object  *Meta
	Writers Writers
	// Field is where the weights are. It may be zero.
	Field Field
	// Name is unique within Object.
	Name string
	// Match describes the requests, as in "header x-canary=insider".
	Match string
	// Selective is set if Match picks out some users, by a header or a cookie,
	// rather than a part of the app, by host or path.
	Selective bool
	Targets   []Target
	// Rejected says why the proxy does not serve the rule, if its status says so.
	Rejected string
	// Required lists Services that take the whole rule down if they are empty, even
	// with no weight.
	Required []Ref
	// EmptyAlwaysFails is set if the proxy has no setting like Traefik's allowEmptyServices.
	EmptyAlwaysFails bool
	// FallsThrough is set if the requests of a rule that is dropped go on to the next that matches.
	FallsThrough bool
	Fault        Fault
	// Unsupported names a setting that changes where its requests go, and is not followed.
	Unsupported string

	// ServedBy names the controller that has accepted it, where several may.
	ServedBy string
	When     Condition
	Entries  []Entry
	// Through lists the routing objects that its requests pass next, such as a nested TraefikService or a delegate.
	Through []Ref
	// NoEntry is set if nothing is known to lead to the rule. It has only a cause and a remedy.
	NoEntry Fault
	// Shadowed says what takes all its requests instead.
	Shadowed string
	// Indirect is set on a rule in front of the split that gives the split only some of its requests.
	Indirect bool
}

// String is as in "rule primary of VirtualService/cart".
func (r Rule) String() string {
	switch name := r.Name; {
	case name == "rule", name == "route":
		return "the " + name + " of " + r.Object.String()
	case strings.HasPrefix(name, "rule "), strings.HasPrefix(name, "route "):
		return name + " of " + r.Object.String()
	default:
		return "rule " + name + " of " + r.Object.String()
	}
}

func (r Rule) isReached() bool { return r.NoEntry.Cause == "" && r.Shadowed == "" }

func (r Rule) unsupportedGap() Gap {
	return r.gap(fmt.Sprintf("%s in %s is unsupported", r.Unsupported, r))
}

// WhyDropped says which backend is known to take the whole rule down, or is "".
func (r Rule) WhyDropped(read Reader) string {
	e := &evidence{read: read, release: &Release{}}
	for _, target := range r.Targets {
		b := e.backend(target, Known(0.0))
		switch {
		case b.Problem != "" && target.DropsRule:
			return fmt.Sprintf("the proxy drops it, as %s %s", b.Name, b.Problem)
		case !b.Ready.IsKnownZero() || !slices.Contains(r.Required, b.Object):
		case r.EmptyAlwaysFails:
			return fmt.Sprintf("every request fails, as %s %s", b.Name, cmp.Or(b.Problem, "has no ready pods"))
		default:
			return fmt.Sprintf("the proxy drops it, as %s has no ready pods, unless it is set to allow empty Services", b.Name)
		}
	}
	return ""
}

// Target is one destination of a rule.
type Target struct {
	Service Ref
	// Port is a name or a number. Empty means any.
	Port string
	// Subset narrows the Service to some of its pods.
	Subset *Subset
	// Weight counts against the sum of the rule's weights. For a mirror it is the
	// percentage of requests copied.
	Weight float64
	Mirror bool
	// Name and Role overrule what the Service's name suggests.
	Name string
	Role Role
	// WhyExternal explains why the target's readiness cannot be seen from here.
	WhyExternal string
	// Broken says what the target names that does not exist, as in "has no subset v2".
	Broken string
	// DropsRule is set if the proxy drops the whole rule when this target is broken, even with no weight.
	DropsRule bool
	// The proxy gives the target's share to the others if its Service is missing (SkipIfMissing), if it has no
	// ready pods (SkipIfEmpty), or always, for the reason in Ignored.
	SkipIfMissing, SkipIfEmpty bool
	Ignored                    Fault
}

// Subset is a named choice of pods behind a Service.
type Subset struct {
	Name   string
	Labels Labels
	// Object defines the subset, and Writers own its labels. It is nil if not found.
	Object  *Meta
	Writers Writers
	Field   Field
}

// shares turns a rule's weights into percentages, one per target.
func (r Rule) shares() []Percent {
	total := 0.0
	for _, target := range r.Targets {
		if !target.Mirror {
			total += target.Weight
		}
	}
	shares := make([]Percent, len(r.Targets))
	for i, target := range r.Targets {
		if target.Mirror || total == 0 {
			shares[i] = Known(target.Weight)
		} else {
			shares[i] = Known(100 * target.Weight / total)
		}
	}
	return shares
}
