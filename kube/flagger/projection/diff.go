package projection

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// leaf is one value within a spec. The items of a list of strings share a path, since
// all such lists here are sets.
type leaf struct{ path, value string }

var (
	// A header's or a query parameter's value may be a credential. Its name is not.
	secretPath = regexp.MustCompile(`(?i)header|queryParams`)
	namePath   = regexp.MustCompile(`\]\.(name|type)$|(\.remove|Headers|HeaderName)$`)
)

func (l leaf) isSecret() bool {
	return secretPath.MatchString(l.path) && (!namePath.MatchString(l.path) || strings.Contains(l.path, ".set.") || strings.Contains(l.path, ".add."))
}

func (l leaf) equals(other leaf) bool {
	if l.path != other.path || l.value == other.value || l.isSecret() {
		return l == other
	}
	mine, err := time.ParseDuration(l.value)
	theirs, otherErr := time.ParseDuration(other.value)
	return err == nil && otherErr == nil && mine == theirs
}

func (l leaf) redacted() string {
	if l.isSecret() {
		return l.path + ": …"
	}
	return l.path + ": " + l.value
}

// leavesOf lists the values in a spec's JSON.
func leavesOf[T any](spec T) []leaf {
	var tree any
	data, err := json.Marshal(spec)
	if cmp.Or(err, json.Unmarshal(data, &tree)) != nil {
		panic(fmt.Sprintf("%T is not plain data", spec))
	}
	return flatten("", tree)
}

func flatten(path string, node any) []leaf {
	var found []leaf
	switch node := node.(type) {
	case nil:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			found = append(found, flatten(strings.TrimPrefix(path+"."+key, "."), node[key])...)
		}
	case []any:
		for i, item := range node {
			if text, is := item.(string); is {
				found = append(found, leaf{path, text})
			} else {
				found = append(found, flatten(fmt.Sprintf("%s[%d]", path, i), item)...)
			}
		}
	default:
		found = []leaf{{path, fmt.Sprint(node)}}
	}
	return found
}

// onlyIn lists the values that one spec has and the other has not.
func onlyIn[T any](spec, other T) []leaf {
	theirs := leavesOf(other)
	return slices.DeleteFunc(leavesOf(spec), func(l leaf) bool { return slices.ContainsFunc(theirs, l.equals) })
}

func equivalent[T any](a, b T) bool { return len(onlyIn(a, b)) == 0 && len(onlyIn(b, a)) == 0 }

// diff has a line for each removed or added value. dropped are fields of the live object that T
// lacks, because Flagger cannot write them.
func diff[T any](live, next T, dropped []string) []string {
	lines := removedLines(dropped)
	for _, gone := range onlyIn(live, next) {
		lines = append(lines, "- "+gone.redacted())
	}
	for _, added := range onlyIn(next, live) {
		lines = append(lines, "+ "+added.redacted())
	}
	return lines
}

// removedLines has a diff line for each field.
func removedLines(fields []string) []string {
	var lines []string
	for _, field := range fields {
		lines = append(lines, "- "+field)
	}
	return lines
}

// changedFields names the top-level fields in which two specs differ.
func changedFields[T any](a, b T) []string {
	var fields []string
	for _, l := range slices.Concat(onlyIn(a, b), onlyIn(b, a)) {
		fields = append(fields, strings.FieldsFunc(l.path, func(r rune) bool { return r == '.' || r == '[' })[0])
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}

// dropCovered drops each of a rule's matches that another one covers, and sorts the rest.
func dropCovered[T any](matches []T, covers func(wide, narrow T) bool) []T {
	var kept []T
	for _, match := range matches {
		if !slices.ContainsFunc(kept, func(wide T) bool { return covers(wide, match) }) {
			kept = append(slices.DeleteFunc(kept, func(narrow T) bool { return covers(match, narrow) }), match)
		}
	}
	sortByLeaves(kept)
	return kept
}

// sortByLeaves gives a fixed order to a list whose order does not matter.
func sortByLeaves[T any](items []T) {
	slices.SortFunc(items, func(a, b T) int { return strings.Compare(fmt.Sprint(leavesOf(a)), fmt.Sprint(leavesOf(b))) })
}
