package cli

import (
	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/gate"
	"github.com/signalbox-console/signalbox/model"
)

func (a *app) approveCommand() *cobra.Command {
	var (
		write   writeFlags
		request gate.Request
		step    int
	)
	cmd := &cobra.Command{
		Use:   "approve RELEASE",
		Short: "Pass the one gate at which a release waits",
		Example: `  signalbox approve search -n shop
  signalbox approve search -n shop --revision 9f2c41ab --yes`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.Override, err = write.override(); err != nil {
				return err
			}
			// An unset variable in a script must not turn into "any revision".
			if cmd.Flags().Changed("revision") && request.Seen.Revision == "" {
				return actions.BadInput("--revision is empty")
			}
			if cmd.Flags().Changed("step") {
				request.Seen.Step = model.Known(step)
			}
			cluster, selection, err := a.open(cmd.Context(), scopeFlags{}, args)
			if err != nil {
				return err
			}
			request.Release = selection.Ref
			action, err := gate.Plan(cmd.Context(), cluster, request)
			if err != nil {
				return err
			}
			return a.perform(cmd.Context(), write, action)
		},
	}
	write.addTo(cmd)
	cmd.Flags().StringVar(&request.Seen.Revision, "revision", "", "Refuse unless this is the revision, as get prints it")
	cmd.Flags().IntVar(&step, "step", 0, "Refuse unless it waits at this step, counted from 1; 0 is before the first")
	return cmd
}
