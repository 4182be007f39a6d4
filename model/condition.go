package model

import (
	"regexp"
	"slices"
	"strings"
)

// Request is what a router may look at to choose a rule.
type Request struct {
	Scheme, Method, Path string
	// Host is in lower case, and has no port.
	Host string
	// Header has its names in lower case.
	Header, Query, Cookies map[string][]string
}

// Condition says which requests a rule takes: those that meet any of its matches. It is nil for a
// router whose conditions signalbox only describes. Its values may be credentials.
type Condition []Match

// Match is met by the requests that pass all its tests.
type Match struct {
	Tests []Test
	Rank  Rank
}

// Rank orders the matches of one proxy, field by field. The highest that a request meets wins.
type Rank [8]int

// Compare is negative if r loses to other.
func (r Rank) Compare(other Rank) int { return slices.Compare(r[:], other[:]) }

// Subject is the part of a request that a [Test] looks at.
type Subject string

// The subjects.
const (
	OnScheme Subject = "scheme"
	OnHost   Subject = "host"
	OnMethod Subject = "method"
	OnPath   Subject = "path"
	OnHeader Subject = "header"
	OnQuery  Subject = "query"
	OnCookie Subject = "cookie"
	// OnListener is where a request arrives. Any request is taken to arrive there.
	OnListener Subject = "listener"
	// OnOther is what a URL and headers do not decide, such as the client's address.
	OnOther Subject = "other"
)

// Operator is how a [Test] compares.
type Operator int

// The operators.
const (
	Equals Operator = iota
	HasPrefix
	// HasPathPrefix compares whole path segments.
	HasPathPrefix
	// MatchesHost takes a leading * for any prefix.
	MatchesHost
	// MatchesRegex looks anywhere in the value, unless the expression is anchored.
	MatchesRegex
)

// Test passes if its subject compares true with any of its values.
type Test struct {
	On Subject
	// Name is that of the header, query parameter or cookie. With OnOther it says what is tested.
	Name     string
	Operator Operator
	Values   []string
	Not      bool
}

func (o Operator) compare(got, want string) bool {
	switch o {
	case HasPrefix:
		return strings.HasPrefix(got, want)
	case HasPathPrefix:
		return strings.HasPrefix(got+"/", strings.TrimSuffix(want, "/")+"/")
	case MatchesHost:
		suffix, wildcard := strings.CutPrefix(strings.ToLower(want), "*")
		return strings.EqualFold(got, want) || wildcard && strings.HasSuffix(got, suffix)
	case MatchesRegex:
		matches, _ := regexp.MatchString(want, got)
		return matches
	default:
		return got == want
	}
}

// Accepts reports whether a value compares true, whatever Not says.
func (t Test) Accepts(got string) bool {
	return slices.ContainsFunc(t.Values, func(want string) bool { return t.Operator.compare(got, want) })
}

func (r Request) values(t Test) []string {
	switch t.On {
	case OnScheme:
		return []string{r.Scheme}
	case OnHost:
		return []string{r.Host}
	case OnMethod:
		return []string{r.Method}
	case OnPath:
		return []string{r.Path}
	case OnHeader:
		return r.Header[strings.ToLower(t.Name)]
	case OnQuery:
		return r.Query[t.Name]
	default:
		return r.Cookies[t.Name]
	}
}

// Meets reports whether a request passes every test that it can decide. undecided names one that it cannot.
func (m Match) Meets(request Request) (meets bool, undecided string) {
	for _, t := range m.Tests {
		switch {
		case t.On == OnListener:
		case t.On == OnOther:
			undecided = t.Name
		case slices.ContainsFunc(request.values(t), t.Accepts) == t.Not:
			return false, ""
		}
	}
	return true, undecided
}

// Covers reports whether every request that meets other is certain to meet m too.
func (m Match) Covers(other Match) bool {
	return all(m.Tests, func(t Test) bool { return slices.ContainsFunc(other.Tests, t.followsFrom) })
}

// followsFrom reports whether t is certain to pass where given does.
func (t Test) followsFrom(given Test) bool {
	if t.On != given.On || t.Name != given.Name || t.Not != given.Not {
		return false
	}
	if t.Not || t.On == OnOther {
		return len(t.Values) > 0 && t.Operator == given.Operator && slices.Equal(t.Values, given.Values)
	}
	return all(given.Values, func(value string) bool {
		switch {
		case given.Operator == t.Operator && slices.Contains(t.Values, value):
			return true
		case given.Operator == HasPathPrefix && (t.Operator == HasPrefix || t.Operator == HasPathPrefix):
			return t.Accepts(strings.TrimSuffix(value, "/"))
		default:
			return (given.Operator == Equals || given.Operator == t.Operator && t.Operator != MatchesRegex) && t.Accepts(value)
		}
	})
}

// Hosts lists those that it names. It is empty if a match takes any.
func (c Condition) Hosts() (hosts []string) {
	for _, match := range c {
		named, found := find(match.Tests, func(t Test) bool { return t.On == OnHost && !t.Not })
		if !found {
			return nil
		}
		hosts = append(hosts, named.Values...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// Covers reports whether every request that meets other is certain to meet c too.
func (c Condition) Covers(other Condition) bool {
	return len(other) > 0 && all(other, func(theirs Match) bool {
		return slices.ContainsFunc(c, func(ours Match) bool { return ours.Covers(theirs) })
	})
}

// Shadows reports whether c takes every request that other would.
func (c Condition) Shadows(other Condition) bool {
	return len(other) > 0 && all(other, func(theirs Match) bool {
		return slices.ContainsFunc(c, func(ours Match) bool { return ours.Rank.Compare(theirs.Rank) > 0 && ours.Covers(theirs) })
	})
}
