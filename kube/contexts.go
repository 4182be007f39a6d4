package kube

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Contexts lists the kubeconfig's contexts, by name.
func (c *Config) Contexts() ([]string, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = c.path, nil
	raw, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoConfig, err)
	}
	return slices.Sorted(maps.Keys(raw.Contexts)), nil
}

// Naming is the same configuration, held to one context even if the kubeconfig's
// current one changes.
func (c *Config) Naming(name string) Config {
	next := *c
	next.overrides.CurrentContext = name
	return next
}

// InContext is the configuration for another context. The flags that name a server,
// a namespace or credentials were meant for the first, and are left behind.
func (c *Config) InContext(name string) Config {
	next, user := *c, c.overrides.AuthInfo
	next.overrides = clientcmd.ConfigOverrides{
		CurrentContext: name, Timeout: c.overrides.Timeout,
		AuthInfo: clientcmdapi.AuthInfo{Impersonate: user.Impersonate, ImpersonateUID: user.ImpersonateUID, ImpersonateGroups: user.ImpersonateGroups},
	}
	return next
}

// ForbidPrompts keeps the credential plugin, if there is one, off a terminal that
// is in use. Call it before any request.
func (c *Cluster) ForbidPrompts() error {
	if c.plugin == nil {
		return nil
	}
	nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return fmt.Errorf("silence the credential plugin: %w", err)
	}
	c.plugin.stderr = *nowhere
	c.plugin.config.StdinUnavailable = true
	c.plugin.config.StdinUnavailableMessage = "log in from another terminal, or start signalbox again"
	return nil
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
