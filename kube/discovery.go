package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/signalbox-console/signalbox/model"
)

// Locate finds the version under which the cluster serves a kind. It fails with
// [ErrNotInstalled] if there is none.
func (c *Cluster) Locate(ctx context.Context, kind model.Kind) (schema.GroupVersionResource, error) {
	resource, known := c.resources[kind]
	if !known {
		return schema.GroupVersionResource{}, fmt.Errorf("kind %s is %w", kind, ErrNotInstalled)
	}
	cached, _ := c.located.Load(kind)
	if gvr, is := cached.(schema.GroupVersionResource); is {
		return gvr, nil
	}
	for _, version := range resource.Versions {
		gvr := schema.GroupVersionResource{Group: resource.Group, Version: version, Resource: resource.Plural}
		if resource.Typed {
			return gvr, nil
		}
		served, err := c.serves(ctx, gvr)
		if apierrors.IsNotFound(err) {
			err = errSpuriousNotFound
		}
		if err != nil {
			return gvr, fmt.Errorf("discover %s: %w", resource.Name(), err)
		}
		if served {
			c.located.Store(kind, gvr)
			return gvr, nil
		}
	}
	return schema.GroupVersionResource{}, fmt.Errorf("%s is %w", resource.Name(), ErrNotInstalled)
}

// serves says no only on the evidence of a discovery document. A 404 proves nothing:
// a proxy in front of the API server can answer it for any path while it restarts.
func (c *Cluster) serves(ctx context.Context, gvr schema.GroupVersionResource) (bool, error) {
	var list metav1.APIResourceList
	err := c.discover(ctx, "/apis/"+gvr.GroupVersion().String(), &list)
	if !apierrors.IsNotFound(err) {
		return slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == gvr.Resource }), err
	}
	var groups metav1.APIGroupList
	if err := c.discover(ctx, "/apis", &groups); err != nil {
		return false, err
	}
	if slices.Contains(metav1.ExtractGroupVersions(&groups), gvr.GroupVersion().String()) {
		return false, err
	}
	return false, nil
}

// discover reads one discovery document. client-go's discovery client would read those
// of every group, and takes a 404 for an empty one.
func (c *Cluster) discover(ctx context.Context, path string, into runtime.Object) error {
	body, err := c.untyped.Get().AbsPath(path).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

// checkNotFound asks discovery what a 404 for a whole kind means. It returns
// [ErrNotInstalled] if the CRD is gone. Other errors pass through.
func (c *Cluster) checkNotFound(ctx context.Context, kind model.Kind, err error) error {
	if !apierrors.IsNotFound(err) {
		return err
	}
	c.located.Delete(kind)
	if _, err := c.Locate(ctx, kind); err != nil {
		return err
	}
	return errSpuriousNotFound
}
