package cli

import (
	"cmp"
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
		Long: `signalbox shows each Flagger Canary and Argo Rollout with its router's weights and the ready pods behind them.

With no command it opens the console. RELEASE is NAME, NAMESPACE/NAME, canary/NAME or rollout/NAME.

Exit status: 0 fine; 1 a critical hazard or a refusal; 2 bad usage or input; 3 cannot tell.`,
		Example: `  signalbox demo
  signalbox -A
  signalbox cart -n shop`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeRelease, Annotations: takesContexts(),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if len(scope.files) > 0 {
				return a.browseFiles(ctx, scope, args)
			}
			ts, err := a.prepareAll(ctx, scope, args)
			if err == nil && len(a.contexts) == 0 {
				err = ts[0].cluster.LogIn(ctx)
			}
			if err != nil {
				return err
			}
			options := ui.Options{Origin: ui.OriginLive, Selector: scope.selector}
			if len(ts) == 1 {
				options.Start = checkAndFind(cmd, ts[0].cluster, ts[0].selection.Ref)
			} else {
				options.Filter = ts[0].selection.Name
			}
			// Watch every release even if one is named, so that esc leads to the fleet.
			for i := range ts {
				ts[i].selection.Kind, ts[i].selection.Name = "", ""
			}
			settings, err := a.settings()
			if err != nil {
				return err
			}
			s := switcher{app: a, targets: ts, watches: &watches{}, drain: settings.drain()}
			if len(a.contexts) == 0 {
				s.launchContext = ts[0].cluster.Context
			}
			defer s.watches.endAll()
			options.Connection = s.watch(ctx)
			return a.show(ctx, options)
		},
	}
	scope.addTo(cmd)
	cmd.PersistentFlags().BoolVar(&a.ascii, "ascii", false, "Draw the console in ASCII only, as it is when the locale is not UTF-8")
	return cmd
}

// checkAndFind makes sure that the cluster can be used, and finds the release if one is named.
func checkAndFind(root *cobra.Command, cluster *kube.Cluster, named model.Ref) func(context.Context) (model.ID, error) {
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

// withSuggestion adds the commands that resemble a release name which was not found.
func withSuggestion(err error, root *cobra.Command, word string) error {
	root.SuggestionsMinimumDistance = 2
	if similar := root.SuggestionsFor(word); len(similar) > 0 && exitStatus(err) == exitBadInput {
		return actions.BadInput("%w. Did you mean `signalbox %s`?", err, strings.Join(similar, "` or `signalbox "))
	}
	return err
}

// browseFiles opens the console on a dump or a recording.
func (a *app) browseFiles(ctx context.Context, scope scopeFlags, args []string) error {
	scope.wholeRecording = true
	v, err := a.list(ctx, scope, args)
	if err != nil {
		return err
	}
	options := ui.Options{
		Origin: ui.OriginFile, Selector: scope.selector,
		Connection: ui.Connection{Context: v.context, Namespace: v.selection.Namespace, Archive: fileArchive(v.asRecording())},
	}
	if v.recording != nil {
		options.Origin, options.Recording = ui.OriginRecording, v.recording
		options.Namespace = cmp.Or(options.Namespace, v.recording.Namespace)
	} else {
		options.Feed = dump.Dump{Snapshot: v.snapshot}
	}
	if v.selection.Name != "" && len(v.snapshot.Releases) == 1 {
		options.Open = v.snapshot.Releases[0].ID()
	}
	return a.show(ctx, options)
}

func (a *app) show(ctx context.Context, options ui.Options) error {
	if !isTerminal(a.Out) {
		// A mistyped command ends up here as a release name, so report that first.
		if options.Start != nil {
			if _, err := options.Start(ctx); err != nil {
				return err
			}
		}
		return actions.BadInput("the console needs a terminal; in a script, use `signalbox get` or `signalbox check`")
	}
	// If standard input is a pipe, the console opens the terminal itself.
	if isTerminal(a.In) {
		options.Input = a.In
	}
	options.Output, options.ASCII = a.Out, a.ascii
	return ui.Run(ctx, options)
}
