package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/ui"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Open the console on a simulated cluster; it touches no kubeconfig",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// The cluster outlives an interrupt, so that an open gate can still be closed.
			running, stop := context.WithCancel(context.WithoutCancel(cmd.Context()))
			defer stop()
			simulated, err := demo.Start(running)
			if err != nil {
				return err
			}
			cluster, err := kube.New(simulated.Config(), kube.Identity{Context: "demo", Namespace: "shop", ReadOnly: a.config.ReadOnly}, feed.Resources())
			if err != nil {
				return err
			}
			name, manifest := simulated.Manifest()
			s := switcher{targets: targets{{cluster, feed.Selection{Measure: true}}}, watches: &watches{}, builtIn: map[string][]byte{name: manifest}}
			defer s.watches.endAll()
			connection := s.watch(cmd.Context())
			defer connection.Close()
			return a.show(cmd.Context(), ui.Options{Connection: connection, Origin: ui.OriginDemo, Manifest: name})
		},
	}
}
