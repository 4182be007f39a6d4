package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Contexts lists the kubeconfig's contexts, by name.
func (c *Config) Contexts() ([]string, error) {
	raw, err := c.loadingRules().Load()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoConfig, err)
	}
	return slices.Sorted(maps.Keys(raw.Contexts)), nil
}

// PinContext is the same configuration, held to one context even if the kubeconfig's
// current one changes.
func (c *Config) PinContext(name string) Config {
	next := *c
	next.overrides.CurrentContext = name
	return next
}

// SwitchContext is the configuration for another context. The flags that name a server,
// a namespace or credentials were meant for the first, and are left behind.
func (c *Config) SwitchContext(name string) Config {
	next, user := *c, c.overrides.AuthInfo
	next.overrides = clientcmd.ConfigOverrides{
		CurrentContext: name, Timeout: c.overrides.Timeout,
		AuthInfo: clientcmdapi.AuthInfo{Impersonate: user.Impersonate, ImpersonateUID: user.ImpersonateUID, ImpersonateGroups: user.ImpersonateGroups},
	}
	return next
}

// Namespaces lists the cluster's namespaces, by name.
func (c *Cluster) Namespaces(ctx context.Context) ([]string, error) {
	list, err := c.Typed.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list namespaces: %w", err)
	}
	names := make([]string, len(list.Items))
	for i := range list.Items {
		names[i] = list.Items[i].Name
	}
	return names, nil
}
