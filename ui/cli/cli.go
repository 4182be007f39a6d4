// Package cli is signalbox's commands: it parses the command line, connects to a
// cluster or reads files, and prints the result or opens the console.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/report"
)

// The exit statuses, which are public interface.
const (
	exitFine       = 0
	exitHarm       = 1
	exitBadInput   = 2
	exitCannotTell = 3
)

// Streams is the process's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// app is what the commands share.
type app struct {
	Streams
	// program is the name that it was run under.
	program string
	config  kube.Config
	// settings reads the config file when first asked, which the demo never does.
	settings func() (settings, error)
	// ascii is --ascii, and logPath --log-file.
	ascii   bool
	logPath string
	// prometheus is --prometheus.
	prometheus string
	// contexts is --contexts, or else the config file's.
	contexts []string
	// result is what a write or a wait has done so far.
	result report.Result
	// connect is replaced in tests.
	connect func() (*kube.Cluster, error)
}

// Main runs one command line, and returns its exit status.
func Main(ctx context.Context, args []string, streams Streams) int {
	kube.DiscardLogs()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	out := &pipe{out: streams.Out, broken: stop}
	if !isTerminal(streams.Out) {
		streams.Out = out
	}
	status := newApp(os.Args[0], streams).run(ctx, args)
	if status == exitFine && out.failure != nil {
		line(streams.Err, "signalbox: the output is incomplete: %v", out.failure)
		return exitCannotTell
	}
	return status
}

func newApp(program string, streams Streams) *app {
	a := &app{Streams: streams, program: program, result: report.NewResult()}
	a.settings = sync.OnceValues(func() (settings, error) { return loadSettings(settingsPath()) })
	a.connect = func() (*kube.Cluster, error) { return a.connectWith(a.config) }
	return a
}

func (a *app) run(ctx context.Context, args []string) int {
	root := a.rootCommand()
	root.SetArgs(adaptToKubectl(root, a.program, args))
	// An error before the command has started is a usage error.
	started := false
	var log *os.File
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		if err != nil {
			return err
		}
		if err := (prometheus.Settings{Address: a.prometheus}).Validate(); err != nil {
			return fmt.Errorf("--prometheus: %w", err)
		}
		started = true
		if a.logPath != "" {
			if log, err = os.OpenFile(a.logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
				return actions.BadInput("--log-file: %w", err)
			}
			kube.LogTo(log)
		}
		if err := a.chooseContexts(cmd); err != nil {
			return err
		}
		return a.presetDrain(cmd)
	}
	defer func() { _ = log.Close() }()
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		err = actions.BadInput("%w; see `%s --help`", err, cmd.CommandPath())
	}
	a.printResult(cmd, args, started, err)
	if err == nil {
		return exitFine
	}
	if status, silent := errors.AsType[exitError](err); silent {
		return int(status)
	}
	prefix := "signalbox: "
	for text := range strings.SplitSeq(a.explainReadOnly(err).Error(), "\n") {
		fmt.Fprintln(a.Err, prefix+model.Printable(text))
		prefix = "  "
	}
	return exitStatus(err)
}

func (a *app) rootCommand() *cobra.Command {
	root := a.consoleCommand()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	a.config.AddFlags(root.PersistentFlags())
	root.PersistentFlags().StringSliceVar(&a.contexts, "contexts", nil, "For the console, get, check and record: several contexts at once, as in `prod-*,staging`")
	root.PersistentFlags().StringVar(&a.logPath, "log-file", "", "Append signalbox's and client-go's log to `FILE`")
	root.PersistentFlags().StringVar(&a.prometheus, "prometheus", "", "Where to read requests: `URL`, NAMESPACE/SERVICE:PORT, or off. Left out, it is looked for")
	root.AddCommand(a.demoCommand(), a.getCommand(), a.checkCommand(), a.traceCommand())
	root.AddCommand(a.migrateCommand(), a.ejectCommand(), a.generateCommand(), a.gateCommand(), a.exportCommand())
	root.AddCommand(a.verbCommands()...)
	root.AddCommand(a.fixCommand())
	root.AddCommand(a.recordCommand(), a.replayCommand(), a.timelineCommand(), a.versionCommand())
	a.addCompletions(root)
	return root
}

// exitError ends a command with a status, when its output has said why already.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

func exitStatus(err error) int {
	switch {
	case errors.Is(err, actions.ErrRefused), errors.Is(err, kube.ErrReadOnly):
		return exitHarm
	case errors.Is(err, actions.ErrBadInput), errors.Is(err, kube.ErrNoConfig):
		return exitBadInput
	default:
		return exitCannotTell
	}
}

// isTerminal reports whether one of the streams is a terminal.
func isTerminal[Stream any](stream Stream) bool {
	file, is := any(stream).(*os.File)
	return is && term.IsTerminal(int(file.Fd()))
}
