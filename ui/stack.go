package ui

import (
	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
)

func (a *app) push(s screen) tea.Cmd {
	a.screens = append(a.screens, s)
	if v, is := s.(viewer); is {
		return v.load(a.ctx, a.state.options.Inspector)
	}
	return nil
}

func (a *app) pop() {
	last := len(a.screens) - 1
	if v, is := a.screens[last].(viewer); is {
		v.stop()
	}
	a.screens = a.screens[:max(1, last)]
}

// openModal starts whatever the modal has to read, and ends the reading of the one before.
func (a *app) openModal(m modal) tea.Cmd {
	if p, is := a.modal.(*picker); is {
		p.stop()
	}
	a.modal = m
	p, is := m.(*picker)
	if !is || p.fetch == nil {
		return nil
	}
	ctx := p.restart(a.ctx)
	p.loading = true
	return func() tea.Msg {
		choices, err := p.fetch(ctx)
		return choicesMsg{p, choices, err}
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
		return s.ref
	}
	return model.ID{}
}
