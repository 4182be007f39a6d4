package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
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

	targets targets
	watches *watches
	builtIn map[string][]byte
	drain   *time.Duration
}

// The console finds these by a type assertion, which would otherwise fail silently.
var _ = []ui.Poller{(*feed.Feed)(nil), (*feed.Merged)(nil)}

// watch starts the watches that are not running yet.
func (s switcher) watch(ctx context.Context) ui.Connection {
	used := each(s.targets, func(t target) *watch { return s.watches.use(ctx, t) })
	members := each(used, s.connection)
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	all := members[0]
	if len(used) > 1 {
		merged := feed.Merge(ctx, each(used, func(w *watch) *feed.Feed { return w.feed })...)
		all.Members, all.Feed, all.Namespace = members, merged, s.targets.selection().Namespace
		all.Archive = liveArchive(ctx, merged, recording.Origin{Context: s.targets.contexts(), Namespace: all.Namespace})
	}
	all.Close = sync.OnceFunc(func() {
		cancel()
		for _, w := range used {
			s.watches.leave(w)
		}
	})
	return all
}

func (s switcher) connection(w *watch) ui.Connection {
	connection := ui.Connection{
		Context: w.cluster.Context, Namespace: w.selection.Namespace, Feed: w.feed, Archive: w.archive,
		Switcher: s, Tracer: tracer{w.target, s.app == nil}, Inspector: inspect.New(w.cluster), Operator: operator{cluster: w.cluster, builtIn: s.builtIn, drain: s.drain},
	}
	if w.cluster.ReadOnly {
		connection.ReadOnly = kube.ErrReadOnly.Error()
	}
	return connection
}

func (s switcher) Contexts(context.Context) ([]string, error) {
	if s.app == nil {
		return []string{s.targets.contexts()}, nil
	}
	return s.app.config.Contexts()
}

// Namespaces are the first cluster's. Those of the others that have releases are known from the fleet.
func (s switcher) Namespaces(ctx context.Context) ([]string, error) {
	return s.targets[0].cluster.Namespaces(ctx)
}

func (s switcher) ToNamespace(ctx context.Context, name string) (ui.Connection, error) {
	if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		return ui.Connection{}, fmt.Errorf("%q cannot be the name of a namespace", name)
	}
	s.targets = slices.Clone(s.targets)
	for i := range s.targets {
		s.targets[i].selection.Namespace = name
	}
	return s.watch(ctx), nil
}

// ToContext takes a name, or patterns as --contexts does.
func (s switcher) ToContext(ctx context.Context, patterns string) (ui.Connection, error) {
	if s.app == nil {
		return ui.Connection{}, errors.New("the demo has one cluster, and reads no kubeconfig")
	}
	names, err := s.app.matchContexts([]string{patterns})
	if err != nil {
		names, err = s.app.matchContexts(strings.Split(patterns, ","))
	}
	if err != nil {
		return ui.Connection{}, err
	}
	selection := s.targets[0].selection
	s.targets = nil
	for _, name := range names {
		t := target{selection: selection}
		if t.cluster, err = s.connect(name); err != nil {
			return ui.Connection{}, err
		}
		if selection.Namespace != "" {
			t.selection.Namespace = t.cluster.Namespace
		}
		s.targets = append(s.targets, t)
	}
	return s.watch(ctx), nil
}

// connect makes no request, so an unreachable cluster cannot block it.
func (s switcher) connect(name string) (*kube.Cluster, error) {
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
