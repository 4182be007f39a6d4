// Package apiserver is a small in-memory Kubernetes API server that ordinary client-go clients reach through an
// http.RoundTripper. It opens no socket and starts no goroutine, so it also runs inside a testing/synctest bubble.
//
// It speaks JSON only. It has no authorization, admission, defaulting, finalizers, paging, server-side apply or
// strategic merge patch. To forbid, fail or observe requests, wrap the transport with [rest.Config.Wrap].
package apiserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
)

// Options configure a Server. Only Resources is required.
type Options struct {
	Resources    []Resource
	PodProxy     PodProxy
	PodLog       PodLog
	ServiceProxy ServiceProxy
	Now          func() time.Time // stamps objects; time.Now if nil
}

// Server is an in-memory Kubernetes API server.
type Server struct {
	options   Options
	stopped   <-chan struct{}
	documents map[string]any
	tables    map[schema.GroupVersionResource]*table

	mu      sync.Mutex // guards the fields below and the contents of every table
	version uint64
	changed chan struct{}
}

// New returns an empty server. When ctx ends, so do its watches, and further requests fail.
func New(ctx context.Context, options Options) *Server {
	if options.Now == nil {
		options.Now = time.Now
	}
	s := &Server{
		options:   options,
		stopped:   ctx.Done(),
		documents: discoveryDocuments(options.Resources),
		tables:    map[schema.GroupVersionResource]*table{},
		version:   1, // to a client, 0 means "any version"
		changed:   make(chan struct{}),
	}
	s.documents["/version"] = version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.0-simulated"}
	for _, r := range options.Resources {
		s.tables[r.GroupVersionResource()] = &table{Resource: r, objects: map[string]*object{}, changed: make(chan struct{})}
	}
	return s
}

// Config returns a new client configuration that reaches s and nothing else.
func (s *Server) Config() *rest.Config {
	return &rest.Config{
		Host:          "http://simulated.invalid",
		Transport:     s,
		ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON},
		QPS:           -1,
	}
}

// RoundTrip serves one API request.
func (s *Server) RoundTrip(req *http.Request) (*http.Response, error) {
	body, err := readBody(req)
	if err != nil {
		return nil, err
	}
	select {
	case <-s.stopped:
		return nil, errors.New("the simulated API server has stopped")
	case <-req.Context().Done():
		return nil, req.Context().Err()
	default:
	}
	resp, err := s.serve(req, body)
	if err != nil {
		status := statusOf(err)
		resp = jsonResponse(int(status.Code), status)
	}
	resp.Request = req
	return resp, nil
}

func (s *Server) serve(req *http.Request, body []byte) (*http.Response, error) {
	if document, ok := s.documents[req.URL.Path]; ok {
		return jsonResponse(http.StatusOK, document), nil
	}
	switch req.URL.Path {
	case "/readyz", "/livez", "/healthz":
		return textResponse(http.StatusOK, "ok"), nil
	case selfReviewPath:
		return reviewSelf(), nil
	case accessReviewPath:
		return reviewAccess(body)
	}
	r, err := s.parse(req, body)
	if err != nil {
		return nil, err
	}
	switch {
	case r.subresource == "proxy" && r.table.Name == "services":
		return s.serveService(r)
	case r.subresource == "proxy", r.subresource == "log":
		return s.servePod(r)
	case r.Method == http.MethodGet && r.flag("watch"):
		return s.watch(r)
	}
	return s.serveStored(r)
}

func (s *Server) serveStored(r *request) (*http.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.name == "" {
		switch r.Method {
		case http.MethodGet:
			return s.list(r), nil
		case http.MethodPost:
			return s.create(r)
		}
		return nil, apierrors.NewMethodNotSupported(r.table.groupResource(), r.Method)
	}
	current, err := r.table.get(r.namespace, r.name)
	if err != nil {
		return nil, err
	}
	// There are no disruption budgets here, so an eviction only deletes.
	if r.subresource == "eviction" && r.Method == http.MethodPost {
		return s.delete(r, current)
	}
	switch r.Method {
	case http.MethodGet:
		return r.respond(current), nil
	case http.MethodPut:
		return s.update(r, current, r.body)
	case http.MethodPatch:
		return s.patch(r, current)
	case http.MethodDelete:
		return s.delete(r, current)
	}
	return nil, apierrors.NewMethodNotSupported(r.table.groupResource(), r.Method)
}

func readBody(req *http.Request) ([]byte, error) {
	if req.Body == nil {
		return nil, nil
	}
	body, err := io.ReadAll(req.Body)
	if err := errors.Join(err, req.Body.Close()); err != nil {
		return nil, fmt.Errorf("read request body: %w", err)
	}
	return body, nil
}

func response(code int, contentType string, body io.ReadCloser) *http.Response {
	return &http.Response{
		Status: fmt.Sprintf("%d %s", code, http.StatusText(code)), StatusCode: code,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{"Content-Type": {contentType}}, ContentLength: -1, Body: body,
	}
}

func textResponse(code int, text string) *http.Response {
	return response(code, "text/plain; charset=utf-8", io.NopCloser(bytes.NewBufferString(text)))
}

func jsonResponse(code int, value any) *http.Response {
	return response(code, runtime.ContentTypeJSON, io.NopCloser(bytes.NewReader(encode(value))))
}

// encode is for API types and values that were decoded from JSON, which always encode.
func encode(value any) json.RawMessage {
	encoded, err := json.Marshal(value)
	utilruntime.Must(err)
	return encoded
}

func failure(code int32, reason metav1.StatusReason, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}}
}

func statusOf(err error) metav1.Status {
	known, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		known = apierrors.NewInternalError(err)
	}
	status := known.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return status
}
