package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// app is the root model. It owns the snapshot, the clock, the size, the stack
// of screens and one modal.
type app struct {
	ctx   context.Context //nolint:containedctx // Bubble Tea passes none to Update.
	theme text.Theme
	clock func() time.Time

	state         state
	width, height int
	screens       []screen
	modal         modal
	alerter       alerter
	// watch is the pending read of the next snapshot.
	watch pendingRead
	// switches counts the changes of context or namespace, and switchRequests the
	// requests for one. They identify the messages that have become obsolete.
	switches, switchRequests int
	// player is nil unless a recording is being replayed.
	player *player
	// warning says why the last key did nothing, and notice what it did, until the next key.
	warning, notice string
	// saving counts the files that are being written.
	saving int

	frame    string
	ticking  bool
	quitting bool
	// task is the action whose dialog is open, until its outcome is on screen.
	task *task
	err  error
}

func newApp(ctx context.Context, o Options, t text.Theme, clock func() time.Time) *app {
	a := &app{
		ctx: ctx, theme: t,
		state:   state{options: o, snapshot: &model.Snapshot{}, generated: map[model.ID][]byte{}},
		screens: []screen{&fleetScreen{filter: text.NewField(o.Filter)}},
		// The size of a terminal that does not report its own.
		width: 80, height: 24,
	}
	a.clock = func() time.Time {
		if feed, is := a.state.options.Feed.(ClockedFeed); is {
			return feed.Now()
		}
		return clock()
	}
	if o.Recording != nil {
		a.player = newPlayer(o.Recording, func(snapshot *model.Snapshot) { a.state.snapshot = snapshot })
	}
	if !o.Open.IsZero() {
		a.screens = append(a.screens, &releaseScreen{id: o.Open})
	}
	return a
}

// Init implements [tea.Model].
func (a *app) Init() tea.Cmd {
	if a.player != nil {
		return a.draw()
	}
	if ctx, start := a.ctx, a.state.options.Start; start != nil {
		return tea.Batch(a.draw(), func() tea.Msg {
			open, err := start(ctx)
			return startedMsg{open, err}
		})
	}
	return tea.Batch(a.awaitSnapshot(nil), a.draw())
}

// Update implements [tea.Model].
func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := a.handle(msg)
	a.demandPolls()
	return a, tea.Batch(cmd, a.player.schedule(a.clock()), a.draw())
}

// View implements [tea.Model].
func (a *app) View() string { return a.frame }

// startedMsg is the result of [Options.Start].
type startedMsg struct {
	open model.ID
	err  error
}

func (msg startedMsg) update(a *app) tea.Cmd {
	switch {
	case a.switches > 0:
		return nil
	case msg.err != nil:
		return a.fail(msg.err)
	case !msg.open.IsZero():
		a.screens = slices.Insert(a.screens, 1, screen(&releaseScreen{id: msg.open}))
	}
	return a.awaitSnapshot(nil)
}

// snapshotMsg is the result of [Feed.Next].
type snapshotMsg struct {
	snapshot *model.Snapshot
	err      error
	switches int
}

// awaitSnapshot is called again only by its own result, so a slow terminal skips
// snapshots instead of queuing them. A signal does not cancel it, so that the
// screen stays live while an interrupted action cleans up.
func (a *app) awaitSnapshot(after *model.Snapshot) tea.Cmd {
	ctx, feed, switches := a.watch.restart(context.WithoutCancel(a.ctx)), a.state.options.Feed, a.switches
	return func() tea.Msg {
		snapshot, err := feed.Next(ctx, after)
		return snapshotMsg{snapshot, err, switches}
	}
}

func (msg snapshotMsg) update(a *app) tea.Cmd {
	if msg.switches != a.switches {
		return nil
	}
	if msg.err != nil {
		return a.fail(fmt.Errorf("watch releases: %w", msg.err))
	}
	wasStale := a.state.stale()
	a.state.snapshot = msg.snapshot
	if wasStale && !a.state.stale() {
		// A key that was refused for stale data would work now.
		a.warning = ""
	}
	return tea.Batch(a.awaitSnapshot(msg.snapshot), a.alert())
}

// fail quits with an error, unless a signal caused it.
func (a *app) fail(err error) tea.Cmd {
	if a.ctx.Err() == nil {
		a.err = err
	}
	return quitMsg{}.update(a)
}

// quitMsg ends the console, once a running action has cleaned up and all files are written.
type quitMsg struct{}

func (quitMsg) update(a *app) tea.Cmd {
	a.quitting = true
	running := a.tasks()
	for _, t := range running {
		t.stop()
	}
	if a.saving > 0 || slices.ContainsFunc(running, (*task).isRunning) {
		return nil
	}
	return tea.Quit
}

// shutDown runs after the program has ended, in whatever way.
func (a *app) shutDown() error {
	defer a.disconnect()
	running := a.tasks()
	for _, t := range running {
		t.stop()
	}
	errs := []error{a.err}
	for _, d := range a.state.background {
		errs = append(errs, d.err)
	}
	for _, t := range running {
		errs = append(errs, t.wait())
	}
	return errors.Join(errs...)
}
