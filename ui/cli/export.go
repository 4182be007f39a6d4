package cli

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"time"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/ui/export"
	"github.com/signalbox-console/signalbox/ui/install"
)

func (a *app) exportCommand() *cobra.Command {
	var (
		address string
		scope   scopeFlags
	)
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Serve releases and hazards as Prometheus metrics, for every namespace unless -n is given",
		Example: `  signalbox export --listen 127.0.0.1:9780
  signalbox export manifests --image registry.example/signalbox:1 | kubectl apply -f -`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.export(cmd.Context(), scope, address) },
	}
	scope.addFiltersTo(cmd)
	cmd.Flags().StringVar(&address, "listen", ":8080", "The address to listen on")
	cmd.AddCommand(a.exportManifestsCommand())
	return cmd
}

// export starts even if the cluster does not answer or has no rollout controller, and waits for that to change.
func (a *app) export(ctx context.Context, scope scopeFlags, address string) error {
	// It cannot write, whatever its RBAC role allows.
	a.config.ReadOnly = true
	scope.allNamespaces = scope.allNamespaces || a.config.Namespace() == ""
	cluster, selection, err := a.prepare(scope, nil)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return actions.BadInput("--listen: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	selection.Unattended = true
	log := slog.New(slog.NewTextHandler(a.Err, nil)).With("context", cluster.Context)
	return export.New(feed.Watch(ctx, cluster, selection), log).Serve(ctx, listener)
}

func (a *app) exportManifestsCommand() *cobra.Command {
	var exporter install.Exporter
	cmd := &cobra.Command{
		Use:   "manifests",
		Short: "Print the YAML that installs the exporter and its alert rules, in namespace signalbox unless -n is given",
		Example: `  signalbox export manifests --image registry.example/signalbox:1 --operator --operator-label release=monitoring
  signalbox export manifests --rules-only --context prod-eu > signalbox.rules.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			exporter.Namespace, exporter.Prometheus = cmp.Or(a.config.Namespace(), install.DefaultNamespace), a.prometheus
			exporter.Context = cmd.Flag("context").Value.String()
			return exporter.Print(a.Out)
		},
	}
	addImageFlag(cmd, &exporter.Image)
	cmd.Flags().BoolVar(&exporter.PrometheusOperator, "operator", false, "Print a PodMonitor and a PrometheusRule, in place of scrape annotations and a ConfigMap")
	cmd.Flags().StringToStringVar(&exporter.OperatorLabels, "operator-label", nil, "With --operator: a `KEY=VALUE` by which your Prometheus selects those two")
	cmd.Flags().BoolVar(&exporter.RulesOnly, "rules-only", false, "Print only the alert rules, as a file for Prometheus's rule_files")
	cmd.Flags().DurationVar(&exporter.MaxWait, "max-wait", 30*time.Minute, "How long a release may wait for a person before it alerts")
	cmd.MarkFlagsMutuallyExclusive("operator", "rules-only")
	return cmd
}
