// Package kube is the client of one API server: it connects, discovers where kinds
// are served, reads and patches.
package kube

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
	"k8s.io/klog/v2"
	metrics "k8s.io/metrics/pkg/client/clientset/versioned"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// FieldManager is the name under which signalbox writes.
const FieldManager = "signalbox"

const (
	dialTimeout = 5 * time.Second
	// defaultRequestTimeout bounds each request that is not a watch.
	defaultRequestTimeout = 30 * time.Second
)

// Cluster is a connection to one API server.
type Cluster struct {
	Identity
	Typed   kubernetes.Interface
	Dynamic dynamic.Interface
	Metrics metrics.Interface

	client    *http.Client
	plugin    *plugin
	server    string
	timeout   time.Duration
	dialer    *connrotation.Dialer
	resources map[model.Kind]decode.Resource
	versions  versionCache
}

// Identity says which cluster a configuration leads to, and on what terms.
type Identity struct {
	// Context is the kubeconfig context's name, and Namespace its default one.
	Context, Namespace string
	ReadOnly           bool
}

// New prepares a connection that knows the given kinds. It sends nothing yet.
func New(config *rest.Config, identity Identity, resources []decode.Resource) (*Cluster, error) {
	c := &Cluster{
		Identity: identity,
		server:   decode.Message(config.Host), timeout: defaultRequestTimeout, resources: map[model.Kind]decode.Resource{},
		dialer: connrotation.NewDialer((&net.Dialer{Timeout: dialTimeout}).DialContext),
	}
	for _, resource := range slices.Concat(resources, unwatchedResources()) {
		c.resources[resource.Kind] = resource
	}

	config = rest.CopyConfig(config)
	// The client's own timeout would cut watches too.
	if config.Timeout > 0 {
		c.timeout, config.Timeout = config.Timeout, 0
	}
	config.UserAgent, config.Dial = FieldManager, c.dialer.DialContext
	// The server's priority and fairness does the throttling.
	config.QPS = -1
	config.WarningHandlerWithContext = rest.NoWarnings{}
	config.ContentType = runtime.ContentTypeJSON
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return &transport{next: next, readOnly: c.ReadOnly, timeout: c.timeout}
	})

	var err error
	if c.client, c.plugin, err = httpClient(config); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoConfig, err)
	}
	if c.Typed, err = kubernetes.NewForConfigAndClient(config, c.client); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoConfig, err)
	}
	if c.Dynamic, err = dynamic.NewForConfigAndClient(config, c.client); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoConfig, err)
	}
	if c.Metrics, err = metrics.NewForConfigAndClient(config, c.client); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoConfig, err)
	}
	return c, nil
}

// Resource describes a kind that the connection knows.
func (c *Cluster) Resource(kind model.Kind) decode.Resource { return c.resources[kind] }

// CloseConnections drops every open connection, so that the next request dials anew.
func (c *Cluster) CloseConnections() { c.dialer.CloseAll() }

// Ping checks that the API server answers, and takes our credentials.
func (c *Cluster) Ping(ctx context.Context) error {
	err := c.Typed.Discovery().RESTClient().Get().AbsPath("/api").MaxRetries(0).Do(ctx).Error()
	if err != nil {
		return c.Unreachable(err)
	}
	return nil
}

// DiscardLogs keeps client-go's logging off the terminal, for the whole process.
func DiscardLogs() { klog.SetSlogLogger(slog.New(slog.DiscardHandler)) }
