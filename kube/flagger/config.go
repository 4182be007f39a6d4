package flagger

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/model"
)

// The kinds of [Config], as Flagger's status spells them.
const (
	ConfigMap = "configmap"
	Secret    = "secret"
)

// Config is one use of a ConfigMap or a Secret in a pod spec.
type Config struct {
	Kind string
	// Name points into the spec, so that the use can be renamed.
	Name     *string
	Optional bool
}

// String is the key that Flagger tracks the object under.
func (c Config) String() string { return c.Kind + "/" + *c.Name }

// ConfigsOf lists the uses that Flagger looks at.
func ConfigsOf(pod *corev1.PodSpec) []Config {
	var configs []Config
	add := func(kind string, name *string, optional *bool) {
		configs = append(configs, Config{Kind: kind, Name: name, Optional: ptr.Deref(optional, false)})
	}
	for _, volume := range pod.Volumes {
		if use := volume.ConfigMap; use != nil {
			add(ConfigMap, &use.Name, use.Optional)
		}
		if use := volume.Secret; use != nil {
			add(Secret, &use.SecretName, use.Optional)
		}
		for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
			if use := source.ConfigMap; use != nil {
				add(ConfigMap, &use.Name, use.Optional)
			}
			if use := source.Secret; use != nil {
				add(Secret, &use.Name, use.Optional)
			}
		}
	}
	for _, container := range slices.Concat(pod.Containers, pod.InitContainers) {
		for _, variable := range container.Env {
			from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
			if use := from.ConfigMapKeyRef; use != nil {
				add(ConfigMap, &use.Name, use.Optional)
			}
			if use := from.SecretKeyRef; use != nil {
				add(Secret, &use.Name, use.Optional)
			}
		}
		for _, from := range container.EnvFrom {
			if use := from.ConfigMapRef; use != nil {
				add(ConfigMap, &use.Name, use.Optional)
			}
			if use := from.SecretRef; use != nil {
				add(Secret, &use.Name, use.Optional)
			}
		}
	}
	return configs
}

// Tracks reports whether Flagger tracks a config, which it does unless it opts out.
func Tracks(config metav1.Object) bool {
	return !strings.HasPrefix(config.GetAnnotations()["flagger.app/config-tracking"], "disable")
}

// ConfigDigests digests the tracked ConfigMaps of a target as they are now, in the
// form that a Canary's status has. Secrets are never read.
func ConfigDigests(ctx context.Context, client kubernetes.Interface, target model.Ref) (map[string]string, error) {
	_, template, err := PodTemplate(ctx, client, target)
	if err != nil {
		return nil, err
	}
	digests := map[string]string{}
	for _, config := range ConfigsOf(&template.Spec) {
		if _, done := digests[config.String()]; done || config.Kind != ConfigMap {
			continue
		}
		object, err := client.CoreV1().ConfigMaps(target.Namespace).Get(ctx, *config.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("read ConfigMap %s: %w", *config.Name, err)
		}
		if Tracks(object) {
			data, _ := json.Marshal(object.Data) //nolint:errchkjson // strings always encode
			sum := sha256.Sum256(data)
			digests[config.String()] = hex.EncodeToString(sum[:8])
		}
	}
	return digests, nil
}
