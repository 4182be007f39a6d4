package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
)

// screen is a page of the console, or a modal over it. It keeps only its own
// cursor, filter and scroll position.
type screen interface {
	// view may use two more cells than width, for a scroll bar.
	view(s state, width, height int) []line
	bindings() []binding
}

// typist is a screen with a text field.
type typist interface {
	// focused returns the field that takes the keys that no binding claims, or nil.
	focused() *field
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
	arrivalMsg struct {
		open model.Ref
		err  error
	}
	tickMsg struct{}
)

// app is the root model. It owns the snapshot, the clock, the size, the stack
// of screens and one modal.
type app struct {
	ctx   context.Context //nolint:containedctx // Bubble Tea passes none to Update.
	theme theme
	clock func() time.Time

	state         state
	width, height int
	screens       []screen
	modal         modal
	inquiry       inquiry
	visit         visit
	lookout       lookout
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

func newApp(ctx context.Context, o Options, t theme, clock func() time.Time) *app {
	a := &app{
		ctx: ctx, theme: t, clock: clock,
		state:   state{options: o, snapshot: &model.Snapshot{}},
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
	if ctx, arrive := a.ctx, a.state.options.Arrive; arrive != nil {
		return tea.Batch(a.draw(), func() tea.Msg {
			open, err := arrive(ctx)
			return arrivalMsg{open, err}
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

func (a *app) handle(msg tea.Msg) tea.Cmd {
	if a.player != nil {
		defer func() { a.state.snapshot = a.player.snapshot }()
	}
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return a.typed(msg)
	case tea.WindowSizeMsg:
		if msg.Width > 0 && msg.Height > 0 {
			a.width, a.height = msg.Width, msg.Height
		}
	case arrivalMsg:
		return a.arrive(msg)
	case snapshotMsg:
		return a.receive(msg)
	case tickMsg:
		a.ticking = false
	case playMsg:
		a.player.advance(a.clock())
	case hazardMsg:
		a.showHazard(msg.span)
	case saveMsg:
		return a.save(msg)
	case savedMsg:
		return a.saved(msg)
	case pushMsg:
		return a.push(msg.screen)
	case backMsg:
		a.pop()
	case modalMsg:
		return a.openModal(msg.modal)
	case quitMsg:
		return a.quit()
	default:
		return a.handleInspection(msg)
	}
	return nil
}

func (a *app) arrive(msg arrivalMsg) tea.Cmd {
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
// snapshots instead of queuing them.
func (a *app) awaitSnapshot(after *model.Snapshot) tea.Cmd {
	ctx, feed, visit := a.visit.restart(a.ctx), a.state.options.Feed, a.visit.number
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
	return tea.Batch(a.awaitSnapshot(msg.snapshot), a.raiseAlarm())
}

// typed splits fast typing, which arrives as one message, into its keys. A paste
// is only ever text.
func (a *app) typed(msg tea.KeyMsg) tea.Cmd {
	if msg.Type != tea.KeyRunes || msg.Paste {
		return a.press(msg)
	}
	var cmds []tea.Cmd
	for _, r := range msg.Runes {
		cmds = append(cmds, a.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}, Alt: msg.Alt}))
	}
	return tea.Batch(cmds...)
}

// wheel turns the mouse wheel into the arrow keys.
func (a *app) wheel(msg tea.MouseMsg) tea.Cmd {
	if arrow, is := map[tea.MouseButton]tea.KeyType{tea.MouseButtonWheelUp: tea.KeyUp, tea.MouseButtonWheelDown: tea.KeyDown}[msg.Button]; is {
		return a.press(tea.KeyMsg{Type: arrow})
	}
	return nil
}

func (a *app) press(msg tea.KeyMsg) tea.Cmd {
	a.status, a.notice = "", ""
	for _, b := range a.bindings() {
		if !key.Matches(msg, b.Binding) {
			continue
		}
		if a.status = b.whyBlocked(a.state); a.status != "" {
			return nil
		}
		return a.handle(b.run(a.state))
	}
	if f := a.field(); f != nil {
		f.edit(msg)
	}
	return nil
}

func (a *app) top() screen {
	if a.modal != nil {
		return a.modal
	}
	return a.screens[len(a.screens)-1]
}

// releaseOnScreen is zero on any screen but a release's own, which a modal may cover.
func (a *app) releaseOnScreen() model.Ref {
	if s, is := a.screens[len(a.screens)-1].(*releaseScreen); is {
		return s.ref
	}
	return model.Ref{}
}

func (a *app) field() *field {
	if t, ok := a.top().(typist); ok {
		return t.focused()
	}
	return nil
}

// bindings are the keys that work now. The first to match wins.
func (a *app) bindings() []binding {
	bindings := []binding{interruptKey()}
	switch {
	case a.modal != nil && a.tooSmall():
		// Nobody can agree to a plan that they cannot read.
		return bindings
	case a.modal != nil, a.field() != nil:
		return append(bindings, a.top().bindings()...)
	case a.player != nil:
		return slices.Concat(bindings, a.player.bindings(a.releaseOnScreen()), a.top().bindings(), globalKeys(len(a.screens)))
	default:
		return slices.Concat(bindings, a.top().bindings(), globalKeys(len(a.screens)))
	}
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
