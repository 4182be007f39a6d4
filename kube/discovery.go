package kube

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/signalbox-console/signalbox/model"
)

// versionCache remembers where custom resources were found. Their absence is not
// remembered, so that a CRD installed later is noticed.
type versionCache struct {
	mu    sync.Mutex
	found map[model.Kind]schema.GroupVersionResource
}

func (v *versionCache) get(kind model.Kind) (schema.GroupVersionResource, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	gvr, ok := v.found[kind]
	return gvr, ok
}

func (v *versionCache) set(kind model.Kind, gvr schema.GroupVersionResource) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.found == nil {
		v.found = map[model.Kind]schema.GroupVersionResource{}
	}
	v.found[kind] = gvr
}

func (v *versionCache) forget(kind model.Kind) {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.found, kind)
}

// Locate finds the version under which the cluster serves a kind. It fails with
// [ErrNotInstalled] if there is none.
func (c *Cluster) Locate(ctx context.Context, kind model.Kind) (schema.GroupVersionResource, error) {
	resource, known := c.resources[kind]
	if !known {
		return schema.GroupVersionResource{}, fmt.Errorf("kind %s is %w", kind, ErrNotInstalled)
	}
	if gvr, ok := c.versions.get(kind); ok {
		return gvr, nil
	}
	for _, version := range resource.Versions {
		gvr := schema.GroupVersionResource{Group: resource.Group, Version: version, Resource: resource.Plural}
		if resource.Typed {
			return gvr, nil
		}
		served, err := c.serves(ctx, gvr)
		if err != nil {
			return gvr, fmt.Errorf("discover %s: %w", resource.Name(), err)
		}
		if served {
			c.versions.set(kind, gvr)
			return gvr, nil
		}
	}
	return schema.GroupVersionResource{}, fmt.Errorf("%s is %w", resource.Name(), ErrNotInstalled)
}

func (c *Cluster) serves(ctx context.Context, gvr schema.GroupVersionResource) (bool, error) {
	body, err := c.Typed.Discovery().RESTClient().Get().AbsPath("/apis", gvr.Group, gvr.Version).
		SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	var list metav1.APIResourceList
	if err := json.Unmarshal(body, &list); err != nil {
		return false, err
	}
	return slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == gvr.Resource }), nil
}

// DiscoveryVersion names the set of resources that the server offers. Given the last
// answer, it costs the server a comparison, which makes it the liveness probe too.
func (c *Cluster) DiscoveryVersion(ctx context.Context, known string) (string, error) {
	request, err := c.discoveryRequest(ctx)
	if err != nil {
		return known, err
	}
	request.Header.Set("If-None-Match", known)
	response, err := c.client.Do(request)
	if err != nil {
		return known, err
	}
	defer func() { _ = response.Body.Close() }()
	switch status, tag := response.StatusCode, response.Header.Get("ETag"); {
	case status == http.StatusNotModified:
		return known, nil
	case status != http.StatusOK:
		return known, apierrors.NewGenericServerResponse(status, http.MethodGet, schema.GroupResource{}, "", response.Status, 0, true)
	case tag != "":
		return tag, nil
	}
	// Before Kubernetes 1.30 there is no tag, and only a list of API groups.
	digest := sha256.New()
	if _, err := io.Copy(digest, response.Body); err != nil {
		return known, err
	}
	return fmt.Sprintf(`"%x"`, digest.Sum(nil)), nil
}

func (c *Cluster) discoveryRequest(ctx context.Context) (*http.Request, error) {
	address := c.Typed.Discovery().RESTClient().Get().AbsPath("/apis").URL()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err == nil {
		request.Header.Set("Accept", discovery.AcceptV2+","+discovery.AcceptV1)
	}
	return request, err
}
