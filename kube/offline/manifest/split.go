package manifest

import (
	"bytes"
	"iter"
	"slices"
)

var newline = []byte("\n")

// chunk is a part of a file, and the line on which it starts.
type chunk struct {
	text []byte
	line int
}

func countLines(text []byte) int { return bytes.Count(text, newline) }

func (c chunk) from(offset int) chunk {
	return chunk{c.text[offset:], c.line + countLines(c.text[:offset])}
}

// lines keeps the capacity of the text in each line, which extend needs.
func (c chunk) lines() iter.Seq[chunk] {
	return func(yield func(chunk) bool) {
		for line := range bytes.Lines(c.text) {
			if !yield(chunk{c.text[:len(line)], c.line}) {
				return
			}
			c = c.from(len(line))
		}
	}
}

// extend adds the line that follows c in the file, without copying.
func (c *chunk) extend(line chunk) { c.text = c.text[:len(c.text)+len(line.text)] }

func (c chunk) isBlank() bool {
	text := bytes.TrimSpace(c.text)
	return len(text) == 0 || text[0] == '#'
}

func (c chunk) startsWith(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		rest, found := bytes.CutPrefix(c.text, []byte(word))
		return found && (len(rest) == 0 || rest[0] <= ' ')
	})
}

// documents splits a file at YAML's markers. Of the report that "helm get all" or "helm install
// --dry-run" prints, it keeps the HOOKS and MANIFEST parts, since the rest need not be YAML.
func documents(text []byte) (docs []chunk) {
	head, _, isHelm := bytes.Cut(text, []byte("\nMANIFEST:"))
	preamble, _, isNamed := bytes.Cut(head, []byte("NAME: "))
	isHelm = isHelm && isNamed
	skipping, inDocument := isHelm && !bytes.Contains(preamble, []byte("apiVersion")), false
	for line := range (chunk{text, 1}).lines() {
		// Most lines are indented, and no marker is.
		if inDocument && line.text[0] == ' ' {
			docs[len(docs)-1].extend(line)
			continue
		}
		// YAML allows a byte order mark before each document.
		bare := chunk{bytes.TrimPrefix(line.text, []byte("\uFEFF")), line.line}
		switch {
		case isHelm && line.startsWith("NAME:", "NOTES:", "HOOKS:", "MANIFEST:"):
			skipping, inDocument = line.startsWith("NAME:", "NOTES:"), false
		case skipping:
		case bare.startsWith("---", "..."):
			rest := bare.from(len("---"))
			inDocument = !rest.isBlank()
			if inDocument {
				docs = append(docs, rest)
			}
		case inDocument:
			docs[len(docs)-1].extend(line)
		case !bare.isBlank() && !bare.startsWith("%YAML"):
			docs, inDocument = append(docs, bare), true
		}
	}
	return docs
}

// splitItems takes the items out of a YAML list or array in block style, so that each is parsed and
// limited alone: the parser needs twenty times a document's size. Blank lines keep their place in rest.
func splitItems(doc chunk) (rest chunk, items []chunk) {
	rest.line = doc.line
	inItems, itemIndent := true, 0
	for line := range doc.lines() {
		indent := len(line.text) - len(bytes.TrimLeft(line.text, " "))
		kept := newline
		switch {
		case inItems && line.from(indent).startsWith("-") && (items == nil || indent == itemIndent):
			items, itemIndent = append(items, line), indent
		case inItems && items != nil && (line.text[0] <= ' ' || line.isBlank()):
			items[len(items)-1].extend(line)
		case !line.isBlank():
			inItems = items == nil && line.startsWith("items:") && line.from(len("items:")).isBlank()
			fallthrough
		default:
			kept = line.text
		}
		rest.text = append(rest.text, kept...)
	}
	if items != nil {
		rest.text = append(rest.text, '\n')
	}
	return rest, items
}
