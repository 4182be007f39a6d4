package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
)

func (a *app) fixCommand() *cobra.Command {
	request := &verb.Request{Verb: verb.Fix}
	cmd := a.verbCommand(request, "Carry out a hazard's remedy, where that is mechanical")
	cmd.Example = `  signalbox fix cart -n shop
  signalbox fix cart -n shop --hazard empty-backend --replicas 4 --yes`
	cmd.Flags().StringVar((*string)(&request.Hazard), "hazard", "", "The `CODE` of the hazard to repair (default: the most urgent one that has a repair)")
	cmd.Flags().IntVar(&request.Replicas, "replicas", 0, "How many pods an emptied side gets (default: the release's full size)")
	codes := each(model.Codes(), func(code model.Code) string { return string(code) })
	_ = cmd.RegisterFlagCompletionFunc("hazard", cobra.FixedCompletions(codes, cobra.ShellCompDirectiveNoFileComp))
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("hazard") && !slices.Contains(model.Codes(), request.Hazard) {
			return actions.BadInput("there is no hazard %q; `signalbox check` prints the codes of those that are raised", request.Hazard)
		}
		if cmd.Flags().Changed("replicas") && request.Replicas < 1 {
			return actions.BadInput("--replicas must be positive")
		}
		return nil
	}
	return cmd
}
