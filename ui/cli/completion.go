package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// completionTimeout is how long a press of Tab waits for a cluster.
const completionTimeout = 2 * time.Second

// candidates lists the possible completions of the word being typed.
type candidates func(ctx context.Context, cmd *cobra.Command, typed string) ([]string, error)

func (a *app) addCompletions(root *cobra.Command) {
	cobra.CheckErr(root.RegisterFlagCompletionFunc("context", complete(a.contextNames)))
	cobra.CheckErr(root.RegisterFlagCompletionFunc("namespace", complete(a.namespaceNames)))
	for _, cmd := range commandsUnder(root) {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if choice, is := flag.Value.(*format); is {
				cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(choice.allowed, cobra.ShellCompDirectiveNoFileComp)))
			}
		})
	}
}

// complete offers nothing on an error: a message would land in the middle of a command line.
func complete(list candidates) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		names, _ := list(ctx, cmd, typed)
		names = slices.DeleteFunc(each(names, model.Printable), func(name string) bool { return !strings.HasPrefix(name, typed) })
		slices.Sort(names)
		return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeRelease is for the commands whose only argument is a release.
func (a *app) completeRelease(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return complete(a.releaseNames)(cmd, args, typed)
}

func (a *app) contextNames(context.Context, *cobra.Command, string) ([]string, error) {
	return a.config.Contexts()
}

func (a *app) namespaceNames(ctx context.Context, _ *cobra.Command, _ string) ([]string, error) {
	cluster, _, err := a.connectUnattended(scopeFlags{})
	if err != nil {
		return nil, err
	}
	return cluster.Namespaces(ctx)
}

// connectUnattended keeps a credential plugin from prompting in the middle of a command line.
func (a *app) connectUnattended(scope scopeFlags) (*kube.Cluster, feed.Selection, error) {
	cluster, selection, err := a.prepare(scope, nil)
	if err != nil {
		return nil, selection, err
	}
	return cluster, selection, cluster.DisablePrompts()
}

func (a *app) releaseNames(ctx context.Context, cmd *cobra.Command, typed string) ([]string, error) {
	allNamespaces, _ := cmd.Flags().GetBool("all-namespaces")
	cluster, selection, err := a.connectUnattended(scopeFlags{allNamespaces: allNamespaces})
	if err != nil {
		return nil, err
	}
	selection.Kinds, selection.Measure = []model.Kind{model.KindCanary, model.KindRollout}, false
	snapshot, err := feed.Read(ctx, cluster, selection)
	if err != nil {
		return nil, err
	}
	return each(snapshot.Releases, func(r *model.Release) string {
		if strings.Contains(typed, "/") {
			return strings.ToLower(r.Kind.Short()) + "/" + r.Name
		}
		return r.Name
	}), nil
}
