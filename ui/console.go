// Package ui is the console: its screens, keys and theme. It draws snapshots
// and runs planned actions, and never talks to a cluster itself.
package ui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// Feed supplies the pictures that the console draws.
type Feed interface {
	// Next blocks until there is a snapshot newer than after. Given nil, it
	// returns the latest at once.
	Next(ctx context.Context, after *model.Snapshot) (*model.Snapshot, error)
}

// Operator plans writes. Planning uses the network, so it never runs on the
// goroutine that draws.
type Operator interface {
	// PlanVerb plans a verb.
	PlanVerb(ctx context.Context, request verb.Request) (actions.Action, error)
	// PlanMigration plans a move under a rollout controller, or back.
	PlanMigration(ctx context.Context, migration Migration) (actions.Action, error)
	// Candidates lists the Deployments that could be migrated.
	Candidates(ctx context.Context, namespace string) ([]*model.Workload, error)
	// Generate writes a release of that kind for a Deployment.
	Generate(ctx context.Context, deployment model.Ref, kind model.Kind) ([]byte, error)
}

// Origin is where the snapshots come from.
type Origin int

// The origins.
const (
	OriginLive Origin = iota
	OriginDemo
	OriginFile
	OriginRecording
)

// Options configure [Run].
type Options struct {
	Feed Feed
	// Recording stands in for Feed, with [OriginRecording].
	Recording Recording
	Archive   Archive
	Operator  Operator
	// Inspector is nil where there is no cluster to read from.
	Inspector Inspector
	// Navigator is nil where there is nowhere else to look. Leave, if set, is called
	// once the console has gone elsewhere.
	Switcher   Switcher
	Disconnect func()
	// Context names the kubeconfig context, or the file.
	Context string
	// Namespace is empty for all namespaces.
	Namespace string
	// Selector is the one that narrows every place's releases, or "".
	Selector string
	Origin   Origin
	// ReadOnly says why writes are off, and is empty when they are on.
	ReadOnly string
	// Open is the release to show at the start. Its zero value shows the fleet.
	Open model.ID
	// Arrive, if set, runs behind the first frame and stands in for Open. Its error
	// ends the console.
	Start func(context.Context) (model.ID, error)
	// Manifest is the path with which the migrate prompt starts.
	Manifest string
	// ASCII draws with nothing else, whatever the locale.
	ASCII bool
	// Input and Output are the terminal. They default to the process's own.
	Input  io.Reader
	Output io.Writer
}

// Run shows the console until the user quits or ctx ends. It handles no signal
// itself. However it ends, an action that is being applied is cancelled and
// waited for, and that action's error is returned.
func Run(ctx context.Context, o Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	if o.Output == nil {
		o.Output = os.Stdout
	}
	settings := []tea.ProgramOption{tea.WithAltScreen(), tea.WithMouseCellMotion(), tea.WithoutSignalHandler(), tea.WithOutput(o.Output)}
	if o.Input != nil {
		settings = append(settings, tea.WithInput(o.Input))
	}
	theme := text.DetectTheme(o.Output)
	theme.ASCII = theme.ASCII || o.ASCII
	root := newApp(ctx, o, theme, time.Now)
	program := tea.NewProgram(root, settings...)
	defer context.AfterFunc(ctx, func() { program.Send(quitMsg{}) })()

	_, err := program.Run()
	// A hang-up both ends ctx and breaks the terminal, which is no failure.
	if err != nil && (ctx.Err() == nil || errors.Is(err, tea.ErrProgramPanic)) {
		return errors.Join(fmt.Errorf("run the console: %w", err), root.shutDown())
	}
	return root.shutDown()
}
