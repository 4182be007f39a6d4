package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/report"
)

type checkCommand struct {
	*app
	scope    scopeFlags
	output   format
	duration time.Duration
	// needsRelease is --require-release.
	needsRelease bool
}

func (a *app) checkCommand() *cobra.Command {
	c := &checkCommand{app: a, scope: scopeFlags{readGates: true, wholeRecording: true}, output: format{allowed: []string{formatJSON, formatYAML}}}
	cmd := &cobra.Command{
		Use:   "check [RELEASE]",
		Short: "Report hazards: exit 1 on a critical one, 3 if it cannot tell",
		Example: `  signalbox check -A
  signalbox check cart -n shop --for 2m`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeRelease, Annotations: takesContexts(),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) },
	}
	c.scope.addTo(cmd)
	cmd.Flags().VarP(&c.output, "output", "o", "Output format")
	cmd.Flags().DurationVar(&c.duration, "for", 0, "Watch for this long, and report every hazard seen meanwhile")
	cmd.Flags().BoolVar(&c.needsRelease, "require-release", false, "Exit 3 if no release is selected, as after a typo in -n or -l")
	cmd.MarkFlagsMutuallyExclusive("for", "filename")
	return cmd
}

func (c *checkCommand) run(ctx context.Context, args []string) error {
	if c.duration < 0 {
		return actions.BadInput("--for cannot be negative")
	}
	if c.duration == 0 {
		v, err := c.list(ctx, c.scope, args)
		if err != nil {
			return err
		}
		return c.finish(v)
	}
	ts, err := c.openAll(ctx, c.scope, args)
	if err != nil {
		return err
	}
	snapshot, err := c.watch(ctx, ts)
	if err != nil {
		return err
	}
	return c.finish(listing{context: ts.contexts(), selection: ts.selection(), snapshot: snapshot})
}

// watch returns every hazard seen during --for, counted from the first synced snapshot.
// An interrupt ends it early, and is an error if it comes before [model.Grace] has passed.
func (c *checkCommand) watch(ctx context.Context, ts targets) (*model.Snapshot, error) {
	var window model.Window
	// No hazard is raised until it has lasted for model.Grace.
	watched, err := followFor(ctx, ts, max(c.duration, model.Grace+time.Second), func(snapshot *model.Snapshot) error {
		window.Add(snapshot)
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case watched < model.Grace:
		return nil, actions.CannotTell("interrupted before a hazard could be raised")
	case watched < c.duration:
		line(c.Err, "Interrupted: this covers %s of the %s.", model.Age(watched), model.Duration(c.duration))
	}
	return window.Sum(ts[0].cluster.Now()), nil
}

// finish prints the result, and returns the exit status as an error.
func (c *checkCommand) finish(v listing) error {
	snapshot := v.snapshot
	if s, _ := c.settings(); len(s.Mute) > 0 && v.recording == nil {
		line(c.Err, "Hazards that %s mutes are left out.", s.path)
	}
	if c.output.structured() {
		list := report.NewList(v.context, snapshot)
		if v.recording != nil {
			list.AddEnds(snapshot, v.recording.Spans())
		}
		if err := encode(c.output, c.Out, list); err != nil {
			return err
		}
	} else {
		c.print(v)
	}
	none := len(snapshot.Releases) == 0 && !snapshot.Unlisted
	if none {
		line(c.Err, "No release in %s matches, so none was checked.", describeNamespace(v.selection.Namespace, "any namespace"))
	}
	switch {
	case slices.ContainsFunc(snapshot.Releases, (*model.Release).Harming), slices.ContainsFunc(snapshot.Hazards, isCritical):
		return exitError(exitHarm)
	case snapshot.Unlisted, none && c.needsRelease, slices.ContainsFunc(snapshot.Releases, isUnknown):
		return exitError(exitCannotTell)
	default:
		return nil
	}
}

func isCritical(h model.Hazard) bool { return h.Severity == model.Critical }

func isUnknown(r *model.Release) bool { return len(r.Unknown) > 0 || r.State == model.StateUnknown }

func (c *checkCommand) print(v listing) {
	snapshot, several := v.snapshot, len(v.snapshot.Clusters) > 0
	if v.recording != nil {
		printRecordedHazards(c.Out, v.recording, several)
		for _, release := range snapshot.Releases {
			printGaps(c.Out, describeRelease(release.ID(), several), release)
		}
	} else {
		for _, release := range snapshot.Releases {
			printFindingsOf(c.Out, describeRelease(release.ID(), several), release, snapshot.At)
		}
		printHazards(c.Out, "", snapshot.Hazards, snapshot.At)
	}
	hazards, unknown := slices.Clone(snapshot.Hazards), 0
	for _, release := range snapshot.Releases {
		hazards = append(hazards, release.Hazards...)
		if isUnknown(release) {
			unknown++
		}
	}
	all := len(hazards)
	warnings := len(slices.DeleteFunc(hazards, isCritical))
	if snapshot.Unlisted {
		for _, why := range whyUnlisted(snapshot) {
			line(c.Out, "unknown: %s", why)
		}
	}
	printNotChecked(c.Out, snapshot.Releases...)
	line(c.Out, "Releases: %d. Critical hazards: %d. Warnings: %d. Releases that cannot be judged: %d.",
		len(snapshot.Releases), all-warnings, warnings, unknown)
}
