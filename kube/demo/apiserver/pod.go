package apiserver

import (
	"encoding/json"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// PodProxy answers a request to pods/NAME:PORT/proxy/PATH for the pod. The path starts with a slash.
type PodProxy func(pod *corev1.Pod, port, path string, body []byte) (status int, reply string)

// PodLog returns a pod's whole log.
type PodLog func(pod *corev1.Pod) string

// addressed finds the object of a request whose name may end in a port.
func (s *Server) addressed(r *request) (stored *object, port string, err error) {
	_, name, port, valid := utilnet.SplitSchemeNamePort(r.name)
	if !valid {
		return nil, "", apierrors.NewBadRequest(fmt.Sprintf("invalid request for %s %q", r.table.Kind, r.name))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	stored, err = r.table.get(r.namespace, name)
	return stored, port, err
}

// servePod calls its handlers without the lock, so that they may call back into the server.
func (s *Server) servePod(r *request) (*http.Response, error) {
	stored, port, err := s.addressed(r)
	if err != nil {
		return nil, err
	}
	pod := &corev1.Pod{}
	if err := json.Unmarshal(stored.encoded, pod); err != nil {
		return nil, fmt.Errorf("decode pod %s: %w", stored.GetName(), err)
	}
	switch {
	case r.subresource == "log" && s.options.PodLog == nil:
		return textResponse(http.StatusOK, ""), nil
	case r.subresource == "log":
		return textResponse(http.StatusOK, s.options.PodLog(pod)), nil
	case s.options.PodProxy == nil:
		return nil, apierrors.NewServiceUnavailable("error trying to reach service: connection refused")
	}
	return textResponse(s.options.PodProxy(pod, port, r.tail, r.body)), nil
}
