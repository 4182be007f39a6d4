package router_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// expression is a Traefik rule, and what it means.
type expression struct {
	text  string
	holds func(model.Request) bool
	// binds is 0 for ||, 1 for &&, and 2 for the rest.
	binds int
}

func traefikMatchers() []expression {
	header := func(r model.Request, name, value string) bool { return slices.Contains(r.Header[name], value) }
	query := func(r model.Request, name, value string) bool { return slices.Contains(r.Query[name], value) }
	return []expression{
		{"Host(`a.test`)", func(r model.Request) bool { return r.Host == "a.test" }, 2},
		{"Host(`A.test`, `b.test`)", func(r model.Request) bool { return r.Host == "a.test" || r.Host == "b.test" }, 2},
		{"HostRegexp(`^[bc]\\.test$`)", func(r model.Request) bool { return r.Host != "a.test" }, 2},
		{`Path("/a")`, func(r model.Request) bool { return r.Path == "/a" }, 2},
		{"PathPrefix(`/a`)", func(r model.Request) bool { return strings.HasPrefix(r.Path, "/a") }, 2},
		{"PathPrefix(`/`)", func(model.Request) bool { return true }, 2},
		{"PathRegexp(`b$`)", func(r model.Request) bool { return strings.HasSuffix(r.Path, "b") }, 2},
		{"Method(`post`)", func(r model.Request) bool { return r.Method == http.MethodPost }, 2},
		{"Header(`X-Ring`, `1`)", func(r model.Request) bool { return header(r, "x-ring", "1") }, 2},
		{"HeadersRegexp(`x-ring`, `^[12]$`)", func(r model.Request) bool { return header(r, "x-ring", "1") || header(r, "x-ring", "2") }, 2},
		{"Query(`p`, `1`)", func(r model.Request) bool { return query(r, "p", "1") }, 2},
		{"Query(`p=1`, `q=2`)", func(r model.Request) bool { return query(r, "p", "1") && query(r, "q", "2") }, 2},
	}
}

func (e expression) within(binds int) string {
	if e.binds < binds {
		return "(" + e.text + ")"
	}
	return e.text
}

func drawExpression(t *rapid.T, depth int) expression {
	form := rapid.IntRange(0, 5).Draw(t, "form")
	if depth == 0 || form == 0 {
		matchers := traefikMatchers()
		return matchers[rapid.IntRange(0, len(matchers)-1).Draw(t, "matcher")]
	}
	a := drawExpression(t, depth-1)
	if form == 1 {
		return expression{"!" + a.within(2), func(r model.Request) bool { return !a.holds(r) }, 2}
	}
	b := drawExpression(t, depth-1)
	if form%2 == 0 {
		return expression{a.within(1) + " && " + b.within(1), func(r model.Request) bool { return a.holds(r) && b.holds(r) }, 1}
	}
	return expression{a.text + " || " + b.text, func(r model.Request) bool { return a.holds(r) || b.holds(r) }, 0}
}

func drawRequest(t *rapid.T) model.Request {
	one := func(values ...string) string { return rapid.SampledFrom(values).Draw(t, "value") }
	some := func() []string {
		return rapid.SliceOfN(rapid.SampledFrom([]string{"1", "2", "3"}), 0, 1).Draw(t, "values")
	}
	return model.Request{
		Method: one("GET", "POST"), Host: one("a.test", "b.test", "c.test"), Path: one("/", "/a", "/ab", "/a/b", "/b"),
		Header: map[string][]string{"x-ring": some()}, Query: map[string][]string{"p": some(), "q": some()},
	}
}

func meets(when model.Condition, request model.Request) (met bool, undecided string) {
	for _, match := range when {
		if met, undecided = match.Meets(request); met {
			break
		}
	}
	return met, undecided
}

func TestATraefikRuleMeansWhatItSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := drawExpression(t, 3)
		when, err := router.ParseTraefikRule(e.text)
		if err != nil {
			t.Fatalf("%s: %v", e.text, err)
		}
		for _, request := range rapid.SliceOfN(rapid.Custom(drawRequest), 20, 20).Draw(t, "requests") {
			if got, undecided := meets(when, request); got != e.holds(request) || undecided != "" {
				t.Fatalf("%s gives %t for %+v, with %q undecided", e.text, got, request, undecided)
			}
		}
	})
}

func TestATraefikRuleThatAURLDoesNotDecide(t *testing.T) {
	for _, rule := range []string{
		"ClientIP(`10.0.0.0/8`)", "!ClientIP(`10.0.0.0/8`)", "Path(`/{id:[0-9]+}`)", "HostRegexp(`{sub:[a-z]+}.test`)",
		strings.Repeat("(Path(`/`) || Path(`/a`)) && ", 20) + "Path(`/`)", "Path(`/" + strings.Repeat("a", 1<<16) + "`)",
	} {
		when, err := router.ParseTraefikRule(rule)
		if met, undecided := meets(when, model.Request{Host: "a.test", Path: "/"}); err != nil || !met || undecided == "" {
			t.Errorf("%.40s: want it undecided, got %t, %q and %v", rule, met, undecided, err)
		}
	}
}

func TestTwoTraefikRulesThatAreTooBigToReadDoNotCoverEachOther(t *testing.T) {
	parse := func(host string) model.Condition {
		when, err := router.ParseTraefikRule(strings.Repeat("(Path(`/`) || Path(`/a`)) && ", 8) + fmt.Sprintf("Host(%q) && (Method(`GET`) || Method(`PUT`))", host))
		if err != nil {
			t.Fatal(err)
		}
		return when
	}
	if parse("a.test").Covers(parse("b.test")) {
		t.Error("a rule for one host covers a rule for another")
	}
}

func TestABadTraefikRuleIsRefusedAndNotQuoted(t *testing.T) {
	for _, rule := range []string{
		"", "Host(`hunter2`", "Host()", "Host(hunter2)", "Host('hunter2')", "Hots(`hunter2`)", "!Hots(`hunter2`)", "`hunter2`", "a.Host(`hunter2`)",
		"Host(`a`) & Path(`hunter2`)", "Host(`a`) || hunter2", "-Host(`hunter2`)",
	} {
		if _, err := router.ParseTraefikRule(rule); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", rule, err)
		}
	}
}

func FuzzTraefikRule(f *testing.F) {
	for _, matcher := range traefikMatchers() {
		f.Add("!(" + matcher.text + " || ClientIP(`::1`)) && " + matcher.text)
	}
	for _, rule := range []string{"", "Header(`a`)", "Query(`a=1`, `b`)", "PathRegexp(`(`)", "Host(``)", "Host(`a`...)"} {
		f.Add(rule)
	}
	f.Fuzz(func(t *testing.T, rule string) {
		when, err := router.ParseTraefikRule(rule)
		if err != nil {
			return
		}
		request := model.Request{Method: "GET", Host: "a.test", Path: "/a"}
		met, undecided := meets(when, request)
		// A comment could swallow the parenthesis.
		opposite, err := router.ParseTraefikRule("!(" + rule + ")")
		if unmet, unsure := meets(opposite, request); len(when) == 0 || err == nil && undecided+unsure == "" && met == unmet {
			t.Errorf("%q has %d matches, and gives %t where its negation gives %t", rule, len(when), met, unmet)
		}
	})
}
