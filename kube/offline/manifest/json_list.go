package manifest

import (
	"bytes"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// jsonItem is an item of a List without its white space, and its size with it.
type jsonItem struct {
	chunk
	size int
}

// splitJSONList is the short way through what kubectl prints: one valid List of objects. It
// passes only once over the indentation, which is most of such a file. For any other text list
// is nil, and the long way reads it or names the fault.
func splitJSONList(doc chunk) (list *unstructured.Unstructured, items []jsonItem) {
	outline, items := liftItems(doc)
	list, placeholders := outlineList(outline)
	if len(placeholders) != len(items) || slices.ContainsFunc(items, func(item jsonItem) bool { return !json.Valid(item.text) }) {
		return nil, nil
	}
	return list, items
}

// liftItems takes the objects out of the outermost "items", and leaves {} for each.
func liftItems(doc chunk) (outline []byte, items []jsonItem) {
	const listDepth, itemsDepth = 1, 2
	// An item is written to the end of the outline, from mark, until it is whole.
	var depth, mark, start, startLine int
	text, line, inItems := doc.text, doc.line, false
	for at := 0; at < len(text); at++ {
		switch c := text[at]; c {
		case '"':
			end := endOfString(text, at)
			outline, at = append(outline, text[at:end]...), end-1
		case '\n':
			line++
			fallthrough
		case ' ', '\t':
			outline = appendGap(outline)
			for at+1 < len(text) && text[at+1] == ' ' {
				at++
			}
		case '{', '[':
			if depth == listDepth {
				inItems = c == '[' && endsWithItemsKey(outline)
			} else if depth == itemsDepth {
				mark, start, startLine = len(outline), at, line
			}
			outline, depth = append(outline, c), depth+1
		case '}', ']':
			if outline, depth = append(outline, c), depth-1; inItems && depth == itemsDepth {
				items = append(items, jsonItem{chunk{slices.Clone(outline[mark:]), startLine}, at + 1 - start})
				outline = append(outline[:mark], "{}"...)
			}
		default:
			outline = append(outline, c)
		}
	}
	return outline, items
}

// endOfString is the offset after the string that opens at start.
func endOfString(text []byte, start int) int {
	for at := start + 1; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
	return len(text)
}

// appendGap keeps white space only after a number or a word, so that "1 2" does not become valid.
func appendGap(text []byte) []byte {
	if len(text) > 0 {
		switch text[len(text)-1] {
		case '{', '}', '[', ']', ',', ':', '"', ' ':
		default:
			return append(text, ' ')
		}
	}
	return text
}

func endsWithItemsKey(text []byte) bool {
	return bytes.HasSuffix(text, []byte(`{"items":`)) || bytes.HasSuffix(text, []byte(`,"items":`))
}

func (r *reader) readJSONList(line int, list *unstructured.Unstructured, items []jsonItem) error {
	err := r.visitValue(line, list.Object, nil)
	for i := 0; err == nil && i < len(items); i++ {
		r.itemJSON = items[i].text
		err = r.decodeJSON(items[i].chunk, items[i].size, list)
	}
	r.itemJSON = nil
	return err
}
