package router

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/signalbox-console/signalbox/model"
)

// maxTraefikRule bounds the length of a rule that is parsed.
const maxTraefikRule = 1 << 16

// Errors do not quote the rule, whose values may be credentials.
var errTraefikRule = errors.New("it is not made of matchers, with &&, || or ! between them")

// namedPattern is version 2's way to put an expression in a host or a path, as in {id:[0-9]+}.
var namedPattern = regexp.MustCompile(`\{[A-Za-z_]`)

// parseTraefikRule reads a route's match, in the syntax of version 2 or 3. Both are Go expressions.
func parseTraefikRule(rule string) (model.Condition, error) {
	if len(rule) > maxTraefikRule {
		return model.Condition{{Tests: []model.Test{undecidable("a rule that is too long to read")}}}, nil
	}
	expression, err := parser.ParseExpr(rule)
	if err != nil {
		return nil, errTraefikRule
	}
	return traefikCondition(expression, false)
}

func traefikCondition(expression ast.Expr, not bool) (model.Condition, error) {
	switch e := expression.(type) {
	case *ast.ParenExpr:
		return traefikCondition(e.X, not)
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return traefikCondition(e.X, !not)
		}
	case *ast.BinaryExpr:
		if e.Op != token.LAND && e.Op != token.LOR {
			break
		}
		left, leftErr := traefikCondition(e.X, not)
		right, rightErr := traefikCondition(e.Y, not)
		if (e.Op == token.LAND) != not {
			return both(left, right), errors.Join(leftErr, rightErr)
		}
		return append(left, right...), errors.Join(leftErr, rightErr)
	case *ast.CallExpr:
		return traefikCall(e, not)
	}
	return nil, errTraefikRule
}

func traefikCall(call *ast.CallExpr, not bool) (model.Condition, error) {
	name, named := call.Fun.(*ast.Ident)
	var args []string
	for _, arg := range call.Args {
		if literal, is := arg.(*ast.BasicLit); is && literal.Kind == token.STRING {
			value, _ := strconv.Unquote(literal.Value)
			args = append(args, value)
		}
	}
	if !named || len(args) == 0 || len(args) != len(call.Args) {
		return nil, errTraefikRule
	}
	tests, err := traefikTests(name.Name, args)
	if !not {
		return model.Condition{{Tests: tests}}, err
	}
	when := make(model.Condition, len(tests))
	for i, t := range tests {
		t.Not = true
		when[i].Tests = []model.Test{t}
	}
	return when, err
}

// traefikTests lists what one matcher asks for. All of it must hold.
func traefikTests(matcher string, args []string) ([]model.Test, error) {
	one := func(t model.Test) ([]model.Test, error) { return []model.Test{t}, nil }
	name := strings.ToLower(matcher)
	switch {
	case name == "clientip":
		return one(undecidable(clientAddress, args...))
	case (strings.HasPrefix(name, "host") || strings.HasPrefix(name, "path")) && slices.ContainsFunc(args, namedPattern.MatchString):
		return one(undecidable("a pattern in "+matcher, args...))
	}
	switch name {
	case "host", "hostheader":
		return one(test(model.OnHost, model.MatchesHost, args...))
	case "hostregexp":
		return one(test(model.OnHost, model.MatchesRegex, args...))
	case "method":
		return one(test(model.OnMethod, model.Equals, strings.Split(strings.ToUpper(strings.Join(args, " ")), " ")...))
	case "path":
		return one(test(model.OnPath, model.Equals, args...))
	case "pathregexp":
		return one(test(model.OnPath, model.MatchesRegex, args...))
	case "pathprefix":
		return one(test(model.OnPath, model.HasPrefix, args...))
	case "header", "headers":
		return traefikPairs(model.OnHeader, model.Equals, args), nil
	case "headerregexp", "headersregexp":
		return traefikPairs(model.OnHeader, model.MatchesRegex, args), nil
	case "query":
		return traefikPairs(model.OnQuery, model.Equals, splitQueries(args)), nil
	case "queryregexp":
		return traefikPairs(model.OnQuery, model.MatchesRegex, args), nil
	default:
		return nil, fmt.Errorf("%s is not a matcher", matcher)
	}
}

// splitQueries turns version 2's name=value into version 3's two arguments.
func splitQueries(args []string) (pairs []string) {
	if !strings.Contains(args[0], "=") {
		return args
	}
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		pairs = append(pairs, name, value)
	}
	return pairs
}

func traefikPairs(on model.Subject, operator model.Operator, args []string) (tests []model.Test) {
	for pair := range slices.Chunk(args, 2) {
		tests = append(tests, namedTest(on, pair[0], operator, strings.Join(pair[1:], "")))
	}
	return tests
}
