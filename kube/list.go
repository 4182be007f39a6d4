package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// pageSize is how many objects one request lists.
const pageSize = 250

// ListRequest is one list or watch, as the API server is asked for it.
type ListRequest struct {
	model.Scope
	labels, fields string
}

// ListRequestFor narrows a list to what a query needs.
func ListRequestFor(query model.Query) ListRequest {
	l := ListRequest{Scope: query.Scope}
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
	objects, err := c.List(ctx, ListRequestFor(query))
	if err != nil && !errors.Is(err, ErrNotInstalled) {
		return nil, err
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

// List reads and decodes the objects that a request matches.
func (c *Cluster) List(ctx context.Context, l ListRequest) ([]model.Object, error) {
	source, err := c.ListWatch(ctx, l)
	if err != nil {
		return nil, err
	}
	resource := c.resources[l.Kind]
	objects, _, err := ListPages(ctx, source, resource)
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", resource.Name(), c.ExplainNotFound(l.Kind, err))
	}
	return objects, nil
}

// ListPages decodes page by page, so that whole objects never pile up. It also
// returns the version from which to watch.
func ListPages(ctx context.Context, source *cache.ListWatch, resource decode.Resource) (objects []model.Object, version string, err error) {
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := source.ListWithContext(ctx, options)
		if err != nil {
			return nil, "", err
		}
		err = meta.EachListItem(page, func(item runtime.Object) error {
			if object := resource.Decode(item); object != nil {
				objects = appendSharing(objects, object)
			}
			return nil
		})
		if err != nil {
			return nil, "", err
		}
		position, err := meta.ListAccessor(page)
		if err != nil {
			return nil, "", err
		}
		if options.Continue = position.GetContinue(); options.Continue == "" {
			return objects, position.GetResourceVersion(), nil
		}
	}
}

// appendSharing keeps one copy of the labels of a workload's pods, which a list has side by side.
func appendSharing(objects []model.Object, object model.Object) []model.Object {
	if len(objects) > 0 {
		if last, next := objects[len(objects)-1].Metadata(), object.Metadata(); len(next.Labels) > 0 && maps.Equal(last.Labels, next.Labels) {
			next.Labels = last.Labels
		}
	}
	return append(objects, object)
}

// listRaw leaves each item as JSON. The dynamic client would build maps, only for
// the decoder to turn them back.
func listRaw(ctx context.Context, request *rest.Request) (runtime.Object, error) {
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

// ExplainNotFound turns the error of a list whose CRD is gone into [ErrNotInstalled].
func (c *Cluster) ExplainNotFound(kind model.Kind, err error) error {
	if !apierrors.IsNotFound(err) {
		return err
	}
	c.versions.forget(kind)
	return ErrNotInstalled
}

// ListWatch lists and watches the objects that a request matches.
func (c *Cluster) ListWatch(ctx context.Context, l ListRequest) (*cache.ListWatch, error) {
	gvr, err := c.Locate(ctx, l.Kind)
	if err != nil {
		return nil, err
	}
	resource := c.resources[l.Kind]
	narrow := func(options *metav1.ListOptions) {
		options.LabelSelector = joinSelectors(resource.LabelSelector, l.labels)
		options.FieldSelector = joinSelectors(resource.FieldSelector, l.fields)
	}
	loose := c.Dynamic.Resource(gvr).Namespace(l.Namespace)
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if narrow(&options); resource.Typed {
				return c.typedRequest(gvr, l.Namespace, options).Do(ctx).Get()
			}
			return listRaw(ctx, c.typedRequest(gvr, l.Namespace, options))
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			if narrow(&options); resource.Typed {
				options.Watch = true
				return c.typedRequest(gvr, l.Namespace, options).Watch(ctx)
			}
			return loose.Watch(ctx, options)
		},
	}, nil
}

// typedRequest works for any built-in group: all their clients share one scheme.
func (c *Cluster) typedRequest(gvr schema.GroupVersionResource, namespace string, options metav1.ListOptions) *rest.Request {
	request := c.Typed.CoreV1().RESTClient().Get()
	if gvr.Group != "" {
		request = request.AbsPath("/apis", gvr.Group, gvr.Version)
	}
	return request.NamespaceIfScoped(namespace, namespace != "").Resource(gvr.Resource).
		VersionedParams(&options, scheme.ParameterCodec)
}

func joinSelectors(selectors ...string) string {
	return strings.Join(slices.DeleteFunc(selectors, func(s string) bool { return s == "" }), ",")
}
