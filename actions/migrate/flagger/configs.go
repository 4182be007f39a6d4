package flagger

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/flagger/projection"
	"github.com/signalbox-console/signalbox/model"
)

// copyConfigs gives the primary its own ConfigMaps and Secrets, as Flagger would. It is
// the one place where a Secret's values are read. It returns those that it copied.
func (m *Migration) copyConfigs(ctx context.Context, adoption *projection.Adoption) (copied []string, err error) {
	for _, config := range adoption.Configs() {
		source, err := m.Get(ctx, m.configRef(config, ""))
		if err != nil {
			return nil, err
		}
		if source == nil || !flagger.Tracks(source) || !isTrackedType(source) {
			continue
		}
		copied = append(copied, config.String())
		ref := m.configRef(config, flagger.PrimarySuffix)
		fill := func(object *unstructured.Unstructured) error {
			for _, field := range []string{"type", "data"} {
				delete(object.Object, field)
				if source.Object[field] != nil {
					object.Object[field] = source.Object[field]
				}
			}
			return nil
		}
		existing, err := app.IgnoreNotFound(m.Cluster.Metadata(ctx, ref))
		switch {
		case err != nil:
		case existing == nil:
			fresh := &unstructured.Unstructured{}
			fresh.SetName(ref.Name)
			fresh.SetLabels(adoption.CopiedLabels(source.GetLabels()))
			_ = fill(fresh)
			err = m.Create(ctx, ref.Kind, fresh)
		case m.Created(ref.Kind, ref.Name):
			// Update only a copy that this migration created: any other is shared with another Canary, or was promoted.
			err = m.Edit(ctx, ref, fill)
		}
		if err != nil {
			return nil, err
		}
	}
	return copied, nil
}

// checkConfigs finds what the primary's copies would lack or overwrite. Of a Secret it
// reads only the metadata.
func (m *Migration) checkConfigs(ctx context.Context) (app.Findings, error) {
	adoption, err := m.predictAdoption(ctx)
	if err != nil {
		return nil, err
	}
	var found app.Findings
	for _, config := range adoption.Configs() {
		more, err := m.checkConfig(ctx, config)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

func (m *Migration) checkConfig(ctx context.Context, config flagger.Config) (app.Findings, error) {
	ref, copyRef := m.configRef(config, ""), m.configRef(config, flagger.PrimarySuffix)
	source, err := app.IgnoreNotFound(m.Cluster.Metadata(ctx, ref))
	if err != nil || source == nil || !flagger.Tracks(source) {
		return nil, err
	}
	optOut := fmt.Sprintf("Annotate %s with flagger.app/config-tracking: disabled, so that the primary uses it as it is", ref)
	existing, err := app.IgnoreNotFound(m.Cluster.Metadata(ctx, copyRef))
	if err != nil {
		return nil, err
	}
	// Canaries share the copy of a config that their apps share.
	if existing != nil && !m.Created(copyRef.Kind, copyRef.Name) && !slices.ContainsFunc(existing.OwnerReferences, isCanary) {
		return app.Unsafe("name-taken", optOut, "%s exists, and Flagger would overwrite it with a copy of %s", copyRef, ref.Name), nil
	}
	if config.Kind != flagger.ConfigMap {
		return nil, nil
	}
	whole, err := app.IgnoreNotFound(m.Cluster.Typed.CoreV1().ConfigMaps(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{}))
	if err != nil || whole == nil || len(whole.BinaryData) == 0 {
		return nil, err
	}
	var lost []string
	for _, key := range slices.Sorted(maps.Keys(whole.BinaryData)) {
		lost = append(lost, "- binaryData."+key)
	}
	return m.Overridable("lost-config", optOut, lost, "Flagger copies only the data of %s, so the primary would not get its binaryData", ref), nil
}

func isCanary(owner metav1.OwnerReference) bool { return owner.Kind == model.KindCanary.Short() }

func isTrackedType(config *unstructured.Unstructured) bool {
	kind, _, _ := unstructured.NestedString(config.Object, "type")
	return config.GetKind() == kube.KindConfigMap.Short() || slices.Contains([]corev1.SecretType{
		"", corev1.SecretTypeOpaque, corev1.SecretTypeBasicAuth, corev1.SecretTypeSSHAuth, corev1.SecretTypeTLS,
	}, corev1.SecretType(kind))
}

// configDigest identifies the template and the versions of its configs, and tells nothing of
// their values. As the primary's flagger-id, it replaces the pods when a resumed run
// finds either changed.
func (m *Migration) configDigest(ctx context.Context, adoption *projection.Adoption) (string, error) {
	digest := sha256.New()
	fmt.Fprintln(digest, app.RevisionOf(adoption.Target))
	for _, config := range adoption.Configs() {
		object, err := app.IgnoreNotFound(m.Cluster.Metadata(ctx, m.configRef(config, "")))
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

func (m *Migration) configRef(config flagger.Config, suffix string) model.Ref {
	if config.Kind == flagger.Secret {
		return m.RefTo(kube.KindSecret, *config.Name+suffix)
	}
	return m.RefTo(kube.KindConfigMap, *config.Name+suffix)
}

// checkConfigsUnchanged refuses if a config changed after it was copied. Flagger assumes
// that the configs it first sees are promoted, so it would never update the copies.
func (m *Migration) checkConfigsUnchanged(ctx context.Context) (app.Findings, error) {
	adoption, err := m.predictAdoption(ctx)
	if err != nil {
		return nil, err
	}
	configDigest, err := m.configDigest(ctx, adoption)
	if err != nil {
		return nil, err
	}
	primary, err := m.Deployment(ctx, m.primary)
	if err != nil || primary == nil || primary.Spec.Template.Annotations[flaggerID] == configDigest {
		return nil, err
	}
	return app.Unsafe("changed", "", "a ConfigMap or Secret of the app changed during the migration; undo it, and start again"), nil
}

// checkPromotedConfigs finds a config whose last change was never promoted: the
// Deployment's pods would come back with it.
func (m *Migration) checkPromotedConfigs(ctx context.Context) (app.Findings, error) {
	var found app.Findings
	phase, _, _ := unstructured.NestedString(m.Release.Object, "status", "phase")
	for _, config := range flagger.ConfigsOf(&m.target.Spec.Template.Spec) {
		source, promoted := m.configRef(config, ""), m.configRef(config, flagger.PrimarySuffix)
		if config.Kind == flagger.Secret {
			if phase == "Failed" {
				found = append(found, app.Note("unpromoted-config", "", "the last run failed, and %s is not compared with its promoted copy", source)...)
			}
			continue
		}
		now, err := m.Get(ctx, source)
		if err != nil {
			return nil, err
		}
		then, err := m.Get(ctx, promoted)
		if err != nil {
			return nil, err
		}
		if now != nil && then != nil && !equality.Semantic.DeepEqual(now.Object["data"], then.Object["data"]) {
			found = append(found, m.Overridable("unpromoted-config", "Give it the data of "+promoted.Name, nil, "%s differs from what was promoted", source)...)
		}
	}
	return found, nil
}
