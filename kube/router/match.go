package router

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// masked stands in for a value that may be a credential.
const masked = "***"

// match describes the requests that meet all of some conditions.
type match struct {
	terms     []string
	selective bool
}

// add adds a condition on the part of the app, such as a host, unless value is empty.
func (m *match) add(what, value string) {
	if value != "" {
		m.terms = append(m.terms, what+" "+value)
	}
}

// addPath adds a path, unless it matches every request.
func (m *match) addPath(path string, isPrefix bool) {
	if !isPrefix || path != "/" {
		m.add("path", path)
	}
}

// addSelective adds a condition that selects some users, such as a header.
func (m *match) addSelective(what, name string, value pattern) {
	if suggestsCredential(name) || strings.EqualFold(name, "cookie") && suggestsCredential(value.text) {
		value.text = masked
	}
	m.terms = append(m.terms, what+" "+name+value.String())
	m.selective = true
}

func (m *match) addSelectiveByName(what string, values map[string]stringMatch) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		m.addSelective(what, name, values[name].pattern())
	}
}

func suggestsCredential(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"auth", "token", "secret", "key", "password", "session", "jwt"}, func(word string) bool {
		return strings.Contains(name, word)
	})
}

// anyOf describes the requests that meet one of the matches. The result is selective only if every
// match is.
func anyOf(matches ...match) (text string, selective bool) {
	var alternatives []string
	selective = len(matches) > 0
	for _, m := range matches {
		if len(m.terms) == 0 {
			return "", false
		}
		if alternative := strings.Join(m.terms, ", "); !slices.Contains(alternatives, alternative) {
			alternatives = append(alternatives, alternative)
		}
		selective = selective && m.selective
	}
	return strings.Join(alternatives, " or "), selective
}

// pattern is a test of a value. The zero value only asks that there be one.
type pattern struct{ operator, text string }

func equals(text string) pattern { return pattern{"=", text} }

func matchesRegex(expression string) pattern { return pattern{"~", expression} }

func (p pattern) String() string {
	if p.operator == "" {
		return ""
	}
	return p.operator + p.text
}

// stringMatch is how the APIs built on Envoy spell a pattern.
type stringMatch struct {
	Exact  string `json:"exact"`
	Prefix string `json:"prefix"`
	Suffix string `json:"suffix"`
	Regex  string `json:"regex"`
}

func (s stringMatch) pattern() pattern {
	switch {
	case s.Exact != "":
		return equals(s.Exact)
	case s.Prefix != "":
		return equals(s.Prefix + "*")
	case s.Suffix != "":
		return equals("*" + s.Suffix)
	case s.Regex != "":
		return matchesRegex(s.Regex)
	default:
		return pattern{}
	}
}

func (s stringMatch) text() string { return cmp.Or(s.Exact, s.Prefix, s.Suffix, s.Regex) }

// describe is [anyOf] for the matches of an API.
func describe[M interface{ describe() match }](matches []M) (text string, selective bool) {
	described := make([]match, len(matches))
	for i, m := range matches {
		described[i] = m.describe()
	}
	return anyOf(described...)
}
