package flagger

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// copyConfigs gives the primary its own ConfigMaps and Secrets, as Flagger would. It is
// the one place where a Secret's values are read. It returns those that it copied.
func (m *Migration) copyConfigs(ctx context.Context, adoption *flagger.Adoption) (copied []string, err error) {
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
			for _, field := range []string{"type", "data", "binaryData"} {
				if delete(object.Object, field); source.Object[field] != nil {
					object.Object[field] = source.Object[field]
				}
			}
			return nil
		}
		existing, err := app.Optional(m.Cluster.Metadata(ctx, ref))
		switch {
		case err != nil:
		case existing == nil:
			fresh := &unstructured.Unstructured{}
			fresh.SetName(ref.Name)
			fresh.SetLabels(adoption.CopiedLabels(source.GetLabels()))
			_ = fill(fresh)
			err = m.Create(ctx, ref.Kind, fresh)
		case m.Made(ref.Kind, ref.Name):
			// One that another Canary shares, or that was promoted, is left as it is.
			err = m.Edit(ctx, ref, fill)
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
func (m *Migration) stamp(ctx context.Context, adoption *flagger.Adoption) (string, error) {
	digest := sha256.New()
	fmt.Fprintln(digest, app.RevisionOf(adoption.Target))
	for _, config := range adoption.Configs() {
		object, err := app.Optional(m.Cluster.Metadata(ctx, m.configRef(config, "")))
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
		return m.At(kube.KindSecret, *config.Name+suffix)
	}
	return m.At(kube.KindConfigMap, *config.Name+suffix)
}

// checkConfigsUnchanged matters because Flagger takes the configs that it first sees
// for promoted, and would never bring older copies up to date.
func (m *Migration) checkConfigsUnchanged(ctx context.Context) (app.Findings, error) {
	adoption, err := m.adopt(ctx)
	if err != nil {
		return nil, err
	}
	stamp, err := m.stamp(ctx, adoption)
	if err != nil {
		return nil, err
	}
	primary, err := m.Deployment(ctx, m.primary)
	if err != nil || primary == nil || primary.Spec.Template.Annotations[flaggerID] == stamp {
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
			found = append(found, m.Loss("unpromoted-config", "Give it the data of "+promoted.Name, nil, "%s differs from what was promoted", source)...)
		}
	}
	return found, nil
}
