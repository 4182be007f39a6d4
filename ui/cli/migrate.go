package cli

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate"
	"github.com/signalbox-console/signalbox/kube"
)

// migrationFlags are the flags that migrate and eject share.
type migrationFlags struct {
	writeFlags
	options migrate.Options
	drain   time.Duration
}

func (m *migrationFlags) addTo(cmd *cobra.Command) {
	m.writeFlags.addTo(cmd)
	flags := cmd.Flags()
	flags.DurationVar(&m.drain, "drain", 0, "How long the old pods keep running after the switch (default: by the router, 10s to 1m)")
	flags.DurationVar(&m.options.Timeout, "timeout", 0, "How long the new pods may take to get ready (default: the release's progress deadline)")
	flags.StringVar(&m.options.Probe, "probe", "", "A URL to request five times a second; if requests fail, switch the traffic back")
	flags.StringVar(&m.options.Deployment, "deployment", "", "The app's Deployment, if the Rollout has another name and no workloadRef")
	flags.BoolVar(&m.options.GitOps, "gitops", false, "Say what to commit when it is due, and wait for Git to deliver it")
	flags.StringVar(&m.options.Repo, "repo", "", "With --gitops, make those edits in this checkout; it never commits")
	flags.BoolVar(&m.options.Undo, "undo", false, "Undo a run that did not finish")
}

func (m *migrationFlags) parse(cmd *cobra.Command) (options migrate.Options, err error) {
	options = m.options
	if m.drain < 0 || options.Timeout < 0 {
		return options, actions.BadInput("--drain and --timeout cannot be negative")
	}
	if cmd.Flags().Changed("drain") {
		options.Drain = &m.drain
	}
	options.Override, err = m.override()
	return options, err
}

func (a *app) migrateCommand() *cobra.Command {
	var (
		shared  migrationFlags
		request migrate.Request
	)
	cmd := &cobra.Command{
		Use:   "migrate -f FILE",
		Short: "Move a live Deployment under the Canary or Rollout in FILE; run it again to resume",
		Example: `  signalbox migrate -f canary.yaml --dry-run
  signalbox migrate -f rollout.yaml --probe https://shop.example/healthz`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if request.Options, err = shared.parse(cmd); err != nil {
				return err
			}
			cluster, err := a.connect()
			if err != nil {
				return err
			}
			request.Namespace = a.config.Namespace()
			if request.Name == "-" {
				request.Name, request.Manifest = "standard input", a.In
			}
			action, err := planMigration(cmd.Context(), cluster, request)
			if err != nil {
				return err
			}
			return a.perform(cmd.Context(), shared.writeFlags, action)
		},
	}
	shared.addTo(cmd)
	cmd.Flags().StringVarP(&request.Name, "filename", "f", "", "The manifest, or - for standard input")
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

func (a *app) ejectCommand() *cobra.Command {
	var shared migrationFlags
	cmd := &cobra.Command{
		Use:     "eject RELEASE",
		Short:   "Move a release back to a plain Deployment; run it again to resume",
		Example: `  signalbox eject cart -n shop --dry-run`,
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.completeRelease,
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := shared.parse(cmd)
			if err != nil {
				return err
			}
			cluster, selection, err := a.open(cmd.Context(), scopeFlags{}, args)
			if err != nil {
				return err
			}
			action, err := migrate.PlanEject(cmd.Context(), cluster, selection.Ref, options)
			if err != nil {
				return err
			}
			return a.perform(cmd.Context(), shared.writeFlags, action)
		},
	}
	shared.addTo(cmd)
	return cmd
}
