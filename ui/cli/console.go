package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/offline/dump"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui"
)

func (a *app) consoleCommand() *cobra.Command {
	var scope scopeFlags
	cmd := &cobra.Command{
		Use:   "signalbox [RELEASE]",
		Short: "See where a rollout's traffic really goes, and whether anything there is ready",
		Long: `signalbox joins what a router says to what is ready.

With no command it opens the console. RELEASE is NAME, canary/NAME or rollout/NAME.

Exit status: 0 fine; 1 a critical hazard or a refusal; 2 bad usage or input; 3 cannot tell.`,
		Example: `  signalbox demo
  signalbox -A
  signalbox cart -n shop`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if len(scope.files) > 0 {
				return a.browseFiles(ctx, scope, args)
			}
			cluster, selection, err := a.prepare(scope, args)
			if err == nil {
				err = cluster.LogIn(ctx)
			}
			if err != nil {
				return err
			}
			options := ui.Options{Origin: ui.OriginLive, Selector: scope.selector, Start: arrival(cmd, cluster, selection.Ref)}
			// The fleet stays one key away from a release that was opened by name.
			selection.Kind, selection.Name = "", ""
			settings, err := a.settings()
			if err != nil {
				return err
			}
			others := &contexts{launch: a.config, first: cluster.Context, connectWith: a.connectWith}
			return a.runConsole(ctx, switcher{cluster: cluster, selection: selection, contexts: others, drain: settings.drain()}, options)
		},
	}
	scope.addTo(cmd)
	cmd.PersistentFlags().BoolVar(&a.ascii, "ascii", false, "Draw the console in ASCII only, as it is when the locale is not UTF-8")
	return cmd
}

// arrival makes sure that the cluster can be used, and finds the release if one is named.
func arrival(root *cobra.Command, cluster *kube.Cluster, named model.Ref) func(context.Context) (model.ID, error) {
	return func(ctx context.Context) (model.ID, error) {
		if err := feed.CheckInstalled(ctx, cluster); err != nil || named.IsZero() {
			return model.ID{}, err
		}
		release, err := actions.Reread(ctx, cluster, named)
		if err != nil {
			return model.ID{}, withSuggestion(err, root, named.Name)
		}
		return release.ID(), nil
	}
}

// withSuggestion allows for a release's name being a mistyped command.
func withSuggestion(err error, root *cobra.Command, word string) error {
	root.SuggestionsMinimumDistance = 2
	if similar := root.SuggestionsFor(word); len(similar) > 0 && exitStatus(err) == exitBadInput {
		return actions.BadInput("%w. Did you mean `signalbox %s`?", err, strings.Join(similar, "` or `signalbox "))
	}
	return err
}

func (a *app) browseFiles(ctx context.Context, scope scopeFlags, args []string) error {
	scope.wholePast = true
	v, err := a.look(ctx, scope, args)
	if err != nil {
		return err
	}
	if v.recording != nil {
		return a.replay(ctx, v)
	}
	options := ui.Options{
		Origin: ui.OriginFile, Feed: dump.Dump{Snapshot: v.snapshot}, Archive: archiveOf(v.past()),
		Context: v.context, Namespace: v.selection.Namespace, Selector: scope.selector,
	}
	if v.selection.Name != "" && len(v.snapshot.Releases) == 1 {
		options.Open = v.snapshot.Releases[0].ID()
	}
	return a.show(ctx, options)
}

func (a *app) show(ctx context.Context, options ui.Options) error {
	if !isTerminal(a.Out) {
		// A mistyped command is the likelier mistake.
		if options.Start != nil {
			if _, err := options.Start(ctx); err != nil {
				return err
			}
		}
		return actions.BadInput("the console needs a terminal; in a script, use `signalbox get` or `signalbox check`")
	}
	// If standard input is a pipe, the console opens the terminal itself.
	if options.Output = a.Out; isTerminal(a.In) {
		options.Input = a.In
	}
	options.ASCII = a.ascii
	return ui.Run(ctx, options)
}

func (a *app) runConsole(ctx context.Context, start switcher, options ui.Options) error {
	// The feed outlives ctx, so that the console can show an interrupted action tidy up.
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	options.Use(start.watch(watching))
	options.Disconnect = stop
	return a.show(ctx, options)
}
