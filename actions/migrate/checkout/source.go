package checkout

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

var (
	separator = regexp.MustCompile(`(?m)^---([ \t].*|\r)?\n`)
	quoted    = regexp.MustCompile(`^(?s:"(\\.|[^"\\])*"|'(''|[^'])*')`)
	closing   = regexp.MustCompile(`^(\s|,|#.*)*[\]}]`)
	comments  = regexp.MustCompile(`(?m)(^ *#.*\n)*\z`)
)

// source is a YAML file that knows where its nodes are in the text.
type source struct {
	// text has no BOM and ends in a newline; bom and unended say how the file differs.
	text, bom, eol string
	unended        bool
	lines          []int
	docs           []*yaml.Node
}

func parse(file string) (*source, error) {
	s := &source{text: strings.TrimPrefix(file, "\ufeff"), eol: "\n", lines: []int{0}}
	s.bom = file[:len(file)-len(s.text)]
	if 2*strings.Count(file, "\r\n") > strings.Count(file, "\n") {
		s.eol = "\r\n"
	}
	if s.unended = !strings.HasSuffix(s.text, "\n"); s.unended {
		s.text += s.eol
	}
	for line := range strings.Lines(s.text) {
		s.lines = append(s.lines, s.lines[len(s.lines)-1]+len(line))
	}
	// The parser counts an extra line for a CRLF after some comments.
	for decoder := yaml.NewDecoder(strings.NewReader(strings.ReplaceAll(s.text, "\r\n", "\n"))); ; {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return s, nil
		case err != nil:
			// The parser's message can quote the file.
			return &source{}, errors.New("is not valid YAML")
		case doc.Content[0].Tag != yaml.NodeTagNull:
			s.docs = append(s.docs, doc.Content[0])
		}
	}
}

// object is a manifest: a document, or item i of the List that is document doc.
type object struct {
	node, doc *yaml.Node
	i         int
}

func (s *source) objects() []object {
	var objects []object
	for _, doc := range s.docs {
		if !strings.HasSuffix(idOf(doc).kind, "List") || index(doc, "items") < 0 {
			objects = append(objects, object{doc, doc, 0})
			continue
		}
		for i, item := range get(doc, "items").Content {
			objects = append(objects, object{item, doc, i})
		}
	}
	return objects
}

// at is the offset of a node's first byte.
func (s *source) at(n *yaml.Node) int {
	offset := s.lines[min(max(n.Line, 1), len(s.lines))-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[offset:])
		offset += size
	}
	return offset
}

func (s *source) lineStart(offset int) int { return strings.LastIndexByte(s.text[:offset], '\n') + 1 }

func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }

// end is the offset after a quoted or one-line scalar, or after a flow collection.
func (s *source) end(n *yaml.Node) int {
	from := s.at(n)
	if n.Kind == yaml.ScalarNode {
		return min(from+max(len(quoted.FindString(s.text[from:])), len(n.Value)), len(s.text))
	}
	if from = min(from+1, len(s.text)); len(n.Content) > 0 {
		from = s.end(n.Content[len(n.Content)-1])
	}
	return from + len(closing.FindString(s.text[from:]))
}

// entry spans parent.Content[i] from its key or dash. In a block it ends after a newline.
func (s *source) entry(parent *yaml.Node, i int) (from, to int) {
	isMapping := parent.Kind == yaml.MappingNode
	if from = s.at(parent.Content[i]); isMapping {
		from = s.at(parent.Content[i-1])
	}
	if isFlow(parent) {
		return from, max(from, s.end(parent.Content[i]))
	}
	if !isMapping {
		from = max(strings.LastIndexByte(s.text[:from], '-'), 0)
	}
	column, next := from-s.lineStart(from), from
	to = from
	for line := range strings.Lines(s.text[from:]) {
		next += len(line)
		body, indent := strings.TrimSpace(line), len(line)-len(strings.TrimLeft(line, " "))
		first, _, _ := strings.Cut(body, " ")
		switch {
		case body == "":
		case to == from, indent > column, indent == column && isMapping && (first == "-" || first == "]" || first == "}"):
			to = next
		case body[0] != '#':
			return from, to
		}
	}
	return from, to
}

// document spans a document from its "---", if it has one, to the next.
func (s *source) document(doc *yaml.Node) (from, to int) {
	at := s.at(doc)
	for _, match := range separator.FindAllStringIndex(s.text, -1) {
		if match[0] > at {
			return from, match[0]
		}
		from = match[0]
	}
	return from, len(s.text)
}
