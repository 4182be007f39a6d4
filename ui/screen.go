package ui

import (
	"context"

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

// modal is a screen that is drawn in a box, over the others.
type modal interface {
	screen
	title() string
}

// textInput is a screen with a text field.
type textInput interface {
	// focused returns the field that gets the keys that no binding matches, or nil.
	focused() *text.Field
}

// loader is a screen that reads from the cluster while it is open.
type loader interface {
	screen
	// load cancels any read in progress, and starts another.
	load(ctx context.Context, s state) tea.Cmd
	stop()
}

// pendingRead is a read in progress, which can be cancelled.
type pendingRead struct{ cancel context.CancelFunc }

func (r *pendingRead) restart(ctx context.Context) context.Context {
	r.stop()
	ctx, r.cancel = context.WithCancel(ctx)
	return ctx
}

func (r *pendingRead) stop() {
	if r.cancel != nil {
		r.cancel()
	}
}

// pushMsg opens a screen over the current one.
type pushMsg struct{ screen screen }

func (msg pushMsg) update(a *app) tea.Cmd {
	a.pinCursor()
	a.closeModal()
	a.screens = append(a.screens, msg.screen)
	return loadMsg{}.update(a)
}

// backMsg closes the current screen, unless it is the fleet.
type backMsg struct{}

func (backMsg) update(a *app) tea.Cmd {
	last := len(a.screens) - 1
	stopLoading(a.screens[last])
	a.screens = a.screens[:max(1, last)]
	return nil
}

// modalMsg replaces the modal. Its zero value closes it.
type modalMsg struct{ modal modal }

func (msg modalMsg) update(a *app) tea.Cmd {
	a.pinCursor()
	a.closeModal()
	if msg.modal == nil {
		return nil
	}
	a.modal = msg.modal
	return loadMsg{}.update(a)
}

// loadMsg has the screen on top read its content, if it is a loader.
type loadMsg struct{}

func (loadMsg) update(a *app) tea.Cmd {
	if l, ok := a.top().(loader); ok {
		a.state.now = a.now()
		return l.load(a.ctx, a.state)
	}
	return nil
}

// pinCursor keeps a list's cursor on the selected release when the list is sorted again. Any move does that, even by 0.
func (a *app) pinCursor() {
	switch s := a.top().(type) {
	case *fleetScreen:
		s.move(0)
	case *inboxScreen:
		s.move(0)
	}
}

// spansClusters reports whether the top screen covers all clusters, and not only one release's.
func (a *app) spansClusters() bool {
	switch a.top().(type) {
	case *fleetScreen, *inboxScreen, *helpScreen:
		return true
	default:
		return false
	}
}

func (a *app) closeModal() {
	stopLoading(a.modal)
	a.modal = nil
}

func stopLoading(s screen) {
	if l, ok := s.(loader); ok {
		l.stop()
	}
}

func (a *app) top() screen {
	if a.modal != nil {
		return a.modal
	}
	return a.screens[len(a.screens)-1]
}

// releaseOnScreen is zero on any screen but a release's own, which a modal may cover.
func (a *app) releaseOnScreen() model.ID {
	if s, is := a.screens[len(a.screens)-1].(*releaseScreen); is {
		return s.id
	}
	return model.ID{}
}
