package model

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
}

// Rule is one set of requests, and where they go.
type Rule struct {
	// Object holds the rule's weights, and Writers own them.
	Object  *Meta
	Writers Writers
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
}

// Subset is a named choice of pods behind a Service.
type Subset struct {
	Name   string
	Labels Labels
	// Object defines the subset, and Writers own its labels. It is nil if not found.
	Object  *Meta
	Writers Writers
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
