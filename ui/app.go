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

// screen is a page of the console, or a modal over it. It keeps only its own
// cursor, filter and scroll position.
type screen interface {
	// view may use two more cells than width, for a scroll bar.
	view(s state, width, height int) []text.Line
	bindings() []binding
}

// typist is a screen with a text field.
type textInput interface {
	// focused returns the field that takes the keys that no binding claims, or nil.
	focused() *text.Field
}

// What screens ask of the app.
type (
	pushMsg struct{ screen screen }
	// modalMsg opens a modal, or closes it if modal is nil.
	modalMsg struct{ modal modal }
	backMsg  struct{}
	quitMsg  struct{}
)

// What the app's own commands report.
type (
	snapshotMsg struct {
		snapshot *model.Snapshot
		err      error
		visit    int
	}
	startedMsg struct {
		open model.ID
		err  error
	}
	tickMsg struct{}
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
	inquiry       inquiry
	visit         visit
	alerter       alerter
	// player is nil unless a recording is being replayed.
	player *player
	// status says why the last key did nothing, and notice what it did, until the next key.
	status, notice string
	// saving counts the files that are being written.
	saving int

	frame    string
	ticking  bool
	quitting bool
	// task is the action being applied, until its outcome is on screen.
	task *task
	err  error
}

func newApp(ctx context.Context, o Options, t text.Theme, clock func() time.Time) *app {
	a := &app{
		ctx: ctx, theme: t, clock: clock,
		state:   state{options: o, snapshot: &model.Snapshot{}, generated: map[generatedIn][]byte{}},
		screens: []screen{newFleet()},
		// The size of a terminal that does not tell its own.
		width: 80, height: 24,
	}
	if o.Recording != nil {
		a.player = newPlayer(o.Recording)
		a.state.snapshot = a.player.snapshot
	}
	if !o.Open.IsZero() {
		a.screens = append(a.screens, &releaseScreen{ref: o.Open})
	}
	return a
}

// Init implements [tea.Model].
func (a *app) Init() tea.Cmd {
	if a.player != nil {
		return a.draw()
	}
	if ctx, arrive := a.ctx, a.state.options.Start; arrive != nil {
		return tea.Batch(a.draw(), func() tea.Msg {
			open, err := arrive(ctx)
			return startedMsg{open, err}
		})
	}
	return tea.Batch(a.awaitSnapshot(nil), a.draw())
}

// Update implements [tea.Model].
func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := a.handle(msg)
	return a, tea.Batch(cmd, a.measure(), a.askGates(), a.player.schedule(a.clock()), a.draw())
}

// View implements [tea.Model].
func (a *app) View() string { return a.frame }

func (a *app) arrive(msg startedMsg) tea.Cmd {
	if a.visit.number > 0 {
		return nil
	}
	if msg.err != nil {
		if a.ctx.Err() == nil {
			a.err = msg.err
		}
		return a.quit()
	}
	if !msg.open.IsZero() {
		a.screens = slices.Insert(a.screens, 1, screen(&releaseScreen{ref: msg.open}))
	}
	return a.awaitSnapshot(nil)
}

// awaitSnapshot is rearmed only by its own result, so a slow terminal skips
// snapshots instead of queuing them. It outlasts a signal, so that an action can
// be seen to tidy up.
func (a *app) awaitSnapshot(after *model.Snapshot) tea.Cmd {
	ctx, feed, visit := a.visit.restart(context.WithoutCancel(a.ctx)), a.state.options.Feed, a.visit.number
	return func() tea.Msg {
		snapshot, err := feed.Next(ctx, after)
		return snapshotMsg{snapshot, err, visit}
	}
}

func (a *app) receive(msg snapshotMsg) tea.Cmd {
	if msg.visit != a.visit.number {
		return nil
	}
	if msg.err != nil {
		if a.ctx.Err() == nil {
			a.err = fmt.Errorf("watch releases: %w", msg.err)
		}
		return a.quit()
	}
	a.state.snapshot = msg.snapshot
	if a.status == staleRefusal && !a.state.stale() {
		a.status = ""
	}
	return tea.Batch(a.awaitSnapshot(msg.snapshot), a.alert())
}

// quit stays on screen while an action tidies up or a file is written, to show what it waits for.
func (a *app) quit() tea.Cmd {
	a.quitting = true
	if a.task != nil {
		a.task.stop()
		return nil
	}
	if a.saving > 0 {
		return nil
	}
	return tea.Quit
}

// shutDown runs after the program has ended, in whatever way.
func (a *app) shutDown() error {
	defer a.leave()
	if a.task == nil {
		return a.err
	}
	a.task.stop()
	return errors.Join(a.err, a.task.wait())
}
