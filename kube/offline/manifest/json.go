package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// isJSON reports whether the text opens as a JSON object or array of objects.
func isJSON(text []byte) bool {
	rest, ok := bytes.CutPrefix(bytes.TrimLeft(text, "[ \t\n"), []byte("{"))
	return ok && hasPrefix(bytes.TrimLeft(rest, " \t\n"), `"`) || ok && hasPrefix(rest, "}")
}

// readJSON reads a run of JSON values.
func (s source) readJSON(sec section) error {
	for first := true; ; first = false {
		if sec = skipToValue(sec); len(sec.text) == 0 {
			return nil
		}
		r := s.newJSONReader(sec)
		rec, err := r.record(1)
		if _, explained := errors.AsType[*Error](err); err != nil && !explained {
			// YAML in flow style, or JSON with comments, opens the same way.
			if first && len(sec.text) <= MaxObjectBytes && yamlSyntax(sec.text) == nil {
				return s.readYAML(sec)
			}
			err = s.explainJSON(sec)
		}
		if err != nil {
			return err
		}
		if err := s.emit(rec, nil); err != nil {
			return err
		}
		sec = sec.from(r.offset())
	}
}

func (sec section) from(offset int) section {
	return section{text: sec.text[offset:], line: sec.line + countLines(sec.text[:offset])}
}

// skipToValue drops the space, byte order marks and comments between values.
func skipToValue(sec section) section {
	rest := bytes.TrimLeft(sec.text, " \t\n"+byteOrderMark)
	for hasPrefix(rest, "#") {
		_, rest, _ = bytes.Cut(rest, []byte{'\n'})
		rest = bytes.TrimLeft(rest, " \t\n")
	}
	return sec.from(len(sec.text) - len(rest))
}

// explainJSON scans again, since a Decoder's offsets are wrong after Token,
// and words the fault itself, since the library's message quotes the input.
func (s source) explainJSON(sec section) error {
	text := bytes.TrimRight(sec.text, " \t\n")
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &skipped{}))
	if !ok {
		return s.errorf(sec.line, "invalid JSON")
	}
	at := sec.from(max(int(syntax.Offset)-1, 0))
	switch message := syntax.Error(); {
	case strings.Contains(message, "unexpected end"):
		return s.errorf(at.line, "the JSON ends too early; the file is cut short or a bracket is missing")
	case strings.Contains(message, "exceeded max depth"):
		return s.tooDeep(at.line)
	case hasPrefix(at.text, "{{"), syntax.Offset > 1 && hasPrefix(text[syntax.Offset-2:], "{{"):
		return s.unrenderedTemplate(at.line)
	}
	return s.errorf(at.line, "invalid JSON; check the commas, quotes and brackets here")
}

// skipped lets a Decoder pass over a value without building it.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// A jsonReader reads one value by tokens, because Unmarshal knows no lines and
// accepts duplicate keys. Its syntax errors are the library's, not *Error.
type jsonReader struct {
	source
	sec     section
	decoder *json.Decoder
	// A record that is no list must end by this offset.
	limit int
}

func (s source) newJSONReader(sec section) *jsonReader {
	decoder := json.NewDecoder(bytes.NewReader(sec.text))
	decoder.UseNumber()
	return &jsonReader{source: s, sec: sec, decoder: decoder, limit: MaxObjectBytes}
}

func (r *jsonReader) offset() int { return int(r.decoder.InputOffset()) }

// line is that of the last token. It counts from the start: keep it for errors.
func (r *jsonReader) line() int { return r.sec.from(r.offset()).line }

// next gives the text from the next value on.
func (r *jsonReader) next() []byte { return bytes.TrimLeft(r.sec.text[r.offset():], ":, \t\n") }

func (r *jsonReader) record(depth int) (record, error) {
	rec := record{line: r.sec.line}
	if depth > MaxDepth {
		return rec, r.tooDeep(rec.line)
	}
	switch {
	case hasPrefix(r.next(), "{"):
		return r.objectRecord(depth)
	case hasPrefix(r.next(), "["):
		return r.withItems(rec, depth)
	}
	value, err := r.value(depth)
	rec.null = value == nil
	return rec, err
}

// objectRecord puts off the items, as the kind may come after them.
func (r *jsonReader) objectRecord(depth int) (record, error) {
	rec := record{line: r.sec.line}
	fields, err := r.object(func(key string) (value any, err error) {
		if key != "items" || !hasPrefix(r.next(), "[") {
			return r.value(depth + 1)
		}
		start := r.offset()
		rec, err = r.withItems(rec, depth+1)
		r.limit += r.offset() - start
		return nil, err
	})
	if err == nil && rec.items != nil && !mayBeList(fields) {
		rec.items = nil
		whole := r.newJSONReader(r.sec)
		fields, err = whole.object(func(string) (any, error) { return whole.value(depth + 1) })
	}
	rec.fields = fields
	return rec, err
}

// withItems passes over an array, and notes where each of its items stands.
func (r *jsonReader) withItems(rec record, depth int) (record, error) {
	if _, err := r.decoder.Token(); err != nil {
		return rec, err
	}
	array := r.sec.from(r.offset())
	if err := r.skipItems(); err != nil {
		return rec, err
	}
	rec.items = func(yield func(record, error) bool) {
		for rest := array; ; {
			rest = rest.from(len(rest.text) - len(bytes.TrimLeft(rest.text, ", \t\n")))
			if hasPrefix(rest.text, "]") {
				return
			}
			item := r.newJSONReader(rest)
			if !yield(item.record(depth + 1)) {
				return
			}
			rest = rest.from(item.offset())
		}
	}
	return rec, nil
}

func (r *jsonReader) skipItems() error {
	for r.decoder.More() {
		if err := r.decoder.Decode(&skipped{}); err != nil {
			return err
		}
	}
	_, err := r.decoder.Token()
	return err
}

func (r *jsonReader) value(depth int) (any, error) {
	next := r.next()
	isObject, isArray := hasPrefix(next, "{"), hasPrefix(next, "[")
	switch {
	case (isObject || isArray) && depth > MaxDepth:
		return nil, r.tooDeep(r.line())
	case isObject:
		return r.object(func(string) (any, error) { return r.value(depth + 1) })
	case isArray:
		return r.array(depth)
	}
	token, err := r.token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case json.Delim:
		return nil, io.ErrUnexpectedEOF // a bracket closes where a value is due
	case json.Number:
		if whole, err := token.Int64(); err == nil {
			return whole, nil
		}
		number, err := token.Float64()
		if err != nil {
			return nil, r.errorf(r.line(), "the number is too large")
		}
		return number, nil
	}
	return token, nil
}

func (r *jsonReader) object(member func(key string) (any, error)) (map[string]any, error) {
	if _, err := r.token(); err != nil {
		return nil, err
	}
	fields := map[string]any{}
	for r.decoder.More() {
		token, err := r.token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string) // the Decoder allows nothing else here
		if _, taken := fields[key]; taken {
			return nil, r.errorf(r.line(), "duplicate key")
		}
		if fields[key], err = member(key); err != nil {
			return nil, err
		}
	}
	_, err := r.token()
	return fields, err
}

func (r *jsonReader) array(depth int) ([]any, error) {
	if _, err := r.token(); err != nil {
		return nil, err
	}
	values := []any{}
	for r.decoder.More() {
		value, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	_, err := r.token()
	return values, err
}

func (r *jsonReader) token() (json.Token, error) {
	token, err := r.decoder.Token()
	if err == nil && r.offset() > r.limit {
		return nil, r.objectTooLarge(r.sec.line)
	}
	return token, err
}
