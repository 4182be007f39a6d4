package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/signalbox-console/signalbox/model"
)

// pageSize is how many objects one request lists.
const pageSize = 250

// ListRequest is a scope, narrowed by label and field selectors.
type ListRequest struct {
	model.Scope
	labels, fields string
}

// ListRequestFor narrows a list to what a query needs.
func ListRequestFor(query model.Query) ListRequest {
	l := ListRequest{Scope: query.Scope}
	if query.Name != "" {
		query.Tag = model.Named(query.Name)
	}
	switch query.By {
	case model.ByName:
		l.fields = fields.OneTermEqualSelector("metadata.name", query.Value).String()
	case model.ByService:
		l.labels = discoveryv1.LabelServiceName + "=" + query.Value
	case model.BySubject:
		_, name, _ := strings.Cut(query.Value, "/")
		l.fields = fields.OneTermEqualSelector("involvedObject.name", name).String()
	default:
		l.labels = query.Selector
	}
	return l
}

// Find reads one object, fresh from the server. It is nil if there is none.
func Find[T model.Object](ctx context.Context, c *Cluster, ref model.Ref) (object T, err error) {
	found, err := FindAll[T](ctx, c, ref.Query())
	if len(found) > 0 {
		object = found[0]
	}
	return object, err
}

// FindAll reads the objects that answer a query, fresh from the server. For a query
// by owner it returns all that match the query's selector.
func FindAll[T model.Object](ctx context.Context, c *Cluster, query model.Query) ([]T, error) {
	objects, _, err := c.List(ctx, ListRequestFor(query))
	if err != nil && !errors.Is(err, ErrNotInstalled) {
		return nil, fmt.Errorf("list %s: %w", c.resources[query.Kind].Name(), err)
	}
	var found []T
	for _, object := range objects {
		if broken, is := object.(*model.Malformed); is {
			return nil, fmt.Errorf("%s is malformed: %s", broken.Ref, broken.Problem)
		}
		if typed, is := object.(T); is {
			found = append(found, typed)
		}
	}
	return found, nil
}

// List reads and decodes the objects that a request matches. It also returns the
// resourceVersion from which to watch them.
func (c *Cluster) List(ctx context.Context, l ListRequest) (objects []model.Object, version string, err error) {
	gvr, err := c.Locate(ctx, l.Kind)
	if err != nil {
		return nil, "", err
	}
	resource := c.resources[l.Kind]
	// Each page is decoded here and the pager gets none of its items, so that whole
	// objects never pile up.
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if options.Continue == "" {
			// The pager starts again if its continue token expires.
			objects = nil
		}
		page, err := readPage(ctx, c.request(gvr, l, options), resource.Typed)
		if err != nil {
			return nil, err
		}
		position, err := meta.ListAccessor(page)
		if err != nil {
			return nil, err
		}
		version = position.GetResourceVersion()
		err = meta.EachListItem(page, func(item runtime.Object) error {
			if object := resource.Decode(item); object != nil {
				objects = appendSharingLabels(objects, object)
			}
			return nil
		})
		return &metav1.List{ListMeta: metav1.ListMeta{Continue: position.GetContinue()}}, err
	})
	if _, _, err := pages.List(ctx, metav1.ListOptions{Limit: pageSize}); err != nil {
		return nil, "", c.checkNotFound(ctx, l.Kind, err)
	}
	return objects, version, nil
}

// Watch watches a scope from a resourceVersion, and asks the server to end the watch after timeout.
func (c *Cluster) Watch(ctx context.Context, scope model.Scope, version string, timeout time.Duration) (watch.Interface, error) {
	gvr, err := c.Locate(ctx, scope.Kind)
	if err != nil {
		return nil, err
	}
	options := metav1.ListOptions{Watch: true, ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(timeout / time.Second))}
	// client-go would retry a 429 ten times, while the caller took its data to be current.
	watcher, err := c.request(gvr, ListRequest{Scope: scope}, options).MaxRetries(0).Watch(ctx)
	return watcher, c.checkNotFound(ctx, scope.Kind, err)
}

func (c *Cluster) request(gvr schema.GroupVersionResource, l ListRequest, options metav1.ListOptions) *rest.Request {
	resource := c.resources[l.Kind]
	options.LabelSelector = joinSelectors(resource.LabelSelector, l.labels)
	options.FieldSelector = joinSelectors(resource.FieldSelector, l.fields)

	var client rest.Interface = c.untyped
	if resource.Typed {
		// The core client decodes every built-in group, since they share one scheme.
		client = c.Typed.CoreV1().RESTClient()
	}
	root := "/apis"
	if gvr.Group == "" {
		root = "/api"
	}
	return client.Get().AbsPath(root, gvr.Group, gvr.Version).NamespaceIfScoped(l.Namespace, l.Namespace != "").Resource(gvr.Resource).
		SpecificallyVersionedParams(&options, scheme.ParameterCodec, schema.GroupVersion{Version: "v1"})
}

// readPage leaves each custom resource as JSON. The dynamic client would build maps,
// only for the decoder to turn them back.
func readPage(ctx context.Context, request *rest.Request, typed bool) (runtime.Object, error) {
	if typed {
		return request.Do(ctx).Get()
	}
	result := request.SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	var list metav1.List
	if err := json.Unmarshal(body, &list); err != nil {
		return nil, err
	}
	for i, item := range list.Items {
		list.Items[i].Object = &runtime.Unknown{Raw: item.Raw}
	}
	return &list, nil
}

// appendSharingLabels saves memory: a workload's pods have equal labels, and are listed side by side.
func appendSharingLabels(objects []model.Object, object model.Object) []model.Object {
	if len(objects) > 0 {
		if last, next := objects[len(objects)-1].Metadata(), object.Metadata(); len(next.Labels) > 0 && maps.Equal(last.Labels, next.Labels) {
			next.Labels = last.Labels
		}
	}
	return append(objects, object)
}

func joinSelectors(selectors ...string) string {
	return strings.Join(slices.DeleteFunc(selectors, func(s string) bool { return s == "" }), ",")
}
