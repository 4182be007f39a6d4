package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/report"
)

type waitFlags struct {
	revision, goal string
	timeout        time.Duration
	output         resultFormat
}

func (a *app) waitCommand() *cobra.Command {
	var flags waitFlags
	cmd := &cobra.Command{
		Use:   "wait RELEASE",
		Short: "Block until a revision succeeds or reaches a gate or a weight (exit 0), or fails (exit 1)",
		Example: `  signalbox wait cart -n shop --timeout 30m
  signalbox wait cart -n shop --for gate=sign-off -o json
  signalbox wait cart -n shop --for weight=40`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeRelease,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkRevision(cmd, flags.revision); err != nil {
				return err
			}
			return a.wait(cmd.Context(), flags, args)
		},
	}
	cmd.Flags().StringVar(&flags.goal, "for", "promoted", "Where to stop: promoted, gate, gate=NAME or weight=PERCENT")
	cmd.Flags().StringVar(&flags.revision, "revision", "", "The revision to wait for, as get prints it (default: the newest)")
	cmd.Flags().DurationVar(&flags.timeout, "timeout", 0, "Give up, with exit status 3, after this long (default: never)")
	flags.output.addTo(cmd)
	return cmd
}

func (a *app) wait(ctx context.Context, flags waitFlags, args []string) error {
	goal, err := verb.ParseGoal(flags.goal)
	if err != nil {
		return err
	}
	cluster, selection, err := a.open(ctx, args)
	if err != nil {
		return err
	}
	if flags.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, flags.timeout)
		defer cancel()
	}
	out, last := a.prose(flags.output), ""
	a.result.Context = cluster.Context
	end, err := verb.Wait(ctx, cluster, verb.WaitRequest{Release: selection.Ref, Revision: flags.revision, Goal: goal}, func(r *model.Release) {
		a.result.Ending = report.Stopped
		a.result.SetRelease(r)
		if status := fmt.Sprintf("%s %s: %s", r.Revision(), r.Phase, r.Summary); status != last {
			last = status
			line(out, "%s", status)
		}
	})
	if end.Reason != "" {
		a.result.Ending, a.result.Message = report.Ending(end.Reason), end.Message
	}
	switch {
	case err != nil && end.Reason == "" && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return actions.CannotTell("it did not %s within %s", goal, model.Duration(flags.timeout))
	case err == nil && goal != (verb.Goal{}):
		line(out, "%s", end.Message)
	}
	return err
}
