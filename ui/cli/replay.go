package cli

import (
	"bufio"
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/offline/recording"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui"
	"github.com/signalbox-console/signalbox/ui/report"
)

func (a *app) replayCommand() *cobra.Command {
	var scope scopeFlags
	cmd := &cobra.Command{
		Use:   "replay FILE [RELEASE]",
		Short: "Open the console on a recording; it needs no cluster",
		Example: `  signalbox replay night.jsonl.gz
  signalbox replay night.jsonl.gz cart -n shop`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			selection, err := a.selectInFiles(scope, args[1:])
			if err != nil {
				return err
			}
			v, err := a.readRecording(args[0], selection)
			if err != nil {
				return err
			}
			return a.replay(cmd.Context(), v)
		},
	}
	scope.addFiltersTo(cmd)
	return cmd
}

func (a *app) replay(ctx context.Context, v listing) error {
	options := ui.Options{
		Origin: ui.OriginRecording, Recording: v.recording,
		Connection: ui.Connection{Context: v.context, Namespace: cmp.Or(v.selection.Namespace, v.recording.Namespace), Archive: fileArchive(v.recording)},
	}
	if v.selection.Name != "" {
		sum := v.recording.Sum()
		if err := checkNamed(sum, v.selection); err != nil {
			return err
		}
		if len(sum.Releases) == 1 {
			options.Open = sum.Releases[0].ID()
		}
	}
	return a.show(ctx, options)
}

func (a *app) timelineCommand() *cobra.Command {
	var scope scopeFlags
	cmd := &cobra.Command{
		Use:   "timeline RELEASE",
		Short: "Print a release's timeline as Markdown, from a recording, a dump or the cluster's Events",
		Example: `  signalbox timeline cart -f night.jsonl.gz > cart.md
  signalbox timeline cart -n shop`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeRelease,
		RunE: func(cmd *cobra.Command, args []string) error {
			scope.wholeRecording = true
			v, err := a.list(cmd.Context(), scope, args)
			if err != nil {
				return err
			}
			for i, release := range v.snapshot.Releases {
				if i > 0 {
					line(a.Out, "")
				}
				if err := report.WriteTimeline(a.Out, v.asRecording(), release.ID()); err != nil {
					return err
				}
			}
			return nil
		},
	}
	scope.addTo(cmd)
	return cmd
}

// asRecording is the listing's recording, or else a recording of its one snapshot.
func (v listing) asRecording() *recording.Recording {
	if v.recording != nil {
		return v.recording
	}
	return recording.Of(recording.Origin{Context: v.context}, v.snapshot)
}

// isRecording looks at the content. It does not open a named pipe, which can be read only once.
func (a *app) isRecording(path string) bool {
	if path == "-" {
		buffered := bufio.NewReader(a.In)
		a.In = buffered
		return recording.Sniff(buffered)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return recording.Sniff(bufio.NewReader(file))
}

// readRecording returns the selected part of a recording, and its last state.
func (a *app) readRecording(path string, selection feed.Selection) (listing, error) {
	in := a.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return listing{}, actions.BadInput("%w", err)
		}
		defer file.Close()
		in = file
	}
	whole, err := recording.Read(in)
	if err != nil {
		return listing{}, actions.BadInput("%s: %w", path, err)
	}
	if selection.Namespace != "" && whole.Namespace != "" && selection.Namespace != whole.Namespace {
		return listing{}, actions.CannotTell("%s is a recording of namespace %s, and says nothing of %s", path, whole.Namespace, selection.Namespace)
	}
	if whole.CutShort() {
		line(a.Err, "signalbox: %s was cut short, and is read up to %s", path, whole.End().Format(time.RFC3339))
	}
	part := whole.Narrow(
		func(r *model.Release) bool { return selection.Includes(r) },
		func(unowned model.Hazard) bool {
			return selection.Name == "" && selection.Labels.Empty() && slices.Contains([]string{"", unowned.Object.Namespace}, selection.Namespace)
		},
	)
	return listing{context: part.Context, selection: selection, snapshot: part.Last(), recording: part}, nil
}
