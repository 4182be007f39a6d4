package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions/migrate/generate"
	"github.com/signalbox-console/signalbox/model"
)

func (a *app) generateCommand() *cobra.Command {
	as := format{allowed: []string{"canary", "rollout"}}
	var force bool
	cmd := &cobra.Command{
		Use:     "generate DEPLOYMENT",
		Short:   "Print a Canary or Rollout for a Deployment, from its live Service and routes",
		Example: `  signalbox generate checkout -n shop > canary.yaml`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			cluster, selection, err := a.open(ctx, args)
			if err != nil {
				return err
			}
			kind, chosen := map[string]model.Kind{"canary": model.KindCanary, "rollout": model.KindRollout}[as.value]
			if !chosen {
				if kind, err = generate.DefaultKind(ctx, cluster); err != nil {
					return err
				}
			}
			write := generate.Manifest
			if force {
				write = generate.Nearest
			}
			manifest, err := write(ctx, cluster, selection.Sibling(model.KindDeployment, selection.Name), kind)
			if err != nil {
				return err
			}
			if !isTerminal(a.Out) {
				printComments(a.Err, string(manifest))
			}
			_, err = io.WriteString(a.Out, printableLines(string(manifest)))
			return err
		},
	}
	cmd.Flags().Var(&as, "kind", "The kind of release (default: canary, if Flagger's CRD is installed)")
	cmd.Flags().BoolVar(&force, "force", false, "Print the nearest manifest even if migrate would refuse it, with the reasons as comments")
	return cmd
}

// printComments repeats the comments that head a manifest, which nobody sees if it goes to a file.
func printComments(out io.Writer, manifest string) {
	for text := range strings.SplitSeq(manifest, "\n") {
		if !strings.HasPrefix(text, "#") {
			return
		}
		line(out, "%s", text)
	}
}
