package cli

import (
	"bufio"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/offline/recording"
	"github.com/signalbox-console/signalbox/model"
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
			scope.files, scope.mustBeRecording = args[:1], true
			return a.browseFiles(cmd.Context(), scope, args[1:])
		},
	}
	scope.addFiltersTo(cmd)
	return cmd
}

func (a *app) timelineCommand() *cobra.Command {
	var (
		scope     scopeFlags
		since     time.Duration
		sinceTime string
	)
	cmd := &cobra.Command{
		Use:   "timeline RELEASE",
		Short: "Print a release's timeline as Markdown, from a recording, a dump or the cluster's Events",
		Example: `  signalbox timeline cart -f night.jsonl.gz > cart.md
  signalbox timeline cart -n shop --since 30m`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeRelease,
		RunE: func(cmd *cobra.Command, args []string) error {
			from, err := time.Parse(time.RFC3339, sinceTime)
			if err != nil && cmd.Flags().Changed("since-time") {
				return actions.BadInput("--since-time %q is not a time such as 2026-01-31T22:00:00Z", sinceTime)
			}
			if since < 0 {
				return actions.BadInput("--since cannot be negative")
			}
			scope.wholeRecording = true
			v, err := a.list(cmd.Context(), scope, args)
			if err != nil {
				return err
			}
			recorded := v.asRecording()
			if since > 0 {
				from = recorded.End().Add(-since)
			}
			for i, release := range v.snapshot.Releases {
				if i > 0 {
					line(a.Out, "")
				}
				if err := report.WriteTimelineSince(a.Out, recorded, release.ID(), from); err != nil {
					return err
				}
			}
			return nil
		},
	}
	scope.addTo(cmd)
	cmd.Flags().DurationVar(&since, "since", 0, "Only the last part, such as 30m; in a file, counted back from its end (default: all)")
	cmd.Flags().StringVar(&sinceTime, "since-time", "", "Only from this time on, in RFC 3339")
	cmd.MarkFlagsMutuallyExclusive("since", "since-time")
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
