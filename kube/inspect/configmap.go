package inspect

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
)

// configPair is the values of Flagger's copy of a ConfigMap, and of the ConfigMap itself.
type configPair struct {
	name      string
	old, next map[string]string
	// unread says why there are no values, or is "".
	unread string
}

func (c configPair) differences() []difference {
	return differences(c.old, c.next, func(a, b string) bool { return a == b })
}

func (i *Inspector) readConfigMaps(ctx context.Context, namespace string, r revisions) []configPair {
	var pairs []configPair
	for _, name := range r.copied[flagger.ConfigMap] {
		pair, err := i.readConfigPair(ctx, namespace, name)
		if err != nil {
			pair = configPair{name: name, unread: whyUnread(err)}
		}
		pairs = append(pairs, pair)
	}
	return pairs
}

func (i *Inspector) readConfigPair(ctx context.Context, namespace, name string) (configPair, error) {
	primary, err := i.listConfigMap(ctx, namespace, name+flagger.PrimarySuffix)
	if err != nil {
		return configPair{}, err
	}
	if primary == nil {
		return configPair{}, errors.New("its copy is missing")
	}
	current, err := i.listConfigMap(ctx, namespace, name)
	if err != nil {
		return configPair{}, err
	}
	if current == nil {
		// It was deleted, and so each of its keys is removed.
		current = &corev1.ConfigMap{}
	}
	if len(primary.BinaryData) == 0 {
		// Flagger copies only data, so this would differ in every release.
		current.BinaryData = nil
	}
	return configPair{name: name, old: configValues(primary), next: configValues(current)}, nil
}

// listConfigMap returns nil if there is none. It lists, since the viewer role may not get.
func (i *Inspector) listConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()}
	list, err := i.cluster.Typed.CoreV1().ConfigMaps(namespace).List(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("list ConfigMap %s: %w", name, err)
	}
	if len(list.Items) == 0 {
		return nil, nil
	}
	return &list.Items[0], nil
}

func configValues(config *corev1.ConfigMap) map[string]string {
	values := map[string]string{}
	maps.Copy(values, config.Data)
	for key, value := range config.BinaryData {
		values[key] = base64.StdEncoding.EncodeToString(value)
	}
	return values
}

// whyUnread is short for the usual causes, since a plan has little room.
func whyUnread(err error) string {
	switch {
	case apierrors.IsForbidden(err):
		return "forbidden"
	case apierrors.IsNotFound(err):
		return "not found"
	default:
		return kube.ErrorMessage(err)
	}
}
