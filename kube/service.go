package kube

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

// FindServices implements [prometheus.Cluster].
func (c *Cluster) FindServices(ctx context.Context, namespace, labelSelector string) ([]*model.Service, error) {
	query := model.Ref{Namespace: namespace}.QueryInNamespace(model.KindService, model.Tag{})
	query.Selector = labelSelector
	return FindAll[*model.Service](ctx, c, query)
}

// ToService implements [prometheus.Cluster]. It also uses a port-forward if the proxy is forbidden.
func (c *Cluster) ToService(service model.Ref, port string, forward bool) http.RoundTripper {
	return roundTripperFunc(func(request *http.Request) (*http.Response, error) {
		if forward {
			return c.forwardToService(service, port, request)
		}
		address := c.Typed.CoreV1().RESTClient().Get().Namespace(service.Namespace).Resource("services").Name(service.Name + ":" + port).
			SubResource("proxy").Suffix(request.URL.Path).URL()
		address.RawQuery = request.URL.RawQuery
		proxied := request.Clone(request.Context())
		proxied.URL, proxied.Host = address, ""
		// Not the client itself, which would follow a redirect with the user's credentials.
		response, err := c.client.Transport.RoundTrip(proxied)
		if err != nil || response.StatusCode != http.StatusForbidden {
			return response, err
		}
		_ = response.Body.Close()
		if response, err = c.forwardToService(service, port, request); err != nil && request.Context().Err() == nil {
			return nil, fmt.Errorf("no permission to get services/proxy in %s, and a port-forward failed too", service.Namespace)
		}
		return response, err
	})
}

func (c *Cluster) forwardToService(service model.Ref, port string, request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	found, err := Find[*model.Service](ctx, c, service)
	if err != nil {
		return nil, err
	}
	number, _ := strconv.Atoi(port)
	if found != nil {
		named, _ := found.Port(port)
		number = named.Port
	}
	pods, err := c.ReadyPods(ctx, service, number)
	if err != nil {
		return nil, err
	}
	if len(pods) == 0 {
		return nil, fmt.Errorf("%s has no ready pod on port %s", service, port)
	}
	forwarded := request.Clone(ctx)
	forwarded.URL = &url.URL{Scheme: "http", Host: service.Name, Path: request.URL.Path, RawQuery: request.URL.RawQuery}
	status, body, err := c.portForward(ctx, pods[0], forwarded, prometheus.MaxReply)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: status, Body: io.NopCloser(bytes.NewReader(body))}, nil
}
