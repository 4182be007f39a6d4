package migrate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
)

// copyConfigs gives the primary its own ConfigMaps and Secrets, as Flagger would. It is
// the one place where a Secret's values are read. It returns those that it copied.
func (f *flaggerMove) copyConfigs(ctx context.Context, adoption *flagger.Adoption) (copied []string, err error) {
	for _, config := range adoption.Configs() {
		source, err := f.get(ctx, f.configRef(config, ""))
		if err != nil {
			return nil, err
		}
		if source == nil || !flagger.Tracks(source) || !isTrackedType(source) {
			continue
		}
		copied = append(copied, config.String())
		ref := f.configRef(config, flagger.PrimarySuffix)
		fill := func(object *unstructured.Unstructured) error {
			for _, field := range []string{"type", "data", "binaryData"} {
				if delete(object.Object, field); source.Object[field] != nil {
					object.Object[field] = source.Object[field]
				}
			}
			return nil
		}
		existing, err := optional(f.cluster.Metadata(ctx, ref))
		switch {
		case err != nil:
		case existing == nil:
			fresh := &unstructured.Unstructured{}
			fresh.SetName(ref.Name)
			fresh.SetLabels(adoption.CopiedLabels(source.GetLabels()))
			_ = fill(fresh)
			err = f.create(ctx, ref.Kind, fresh)
		case f.made(ref.Kind, ref.Name):
			// One that another Canary shares, or that was promoted, is left as it is.
			err = f.edit(ctx, ref, fill)
		}
		if err != nil {
			return nil, err
		}
	}
	return copied, nil
}

func isTrackedType(config *unstructured.Unstructured) bool {
	kind, _, _ := unstructured.NestedString(config.Object, "type")
	return config.GetKind() == kube.KindConfigMap.Short() || slices.Contains([]corev1.SecretType{
		"", corev1.SecretTypeOpaque, corev1.SecretTypeBasicAuth, corev1.SecretTypeSSHAuth, corev1.SecretTypeTLS,
	}, corev1.SecretType(kind))
}

// stamp identifies the template and the versions of its configs, and tells nothing of
// their values. As the primary's flagger-id, it replaces the pods when a resumed run
// finds either changed.
func (f *flaggerMove) stamp(ctx context.Context, adoption *flagger.Adoption) (string, error) {
	digest := sha256.New()
	fmt.Fprintln(digest, revisionOf(adoption.Target))
	for _, config := range adoption.Configs() {
		object, err := optional(f.cluster.Metadata(ctx, f.configRef(config, "")))
		if err != nil {
			return "", err
		}
		if object == nil {
			object = &metav1.PartialObjectMetadata{}
		}
		fmt.Fprintln(digest, object.UID, object.ResourceVersion)
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:16]), nil
}
