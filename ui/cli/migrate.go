package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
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
		Use:   "migrate (-f FILE | NAME)",
		Short: "Move a live Deployment under the Canary or Rollout in FILE; or resume or undo the migration of NAME",
		Example: `  signalbox migrate -f canary.yaml --dry-run
  signalbox migrate -f rollout.yaml --probe https://shop.example/healthz
  signalbox migrate checkout -n shop --undo`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && request.Name == "" {
				return errors.New("give the manifest with --filename, or the NAME of an unfinished migration")
			}
			return cobra.MaximumNArgs(1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.Options, err = shared.parse(cmd); err != nil {
				return err
			}
			action, err := a.planMigrate(cmd.Context(), request, args)
			if err != nil {
				return err
			}
			return a.perform(cmd.Context(), shared.writeFlags, action)
		},
	}
	shared.addTo(cmd)
	cmd.Flags().StringVarP(&request.Name, "filename", "f", "", "The manifest, or - for standard input")
	return cmd
}

func (a *app) planMigrate(ctx context.Context, request migrate.Request, args []string) (actions.Action, error) {
	if len(args) > 0 && request.Name == "" && (strings.HasSuffix(args[0], ".yaml") || strings.HasSuffix(args[0], ".yml")) {
		return nil, actions.BadInput("give a manifest with -f, as in `signalbox migrate -f %s`", args[0])
	}
	cluster, selection, err := a.prepare(scopeFlags{}, args)
	if err != nil {
		return nil, err
	}
	// The fleet lists a migration under its journal's name.
	selection.Name = strings.TrimSuffix(selection.Name, ".migration")
	if request.Name == "" {
		return migrate.PlanAgain(ctx, cluster, selection.Ref, request.Options)
	}
	request.Namespace, request.Release = a.config.Namespace(), selection.Name
	if len(args) > 0 {
		named, _ := parseRelease(args[0]) // prepare has checked it
		request.Namespace = cmp.Or(named.Namespace, request.Namespace)
	}
	if request.Name == "-" {
		request.Name, request.Manifest = "standard input", a.In
	}
	return planMigration(ctx, cluster, request)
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
			cluster, selection, err := a.open(cmd.Context(), args)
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
