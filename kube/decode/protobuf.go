package decode

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
)

// FromProtobuf reads an item of a list, for [Resource.Decode]. It keeps no part of data.
func (r Resource) FromProtobuf(data []byte) (runtime.Object, error) {
	if r.empty != nil {
		object := r.empty()
		if message, is := object.(interface{ Unmarshal([]byte) error }); is {
			return object, message.Unmarshal(data)
		}
	}
	return nil, fmt.Errorf("%s has no protobuf form", r.Name())
}
