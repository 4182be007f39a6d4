package cli

import (
	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/gate"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
)

func (a *app) verbCommands() []*cobra.Command {
	return []*cobra.Command{
		a.approveCommand(),
		a.verbCommand(&verb.Request{Verb: verb.Abort}, "End a run, and wait until the router sends all traffic to the stable side"),
		a.verbCommand(&verb.Request{Verb: verb.Retry}, "Run an aborted or failed revision again"),
		a.verbCommand(&verb.Request{Verb: verb.Pause}, "Stop a release where it is"),
		a.verbCommand(&verb.Request{Verb: verb.Resume}, "End a pause, a forced abort's suspension or --suspend-delivery; it passes no gate and skips no step"),
		a.promoteCommand(),
		a.undoCommand(),
		a.verbCommand(&verb.Request{Verb: verb.Restart}, "Replace a Rollout's pods without a release"),
		a.waitCommand(),
	}
}

func (a *app) verbCommand(request *verb.Request, summary string) *cobra.Command {
	var write writeFlags
	cmd := &cobra.Command{
		Use:   string(request.Verb) + " RELEASE",
		Short: summary,
		Args:  cobra.ExactArgs(1), ValidArgsFunction: a.completeRelease,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.Override, err = write.override(); err != nil {
				return err
			}
			if err := checkRevision(cmd, request.Expected.Revision); err != nil {
				return err
			}
			cluster, selection, err := a.open(cmd.Context(), args)
			if err != nil {
				return err
			}
			request.Release = selection.Ref
			action, err := verb.Plan(cmd.Context(), cluster, *request)
			if err != nil {
				return err
			}
			return a.perform(cmd.Context(), write, action)
		},
	}
	write.addTo(cmd)
	if request.Verb.CanSuspendDelivery() {
		cmd.Flags().BoolVar(&request.SuspendDelivery, "suspend-delivery", false, "First suspend the Flux or Argo CD object that would put this back, until resume")
	}
	cmd.Flags().StringVar(&request.Expected.Revision, "revision", "", "Refuse unless the pod template has this digest, such as 9f2c41ab, as get prints it")
	return cmd
}

// checkRevision keeps a script's unset variable from meaning "any revision".
func checkRevision(cmd *cobra.Command, revision string) error {
	if cmd.Flags().Changed("revision") && revision == "" {
		return actions.BadInput("--revision is empty")
	}
	return nil
}

func (a *app) approveCommand() *cobra.Command {
	request, step := &verb.Request{Verb: verb.Approve}, 0
	cmd := a.verbCommand(request, "Pass the one gate or pause at which a release waits")
	cmd.Example = `  signalbox approve search -n shop
  signalbox approve search -n shop --revision 9f2c41ab --step 2 --yes`
	cmd.Flags().IntVar(&step, "step", 0, "Refuse unless it waits at this step, counted from 1; 0 is before the first")
	cmd.Flags().DurationVar(&request.Expiry, "expires", gate.DefaultExpiry, "How long the gate server waits for Flagger to use the approval")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if step < 0 || request.Expiry <= 0 {
			return actions.BadInput("--step cannot be negative, and --expires must be positive")
		}
		if cmd.Flags().Changed("step") {
			request.Expected.Step = model.Known(step)
		}
		return nil
	}
	return cmd
}

func (a *app) promoteCommand() *cobra.Command {
	cmd := a.verbCommand(&verb.Request{Verb: verb.Promote}, "With --full, skip a release's remaining steps")
	full := cmd.Flags().Bool("full", false, "Skip every remaining step, check and gate")
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		if !*full {
			return actions.BadInput("promote skips every remaining step, and needs --full; to pass one gate or pause, run `signalbox approve %s`", args[0])
		}
		return nil
	}
	return cmd
}

func (a *app) undoCommand() *cobra.Command {
	request := &verb.Request{Verb: verb.Undo}
	cmd := a.verbCommand(request, "Restore an earlier pod template")
	cmd.Flags().IntVar(&request.ToRevision, "to-revision", 0, "The number of an entry in the release's history (default: the stable one; if no newer one was tried, the one before it)")
	return cmd
}
