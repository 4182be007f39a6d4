package apiserver

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// request is an HTTP request resolved to the resource that it addresses.
type request struct {
	*http.Request
	body        []byte
	query       url.Values
	table       *table
	namespace   string
	name        string
	subresource string
	tail        string // the path after the subresource
	labels      labels.Selector
	fields      fields.Selector
}

func (s *Server) parse(req *http.Request, body []byte) (*request, error) {
	notFound := failure(http.StatusNotFound, metav1.StatusReasonNotFound, "the server could not find the requested resource")
	path := strings.TrimPrefix(req.URL.Path, "/")
	next := func() (segment string) {
		segment, path, _ = strings.Cut(path, "/")
		return segment
	}
	var gvr schema.GroupVersionResource
	switch next() {
	case "api":
	case "apis":
		gvr.Group = next()
	default:
		return nil, notFound
	}
	r := &request{Request: req, body: body, query: req.URL.Query()}
	gvr.Version, gvr.Resource, r.name = next(), next(), next()
	if gvr.Resource == "namespaces" && path != "" {
		r.namespace = r.name
		gvr.Resource, r.name = next(), next()
	}
	r.subresource = next()
	r.tail = "/" + path
	r.table = s.tables[gvr]
	if r.table == nil || !r.table.serves(r.subresource) || r.table.ClusterScoped && r.namespace != "" {
		return nil, notFound
	}
	var labelErr, fieldErr error
	r.labels, labelErr = labels.Parse(r.query.Get("labelSelector"))
	r.fields, fieldErr = fields.ParseSelector(r.query.Get("fieldSelector"))
	if err := cmp.Or(labelErr, fieldErr); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return r, nil
}

func (r *request) flag(name string) bool {
	return r.query.Get(name) == "true" || r.query.Get(name) == "1"
}

func (r *request) dryRun() bool { return r.query.Get("dryRun") == metav1.DryRunAll }

func (r *request) manager() string {
	program, _, _ := strings.Cut(r.UserAgent(), "/")
	return cmp.Or(r.query.Get("fieldManager"), program, "unknown")
}

// view returns o as the addressed subresource shows it.
func (r *request) view(o *object) json.RawMessage {
	if r.subresource == "scale" {
		return encode(scaleOf(o))
	}
	return o.encoded
}

func (r *request) respond(o *object) *http.Response { return jsonResponse(http.StatusOK, r.view(o)) }

// selects tests an object against the request's namespace and selectors. A nil object never matches.
// Any string field may be selected on, which is more than a real server allows.
func (r *request) selects(o *object) bool {
	if o == nil || r.namespace != "" && o.GetNamespace() != r.namespace || r.name != "" && o.GetName() != r.name {
		return false
	}
	values := fields.Set{}
	for _, required := range r.fields.Requirements() {
		values[required.Field], _, _ = unstructured.NestedString(o.Object, strings.Split(required.Field, ".")...)
	}
	return r.fields.Matches(values) && r.labels.Matches(labels.Set(o.GetLabels()))
}
