// Package decode turns API objects into the model's trimmed ones. Whole objects
// are seen only here: a field that it drops is not kept in memory.
package decode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/signalbox-console/signalbox/model"
)

// Resource says where the objects of one model kind are served, and how to read them.
type Resource struct {
	Kind model.Kind
	// APIKind is the kind in manifests, if it is not Kind.Short().
	APIKind string
	Group   string
	Plural  string
	// Versions are in order of preference. Discovery picks one.
	Versions      []string
	ClusterScoped bool
	// BestEffort is set on a kind that roles and dumps may lack, with no change of verdict.
	BestEffort bool
	// LabelSelector and FieldSelector narrow the resource to the objects that count.
	LabelSelector, FieldSelector string
	Decoder
}

// Decoder converts one type of object.
type Decoder struct {
	// Typed is set for the built-in kinds, which are read as protobuf.
	Typed   bool
	convert func(model.Kind, runtime.Object) (model.Object, error)
	// empty makes an object of a built-in kind.
	empty func() runtime.Object
}

// Name is the resource as RBAC rules and kubectl spell it.
func (r Resource) Name() string {
	return schema.GroupResource{Group: r.Group, Resource: r.Plural}.String()
}

// GroupKind is the resource's type in manifests.
func (r Resource) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: r.Group, Kind: cmp.Or(r.APIKind, r.Kind.Short())}
}

// Decode trims a typed, unstructured or raw object. One that cannot be read becomes
// a [model.Malformed], and one that the resource does not cover becomes nil.
func (r Resource) Decode(object runtime.Object) model.Object {
	decoded, err := r.convert(r.Kind, object)
	if err == nil {
		return decoded
	}
	broken := &model.Malformed{Meta: model.Meta{Ref: model.Ref{Kind: r.Kind}}, Problem: err.Error()}
	var partial metav1.PartialObjectMetadata
	if meta, ok := object.(metav1.Object); ok {
		broken.Meta = Meta(r.Kind, meta)
	} else if Into(object, &partial) == nil {
		broken.Meta = Meta(r.Kind, &partial)
	}
	return broken
}

// Typed makes a decoder for a built-in kind.
func Typed[T any, P interface {
	*T
	runtime.Object
	metav1.Object
}](convert func(model.Meta, P) model.Object) Decoder {
	return Decoder{Typed: true, empty: func() runtime.Object { return P(new(T)) }, convert: func(kind model.Kind, object runtime.Object) (model.Object, error) {
		typed, is := object.(P)
		if !is {
			typed = new(T)
			if err := Into(object, typed); err != nil {
				return nil, err
			}
		}
		return convert(Meta(kind, typed), typed), nil
	}}
}

// Document is a custom resource, of which only the fields in Spec and Status are read.
type Document[Spec, Status any] struct {
	metav1.ObjectMeta `json:"metadata"`
	APIVersion        string `json:"apiVersion"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status"`
}

// Stored reports whether the object came from a cluster, and not from a manifest.
func (d *Document[Spec, Status]) Stored() bool { return isStored(d) }

// NoStatus is the Status of a [Document] whose status is of no interest.
type NoStatus struct{}

// Custom makes a decoder for a custom resource.
func Custom[Spec, Status any](convert func(model.Meta, *Document[Spec, Status]) (model.Object, error)) Decoder {
	return Decoder{convert: func(kind model.Kind, object runtime.Object) (model.Object, error) {
		var document Document[Spec, Status]
		if err := Into(object, &document); err != nil {
			return nil, err
		}
		return convert(Meta(kind, &document), &document)
	}}
}

// hugeExponent matches a quantity such as 1e-999999999, on which resource.ParseQuantity runs for minutes.
var hugeExponent = regexp.MustCompile(`"(?:limits|requests|overhead|sizeLimit|divisor)":(?:\{[^{}]*)?" *[-+0-9.]+[eE][-+]?\d{4,} *"`)

// hasLongExponent reports whether a number or string in compact JSON ends in an exponent of four
// digits or more. It spares most objects hugeExponent, which costs more than decoding them.
func hasLongExponent(data []byte) bool {
	digits := 0
	for at, c := range data {
		if '0' <= c && c <= '9' {
			digits++
			continue
		}
		if digits >= 4 && strings.IndexByte(` ",}]`, c) >= 0 {
			before := bytes.TrimRight(data[:at-digits], "+-")
			if bytes.HasSuffix(before, []byte("e")) || bytes.HasSuffix(before, []byte("E")) {
				return true
			}
		}
		digits = 0
	}
	return false
}

// Into fills a struct from an unstructured or a raw object. It goes through JSON,
// whose errors name the invalid field.
func Into[T any](object runtime.Object, target *T) (err error) {
	var data []byte
	switch object := object.(type) {
	case *runtime.Unknown:
		data = object.Raw
	case *unstructured.Unstructured:
		if data, err = json.Marshal(object.Object); err != nil {
			return fmt.Errorf("encode object: %w", err)
		}
		if hasLongExponent(data) && hugeExponent.Match(data) {
			return errors.New("a resource quantity has an exponent of more than three digits")
		}
	default:
		return fmt.Errorf("unexpected %T", object)
	}
	err = json.Unmarshal(data, target)
	if mismatch, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Errorf("%s cannot be a %s", mismatch.Field, mismatch.Value)
	}
	return err
}
