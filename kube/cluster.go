// Package kube is the client of one API server: it connects, discovers where kinds
// are served, reads and patches.
package kube

import (
	"net"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
	metrics "k8s.io/metrics/pkg/client/clientset/versioned"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/prometheus"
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
	// Prometheus is never nil. The default client looks for a server in the cluster; replace it to use settings.
	Prometheus *prometheus.Client

	metadata metadata.Interface
	// untyped is the REST client beneath Dynamic.
	untyped *rest.RESTClient
	client  *http.Client
	config  *rest.Config
	dialer  *connrotation.Dialer
	// plugin is nil unless the credentials come from an exec plugin.
	plugin  *execPlugin
	timeout time.Duration
	clock   serverClock

	resources map[model.Kind]decode.Resource
	// located maps a [model.Kind] to the GroupVersionResource that serves it. A kind's
	// absence is not kept, so that a CRD installed later is noticed.
	located sync.Map
}

// Identity says which cluster a configuration leads to, and whether it may be written to.
type Identity struct {
	// Context is the kubeconfig context's name, and Namespace its default one.
	Context, Namespace string
	ReadOnly           bool
}

// New prepares a connection that knows the given kinds. It sends nothing yet.
func New(config *rest.Config, identity Identity, resources []decode.Resource) (*Cluster, error) {
	config = rest.CopyConfig(config)
	c := &Cluster{
		Identity: identity, config: config, timeout: defaultRequestTimeout, resources: map[model.Kind]decode.Resource{},
		dialer: connrotation.NewDialer((&net.Dialer{Timeout: dialTimeout}).DialContext),
	}
	for _, resource := range slices.Concat(resources, unwatchedResources()) {
		c.resources[resource.Kind] = resource
	}

	// The transport applies the timeout, because client-go's own would cut watches too.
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
		return &transport{next: next, readOnly: c.ReadOnly, timeout: c.timeout, clock: &c.clock}
	})

	c.Prometheus = prometheus.New(c, prometheus.Settings{})
	if err := c.newClients(); err != nil {
		return nil, badConfig(err)
	}
	return c, nil
}

func (c *Cluster) newClients() (err error) {
	if c.client, c.plugin, err = newHTTPClient(c.config); err != nil {
		return err
	}
	if c.Typed, err = kubernetes.NewForConfigAndClient(c.config, c.client); err != nil {
		return err
	}
	if c.Metrics, err = metrics.NewForConfigAndClient(c.config, c.client); err != nil {
		return err
	}
	if c.metadata, err = metadata.NewForConfigAndClient(c.config, c.client); err != nil {
		return err
	}
	c.untyped, err = rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(c.config), c.client)
	c.Dynamic = dynamic.New(c.untyped)
	return err
}

// Resource describes a kind that the connection knows.
func (c *Cluster) Resource(kind model.Kind) decode.Resource { return c.resources[kind] }

// SameAccess reports whether two connections are to one context, with the same server and credentials.
func (c *Cluster) SameAccess(other *Cluster) bool {
	access := func(c *rest.Config) rest.Config {
		return rest.Config{
			Host: c.Host, TLSClientConfig: c.TLSClientConfig, Username: c.Username, Password: c.Password, Impersonate: c.Impersonate,
			BearerToken: c.BearerToken, BearerTokenFile: c.BearerTokenFile, AuthProvider: c.AuthProvider, ExecProvider: c.ExecProvider,
		}
	}
	return c.Context == other.Context && reflect.DeepEqual(access(c.config), access(other.config))
}
