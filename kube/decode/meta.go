package decode

import (
	"bytes"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/model"
)

// MigrationAnnotation marks the objects of a migration that is under way.
const MigrationAnnotation = "signalbox.dev/migration"

// Meta keeps what every object has. Annotations are left out: they can hold a
// whole manifest, with its secrets.
func Meta(kind model.Kind, object metav1.Object) model.Meta {
	meta := model.Meta{
		Ref:             model.Ref{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()},
		UID:             string(object.GetUID()),
		ResourceVersion: object.GetResourceVersion(),
		Labels:          object.GetLabels(),
		Created:         object.GetCreationTimestamp().Time,
		Deleting:        object.GetDeletionTimestamp() != nil,
		Migrating:       object.GetAnnotations()[MigrationAnnotation] != "",
		Orphaning:       slices.Contains(object.GetFinalizers(), metav1.FinalizerOrphanDependents),
		IgnoredBy:       ignoredBy(object),
	}
	meta.Tracking = tracking(meta.Ref, object)
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		meta.Owner = meta.Sibling(model.Kind(owner.Kind), owner.Name)
	}
	for _, entry := range object.GetManagedFields() {
		if at := writtenAt(entry); entry.Subresource != "status" && at.After(meta.Changed) {
			meta.Changed = at
		}
	}
	return meta
}

// Writers lists who owns the field at a path such as "spec", "replicas".
func Writers(object metav1.Object, path ...string) model.Writers {
	var owners []metav1.ManagedFieldsEntry
	for _, entry := range object.GetManagedFields() {
		if entry.FieldsV1 != nil && entry.Subresource != "status" && owns(entry.FieldsV1.GetRawBytes(), path) {
			owners = append(owners, entry)
		}
	}
	// Times have whole seconds, and the server appends the newer of two entries.
	slices.SortStableFunc(owners, func(a, b metav1.ManagedFieldsEntry) int { return writtenAt(a).Compare(writtenAt(b)) })
	var writers model.Writers
	for _, owner := range slices.Backward(owners) {
		if !slices.Contains(writers, owner.Manager) {
			writers = append(writers, owner.Manager)
		}
	}
	return writers
}

// owns reports whether a managedFields set, which is JSON made only of objects, has the path.
// It scans the bytes, since decoding them would take a quarter of the time to list a cluster.
func owns(fields []byte, path []string) bool {
	depth, found := 0, 0
	for at := 0; at < len(fields); at++ {
		switch fields[at] {
		case '{':
			depth++
		case '}':
			depth--
			if depth <= found {
				return false
			}
		case '"':
			start := at + 1
			for at = start; at < len(fields) && fields[at] != '"'; at++ {
				if fields[at] == '\\' {
					at++
				}
			}
			name, isField := bytes.CutPrefix(fields[start:min(at, len(fields))], []byte("f:"))
			if isField && depth == found+1 && string(name) == path[found] {
				found++
			}
			if found == len(path) {
				return true
			}
		}
	}
	return false
}

func writtenAt(entry metav1.ManagedFieldsEntry) time.Time {
	return ptr.Deref(entry.Time, metav1.Time{}).Time
}
