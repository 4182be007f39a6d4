package kube

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Patch is a JSON patch that applies only to the very object that was read: the
// server answers Conflict if anyone has written to it since.
type Patch []operation

type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// PatchOf starts a patch that is conditional on an object's resourceVersion.
func PatchOf(object metav1.Object) Patch {
	return Patch{}.Set(object.GetResourceVersion(), "metadata", "resourceVersion")
}

// Set adds or replaces the field at a path.
func (p Patch) Set(value any, path ...string) Patch {
	return append(slices.Clip(p), operation{Op: "add", Path: pointer(path), Value: value})
}

// Remove deletes the field at a path, which must exist.
func (p Patch) Remove(path ...string) Patch {
	return append(slices.Clip(p), operation{Op: "remove", Path: pointer(path)})
}

// JSON encodes the patch.
func (p Patch) JSON() []byte {
	encoded, _ := json.Marshal(p) //nolint:errchkjson // the values are API types, which always encode
	return encoded
}

// PatchOptions names signalbox as the writer.
func PatchOptions() metav1.PatchOptions { return metav1.PatchOptions{FieldManager: FieldManager} }

func pointer(path []string) string {
	escape := strings.NewReplacer("~", "~0", "/", "~1")
	var b strings.Builder
	for _, part := range path {
		b.WriteString("/" + escape.Replace(part))
	}
	return b.String()
}
