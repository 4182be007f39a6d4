package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

const (
	// nodeBytes is what a value counts for against maxAliasBytes, besides its text.
	nodeBytes = 16
	// maxSearchBytes bounds the text that is parsed more than once.
	maxSearchBytes = 256 << 10
)

var (
	errTooDeep = fmt.Errorf("nesting is over the limit of %d levels", maxDepth)
	// parserError stops short of an anchor's name, which may be a password that starts with "*".
	parserError = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?(unknown anchor|.*)`)
)

// readYAML applies the size limit to each item of a list, and to the rest of it.
func (r *reader) readYAML(doc chunk) error {
	rest, items := splitItems(doc)
	restBytes := len(doc.text)
	for _, item := range items {
		restBytes -= len(item.text)
		if err := r.checkSize(item.line, len(item.text)); err != nil {
			return err
		}
	}
	if err := r.checkSize(doc.line, restBytes); err != nil {
		return err
	}
	parts := append([]chunk{rest}, items...)
	// Splitting goes by indentation, which a quoted string or a flow value need not keep.
	if len(doc.text) <= maxSearchBytes && checkYAML(asDocuments(parts)) != nil {
		parts = []chunk{doc}
	}
	return r.decodeYAML(doc, parts)
}

func asDocuments(parts []chunk) (text []byte) {
	for _, part := range parts {
		text = append(append(text, "---\n"...), part.text...)
	}
	return text
}

// decodeYAML gives all the parts of a document to one parser, so that they share their anchors.
func (r *reader) decodeYAML(doc chunk, parts []chunk) error {
	decoder := yaml.NewDecoder(bytes.NewReader(asDocuments(parts)))
	var list *unstructured.Unstructured
	for i := 0; ; i++ {
		var node yaml.Node
		part := parts[min(i, len(parts)-1)]
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return r.syntaxError(part, err)
		}
		value, err := converter{reader: r, lineOffset: part.line - node.Line - 1}.value(node.Content[0])
		if err != nil {
			return err
		}
		if i == 0 && len(parts) > 1 && value != nil {
			list = asObject(value)
		}
		if list != nil && !isList(list) { // the items were an ordinary field
			if err := r.checkSize(doc.line, len(doc.text)); err != nil {
				return err
			}
			return r.decodeYAML(doc, []chunk{doc})
		}
		if err := r.visitValue(part.line, value, list); err != nil {
			return err
		}
	}
}

// checkYAML returns the first syntax error in a text, or nil.
func checkYAML(text []byte) (err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); err == nil; {
		if err = decoder.Decode(new(yaml.Node)); errors.Is(err, io.EOF) {
			return nil
		}
	}
	return err
}

// syntaxError looks for the fewest lines that fail alike, since the parser often names only
// the line on which the enclosing mapping starts.
func (r *reader) syntaxError(part chunk, err error) error {
	alone := fmt.Sprint(checkYAML(part.text))
	line, _ := strconv.Atoi(parserError.FindStringSubmatch(alone)[1])
	if len(part.text) <= maxSearchBytes {
		lines := bytes.SplitAfter(bytes.TrimSuffix(part.text, newline), newline)
		line = 1 + sort.Search(len(lines)-1, func(i int) bool { return fmt.Sprint(checkYAML(bytes.Join(lines[:i+1], nil))) == alone })
	}
	return r.errorf(part.line+max(line, 1)-1, "invalid YAML: %s", parserError.FindStringSubmatch(err.Error())[2])
}

// converter turns YAML nodes into the values that kubectl would send, within the limits.
type converter struct {
	*reader
	lineOffset, depth int
	inAlias           bool
}

func (c converter) refuse(node *yaml.Node, problem string) error {
	return c.errorf(node.Line+c.lineOffset, "%s", problem)
}

func (c converter) value(node *yaml.Node) (any, error) {
	if c.inAlias {
		c.aliasBytes += nodeBytes + len(node.Value)
	}
	c.depth++
	switch {
	case c.aliasBytes > maxAliasBytes:
		return nil, c.refuse(node, fmt.Sprintf("aliases expand past the limit of %d MiB", maxAliasBytes>>20))
	case node.Kind == yaml.AliasNode:
		c.inAlias, c.depth = true, c.depth-1
		return c.value(node.Alias)
	case node.Kind == yaml.ScalarNode:
		return c.scalar(node)
	case c.depth > maxDepth:
		return nil, c.refuse(node, errTooDeep.Error())
	}
	children := make([]any, len(node.Content))
	for i, child := range node.Content {
		var err error
		if children[i], err = c.value(child); err != nil {
			return nil, err
		}
	}
	if node.Kind == yaml.MappingNode {
		return c.mapping(node, children)
	}
	return children, nil
}

// mapping pairs the converted keys and values of a node, and adds what its "<<" keys merge.
func (c converter) mapping(node *yaml.Node, children []any) (map[string]any, error) {
	fields := make(map[string]any, len(children)/2)
	var merged []any
	for i := 0; i < len(children); i += 2 {
		key, name, value := node.Content[i], fmt.Sprint(children[i]), children[i+1]
		_, isSet := fields[name]
		switch several, isSequence := value.([]any); {
		case key.Tag == "!!merge" && isSequence:
			merged = append(merged, several...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case key.Kind == yaml.MappingNode: // "{{ x }}" is valid YAML
			return nil, c.refuse(key, `"{{" marks a template that was not rendered; run "helm template" first, or quote the value`)
		case key.Kind == yaml.SequenceNode, children[i] == nil, strings.HasPrefix(name, "\u00A0"):
			return nil, c.refuse(key, "the key is null or a sequence, or starts with a no-break space")
		case isSet:
			return nil, c.refuse(key, `duplicate key; two objects need "---" between them`)
		default:
			fields[name] = value
		}
	}
	for _, other := range merged {
		defaults, isMapping := other.(map[string]any)
		if !isMapping {
			return nil, c.refuse(node, `"<<" can merge only mappings`)
		}
		for name, value := range defaults {
			if _, isSet := fields[name]; !isSet {
				fields[name] = value
			}
		}
	}
	return fields, nil
}

// scalar reads a value as kubectl does: by YAML 1.1, and then through JSON.
func (c converter) scalar(node *yaml.Node) (any, error) {
	if node.Style == 0 || node.Tag == "!!bool" {
		switch node.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return true, nil
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return false, nil
		}
	}
	if node.Tag == "!!str" || node.Tag == "!!timestamp" {
		return node.Value, nil
	}
	var value any
	if node.Decode(&value) == nil {
		if encoded, err := json.Marshal(value); err == nil && utiljson.Unmarshal(encoded, &value) == nil {
			return value, nil
		}
	}
	return nil, c.refuse(node, "the value is infinite or does not fit its tag; quote it")
}
