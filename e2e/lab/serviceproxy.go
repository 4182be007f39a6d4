package lab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

// ServiceProxy returns the URL of an HTTP proxy that stands in for cluster DNS and kube-proxy.
// Through it, http://SERVICE.NAMESPACE reaches the Service's ready endpoints in turn.
func (c *Cluster) ServiceProxy() string { return c.serviceProxy }

func (c *Cluster) startServiceProxy(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback(c.lab.Port()))
	if err != nil {
		return fmt.Errorf("start Service proxy: %w", err)
	}
	services := &serviceDialer{client: c.Client}
	server := &http.Server{ReadHeaderTimeout: Timeout, Handler: &httputil.ReverseProxy{
		Rewrite: func(*httputil.ProxyRequest) {}, // a request to a proxy already names its target
		// A connection for each request makes each choose its endpoint.
		Transport: &http.Transport{DialContext: services.dial, DisableKeepAlives: true},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}}
	go func() { _ = server.Serve(listener) }()
	c.stops = append(c.stops, func() { _ = server.Close() })
	c.serviceProxy = "http://" + listener.Addr().String()
	return nil
}

type serviceDialer struct {
	client kubernetes.Interface
	turn   atomic.Int64
}

func (d *serviceDialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	endpoints, err := d.resolve(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("resolve %s: %w", address, err)
	}
	return new(net.Dialer).DialContext(ctx, network, endpoints[int(d.turn.Add(1))%len(endpoints)])
}

func (d *serviceDialer) resolve(ctx context.Context, address string) ([]string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	for _, suffix := range []string{".", ".cluster.local", ".svc"} {
		host = strings.TrimSuffix(host, suffix)
	}
	name, namespace, qualified := strings.Cut(host, ".")
	if !qualified {
		return nil, errors.New("not of the form SERVICE.NAMESPACE")
	}
	service, err := d.client.CoreV1().Services(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return strconv.Itoa(int(p.Port)) == port })
	if i < 0 {
		return nil, errors.New("the Service has no such port")
	}
	list, err := d.client.DiscoveryV1().EndpointSlices(namespace).List(ctx, metav1.ListOptions{
		LabelSelector: discoveryv1.LabelServiceName + "=" + name,
	})
	if err != nil {
		return nil, err
	}
	endpoints := readyEndpoints(list.Items, service.Spec.Ports[i].Name)
	if len(endpoints) == 0 {
		return nil, errors.New("the Service has no ready endpoint")
	}
	return endpoints, nil
}

func readyEndpoints(endpointSlices []discoveryv1.EndpointSlice, portName string) []string {
	var ready []string
	for _, slice := range endpointSlices {
		for _, port := range slice.Ports {
			if ptr.Deref(port.Name, "") != portName || port.Port == nil {
				continue
			}
			for _, endpoint := range slice.Endpoints {
				if ptr.Deref(endpoint.Conditions.Ready, true) {
					ready = append(ready, net.JoinHostPort(endpoint.Addresses[0], strconv.Itoa(int(*port.Port))))
				}
			}
		}
	}
	slices.Sort(ready)
	return ready
}
