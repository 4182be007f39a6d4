package ui

import (
	"fmt"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
)

// alarmGap keeps a release that flaps in and out of harm from ringing each time.
const alarmGap = time.Minute

// lookout notices the releases that start to harm users, or to wait for a person.
type alerter struct {
	// began is when the picture was first whole. What was so by then is no news.
	began time.Time
	seen  map[model.ID]sighting
}

type sighting struct {
	// state is the last that was known, so that a spell of stale data is no change.
	state     model.State
	harmAlarm time.Time
}

// news lists the releases to raise the alarm for, the most urgent first.
func (l *alerter) news(snapshot *model.Snapshot, now time.Time) (news []*model.Release) {
	first := l.began.IsZero()
	if first && !snapshot.Synced() {
		return nil
	}
	if first {
		l.began = now
	}
	seen := make(map[model.ID]sighting, len(snapshot.Releases))
	for _, r := range snapshot.Releases {
		last := l.seen[r.ID()]
		// A release that is judged for the first time may have been so all along.
		old := first || (last.state == "" && !r.Since.IsZero() && r.Since.Before(l.began))
		switch {
		case old, r.State == last.state:
		case r.State == model.StateWaiting:
			news = append(news, r)
		case r.State == model.StateHarming && now.Sub(last.harmAlarm) >= alarmGap:
			news, last.harmAlarm = append(news, r), now
		}
		if r.State != model.StateUnknown {
			last.state = r.State
		}
		seen[r.ID()] = last
	}
	l.seen = seen
	return news
}

// raiseAlarm rings once for a snapshot, however much is new in it.
func (a *app) alert() tea.Cmd {
	news := a.alerter.news(a.state.snapshot, a.clock())
	if len(news) == 0 || a.state.fromFile() {
		return nil
	}
	r, others := news[0], when(len(news) > 1, fmt.Sprintf(" (and %d more)", len(news)-1))
	return a.tell(alertSequence(fmt.Sprintf("%s is %s in %s%s: %s", r.Path(), r.State, a.state.options.Context, others, r.Brief())))
}
