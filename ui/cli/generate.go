package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions/migrate/generate"
	"github.com/signalbox-console/signalbox/model"
)

func (a *app) generateCommand() *cobra.Command {
	as := format{allowed: []string{"canary", "rollout"}}
	cmd := &cobra.Command{
		Use:     "generate DEPLOYMENT",
		Short:   "Print a Canary or Rollout for a Deployment, from its live Service and routes",
		Example: `  signalbox generate checkout -n shop > canary.yaml`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			cluster, selection, err := a.open(ctx, scopeFlags{}, args)
			if err != nil {
				return err
			}
			kind, chosen := map[string]model.Kind{"canary": model.KindCanary, "rollout": model.KindRollout}[as.value]
			if !chosen {
				if kind, err = generate.DefaultKind(ctx, cluster); err != nil {
					return err
				}
			}
			manifest, err := generate.Manifest(ctx, cluster, selection.Sibling(model.KindDeployment, selection.Name), kind)
			if err != nil {
				return err
			}
			_, err = io.WriteString(a.Out, printableLines(string(manifest)))
			return err
		},
	}
	cmd.Flags().Var(&as, "kind", "The kind of release (default: canary, if Flagger's CRD is installed)")
	return cmd
}
