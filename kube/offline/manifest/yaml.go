package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

// The parser, unlike an editor, also ends lines at U+0085, U+2028 and U+2029.
var errStrayMarker = errors.New("a document marker follows a Unicode line separator")

// readYAML reads a section that holds one YAML document.
func (s source) readYAML(sec section) error {
	if len(sec.text) > longListBytes {
		if list, ok := cutList(sec); ok {
			if done, err := s.readLongList(list); done {
				return err
			}
		}
	}
	if len(sec.text) > MaxObjectBytes {
		return s.objectTooLarge(sec.line)
	}
	root, err := parseYAML(sec.text)
	if err != nil {
		return s.explainYAML(sec, faultLine(sec, err), err)
	}
	r := s.newYAMLReader(func(line int) int { return sec.line + line - 1 })
	rec, err := r.document(root)
	if err != nil {
		return err
	}
	return s.emit(rec, nil)
}

// parseYAML also fails on text after the document, which Unmarshal ignores.
func parseYAML(text []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	root, err := nextDocument(decoder)
	if err != nil {
		return nil, err
	}
	if _, err = nextDocument(decoder); errors.Is(err, io.EOF) {
		return root, nil
	}
	return nil, cmp.Or(err, errStrayMarker)
}

func yamlSyntax(text []byte) error {
	_, err := parseYAML(text)
	return err
}

func nextDocument(decoder *yaml.Decoder) (*yaml.Node, error) {
	var document yaml.Node
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	return document.Content[0], nil
}

// A yamlReader turns nodes into the values that kubectl would send.
type yamlReader struct {
	source
	fileLine func(parsedLine int) int
	anchors  map[*yaml.Node]extent
}

func (s source) newYAMLReader(fileLine func(int) int) *yamlReader {
	return &yamlReader{source: s, fileLine: fileLine, anchors: map[*yaml.Node]extent{}}
}

func (r *yamlReader) line(node *yaml.Node) int { return r.fileLine(node.Line) }

func (r *yamlReader) document(root *yaml.Node) (record, error) {
	if _, err := r.measure(root, 0); err != nil {
		return record{}, err
	}
	return r.record(root)
}

// An extent is what a node comes to with its aliases expanded.
type extent struct{ bytes, depth int }

// nodeBytes is the least that a value costs, however short its text.
const nodeBytes = 16

// measure enforces the limits without expanding anything, so that the rest of
// the reader can follow aliases freely.
func (r *yamlReader) measure(node *yaml.Node, above int) (extent, error) {
	size := extent{bytes: nodeBytes + len(node.Value)}
	switch node.Kind {
	case yaml.AliasNode:
		var finished bool
		if size, finished = r.anchors[node.Alias]; !finished {
			return size, r.errorf(r.line(node), "the alias refers to a value that contains it")
		}
		if r.aliasBytesLeft -= size.bytes; r.aliasBytesLeft < 0 {
			return size, r.errorf(r.line(node), "aliases expand past the limit of %d MiB", MaxAliasBytes>>20)
		}
	case yaml.MappingNode, yaml.SequenceNode:
		size.depth = 1
	default:
	}
	if above+size.depth > MaxDepth {
		return size, r.tooDeep(r.line(node))
	}
	for _, child := range node.Content {
		inner, err := r.measure(child, above+1)
		if err != nil {
			return size, err
		}
		size = extent{bytes: size.bytes + inner.bytes, depth: max(size.depth, inner.depth+1)}
	}
	if node.Anchor != "" {
		r.anchors[node] = size
	}
	return size, nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (r *yamlReader) record(node *yaml.Node) (record, error) {
	rec := record{line: r.line(node)}
	switch node = resolve(node); node.Kind {
	case yaml.SequenceNode:
		rec.items = records(node.Content, r.record)
		return rec, nil
	case yaml.ScalarNode:
		rec.null = node.ShortTag() == "!!null"
		return rec, nil
	default:
	}

	var items *yaml.Node
	fields, err := r.mapping(node, func(key string, value *yaml.Node) (any, error) {
		if key == "items" && resolve(value).Kind == yaml.SequenceNode {
			items = resolve(value)
			return nil, nil
		}
		return r.value(value)
	})
	rec.fields = fields
	switch {
	case err != nil, items == nil:
	case mayBeList(fields):
		rec.items = records(items.Content, r.record)
	default:
		fields["items"], err = r.value(items)
	}
	return rec, err
}

func (r *yamlReader) value(node *yaml.Node) (any, error) {
	switch node = resolve(node); node.Kind {
	case yaml.MappingNode:
		return r.mapping(node, func(_ string, value *yaml.Node) (any, error) { return r.value(value) })
	case yaml.SequenceNode:
		values := make([]any, len(node.Content))
		for i, child := range node.Content {
			var err error
			if values[i], err = r.value(child); err != nil {
				return nil, err
			}
		}
		return values, nil
	default:
		value, err := scalarValue(node)
		if err != nil {
			return nil, r.errorf(r.line(node), "%w", err)
		}
		return value, nil
	}
}

type memberFunc func(key string, value *yaml.Node) (any, error)

func (r *yamlReader) mapping(node *yaml.Node, member memberFunc) (map[string]any, error) {
	fields := make(map[string]any, len(node.Content)/2)
	return fields, r.fill(fields, node, member)
}

// fill adds the members that fields lacks: the node's own first, then those of
// its merge keys in order, which is their precedence.
func (r *yamlReader) fill(fields map[string]any, node *yaml.Node, member memberFunc) error {
	var merged []*yaml.Node
	seen := map[string]*yaml.Node{}
	for i := 0; i < len(node.Content); i += 2 {
		keyNode, value := node.Content[i], node.Content[i+1]
		if keyNode.Tag == "!!merge" {
			if value.Kind == yaml.SequenceNode {
				merged = append(merged, value.Content...)
			} else {
				merged = append(merged, value)
			}
			continue
		}
		key, err := r.key(keyNode, node)
		if err != nil {
			return err
		}
		if first := seen[key]; first != nil {
			return r.duplicateKey(key, first, keyNode)
		}
		seen[key] = keyNode
		if _, overridden := fields[key]; overridden {
			continue
		}
		if fields[key], err = member(key, value); err != nil {
			return err
		}
	}
	for _, other := range merged {
		if resolve(other).Kind != yaml.MappingNode {
			return r.errorf(r.line(other), `"<<" can merge only mappings`)
		}
		if err := r.fill(fields, resolve(other), member); err != nil {
			return err
		}
	}
	return nil
}

func (r *yamlReader) key(node, parent *yaml.Node) (string, error) {
	if node.Kind == yaml.MappingNode && node.Style&parent.Style&yaml.FlowStyle != 0 {
		return "", r.unrenderedTemplate(r.line(node)) // "{{ x }}" happens to be valid YAML
	}
	key, err := scalarKey(resolve(node))
	if err != nil {
		return "", r.errorf(r.line(node), "%w", err)
	}
	return key, nil
}

func (r *yamlReader) duplicateKey(key string, first, second *yaml.Node) error {
	var hint string
	if key == "apiVersion" || key == "kind" {
		hint = `; put "---" between objects`
	}
	return r.errorf(r.line(second), "duplicate key, first set on line %d%s", r.line(first), hint)
}
