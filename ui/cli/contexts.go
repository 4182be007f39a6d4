package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// slowestCluster is how long a command waits for one cluster of several to answer.
const slowestCluster = 10 * time.Second

// target is the releases that a command line selects in one cluster.
type target struct {
	cluster   *kube.Cluster
	selection feed.Selection
}

// targets has one for each context.
type targets []target

func (ts targets) contexts() string {
	return strings.Join(each(ts, func(t target) string { return t.cluster.Context }), ", ")
}

// selection has a namespace only if they all have the same.
func (ts targets) selection() feed.Selection {
	selection := ts[0].selection
	if slices.ContainsFunc(ts, func(t target) bool { return t.selection.Namespace != selection.Namespace }) {
		selection.Namespace = ""
	}
	return selection
}

// watcher is the feed of one cluster, or of several.
type watcher interface {
	Next(ctx context.Context, after *model.Snapshot) (*model.Snapshot, error)
	Now() time.Time
	Go(work func())
}

func (ts targets) watch(ctx context.Context) watcher {
	feeds := each(ts, func(t target) *feed.Feed { return feed.Watch(ctx, t.cluster, t.selection) })
	if len(feeds) == 1 {
		return feeds[0]
	}
	return feed.Merge(ctx, feeds...)
}

// read makes a gap of a cluster that cannot be read, if there are others.
func (ts targets) read(ctx context.Context) (*model.Snapshot, error) {
	if len(ts) == 1 {
		return feed.Read(ctx, ts[0].cluster, ts[0].selection)
	}
	parts := make([]model.Part, len(ts))
	var reads sync.WaitGroup
	for i, t := range ts {
		reads.Go(func() { parts[i] = model.Part{Context: t.cluster.Context, Snapshot: t.read(ctx), Listed: true} })
	}
	reads.Wait()
	return model.Merge(parts), ctx.Err()
}

func (t target) read(ctx context.Context) (snapshot *model.Snapshot) {
	answering, cancel := context.WithTimeout(ctx, slowestCluster)
	defer cancel()
	err := t.cluster.Ping(answering)
	if err == nil {
		snapshot, err = feed.Read(ctx, t.cluster, t.selection)
	}
	if err != nil {
		return model.Unreadable(model.CauseUnreachable, err.Error())
	}
	return snapshot
}

// severalContexts marks the commands that take --contexts.
const severalContexts = "several-contexts"

func takesContexts() map[string]string { return map[string]string{severalContexts: "true"} }

// chooseContexts applies the config file's setting, and keeps a write from going to a context that nobody named.
func (a *app) chooseContexts(cmd *cobra.Command) error {
	flags, several, writes := cmd.Flags(), cmd.Annotations[severalContexts] != "", cmd.Flags().Lookup("yes") != nil
	fromFile := several && flags.Changed("filename")
	switch given := flags.Changed("contexts"); {
	case given && !several:
		return actions.BadInput("%s takes exactly one context; name it with --context", cmd.Name())
	case given && (flags.Changed("context") || fromFile):
		return actions.BadInput("--contexts cannot go with --context or -f")
	case given && !slices.ContainsFunc(a.contexts, func(pattern string) bool { return pattern != "" }):
		return actions.BadInput("--contexts is empty")
	case given, fromFile, flags.Changed("context"), flags.Changed("server"), !several && !writes:
		return nil
	}
	s, err := a.settings()
	if err == nil && writes && len(s.Contexts) > 0 {
		return actions.BadInput("%s has several contexts in view, and %s takes exactly one; name it with --context", s.path, cmd.Name())
	}
	a.contexts = s.Contexts
	return err
}

// matchContexts finds the kubeconfig's contexts, in its order. Each pattern has to match one.
func (a *app) matchContexts(patterns []string) ([]string, error) {
	names, err := a.config.Contexts()
	if err != nil {
		return nil, err
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(names, func(name string) bool { return matchesContext([]string{pattern}, name) }) {
			return nil, actions.BadInput("the kubeconfig has no context %q; `kubectl config get-contexts` lists them", pattern)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !matchesContext(patterns, name) }), nil
}

// prepareAll is [app.prepare] for every context. With several, it runs their credential plugins, one at a time.
func (a *app) prepareAll(ctx context.Context, scope scopeFlags, args []string) (targets, error) {
	if len(a.contexts) == 0 {
		cluster, selection, err := a.prepare(scope, args)
		return targets{{cluster, selection}}, err
	}
	selection, err := a.selection(scope, args)
	if err != nil {
		return nil, err
	}
	names, err := a.matchContexts(a.contexts)
	var ts targets
	for _, name := range names {
		cluster, err := a.connectWith(a.config.SwitchContext(name))
		if err != nil {
			return nil, actions.BadInput("context %s: %w", name, err)
		}
		// One that fails shows as unreachable.
		if cluster.LogIn(ctx) != nil {
			err = errors.Join(ctx.Err(), cluster.DisablePrompts())
		}
		if err != nil {
			return nil, err
		}
		t := target{cluster, selection}
		if !scope.allNamespaces {
			t.selection.Namespace = cmp.Or(selection.Namespace, a.config.Namespace(), cluster.Namespace)
		}
		ts = append(ts, t)
	}
	return ts, err
}

// openAll is [app.open] for every context. Among several, one that cannot be used stops nothing.
func (a *app) openAll(ctx context.Context, scope scopeFlags, args []string) (targets, error) {
	ts, err := a.prepareAll(ctx, scope, args)
	if err == nil && len(ts) == 1 {
		err = feed.CheckInstalled(ctx, ts[0].cluster)
	}
	return ts, err
}
