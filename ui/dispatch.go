package ui

import (
	tea "github.com/charmbracelet/bubbletea"
)

// handle takes each message to its method. What it does not know goes down the chain below.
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
	case startedMsg:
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

func (a *app) handleInspection(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case reloadMsg:
		return msg.viewer.load(a.ctx, a.state.options.Inspector)
	case documentMsg:
		msg.screen.receive(msg)
	case logMsg:
		return msg.screen.receive(msg)
	case usageMsg:
		return a.state.usage.receive(msg)
	case usageDueMsg:
		a.state.usage.due = a.state.usage.due || msg.round == a.state.usage.round
	default:
		return a.handleCommand(msg)
	}
	return nil
}

func (a *app) handleCommand(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case switchMsg:
		return a.startSwitch(msg)
	case switchedMsg:
		return a.finishSwitch(msg)
	case refusalMsg:
		a.status = string(msg)
		return a.openModal(nil)
	case copyMsg:
		a.notice = "Sent " + msg.what + " to the terminal's clipboard"
		return a.tell(clipboardSequence(msg.content))
	case tea.MouseMsg:
		return a.wheel(msg)
	default:
		return a.handleAction(msg)
	}
}

func (a *app) handleAction(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case migrateMsg:
		return a.planMigration(msg.Migration)
	case choicesMsg:
		msg.picker.receive(msg)
	case generateMsg:
		return a.generate(msg)
	case generatedMsg:
		msg.preview.manifest, msg.preview.err = msg.manifest, msg.err
	case planMsg:
		return a.plan(msg)
	case plannedMsg:
		msg.dialog.planned(msg.action, msg.err)
	case applyMsg:
		return a.apply(msg.dialog)
	case taskMsg:
		return a.follow(msg)
	}
	return nil
}
