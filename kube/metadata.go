package kube

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/model"
)

// Metadata reads an object without its content, which for a Secret is its values.
func (c *Cluster) Metadata(ctx context.Context, ref model.Ref) (*metav1.PartialObjectMetadata, error) {
	gvr, err := c.Locate(ctx, ref.Kind)
	if err != nil {
		return nil, err
	}
	body, err := c.typedRequest(gvr, ref.Namespace, metav1.ListOptions{}).Name(ref.Name).
		SetHeader("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1").DoRaw(ctx)
	var object metav1.PartialObjectMetadata
	if err == nil {
		err = json.Unmarshal(body, &object)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", ref, err)
	}
	return &object, nil
}

// SetOwners replaces the ownerReferences of an object that [Cluster.Metadata] read.
func (c *Cluster) SetOwners(ctx context.Context, ref model.Ref, read metav1.Object, owners []metav1.OwnerReference) error {
	_, err := c.Patch(ctx, &model.Meta{Ref: ref, ResourceVersion: read.GetResourceVersion()}, Set(owners, "metadata", "ownerReferences"))
	return err
}
