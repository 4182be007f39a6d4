package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/offline/recording"
	"github.com/signalbox-console/signalbox/model"
)

type recordCommand struct {
	*app
	scope    scopeFlags
	path     string
	duration time.Duration
}

func (a *app) recordCommand() *cobra.Command {
	r := &recordCommand{app: a}
	cmd := &cobra.Command{
		Use:   "record [RELEASE] -o FILE",
		Short: "Save what happens to releases, until interrupted, for replay and check -f",
		Example: `  signalbox record -A -o night.jsonl.gz
  signalbox record cart -n shop -o cart.jsonl.gz --for 30m`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeRelease, Annotations: takesContexts(),
		RunE: func(cmd *cobra.Command, args []string) error { return r.run(cmd.Context(), args) },
	}
	r.scope.addFiltersTo(cmd)
	cmd.Flags().StringVarP(&r.path, "output", "o", "", "The file to write, which must not exist")
	cmd.Flags().DurationVar(&r.duration, "for", 0, "Stop after this long (default: on a signal)")
	return cmd
}

func (r *recordCommand) run(ctx context.Context, args []string) error {
	switch {
	case r.path == "", r.path == "-":
		return actions.BadInput("record needs the name of a file to write, as in -o night.jsonl.gz")
	case r.duration < 0:
		return actions.BadInput("--for cannot be negative")
	}
	ts, err := r.openAll(ctx, r.scope, args)
	if err != nil {
		return err
	}
	// Other people read a recording, so this user's mutes do not apply.
	for i := range ts {
		ts[i].selection.Mutes = nil
	}
	file, err := recording.Create(r.path)
	if err != nil {
		return actions.BadInput("%w", err)
	}
	frames, err := r.record(ctx, ts, file)
	err = errors.Join(err, file.Close())
	if frames == 0 {
		return errors.Join(err, os.Remove(r.path))
	}
	line(r.Err, "Wrote %d frames to %s. Open it with `signalbox replay`.", frames, r.path)
	return err
}

// record writes every snapshot from the first synced one.
func (r *recordCommand) record(ctx context.Context, ts targets, out io.Writer) (frames int, err error) {
	selection := ts.selection()
	writer, err := recording.NewWriter(out, recording.Origin{Context: ts.contexts(), Namespace: selection.Namespace})
	if err != nil {
		return 0, err
	}
	_, err = followFor(ctx, ts, r.duration, func(snapshot *model.Snapshot) error {
		if frames == 0 {
			for _, gap := range snapshot.Unknown {
				line(r.Err, "unknown: %s", gap)
			}
			line(r.Err, "Recording %s to %s; ctrl-c stops.", describeNamespace(selection.Namespace, "all namespaces"), r.path)
		}
		if err := writer.Add(snapshot); err != nil {
			return err
		}
		frames++
		return nil
	})
	return frames, cmp.Or(err, writer.Close(ts[0].cluster.Now()))
}
