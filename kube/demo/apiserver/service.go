package apiserver

import (
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
)

// ServiceProxy answers a request to services/NAME:PORT/proxy/PATH for a Service that exists. The path starts with a slash.
type ServiceProxy func(service types.NamespacedName, port, path string, query url.Values) (status int, reply string)

// serveService calls its handler without the lock, so that it may call back into the server.
func (s *Server) serveService(r *request) (*http.Response, error) {
	service, port, err := s.addressed(r)
	if err != nil {
		return nil, err
	}
	if s.options.ServiceProxy == nil {
		return nil, apierrors.NewServiceUnavailable("error trying to reach service: connection refused")
	}
	return textResponse(s.options.ServiceProxy(types.NamespacedName{Namespace: r.namespace, Name: service.GetName()}, port, r.tail, r.query)), nil
}
