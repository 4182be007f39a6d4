// Package inspect reads on demand what the watches leave out: whole objects, pod
// templates and logs. It keeps nothing, and it only reads.
package inspect

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// Inspector reads from one cluster.
type Inspector struct{ cluster *kube.Cluster }

// New returns an inspector that uses the cluster's connection.
func New(cluster *kube.Cluster) *Inspector { return &Inspector{cluster} }

// YAML returns an object without its managedFields. Values that may be secret are
// masked unless reveal is set.
func (i *Inspector) YAML(ctx context.Context, ref model.Ref, reveal bool) (string, error) {
	object, err := i.get(ctx, ref)
	if err != nil {
		return "", err
	}
	unstructured.RemoveNestedField(object, "metadata", "managedFields")
	if !reveal {
		mask(object, nil)
	}
	text, err := yaml.Marshal(object)
	if err != nil {
		return "", fmt.Errorf("encode %s: %w", ref, err)
	}
	return string(text), nil
}

func (i *Inspector) get(ctx context.Context, ref model.Ref) (tree, error) {
	if ref.Kind.Short() == "Secret" {
		return nil, fmt.Errorf("read %s: signalbox never shows a Secret", ref)
	}
	resource, err := i.cluster.Locate(ctx, ref.Kind)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", ref, err)
	}
	object, err := i.cluster.Dynamic.Resource(resource).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", ref, err)
	}
	return object.Object, nil
}
