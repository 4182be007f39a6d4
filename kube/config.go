package kube

import (
	"cmp"
	"fmt"

	"github.com/spf13/pflag"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubeconfigs still use this provider
	"k8s.io/client-go/tools/clientcmd"

	"github.com/signalbox-console/signalbox/kube/decode"
)

// Config is kubectl's connection flags, and --readonly.
type Config struct {
	ReadOnly bool
	// ReadOnlyIn, if set, picks the contexts that are read-only whatever the flag.
	ReadOnlyIn func(context string) bool

	path      string
	overrides clientcmd.ConfigOverrides
}

// AddFlags registers the flags under kubectl's names.
func (c *Config) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.path, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig file to use")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	clientcmd.BindOverrideFlags(&c.overrides, flags, names)
	flags.BoolVar(&c.ReadOnly, "readonly", false, "Forbid every write, pod proxy and port-forward included. Prometheus can still be queried")
}

// Namespace is the namespace given with -n, or "".
func (c *Config) Namespace() string { return c.overrides.Context.Namespace }

// Connect reads the kubeconfig. It sends nothing yet.
func (c *Config) Connect(resources []decode.Resource) (*Cluster, error) {
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(c.loadingRules(), &c.overrides)

	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("%w: none was found; set KUBECONFIG or --kubeconfig, or try `signalbox demo`", ErrNoConfig)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; check it with `kubectl config view`", badConfig(err))
	}
	namespace, _, namespaceErr := loader.Namespace()
	raw, rawErr := loader.RawConfig()
	if err := cmp.Or(namespaceErr, rawErr); err != nil {
		return nil, badConfig(err)
	}
	name := cmp.Or(c.overrides.CurrentContext, raw.CurrentContext, decode.Message(config.Host))
	return New(config, Identity{Context: name, Namespace: namespace, ReadOnly: c.ReadOnly || (c.ReadOnlyIn != nil && c.ReadOnlyIn(name))}, resources)
}

func (c *Config) loadingRules() *clientcmd.ClientConfigLoadingRules {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.path
	// client-go would otherwise copy a legacy kubeconfig to the default path.
	rules.MigrationRules = nil
	return rules
}
