package apiserver

import (
	"encoding/json"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// ownership is FieldsV1, cut off at the fields directly under spec.
type ownership struct {
	Spec sets.Set[string] `json:"f:spec"`
}

// recordManager sets next's managedFields: manager now owns the spec fields that differ from previous.
func recordManager(previous, next *unstructured.Unstructured, manager, subresource string, now time.Time) {
	before, _ := previous.Object["spec"].(map[string]any)
	after, _ := next.Object["spec"].(map[string]any)
	changed := sets.New[string]()
	for name, value := range after {
		if !reflect.DeepEqual(before[name], value) {
			changed.Insert("f:" + name)
		}
	}
	if len(changed) == 0 {
		return
	}

	var kept []metav1.ManagedFieldsEntry
	keep := func(entry metav1.ManagedFieldsEntry, fields sets.Set[string]) {
		if len(fields) > 0 {
			entry.FieldsV1 = metav1.NewFieldsV1(string(encode(ownership{fields})))
			kept = append(kept, entry)
		}
	}
	for _, entry := range next.GetManagedFields() {
		var owned ownership
		_ = json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) // an entry that cannot be read owns nothing
		if entry.Manager == manager && entry.Subresource == subresource {
			changed = changed.Union(owned.Spec)
		} else {
			keep(entry, owned.Spec.Difference(changed))
		}
	}
	keep(metav1.ManagedFieldsEntry{
		Manager: manager, Subresource: subresource, Operation: metav1.ManagedFieldsOperationUpdate,
		APIVersion: next.GetAPIVersion(), Time: &metav1.Time{Time: now}, FieldsType: "FieldsV1",
	}, changed)
	next.SetManagedFields(kept)
}
