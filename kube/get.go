package kube

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/signalbox-console/signalbox/model"
)

// Metadata reads an object without its content, which for a Secret is its values.
func (c *Cluster) Metadata(ctx context.Context, ref model.Ref) (*metav1.PartialObjectMetadata, error) {
	gvr, err := c.Locate(ctx, ref.Kind)
	if err != nil {
		return nil, err
	}
	object, err := c.metadata.Resource(gvr).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", ref, err)
	}
	return object, nil
}

// Get reads a whole object.
func (c *Cluster) Get(ctx context.Context, ref model.Ref) (*unstructured.Unstructured, error) {
	client, err := c.Client(ctx, ref)
	if err != nil {
		return nil, err
	}
	object, err := client.Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", ref, err)
	}
	return object, nil
}

// Client is the dynamic client for the kind and namespace of ref.
func (c *Cluster) Client(ctx context.Context, ref model.Ref) (dynamic.ResourceInterface, error) {
	gvr, err := c.Locate(ctx, ref.Kind)
	if err != nil {
		return nil, err
	}
	return c.Dynamic.Resource(gvr).Namespace(ref.Namespace), nil
}

// Namespaces lists the cluster's namespaces, by name.
func (c *Cluster) Namespaces(ctx context.Context) ([]string, error) {
	list, err := c.Typed.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list namespaces: %w", err)
	}
	names := make([]string, len(list.Items))
	for i := range list.Items {
		names[i] = list.Items[i].Name
	}
	return names, nil
}
