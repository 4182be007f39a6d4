package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/signalbox-console/signalbox/actions"
)

// resultFormat is the -o of a write or a wait. Such a command fills in app.result, and prints none of it.
type resultFormat struct{ format }

func (f *resultFormat) addTo(cmd *cobra.Command) {
	f.allowed = []string{formatJSON, formatYAML}
	cmd.Flags().VarP(f, "output", "o", "Print the result as one object, and all other text on standard error")
}

// prose is where text for people goes.
func (a *app) prose(f resultFormat) io.Writer {
	if f.structured() {
		return a.Err
	}
	return a.Out
}

// printResult prints the one object of a write or a wait, however early that failed.
func (a *app) printResult(cmd *cobra.Command, args []string, started bool, failure error) {
	flag := cmd.Flags().Lookup("output")
	if flag == nil || (!started && failure == nil) {
		return
	}
	as, wanted := flag.Value.(*resultFormat)
	if wanted && !started {
		// Parsing stops at a bad flag, which may come before -o.
		rest := pflag.NewFlagSet("", pflag.ContinueOnError)
		rest.ParseErrorsAllowlist.UnknownFlags = true
		rest.SetOutput(io.Discard)
		rest.AddFlag(flag)
		_ = rest.Parse(args)
	}
	if !wanted || !as.structured() {
		return
	}
	a.result.Command = cmd.Name()
	if failure != nil {
		status := exitStatus(failure)
		if silent, is := errors.AsType[exitError](failure); is {
			status = int(silent)
		}
		if errors.Is(failure, context.Canceled) {
			failure = fmt.Errorf("%w: %w", actions.ErrInterrupted, failure)
		}
		a.result.SetError(a.explainReadOnly(failure), status)
	}
	// Main reports output that could not be written.
	_ = encode(as.format, a.Out, a.result)
}
