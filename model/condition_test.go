package model_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/signalbox-console/signalbox/model"
)

// The values are few and alike, so that conditions often overlap.
var (
	someHosts  = []string{"a.test", "b.test", "x.a.test", "test"}
	somePaths  = []string{"/", "/a", "/a/", "/ab", "/a/b", "/b"}
	someValues = []string{"", "1", "12", "2"}
)

func drawTest(t *rapid.T) model.Test {
	test := model.Test{Not: rapid.IntRange(0, 4).Draw(t, "not") == 4}
	values, operators := someValues, []model.Operator{model.Equals, model.HasPrefix, model.MatchesRegex}
	switch test.On = rapid.SampledFrom([]model.Subject{model.OnPath, model.OnHost, model.OnHeader, model.OnCookie}).Draw(t, "on"); test.On {
	case model.OnHost:
		values, operators = append([]string{"*", "*.test", "*.a.test", "A.test"}, someHosts...), append(operators, model.MatchesHost, model.MatchesHost)
	case model.OnPath:
		values, operators = somePaths, append(operators, model.HasPathPrefix, model.HasPathPrefix)
	default:
		test.Name = rapid.SampledFrom([]string{"p", "q"}).Draw(t, "name")
	}
	if test.Operator = rapid.SampledFrom(operators).Draw(t, "operator"); test.Operator == model.MatchesRegex {
		values = []string{"a", "^/a", "/a$", "/a|/b", ".", "^1$", "a.test"}
	}
	test.Values = rapid.SliceOfN(rapid.SampledFrom(values), 1, 2).Draw(t, "values")
	return test
}

// everyRequest has each host and path, with no header or cookie, with one value, and with two.
func everyRequest() (requests []model.Request) {
	named := []map[string][]string{nil, {"p": {"1", "2"}}, {"p": {"1"}, "q": {"2"}}}
	for _, value := range someValues {
		named = append(named, map[string][]string{"p": {value}}, map[string][]string{"q": {value}})
	}
	for _, host := range someHosts {
		for _, path := range somePaths {
			for _, values := range named {
				requests = append(requests, model.Request{Host: host, Path: path, Header: values}, model.Request{Host: host, Path: path, Cookies: values})
			}
		}
	}
	return requests
}

// bestRank is that of the highest match that a request meets.
func bestRank(c model.Condition, request model.Request) (best model.Rank, met bool) {
	for _, match := range c {
		if meets, _ := match.Meets(request); meets && (!met || match.Rank.Compare(best) > 0) {
			best, met = match.Rank, true
		}
	}
	return best, met
}

func TestCoversAndShadowsAreSound(t *testing.T) {
	requests := everyRequest()
	rapid.Check(t, func(t *rapid.T) {
		// Both conditions take their tests from one pool, as few unrelated ones cover each other.
		pool := rapid.SampledFrom(rapid.SliceOfN(rapid.Custom(drawTest), 2, 5).Draw(t, "pool"))
		condition := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) model.Match {
			return model.Match{Tests: rapid.SliceOfN(pool, 0, 3).Draw(t, "tests"), Rank: model.Rank{rapid.IntRange(0, 2).Draw(t, "rank")}}
		}), 1, 3)
		ours, theirs := model.Condition(condition.Draw(t, "ours")), model.Condition(condition.Draw(t, "theirs"))
		covers, shadows := ours.Covers(theirs), ours.Shadows(theirs)
		if !ours.Covers(ours) || ours.Shadows(ours) || shadows && !covers {
			t.Fatal("a condition must cover itself and not shadow itself, and cover what it shadows")
		}
		if !covers {
			return
		}
		for _, request := range requests {
			if theirRank, met := bestRank(theirs, request); met {
				if ourRank, met := bestRank(ours, request); !met || shadows && ourRank.Compare(theirRank) <= 0 {
					t.Fatalf("%+v is not taken, though covers is true and shadows is %t", request, shadows)
				}
			}
		}
	})
}

func TestOneTestCoversAnotherOnlyIfItPassesWheneverThatDoes(t *testing.T) {
	requests := everyRequest()
	rapid.Check(t, func(t *rapid.T) {
		tests := rapid.SliceOfN(rapid.Custom(drawTest), 24, 24).Draw(t, "tests")
		for i := range tests {
			for j := range tests {
				ours, theirs := model.Match{Tests: tests[i : i+1]}, model.Match{Tests: tests[j : j+1]}
				escapes := func(request model.Request) bool {
					if meets, _ := theirs.Meets(request); !meets {
						return false
					}
					meets, _ := ours.Meets(request)
					return !meets
				}
				if i != j && ours.Covers(theirs) && slices.ContainsFunc(requests, escapes) {
					t.Fatalf("%+v does not cover %+v", tests[i], tests[j])
				}
			}
		}
	})
}

func TestWhatCoversWhat(t *testing.T) {
	on := func(subject model.Subject) func(model.Operator, ...string) model.Match {
		return func(operator model.Operator, values ...string) model.Match {
			return model.Match{Tests: []model.Test{{On: subject, Operator: operator, Values: values}}}
		}
	}
	path, host, listener := on(model.OnPath), on(model.OnHost), on(model.OnListener)
	for name, c := range map[string]struct {
		ours, theirs model.Match
		want         bool
	}{
		"no test":                     {model.Match{}, path(model.Equals, "/a"), true},
		"a shorter prefix":            {path(model.HasPrefix, "/a"), path(model.HasPrefix, "/ab"), true},
		"a prefix and whole segments": {path(model.HasPrefix, "/a"), path(model.HasPathPrefix, "/a/"), true},
		"a wildcard":                  {host(model.MatchesHost, "*.test"), host(model.MatchesHost, "a.test", "*.b.test"), true},
		"whole segments and a prefix": {path(model.HasPathPrefix, "/a"), path(model.HasPrefix, "/a"), false},
		"a wildcard and its domain":   {host(model.MatchesHost, "*.test"), host(model.MatchesHost, "test"), false},
		"one listener of two":         {listener(model.Equals, "web"), listener(model.Equals, "web", "admin"), false},
	} {
		equal(t, name, c.ours.Covers(c.theirs), c.want)
	}
	equal(t, "a condition that is only described", model.Condition{{}}.Covers(nil), false)
}
