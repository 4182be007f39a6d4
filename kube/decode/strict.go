package decode

import (
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	strictjson "sigs.k8s.io/json"
)

// StrictSpec reads an object's spec as a T, and returns the path of each field that T
// lacks. Unknown fields can then be reported without their values.
func StrictSpec[T any](object *unstructured.Unstructured) (spec T, unknown []string, err error) {
	data, err := json.Marshal(object.Object["spec"])
	if err != nil {
		return spec, nil, fmt.Errorf("encode the spec of %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	problems, err := strictjson.UnmarshalStrict(data, &spec, strictjson.DisallowUnknownFields)
	if mismatch, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return spec, nil, fmt.Errorf("spec.%s of %s %s cannot be a %s", mismatch.Field, object.GetKind(), object.GetName(), mismatch.Value)
	}
	if err != nil {
		return spec, nil, fmt.Errorf("read the spec of %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	for _, problem := range problems {
		if field, is := errors.AsType[strictjson.FieldError](problem); is {
			unknown = append(unknown, field.FieldPath())
		}
	}
	return spec, unknown, nil
}
