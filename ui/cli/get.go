package cli

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/report"
)

type getCommand struct {
	*app
	scope  scopeFlags
	output format
	watch  bool
	// several is set once the releases are known to be of several clusters.
	several bool
}

func (a *app) getCommand() *cobra.Command {
	g := &getCommand{app: a, output: format{allowed: []string{formatJSON, formatYAML, formatWide}}}
	cmd := &cobra.Command{
		Use:   "get [RELEASE]",
		Short: "Print releases, or one release's steps, routes and gates",
		Example: `  signalbox get -A
  signalbox get cart -n shop -o json`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeRelease, Annotations: takesContexts(),
		RunE: func(cmd *cobra.Command, args []string) error { return g.run(cmd.Context(), args) },
	}
	g.scope.addTo(cmd)
	cmd.Flags().VarP(&g.output, "output", "o", "Output format")
	cmd.Flags().BoolVarP(&g.watch, "watch", "w", false, "Keep printing as releases change")
	cmd.MarkFlagsMutuallyExclusive("watch", "filename")
	return cmd
}

func (g *getCommand) run(ctx context.Context, args []string) error {
	g.scope.readGates = len(args) > 0
	if g.watch {
		ts, err := g.openAll(ctx, g.scope, args)
		if err != nil {
			return err
		}
		return follow(ctx, ts, g.printChanges(ts.contexts()))
	}
	v, err := g.list(ctx, g.scope, args)
	if err != nil {
		return err
	}
	if err := g.print(v.context, v.snapshot, v.selection); err != nil {
		return err
	}
	if v.snapshot.Unlisted {
		return actions.CannotTell("the list may be incomplete: %s", strings.Join(whyUnlisted(v.snapshot), "\n"))
	}
	return nil
}

func (g *getCommand) print(context string, snapshot *model.Snapshot, selection feed.Selection) error {
	g.several = len(snapshot.Clusters) > 0
	switch {
	case g.output.structured():
		return encode(g.output, g.Out, report.NewList(context, snapshot))
	case len(snapshot.Releases) == 0 && !snapshot.Unlisted:
		line(g.Err, "No releases in %s.", describeNamespace(selection.Namespace, "any namespace"))
	case selection.Name != "" && g.output.value != formatWide:
		for _, release := range snapshot.Releases {
			if g.several {
				line(g.Out, "== %s", release.Context)
			}
			printRelease(g.Out, release, snapshot.At)
		}
	case len(snapshot.Releases) > 0:
		table(g.Out, append([][]string{g.header()}, each(snapshot.Releases, g.row)...))
	}
	printHazards(g.Err, "", snapshot.Hazards, snapshot.At)
	return nil
}

func describeNamespace(namespace, ifAll string) string {
	if namespace == "" {
		return ifAll
	}
	return "namespace " + namespace
}

// printChanges prints a whole report, or the rows that differ, after each change.
func (g *getCommand) printChanges(context string) func(*model.Snapshot) error {
	var last report.ReleaseList
	// printed is nil until the header has been printed.
	var printed map[model.ID][]string
	var unlisted model.Gap
	return func(snapshot *model.Snapshot) error {
		if !snapshot.Synced() {
			return nil
		}
		if g.several = len(snapshot.Clusters) > 0; g.output.structured() {
			next := report.NewList(context, snapshot)
			if reflect.DeepEqual(next, last) {
				return nil
			}
			last = next
			return encode(g.output, g.Out, next)
		}
		if snapshot.WhyUnlisted != unlisted && snapshot.Unlisted {
			line(g.Err, "The list may be incomplete: %s", snapshot.WhyUnlisted)
		}
		unlisted = snapshot.WhyUnlisted
		// Unchanged rows are laid out too, so that the columns stay where they are.
		rows, changed := [][]string{g.header()}, []bool{printed == nil}
		current := make(map[model.ID][]string, len(snapshot.Releases))
		for _, release := range snapshot.Releases {
			row := g.row(release)
			rows, changed = append(rows, row), append(changed, !slices.Equal(row, printed[release.ID()]))
			current[release.ID()] = row
		}
		for i, text := range align(rows) {
			if changed[i] {
				line(g.Out, "%s", text)
			}
		}
		for ref := range printed {
			if current[ref] == nil {
				line(g.Out, "%s was deleted", describeRelease(ref, g.several))
			}
		}
		printed = current
		return nil
	}
}

func (g *getCommand) header() []string {
	header := []string{"NAMESPACE", "NAME", "KIND", "STATE", "PHASE", "TRAFFIC", "STEP", "STABLE", "CANARY"}
	if g.output.value == formatWide {
		header = append(header, "ROUTER", "REVISION", "IMAGE")
	}
	if g.several {
		header = slices.Insert(header, 0, "CONTEXT")
	}
	return append(header, "WHY")
}

func (g *getCommand) row(r *model.Release) []string {
	step := "-"
	if r.Step > 0 {
		step = fmt.Sprintf("%d/%d", r.Step, len(r.Steps))
	}
	row := []string{
		r.Namespace, r.Name, r.Kind.Short(), string(r.State), cmp.Or(r.Phase, "-"),
		traffic(r), step, r.Stable.Fraction(), r.Canary.Fraction(),
	}
	if g.output.value == formatWide {
		row = append(row, cmp.Or(r.Provider, "?"), cmp.Or(r.Revision(), "?"), cmp.Or(r.ImageChange(), "?"))
	}
	if g.several {
		row = slices.Insert(row, 0, r.Context)
	}
	return append(row, r.Summary)
}

// traffic marks with * a share of only some requests, as the console does.
func traffic(r *model.Release) string {
	if r.ShareOf != "" {
		return "*" + share(r.Share)
	}
	return share(r.Share)
}

func share(p model.Percent) string {
	if !p.IsKnown() {
		return "?"
	}
	return p.String() + "%"
}
