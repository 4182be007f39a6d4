package kube

import (
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/model"
)

// Disown gives the fields that signalbox has written to another field manager, or to none if heir is "".
// A server-side apply that changes them would otherwise conflict with signalbox.
func Disown(object metav1.Object, heir string) {
	entries := object.GetManagedFields()
	at := slices.IndexFunc(entries, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == FieldManager && e.Subresource == "" })
	if at < 0 || entries[at].FieldsV1 == nil {
		return
	}
	ours := entries[at]
	theirs := slices.IndexFunc(entries, func(e metav1.ManagedFieldsEntry) bool {
		return e.Manager == heir && e.Operation == ours.Operation && e.APIVersion == ours.APIVersion && e.Subresource == ""
	})
	switch {
	case heir != "" && theirs < 0:
		entries[at].Manager = heir
	case len(entries) == 1:
		// With no entry at all, the next apply would conflict with "before-first-apply".
		entries[at].FieldsV1 = metav1.NewFieldsV1(`{"f:spec":{}}`)
	default:
		if theirs >= 0 {
			patchFields(&entries[theirs], ours.FieldsV1.GetRawBytes())
		}
		entries = slices.Delete(entries, at, at+1)
	}
	object.SetManagedFields(entries)
}

// DisownReplicas lets a manifest set a workload's replicas again, after a controller or an autoscaler has.
func DisownReplicas(object metav1.Object) {
	entries := object.GetManagedFields()
	for i, entry := range entries {
		if model.GitOpsToolOf(entry.Manager) == "" && entry.Subresource != "status" {
			patchFields(&entries[i], []byte(`{"f:spec":{"f:replicas":null}}`))
		}
	}
	if len(entries) > 0 {
		object.SetManagedFields(entries)
	}
}

func patchFields(entry *metav1.ManagedFieldsEntry, patch []byte) {
	if entry.FieldsV1 == nil {
		return
	}
	if merged, err := jsonpatch.MergePatch(entry.FieldsV1.GetRawBytes(), patch); err == nil {
		entry.FieldsV1 = metav1.NewFieldsV1(string(merged))
	}
}
