package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/inspect"
	"github.com/signalbox-console/signalbox/kube/offline/recording"
	"github.com/signalbox-console/signalbox/ui"
)

// navigator is where the console is looking, and takes it elsewhere.
type switcher struct {
	cluster   *kube.Cluster
	selection feed.Selection
	// contexts is nil in the demo, which reads no kubeconfig.
	contexts *contexts
	builtIn  map[string][]byte
	drain    *time.Duration
}

// watch starts reading, until ctx ends.
func (n switcher) watch(ctx context.Context) ui.Connection {
	watcher := feed.Watch(ctx, n.cluster, n.selection)
	place := ui.Connection{
		Context: n.cluster.Context, Namespace: n.selection.Namespace,
		Feed: watcher, Switcher: n, Inspector: inspect.New(n.cluster), Operator: operator{cluster: n.cluster, builtIn: n.builtIn, drain: n.drain},
		Archive: remember(ctx, watcher, recording.Origin{Context: n.cluster.Context, Namespace: n.selection.Namespace}),
	}
	if n.cluster.ReadOnly {
		place.ReadOnly = kube.ErrReadOnly.Error()
	}
	return place
}

func (n switcher) Contexts(context.Context) ([]string, error) {
	if n.contexts == nil {
		return []string{n.cluster.Context}, nil
	}
	return n.contexts.launch.Contexts()
}

func (n switcher) Namespaces(ctx context.Context) ([]string, error) {
	return n.cluster.Namespaces(ctx)
}

func (n switcher) ToNamespace(ctx context.Context, name string) (ui.Connection, error) {
	if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		return ui.Connection{}, fmt.Errorf("%q cannot be the name of a namespace", name)
	}
	n.selection.Namespace = name
	return n.watch(ctx), nil
}

func (n switcher) ToContext(ctx context.Context, name string) (ui.Connection, error) {
	if n.contexts == nil {
		return ui.Connection{}, errors.New("the demo has one cluster, and reads no kubeconfig")
	}
	cluster, err := n.contexts.connect(name)
	if err != nil {
		return ui.Connection{}, err
	}
	if n.cluster = cluster; n.selection.Namespace != "" {
		n.selection.Namespace = cluster.Namespace
	}
	return n.watch(ctx), nil
}

// contexts connects to the kubeconfig's contexts by the same path as every command.
type contexts struct {
	// launch is the command line's configuration, and first the context that it led to.
	launch      kube.Config
	first       string
	connectWith func(kube.Config) (*kube.Cluster, error)
}

// connect sends nothing, so a dead cluster cannot hold it up.
func (c *contexts) connect(name string) (*kube.Cluster, error) {
	names, err := c.launch.Contexts()
	if err != nil {
		return nil, err
	}
	if !slices.Contains(names, name) {
		return nil, fmt.Errorf("the kubeconfig has no context %q; :ctx lists them", name)
	}
	config := c.launch.SwitchContext(name)
	if name == c.first {
		config = c.launch.PinContext(name)
	}
	cluster, err := c.connectWith(config)
	if err != nil {
		return nil, err
	}
	return cluster, cluster.DisablePrompts()
}
