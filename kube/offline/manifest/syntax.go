package manifest

import (
	"bytes"
	"errors"
	"regexp"
	"sort"
	"strconv"
	"strings"
)

var (
	parserMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	// templateAction is "{{" where a key or a value would start.
	templateAction = regexp.MustCompile(`^\s*(- +)*([^\s#"'][^:]*: +)?\{\{`)
	blockScalar    = regexp.MustCompile(`[:-] +[|>][-+0-9]*\s*(#.*\s*)?$`)
	markdownFence  = regexp.MustCompile("^\\s*```")
	slashComment   = regexp.MustCompile(`^\s*//`)
	noBreakSpace   = regexp.MustCompile(`^\s*(-|[^\s"']+:)?\x{A0}`)
)

var errNoBreakSpace = errors.New("a no-break space, as web pages leave, stands for a space; retype it")

// explainYAML words a parser's error, looking for the usual causes first.
func (s source) explainYAML(sec section, line int, err error) error {
	problem := problemOf(err)
	switch {
	case strings.HasPrefix(problem, "unknown anchor"):
		// The one message that quotes the input, such as a password "*abc".
		return s.errorf(line, `the alias has no anchor; quote a value that starts with "*"`)
	case strings.HasPrefix(problem, "exceeded max depth"):
		return s.tooDeep(line)
	case strings.Contains(problem, "tab character"), strings.Contains(problem, "cannot start any token"):
		if tab := findLine(sec, isIndentedWithTab); tab != 0 {
			return s.errorf(tab, "a tab is used for indentation; YAML allows only spaces")
		}
	}
	if template := findLine(sec, isTemplateAction); template != 0 {
		return s.unrenderedTemplate(template)
	}
	for _, slip := range []struct {
		pattern *regexp.Regexp
		err     error
	}{
		{markdownFence, errors.New("a Markdown fence (```) was copied with the text; remove it")},
		{slashComment, errors.New(`"//" starts no comment in YAML or JSON; remove the line`)},
		{noBreakSpace, errNoBreakSpace},
	} {
		if at := findLine(sec, slip.pattern.Match); at != 0 && at <= line {
			return s.errorf(at, "%w", slip.err)
		}
	}
	return s.errorf(line, "invalid YAML: %s", problem)
}

func isIndentedWithTab(line []byte) bool { return hasPrefix(line[indentation(line):], "\t") }

func isTemplateAction(line []byte) bool {
	return bytes.Contains(line, []byte("{{")) && templateAction.Match(line)
}

// findLine gives the first line that matches, or 0. It passes over block
// scalars, where tabs and templates are ordinary text.
func findLine(sec section, matches func([]byte) bool) int {
	number, blockIndent := sec.line-1, -1
	for line := range bytes.Lines(sec.text) {
		number++
		if isEmptyLine(line) || blockIndent >= 0 && indentation(line) > blockIndent {
			continue
		}
		if matches(line) {
			return number
		}
		blockIndent = -1
		if bytes.ContainsAny(line, "|>") && blockScalar.Match(line) {
			blockIndent = indentation(line)
		}
	}
	return 0
}

// faultLine finds the line at fault as the fewest lines that fail alike. The
// parser often names only the start of the enclosing mapping, or no line.
func faultLine(sec section, err error) int {
	if len(sec.text) > longListBytes {
		return sec.line + reportedLine(err) - 1
	}
	var ends []int
	offset := 0
	for line := range bytes.Lines(sec.text) {
		offset += len(line)
		ends = append(ends, offset)
	}
	return sec.line + sort.Search(len(ends)-1, func(i int) bool {
		partial := yamlSyntax(sec.text[:ends[i]])
		return partial != nil && partial.Error() == err.Error()
	})
}

// reportedLine gives the line that the parser names, or 1.
func reportedLine(err error) int {
	line, _ := strconv.Atoi(parserMessage.FindStringSubmatch(err.Error())[1])
	return max(line, 1)
}

// problemOf gives the parser's message without its line.
func problemOf(err error) string { return parserMessage.FindStringSubmatch(err.Error())[2] }
