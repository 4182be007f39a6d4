package ui

import "github.com/signalbox-console/signalbox/model"

// Poller is a [Feed] that can poll what cannot be watched. The answers arrive in snapshots.
type Poller interface {
	// Poll replaces the last demand. It must not block.
	Poll(model.Demand)
}

// demandPolls asks for polls of only the release on screen, since each poll costs requests. The feed reads the
// traffic of running releases without being asked.
func (a *app) demandPolls() {
	var demand model.Demand
	switch s := a.screens[len(a.screens)-1].(type) {
	case *releaseScreen:
		demand = model.Demand{Gates: s.id, Usage: s.id, Traffic: s.id}
	case *objectsScreen:
		demand = model.Demand{Usage: s.id}
	}
	if poller, is := a.state.options.Feed.(Poller); is {
		poller.Poll(demand)
	}
}
