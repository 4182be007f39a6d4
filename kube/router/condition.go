package router

import (
	"regexp"
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/model"
)

// clientAddress is what a test of the caller's IP is named.
const clientAddress = "the client's address"

// maxMatches bounds the matches that a condition is expanded to.
const maxMatches = 256

func test(on model.Subject, operator model.Operator, values ...string) model.Test {
	return model.Test{On: on, Operator: operator, Values: values}
}

func namedTest(on model.Subject, name string, operator model.Operator, value string) model.Test {
	return model.Test{On: on, Name: name, Operator: operator, Values: []string{value}}
}

// undecidable is a test that a URL and headers do not decide.
func undecidable(what string, values ...string) model.Test {
	return model.Test{On: model.OnOther, Name: what, Values: values}
}

// wholeValue anchors an expression, as Envoy does.
func wholeValue(expression string) string { return "^(?:" + expression + ")$" }

// tests is empty if the match asks for nothing, and a header's then only asks that there be one.
func (s stringMatch) tests(on model.Subject, name string) []model.Test {
	switch {
	case s.Exact != "":
		return []model.Test{namedTest(on, name, model.Equals, s.Exact)}
	case s.Regex != "":
		return []model.Test{namedTest(on, name, model.MatchesRegex, wholeValue(s.Regex))}
	case s.Suffix != "":
		return []model.Test{namedTest(on, name, model.MatchesRegex, regexp.QuoteMeta(s.Suffix)+"$")}
	case name == "" && (s.Prefix == "" || s.Prefix == "/"):
		return nil
	default:
		return []model.Test{namedTest(on, name, model.HasPrefix, s.Prefix)}
	}
}

// both is the condition of meeting a and b. Each match has the sum of the two ranks.
func both(a, b model.Condition) (product model.Condition) {
	if len(a)*len(b) > maxMatches {
		tooMany := func(when model.Condition) model.Condition {
			best := slices.MaxFunc(when, func(a, b model.Match) int { return a.Rank.Compare(b.Rank) })
			return model.Condition{{Tests: []model.Test{undecidable("a condition with too many alternatives")}, Rank: best.Rank}}
		}
		a, b = tooMany(a), tooMany(b)
	}
	for _, first := range a {
		for _, second := range b {
			match := model.Match{Tests: slices.Concat(first.Tests, second.Tests)}
			for i := range match.Rank {
				match.Rank[i] = first.Rank[i] + second.Rank[i]
			}
			product = append(product, match)
		}
	}
	return product
}

// onHosts is the condition of being for one of some hosts, or for any if there are none. An exact
// host ranks above a wildcard, and that above none, in the rank's first field.
func onHosts(hosts []string) (when model.Condition) {
	if len(hosts) == 0 || slices.Contains(hosts, anyHost) {
		return model.Condition{{}}
	}
	for rank, wildcard := range []bool{true, false} {
		if some := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return strings.HasPrefix(host, "*") != wildcard }); len(some) > 0 {
			when = append(when, model.Match{Tests: []model.Test{test(model.OnHost, model.MatchesHost, some...)}, Rank: model.Rank{rank + 1}})
		}
	}
	return when
}

// age ranks an older object above a newer one.
func age(meta *model.Meta) int { return -int(meta.Created.Unix()) }

// describeCondition is [anyOf] for a condition, without its hosts.
func describeCondition(when model.Condition) (text string, selective bool) {
	matches := make([]match, len(when))
	for i, alternative := range when {
		for _, t := range alternative.Tests {
			matches[i].addTest(t)
		}
	}
	return anyOf(matches...)
}

func (m *match) addTest(t model.Test) {
	what, value := string(t.On), equals(strings.Join(t.Values, "|"))
	if t.Operator == model.MatchesRegex {
		value = matchesRegex(value.text)
	}
	switch {
	case t.On == model.OnListener, t.On == model.OnScheme, t.On == model.OnHost && !t.Not:
	case t.On == model.OnOther:
		m.add("a test of", t.Name)
		m.selective = m.selective || t.Name == clientAddress && !t.Not
	case t.Not && t.Name != "":
		// A negation matches most users, and so is not selective.
		m.add("by "+what, t.Name)
	case t.Not:
		m.add("not "+what, value.text)
	case t.Name != "":
		m.addSelective(what, t.Name, value)
	default:
		m.add(what, value.text)
	}
}
