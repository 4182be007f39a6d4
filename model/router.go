package model

// Router is an object that divides traffic. Each router's meaning of a weight
// stays behind this interface.
type Router interface {
	Object
	// Split says how the object divides the traffic of one release. It is pure,
	// and reaches other objects through the reader alone.
	Split(Reader, Routing) Split
}

// Routing points at a router object that a release drives.
type Routing struct {
	// Objects are alternatives, as when a kind has two API groups. The first
	// that exists is the router.
	Objects []Ref
}

// Split is a router's account of itself.
type Split struct {
	Rules   []Rule
	Writers Writers
	// Partial is set if traffic may take ways that Rules does not show. The router
	// has then told the reader why.
	Partial bool
}

// Rule is one set of requests, and where they go.
type Rule struct {
	Name string
	// Match describes the requests, as in "header x-canary=insider".
	Match string
	// Selective is set if Match picks out some users, by a header or a cookie,
	// rather than a part of the app, by host or path.
	Selective bool
	Targets   []Target
}

// Target is one destination of a rule.
type Target struct {
	Service Ref
	// Port is a name or a number. Empty means any.
	Port string
	// Weight counts against the sum of the rule's weights. For a mirror it is the
	// percentage of requests copied.
	Weight float64
	Mirror bool
	// Outside explains why the target's readiness cannot be seen from here.
	Outside string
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
