// Package prometheus finds a cluster's Prometheus, and reads from it what requests each backend got.
package prometheus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	prom "github.com/prometheus/common/model"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// MaxReply bounds the size of one reply.
const MaxReply = 16 << 20

// Cluster is how a Prometheus inside a cluster is found and reached.
type Cluster interface {
	// FindServices looks in every namespace if it is given none.
	FindServices(ctx context.Context, namespace, labelSelector string) ([]*model.Service, error)
	// ToService sends GET requests to a port of a Service. Only a port-forward passes credentials on.
	ToService(service model.Ref, port string, forward bool) http.RoundTripper
}

// Client reads from one cluster's Prometheus. It sends nothing until it is asked for something.
type Client struct {
	cluster  Cluster
	settings Settings

	mu sync.Mutex
	// Until retry, found has the servers to choose from, or lost says why there is none.
	found []*Server
	lost  error
	retry time.Time
}

// New takes settings that [Settings.Validate] has accepted.
func New(cluster Cluster, settings Settings) *Client {
	return &Client{cluster: cluster, settings: settings}
}

// IsOff reports whether the user has asked for no measurements.
func (c *Client) IsOff() bool { return c.settings.Address == Off }

// IsNamed reports whether the user has said which server to use.
func (c *Client) IsNamed() bool { return c.settings.Address != "" }

// Server is one server that speaks Prometheus's API.
type Server struct {
	// name has no credentials.
	name string
	api  v1.API
}

// At is the server at an address that was found in the cluster. It gets none of the user's settings,
// since tenants write such addresses.
func (c *Client) At(address Address) *Server {
	return newServer(address.String(), "http://prometheus"+address.Prefix, &transport{
		next: c.cluster.ToService(address.Service, address.Port, false), getOnly: true,
	})
}

func newServer(name, address string, through *transport) *Server {
	// It fails only on an address that does not parse, and this one has.
	client, _ := api.NewClient(api.Config{Address: address, Client: &http.Client{
		Transport: through,
		// A redirect would take the headers to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}})
	return &Server{name: name, api: v1.NewAPI(client)}
}

// Query evaluates an expression now. A scalar comes back as one sample.
func (s *Server) Query(ctx context.Context, query string) (prom.Vector, error) {
	value, _, _, err := s.api.Query(ctx, query, time.Time{})
	if scalar, is := value.(*prom.Scalar); is {
		return prom.Vector{{Value: scalar.Value}}, nil
	}
	vector, _ := value.(prom.Vector)
	return vector, s.describe(err)
}

func (s *Server) queryRange(ctx context.Context, query string, r v1.Range) (prom.Matrix, error) {
	value, _, _, err := s.api.QueryRange(ctx, query, r)
	matrix, _ := value.(prom.Matrix)
	return matrix, s.describe(err)
}

// describe leaves out the request's URL, which is long and may hold credentials.
func (s *Server) describe(err error) error {
	if outer, is := errors.AsType[*url.Error](err); is {
		err = outer.Err
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("Prometheus at %s did not answer in time", s.name) //nolint:staticcheck // It is a name.
	default:
		return fmt.Errorf("Prometheus at %s: %s", s.name, decode.Message(err.Error())) //nolint:staticcheck // It is a name.
	}
}

// transport adds what every request needs, and bounds each reply.
type transport struct {
	next http.RoundTripper
	// getOnly has the API client fall back from POST, which a read-only connection refuses.
	getOnly bool
	// headers is nil for a server that the user has not named.
	headers func() (http.Header, error)
}

// RoundTrip implements [http.RoundTripper].
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.getOnly && request.Method != http.MethodGet {
		return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: io.NopCloser(http.NoBody)}, nil
	}
	request = request.Clone(request.Context())
	// Thanos would otherwise answer with a part of the data.
	query := request.URL.Query()
	query.Set("partial_response", "false")
	request.URL.RawQuery = query.Encode()
	if t.headers != nil {
		headers, err := t.headers()
		if err != nil {
			return nil, err
		}
		for name, values := range headers {
			request.Header[name] = values
		}
	}
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, MaxReply)
	}
	return response, err
}
