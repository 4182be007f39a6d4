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

// switcher is the console's cluster and namespace. It implements [ui.Switcher].
type switcher struct {
	// app is nil in the demo, which reads no kubeconfig.
	app *app
	// launchContext is the context that the command line selected.
	launchContext string

	cluster   *kube.Cluster
	selection feed.Selection
	builtIn   map[string][]byte
	drain     *time.Duration
}

// The console finds this by a type assertion, which would otherwise fail silently.
var _ ui.Poller = (*feed.Feed)(nil)

// watch starts the watches. They outlive ctx, so that the console stays live while an
// interrupted action cleans up.
func (s switcher) watch(ctx context.Context) ui.Connection {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	watcher := feed.Watch(ctx, s.cluster, s.selection)
	connection := ui.Connection{
		Context: s.cluster.Context, Namespace: s.selection.Namespace, Close: cancel,
		Feed: watcher, Switcher: s, Tracer: s, Inspector: inspect.New(s.cluster), Operator: operator{cluster: s.cluster, builtIn: s.builtIn, drain: s.drain},
		Archive: liveArchive(ctx, watcher, recording.Origin{Context: s.cluster.Context, Namespace: s.selection.Namespace}),
	}
	if s.cluster.ReadOnly {
		connection.ReadOnly = kube.ErrReadOnly.Error()
	}
	return connection
}

func (s switcher) Contexts(context.Context) ([]string, error) {
	if s.app == nil {
		return []string{s.cluster.Context}, nil
	}
	return s.app.config.Contexts()
}

func (s switcher) Namespaces(ctx context.Context) ([]string, error) {
	return s.cluster.Namespaces(ctx)
}

func (s switcher) ToNamespace(ctx context.Context, name string) (ui.Connection, error) {
	if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		return ui.Connection{}, fmt.Errorf("%q cannot be the name of a namespace", name)
	}
	s.selection.Namespace = name
	return s.watch(ctx), nil
}

func (s switcher) ToContext(ctx context.Context, name string) (ui.Connection, error) {
	cluster, err := s.connect(name)
	if err != nil {
		return ui.Connection{}, err
	}
	s.cluster = cluster
	if s.selection.Namespace != "" {
		s.selection.Namespace = cluster.Namespace
	}
	return s.watch(ctx), nil
}

// connect makes no request, so an unreachable cluster cannot block it.
func (s switcher) connect(name string) (*kube.Cluster, error) {
	if s.app == nil {
		return nil, errors.New("the demo has one cluster, and reads no kubeconfig")
	}
	names, err := s.app.config.Contexts()
	if err != nil {
		return nil, err
	}
	if !slices.Contains(names, name) {
		return nil, fmt.Errorf("the kubeconfig has no context %q; :ctx lists them", name)
	}
	config := s.app.config.SwitchContext(name)
	if name == s.launchContext {
		config = s.app.config.PinContext(name)
	}
	cluster, err := s.app.connectWith(config)
	if err != nil {
		return nil, err
	}
	return cluster, cluster.DisablePrompts()
}
