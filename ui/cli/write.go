package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/ui/report"
)

// writeFlags are the flags of every command that writes.
type writeFlags struct {
	yes, dryRun, force bool
	reason             string
	output             resultFormat
}

func (w *writeFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&w.yes, "yes", "y", false, "Do not ask")
	cmd.Flags().BoolVar(&w.dryRun, "dry-run", false, "Print the plan, and write nothing")
	cmd.Flags().BoolVar(&w.force, "force", false, "Override a guard; needs --reason, and is recorded")
	cmd.Flags().StringVar(&w.reason, "reason", "", "Why you are doing this; it is recorded in an Event")
	w.output.addTo(cmd)
}

func (w *writeFlags) override() (actions.Override, error) {
	reason := strings.TrimSpace(w.reason)
	if w.force && reason == "" {
		return actions.Override{}, actions.BadInput("--force needs --reason TEXT")
	}
	return actions.Override{Force: w.force, Reason: reason}, nil
}

// perform shows an action's plan, asks, and applies it.
func (a *app) perform(ctx context.Context, flags writeFlags, action actions.Action) error {
	plan, out, result := action.Plan(), a.prose(flags.output), &a.result
	result.SetPlan(plan)
	printPlan(out, plan)
	if err := plan.Blocked(); err != nil {
		return err
	}
	end := func(ending report.Ending, message string) {
		result.Ending, result.Message = ending, message
		line(out, "%s", message)
	}
	switch {
	case len(plan.Stages) == 0:
		end(report.Unchanged, "Nothing to do. "+plan.Outcome)
		return nil
	case flags.dryRun:
		end(report.DryRun, "Dry run: nothing was written.")
		return nil
	case !flags.yes:
		if err := a.ask(ctx, out, plan); err != nil {
			return err
		}
	}
	result.Ending = report.Stopped
	outcome, show := plan.Outcome, printProgress(out, plan)
	err := action.Apply(ctx, func(progress actions.Progress) {
		outcome = cmp.Or(progress.Outcome, outcome)
		result.Advance(progress)
		show(progress)
	})
	if err == nil {
		end(report.Done, outcome)
	}
	return err
}

func (a *app) ask(ctx context.Context, out io.Writer, plan actions.Plan) error {
	if !isTerminal(a.In) {
		return actions.BadInput("there is no terminal to ask on, so nothing was written; add --yes or --dry-run")
	}
	if out != a.Err && !isTerminal(out) {
		// Standard output is redirected, so show the plan where the user can read it.
		printPlan(a.Err, plan)
	}
	fmt.Fprintf(a.Err, "%s? [y/N] ", plan.Verb)
	answer := make(chan string, 1)
	go func() {
		text, _ := bufio.NewReader(a.In).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(text))
	}()
	select {
	case text := <-answer:
		if text == "y" || text == "yes" {
			return nil
		}
	case <-ctx.Done():
		fmt.Fprintln(a.Err)
	}
	return actions.Refuse("not confirmed; nothing was written")
}

func printPlan(out io.Writer, plan actions.Plan) {
	line(out, "%s %s in %s", plan.Verb, plan.Subject, plan.Context)
	table(out, each(plan.Facts, func(f actions.Fact) []string { return []string{"  " + f.Label + ":", f.Value} }))
	for i, stage := range plan.Stages {
		if i == 0 {
			line(out, "")
		}
		line(out, "  %d. %s", i+1, stage)
	}
	for _, finding := range plan.Findings {
		line(out, "")
		line(out, "  %s (%s): %s.", report.Severity(finding.Severity), finding.Name, finding.Message)
		for _, change := range finding.Diff {
			line(out, "      %s", change)
		}
		if finding.Fix != "" {
			line(out, "    %s.", finding.Fix)
		}
	}
	line(out, "")
}

// printProgress prints a line for each stage, and for each change within it.
func printProgress(out io.Writer, plan actions.Plan) actions.Reporter {
	stage, detail := -1, ""
	return func(progress actions.Progress) {
		if progress.Stage != stage {
			stage, detail = progress.Stage, ""
			line(out, "[%d/%d] %s", stage+1, len(plan.Stages), plan.Stages[stage])
		}
		for _, change := range progress.Diff {
			line(out, "      %s", change)
		}
		if progress.Detail != detail && progress.Detail != "" {
			detail = progress.Detail
			line(out, "      %s", progress.Text())
		}
		if progress.Done && progress.Counter != "" {
			line(out, "      %s", progress.Counter)
		}
	}
}
