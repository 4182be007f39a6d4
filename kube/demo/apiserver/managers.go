package apiserver

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// ownership is FieldsV1, cut off at the fields directly under spec.
type ownership struct {
	Spec map[string]struct{} `json:"f:spec"`
}

// recordManager sets next's managedFields: manager now owns the spec fields that differ from previous.
func recordManager(previous, next *unstructured.Unstructured, manager, subresource string, now time.Time) error {
	before, _ := previous.Object["spec"].(map[string]any)
	after, _ := next.Object["spec"].(map[string]any)
	changed := map[string]struct{}{}
	for name, value := range after {
		if !reflect.DeepEqual(before[name], value) {
			changed["f:"+name] = struct{}{}
		}
	}
	entries := previous.GetManagedFields()
	if len(changed) == 0 {
		next.SetManagedFields(entries)
		return nil
	}

	var kept []metav1.ManagedFieldsEntry
	keep := func(entry metav1.ManagedFieldsEntry, fields map[string]struct{}) error {
		if len(fields) == 0 {
			return nil
		}
		encoded, err := json.Marshal(ownership{fields})
		if err != nil {
			return fmt.Errorf("encode fields of %s: %w", entry.Manager, err)
		}
		entry.FieldsV1 = metav1.NewFieldsV1(string(encoded))
		kept = append(kept, entry)
		return nil
	}
	for _, entry := range entries {
		var owned ownership
		if err := json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned); err != nil {
			return fmt.Errorf("decode fields of %s: %w", entry.Manager, err)
		}
		if entry.Manager == manager && entry.Subresource == subresource {
			maps.Copy(changed, owned.Spec)
			continue
		}
		maps.DeleteFunc(owned.Spec, func(name string, _ struct{}) bool {
			_, lost := changed[name]
			return lost
		})
		if err := keep(entry, owned.Spec); err != nil {
			return err
		}
	}
	err := keep(metav1.ManagedFieldsEntry{
		Manager: manager, Subresource: subresource, Operation: metav1.ManagedFieldsOperationUpdate,
		APIVersion: next.GetAPIVersion(), Time: &metav1.Time{Time: now}, FieldsType: "FieldsV1",
	}, changed)
	next.SetManagedFields(kept)
	return err
}
