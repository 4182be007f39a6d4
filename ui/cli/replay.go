package cli

import (
	"bufio"
	"cmp"
	"context"
	"io"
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

func (a *app) replay(ctx context.Context, v view) error {
	options := ui.Options{
		Origin: ui.OriginRecording, Recording: v.recording, Archive: archiveOf(v.recording),
		Context: v.context, Namespace: cmp.Or(v.selection.Namespace, v.recording.Namespace),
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
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			scope.wholePast = true
			v, err := a.look(cmd.Context(), scope, args)
			if err != nil {
				return err
			}
			for i, release := range v.snapshot.Releases {
				if i > 0 {
					line(a.Out, "")
				}
				if err := report.WriteTimeline(a.Out, v.past(), release.ID()); err != nil {
					return err
				}
			}
			return nil
		},
	}
	scope.addTo(cmd)
	return cmd
}

// past is the view's recording, or else its one moment.
func (v view) past() *recording.Recording {
	if v.recording != nil {
		return v.recording
	}
	return recording.Of(recording.Origin{Context: v.context}, v.snapshot)
}

// isRecording goes by content. It leaves a named pipe alone, which can be read only once.
func (a *app) isRecording(path string) bool {
	if path == "-" {
		buffered := bufio.NewReader(a.In)
		a.In = buffered
		return recording.Sniff(buffered)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path) //nolint:gosec // The user names the file.
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	return recording.Sniff(bufio.NewReader(file))
}

// readRecording gives the selected part of a recording, and its last state.
func (a *app) readRecording(path string, selection feed.Selection) (view, error) {
	in := a.In
	if path != "-" {
		file, err := os.Open(path) //nolint:gosec // The user names the file.
		if err != nil {
			return view{}, actions.BadInput("%w", err)
		}
		defer func() { _ = file.Close() }()
		in = file
	}
	whole, err := recording.Read(in)
	if err != nil {
		return view{}, actions.BadInput("%s: %w", path, err)
	}
	if selection.Namespace != "" && whole.Namespace != "" && selection.Namespace != whole.Namespace {
		return view{}, actions.CannotTell("%s is a recording of namespace %s, and says nothing of %s", path, whole.Namespace, selection.Namespace)
	}
	if whole.CutShort() {
		line(a.Err, "signalbox: %s was cut short, and is read up to %s", path, whole.End().Format(time.RFC3339))
	}
	part := whole.Narrow(
		func(r *model.Release) bool { return selection.Includes(r) },
		func(stray model.Hazard) bool {
			return selection.Name == "" && selection.Labels.Empty() && slices.Contains([]string{"", stray.Object.Namespace}, selection.Namespace)
		},
	)
	return view{context: part.Context, selection: selection, snapshot: part.Last(), recording: part}, nil
}

// printPast lists a recording's hazards in their order, and then its blind spots.
func printPast(out io.Writer, past *recording.Recording, sum *model.Snapshot) {
	for _, span := range past.Spans() {
		subject := span.Release.Kind.Short() + " " + span.Release.Path()
		if span.Release.IsZero() {
			subject = "namespace " + span.Object.Namespace
		}
		line(out, "%s %s in %s (%s), from %s for %s",
			span.Severity, span.Code, subject, span.Object, span.Start().UTC().Format(time.RFC3339), past.Length(span))
		for _, sentence := range []string{span.Message, span.Cause} {
			if sentence != "" {
				line(out, "  %s.", sentence)
			}
		}
	}
	for _, release := range sum.Releases {
		for _, gap := range release.Unknown {
			line(out, "unknown in %s %s: %s", release.Kind.Short(), release.Path(), gap)
		}
	}
}
