package cli

import (
	"cmp"
	"log/slog"
	"net"
	"time"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/ui/install"
	"github.com/signalbox-console/signalbox/ui/server"
)

func (a *app) gateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gate",
		Short: "The gate server, which answers Flagger's webhooks from approvals and pod readiness",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return actions.BadInput("gate needs a command: serve or manifests")
		},
	}
	cmd.AddCommand(a.gateServeCommand(), a.gateManifestsCommand())
	return cmd
}

func (a *app) gateServeCommand() *cobra.Command {
	var (
		address string
		linger  time.Duration
	)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Answer Flagger's webhooks",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// The server cannot write, whatever its RBAC role allows.
			a.config.ReadOnly = true
			cluster, err := a.connect()
			if err != nil {
				return err
			}
			listener, err := new(net.ListenConfig).Listen(cmd.Context(), "tcp", address)
			if err != nil {
				return actions.BadInput("--listen: %w", err)
			}
			return server.New(cluster, slog.New(slog.NewTextHandler(a.Err, nil))).Serve(cmd.Context(), listener, linger)
		},
	}
	cmd.Flags().StringVar(&address, "listen", ":8080", "The address to listen on")
	cmd.Flags().DurationVar(&linger, "linger", 0, "How long to keep answering after a signal to stop, while a Service drops the pod")
	return cmd
}

func (a *app) gateManifestsCommand() *cobra.Command {
	var gate install.Gate
	cmd := &cobra.Command{
		Use:     "manifests",
		Short:   "Print the YAML that installs the gate server, in namespace signalbox unless -n is given",
		Example: `  signalbox gate manifests --image registry.example/signalbox:1 | kubectl apply -f -`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("network-policy") && len(gate.Callers) == 0 {
				return actions.BadInput("--network-policy needs at least Flagger's namespace")
			}
			gate.Namespace = cmp.Or(a.config.Namespace(), install.DefaultNamespace)
			return gate.Print(a.Out)
		},
	}
	addImageFlag(cmd, &gate.Image)
	cmd.Flags().StringSliceVar(&gate.Callers, "network-policy", nil, "Add a NetworkPolicy that lets in only these `NAMESPACES`: Flagger's, and Prometheus's")
	return cmd
}

func addImageFlag(cmd *cobra.Command, image *string) {
	cmd.Flags().StringVar(image, "image", "signalbox:latest", "The image that you built with make image or the Dockerfile, and pushed")
}
