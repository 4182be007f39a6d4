package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	strictjson "sigs.k8s.io/json"
)

var (
	jsonStart = regexp.MustCompile(`^[\s\[]*(\{\s*"|\{\}\s*\{)`)
	// betweenValues is what files that were joined with cat may have between them.
	betweenValues = regexp.MustCompile(`^(\s|\x{FEFF}|#.*)*`)
	// quotedCharacter is the part of the input that a JSON syntax error quotes.
	quotedCharacter = regexp.MustCompile(` '(\\'|[^'])+'`)
)

// readDocument reads a series of JSON values or else, as kubectl does, YAML.
func (r *reader) readDocument(doc chunk) error {
	if !jsonStart.Match(doc.text) {
		return r.readYAML(doc)
	}
	// A Decoder would copy a whole dump twice, only to find that it is one value.
	if json.Valid(doc.text) {
		return eachValue(doc, []json.RawMessage{bytes.TrimSpace(doc.text)}, r.readJSON)
	}
	var values []json.RawMessage
	for rest := doc.text; len(rest) > 0; rest = rest[len(betweenValues.Find(rest)):] {
		var value json.RawMessage
		decoder := json.NewDecoder(bytes.NewReader(rest))
		if err := decoder.Decode(&value); err != nil {
			if len(doc.text) <= maxObjectBytes && checkYAML(doc.text) == nil {
				return r.readYAML(doc)
			}
			end := len(bytes.TrimSpace(doc.text))
			if syntax, is := errors.AsType[*json.SyntaxError](err); is {
				end = min(end, len(doc.text)-len(rest)+int(syntax.Offset))
			}
			return r.errorf(doc.from(end).line, "invalid JSON: %s", quotedCharacter.ReplaceAllString(err.Error(), ""))
		}
		values, rest = append(values, value), rest[decoder.InputOffset():]
	}
	return eachValue(doc, values, r.readJSON)
}

// eachValue finds the values in the chunk that they came from, to give each its line.
func eachValue(rest chunk, values []json.RawMessage, read func(chunk) error) error {
	for _, value := range values {
		rest = rest.from(bytes.Index(rest.text, value))
		if err := read(chunk{rest.text[:len(value)], rest.line}); err != nil {
			return err
		}
		rest = rest.from(len(value))
	}
	return nil
}

// readJSON decodes the items of a list or array one at a time, so that each is limited alone.
func (r *reader) readJSON(value chunk) error {
	var outline struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Items      []json.RawMessage `json:"items"`
	}
	var list *unstructured.Unstructured
	if value.text[0] != '[' || json.Unmarshal(value.text, &outline.Items) != nil {
		duplicates, err := strictjson.UnmarshalStrict(value.text, &outline, strictjson.DisallowDuplicateFields)
		list = asObject(map[string]any{"apiVersion": outline.APIVersion, "kind": outline.Kind, "items": nil})
		if err != nil || duplicates != nil || outline.Items == nil || !isList(list) {
			return r.decodeJSON(value, nil)
		}
		if err := r.visitValue(value.line, list.Object, nil); err != nil {
			return err
		}
	}
	return eachValue(value, outline.Items, func(item chunk) error { return r.decodeJSON(item, list) })
}

func (r *reader) decodeJSON(c chunk, list *unstructured.Unstructured) error {
	if err := r.checkSize(c.line, len(c.text)); err != nil {
		return err
	}
	var value any
	switch duplicates, err := strictjson.UnmarshalStrict(c.text, &value, strictjson.DisallowDuplicateFields); {
	case err != nil: // the syntax is known to be valid
		return r.errorf(c.line, "a number in the object is too large")
	case duplicates != nil:
		return r.errorf(c.line, "duplicate key in the object")
	case isDeeperThan(maxDepth, value):
		return r.errorf(c.line, "%w", errTooDeep)
	}
	return r.visitValue(c.line, value, list)
}

func isDeeperThan(levels int, value any) bool {
	switch value := value.(type) {
	case []any:
		return levels == 0 || slices.ContainsFunc(value, func(child any) bool { return isDeeperThan(levels-1, child) })
	case map[string]any:
		for _, child := range value {
			if levels > 0 && isDeeperThan(levels-1, child) {
				return true
			}
		}
		return levels == 0
	default:
		return false
	}
}
