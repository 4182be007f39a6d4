package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"
)

// The parser builds a whole document before it returns, at some twenty times
// the size of its text. A list longer than this is fed to it item by item.
const longListBytes = 256 << 10

// A longList is a YAML list or array in block style, cut at its items' dashes.
type longList struct {
	whole         section
	before, after []byte // the list's other fields; empty for an array
	items         []section
}

func cutList(sec section) (longList, bool) {
	list := longList{whole: sec}
	if !startsWith(bytes.TrimLeft(sec.text, " "), "-") {
		list.before = throughItemsKey(sec.text)
		if list.before == nil {
			return list, false
		}
	}
	rest := sec.from(len(list.before))
	indent, start, offset, number := -1, 0, 0, rest.line
	for line := range bytes.Lines(rest.text) {
		depth := indentation(line)
		if startsWith(line[depth:], "-") && (indent < 0 || depth == indent) {
			indent, start = depth, offset
			list.items = append(list.items, section{line: number})
		} else if !isEmptyLine(line) && (indent < 0 || depth == 0 && line[0] != '\t') {
			break
		}
		offset += len(line)
		number++
		if indent >= 0 {
			list.items[len(list.items)-1].text = rest.text[start:offset]
		}
	}
	list.after = rest.text[offset:]
	return list, len(list.items) > 0 && (list.before != nil || len(list.after) == 0)
}

// throughItemsKey gives the text up to the end of the line "items:", or nil.
func throughItemsKey(text []byte) []byte {
	offset := 0
	for line := range bytes.Lines(text) {
		offset += len(line)
		if startsWith(line, "items:") && isEmptyLine(line[len("items:"):]) {
			return text[:offset]
		}
	}
	return nil
}

// documents gives the list's own fields and then each item as the documents of
// one stream, so that the parser keeps anchors from one to the next. With it
// comes the way back from a line of that stream to a line of the file.
func (l longList) documents() (stream io.Reader, fileLine func(int) int) {
	var parts []io.Reader
	var streamLines, fileLines []int
	next := 1
	add := func(sec section) {
		parts = append(parts, bytes.NewReader(sec.text))
		streamLines, fileLines = append(streamLines, next), append(fileLines, sec.line)
		next += countLines(sec.text)
	}
	add(section{text: l.before, line: l.whole.line})
	add(l.whole.from(len(l.whole.text) - len(l.after)))
	if len(l.after) > 0 && !bytes.HasSuffix(l.after, []byte("\n")) {
		add(section{text: []byte("\n"), line: l.whole.line + countLines(l.whole.text)})
	}
	marker := []byte("---\n")
	for _, item := range l.items {
		parts = append(parts, bytes.NewReader(marker))
		next += countLines(marker)
		add(item)
	}
	return io.MultiReader(parts...), func(line int) int {
		following, _ := slices.BinarySearch(streamLines, line+1)
		part := max(following-1, 0)
		return fileLines[part] + line - streamLines[part]
	}
}

// readLongList is not done if the document turns out to be no list.
func (s source) readLongList(list longList) (done bool, err error) {
	if len(list.before)+len(list.after) > MaxObjectBytes {
		return false, nil
	}
	for _, item := range list.items {
		if len(item.text) > MaxObjectBytes {
			return true, s.objectTooLarge(item.line)
		}
	}
	stream, fileLine := list.documents()
	decoder, r := yaml.NewDecoder(stream), s.newYAMLReader(fileLine)
	next := func(part section) (record, error) {
		root, err := nextDocument(decoder)
		if err != nil {
			return record{}, s.explainItem(list, part, max(fileLine(reportedLine(err)), part.line), err)
		}
		return r.document(root)
	}

	rec := record{line: list.whole.line}
	if list.before != nil {
		if rec, err = next(list.whole); err != nil {
			return true, err
		}
		if !mayBeList(rec.fields) {
			return false, nil
		}
	}
	rec.items = records(list.items, next) // each is an array of one item
	if err := s.emit(rec, nil); err != nil {
		return true, err
	}
	// The parser finds stray text after an item only when it reads on.
	if _, err := nextDocument(decoder); !errors.Is(err, io.EOF) {
		last := list.items[len(list.items)-1]
		return true, s.explainItem(list, last, last.line, cmp.Or(err, errStrayMarker))
	}
	return true, nil
}

// explainItem parses the part alone, for the exact line if the fault is in it.
func (s source) explainItem(list longList, part section, line int, err error) error {
	if len(part.text) <= longListBytes {
		if alone := yamlSyntax(part.text); alone != nil && problemOf(alone) == problemOf(err) {
			return s.explainYAML(part, faultLine(part, alone), alone)
		}
	}
	return s.explainYAML(list.whole, line, err)
}
