package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate"
	"github.com/signalbox-console/signalbox/kube"
)

func (a *app) migrateCommand() *cobra.Command {
	var (
		write   writeFlags
		request migrate.Request
	)
	cmd := &cobra.Command{
		Use:   "migrate -f FILE",
		Short: "Move a live Deployment under the Canary in FILE; run it again to resume",
		Example: `  signalbox migrate -f canary.yaml --dry-run
  signalbox migrate -f canary.yaml --drain 30s --yes`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if request.Override, err = write.override(); err != nil {
				return err
			}
			if request.Drain < 0 || request.Timeout < 0 {
				return actions.BadInput("--drain and --timeout cannot be negative")
			}
			cluster, err := a.connect()
			if err != nil {
				return err
			}
			if request.Namespace = a.config.Namespace(); request.Name == "-" {
				request.Name, request.Manifest = "standard input", a.In
			}
			action, err := planMigration(cmd.Context(), cluster, request)
			if err != nil {
				return err
			}
			return a.perform(cmd.Context(), write, action)
		},
	}
	write.addTo(cmd)
	cmd.Flags().StringVarP(&request.Name, "filename", "f", "", "The manifest, or - for standard input")
	cmd.Flags().DurationVar(&request.Drain, "drain", migrate.DefaultDrain, "How long the old pods keep running after the switch")
	cmd.Flags().DurationVar(&request.Timeout, "timeout", 0, "How long the new pods may take to get ready (default: the Canary's progress deadline)")
	cobra.CheckErr(cmd.MarkFlagRequired("filename"))
	return cmd
}

// planMigration reads the manifest from its file, unless the request has it already.
func planMigration(ctx context.Context, cluster *kube.Cluster, request migrate.Request) (actions.Action, error) {
	if request.Manifest == nil {
		file, err := os.Open(request.Name)
		if err != nil {
			return nil, actions.BadInput("%w", err)
		}
		defer file.Close()
		request.Manifest = file
	}
	return migrate.Plan(ctx, cluster, request)
}
