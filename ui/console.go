// Package ui is the console's screens and keys. It draws snapshots and runs planned
// actions, and reaches a cluster only through the interfaces of a [Connection].
package ui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// Feed supplies the snapshots that the console draws.
type Feed interface {
	// Next blocks until there is a snapshot newer than after. Given nil, it
	// returns the latest at once.
	Next(ctx context.Context, after *model.Snapshot) (*model.Snapshot, error)
}

// ClockedFeed is a [Feed] whose times come from its cluster's clock, which may differ from this machine's.
type ClockedFeed interface {
	Now() time.Time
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
	// Generate returns the manifest of a release of that kind for a Deployment.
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
	Connection
	// Recording replaces the connection's Feed, with [OriginRecording].
	Recording Recording
	// Selector is the label selector, which applies in every context and namespace, or "".
	Selector string
	Origin   Origin
	// Open is the release to show at the start. Its zero value shows the fleet.
	Open model.ID
	// Start, if set, runs in the background after the first frame, and returns the
	// release to open, if any. An error ends the console.
	Start func(context.Context) (model.ID, error)
	// Filter is what the fleet starts filtered by.
	Filter string
	// Manifest is the path with which the migrate prompt starts.
	Manifest string
	// ASCII limits the output to ASCII, whatever the locale.
	ASCII bool
	// Input and Output are the terminal. If Input is nil, Bubble Tea opens the terminal itself.
	Input  io.Reader
	Output io.Writer
}

// Run shows the console until the user quits or ctx ends. It handles no signal
// itself. However it ends, an action that is being applied is cancelled and
// waited for, and that action's error is returned.
func Run(ctx context.Context, o Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	settings := []tea.ProgramOption{tea.WithMouseCellMotion(), tea.WithoutSignalHandler()}
	if o.Input != nil {
		settings = append(settings, tea.WithInput(o.Input))
	}
	theme := text.DetectTheme(o.Output)
	theme.ASCII = theme.ASCII || o.ASCII
	root := newApp(ctx, o, theme, time.Now)
	program := newProgram(root, o.Output, settings...)
	defer context.AfterFunc(ctx, func() { program.Send(quitMsg{}) })()

	_, err := program.Run()
	// A hang-up both ends ctx and breaks the terminal, which is no failure.
	if err != nil && (ctx.Err() == nil || errors.Is(err, tea.ErrProgramPanic)) {
		return errors.Join(fmt.Errorf("run the console: %w", err), root.shutDown())
	}
	return root.shutDown()
}
