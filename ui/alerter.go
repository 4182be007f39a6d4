package ui

import (
	"cmp"
	"fmt"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
)

// minAlertInterval keeps a release that flaps in and out of harming from alerting each time.
const minAlertInterval = time.Minute

// alerter notices the releases that start to harm users, or to wait for a person.
type alerter struct {
	// started is the time of the first synced snapshot. Earlier states cause no alert.
	started  time.Time
	releases map[model.ID]alertState
}

type alertState struct {
	// state is the last one other than unknown, so that a gap in the data is no change.
	state         model.State
	lastHarmAlert time.Time
}

// observe returns the releases to alert on, the most urgent first.
func (al *alerter) observe(snapshot *model.Snapshot, now time.Time) (alerts []*model.Release) {
	first := al.started.IsZero()
	if first && !snapshot.Synced() {
		return nil
	}
	if first {
		al.started = now
	}
	releases := make(map[model.ID]alertState, len(snapshot.Releases))
	for _, r := range snapshot.Releases {
		last := al.releases[r.ID()]
		// A release whose state has only now become known may have been in it since before the start.
		old := first || (last.state == "" && !r.Since.IsZero() && r.Since.Before(al.started))
		switch {
		case old, r.State == last.state:
		case r.State == model.StateWaiting:
			alerts = append(alerts, r)
		case r.State == model.StateHarming && now.Sub(last.lastHarmAlert) >= minAlertInterval:
			alerts, last.lastHarmAlert = append(alerts, r), now
		}
		if r.State != model.StateUnknown {
			last.state = r.State
		}
		releases[r.ID()] = last
	}
	al.releases = releases
	return alerts
}

// alert sends at most one notification for a snapshot.
func (a *app) alert() tea.Cmd {
	alerts := a.alerter.observe(a.state.snapshot, a.clock())
	if len(alerts) == 0 || a.state.fromFile() {
		return nil
	}
	r, others := alerts[0], when(len(alerts) > 1, fmt.Sprintf(" (and %d more)", len(alerts)-1))
	return a.writeSequence(alertSequence(fmt.Sprintf("%s is %s in %s%s: %s", r.Path(), r.State, cmp.Or(r.Context, a.state.options.Context), others, r.Brief())))
}
