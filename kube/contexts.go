package kube

import (
	"maps"
	"slices"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Contexts lists the kubeconfig's contexts, by name.
func (c *Config) Contexts() ([]string, error) {
	raw, err := c.loadingRules().Load()
	if err != nil {
		return nil, badConfig(err)
	}
	return slices.Sorted(maps.Keys(raw.Contexts)), nil
}

// PinContext is the same configuration with --context set, so that it does not follow
// a change of the kubeconfig's current context.
func (c *Config) PinContext(name string) Config {
	next := *c
	next.overrides.CurrentContext = name
	return next
}

// SwitchContext is the configuration for another context. The flags that name a server,
// a namespace or credentials were meant for the first, and are dropped.
func (c *Config) SwitchContext(name string) Config {
	next, user := *c, c.overrides.AuthInfo
	next.overrides = clientcmd.ConfigOverrides{
		CurrentContext: name, Timeout: c.overrides.Timeout,
		AuthInfo: clientcmdapi.AuthInfo{Impersonate: user.Impersonate, ImpersonateUID: user.ImpersonateUID, ImpersonateGroups: user.ImpersonateGroups},
	}
	return next
}
