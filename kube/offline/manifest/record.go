package manifest

import (
	"cmp"
	"iter"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A record is a value that stands where an object may: a whole document, or an
// item of a list. YAML and JSON both come down to records.
type record struct {
	line   int
	fields map[string]any           // nil unless the value is a mapping
	items  iter.Seq2[record, error] // of a list or an array, decoded one at a time
	null   bool
}

type objectType struct{ apiVersion, kind string }

func typeOf(fields map[string]any) objectType {
	apiVersion, _ := fields["apiVersion"].(string)
	kind, _ := fields["kind"].(string)
	return objectType{apiVersion: apiVersion, kind: kind}
}

// mayBeList reports whether a field "items" beside these would hold objects.
// That includes a dump that lost its kind, which kubectl prints last.
func mayBeList(fields map[string]any) bool {
	t := typeOf(fields)
	return strings.HasSuffix(t.kind, "List") || t.kind == "" && t.apiVersion != ""
}

// emit visits the objects of a record. The list that holds it may be nil.
func (s source) emit(rec record, list *objectType) error {
	if rec.items != nil {
		return s.emitItems(rec, list)
	}
	t := typeOf(rec.fields)
	items, hasItems := rec.fields["items"]
	if t.kind == "List" || hasItems && strings.HasSuffix(t.kind, "List") {
		if items != nil {
			return s.errorf(rec.line, "the list's items are not a sequence")
		}
		return nil
	}
	if list != nil && !rec.null {
		if rec.fields == nil {
			return s.errorf(rec.line, "the list's item is not an object")
		}
		// The API server leaves the type off the items of a PodList.
		if kind := strings.TrimSuffix(list.kind, "List"); kind != "" {
			t = objectType{apiVersion: cmp.Or(t.apiVersion, list.apiVersion), kind: cmp.Or(t.kind, kind)}
		}
	}

	_, hasMetadata := rec.fields["metadata"]
	meantAsObject := list != nil && !rec.null || hasMetadata && t != objectType{}
	switch {
	case t.kind != "" && t.apiVersion != "":
		rec.fields["apiVersion"], rec.fields["kind"] = t.apiVersion, t.kind
		return s.visit(Document{File: s.name, Line: rec.line, Object: &unstructured.Unstructured{Object: rec.fields}})
	case !meantAsObject:
		return nil // Helm values, a Chart.yaml, an empty document
	case t.kind == "":
		return s.errorf(rec.line, "the object has no kind")
	default:
		return s.errorf(rec.line, "the object has no apiVersion")
	}
}

func (s source) emitItems(rec record, list *objectType) error {
	if rec.fields != nil {
		list = new(typeOf(rec.fields))
		if list.kind == "" {
			return s.errorf(rec.line, "the list has no kind; the file may be cut short")
		}
	}
	for item, err := range rec.items {
		if err != nil {
			return err
		}
		if err := s.emit(item, list); err != nil {
			return err
		}
	}
	return nil
}

// records decodes each of the parts only when its turn comes.
func records[T any](parts []T, decode func(T) (record, error)) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		for _, part := range parts {
			if !yield(decode(part)) {
				return
			}
		}
	}
}
