package ui

import (
	"time"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// state is what every screen may read. The app owns it.
type state struct {
	options  Options
	snapshot *model.Snapshot
	now      time.Time
	usage    usage
	// lastMigration is the one that was planned last in this cluster.
	lastMigration Migration
	// generated holds the manifests that may have no file, for as long as the console runs.
	generated map[generatedIn][]byte
}

type generatedIn struct{ context, name string }

// forget drops all that was read from a cluster.
func (s *state) forget() {
	s.snapshot, s.usage, s.lastMigration = &model.Snapshot{}, usage{round: s.usage.round + 1}, Migration{}
}

func (s state) stale() bool { return !s.snapshot.StaleSince.IsZero() }

// fromFile reports whether time is the file's, and not the wall clock's.
func (s state) fromFile() bool {
	return s.options.Origin == OriginFile || s.options.Origin == OriginRecording
}

const staleRefusal = "The data is stale, so writes are off until the cluster answers again"

// whyNoWrites says why nothing may be written now, or returns "".
func (s state) whyReadOnly() string {
	switch {
	case s.options.ReadOnly != "":
		return "Read-only: " + s.options.ReadOnly
	case s.fromFile(), s.options.Operator == nil:
		return "Read-only: there is no cluster to write to"
	case s.stale():
		return staleRefusal
	default:
		return ""
	}
}

// age is the time since a moment, or nothing if that is unknown. While one is on
// screen, the app redraws every second.
func (s state) age(t text.Tone, since time.Time) text.Line {
	if since.IsZero() {
		return nil
	}
	return t.Line(model.Age(s.now.Sub(since))).Ticking(!s.fromFile())
}

// countdown is the time until a moment.
func (s state) countdown(t text.Tone, until time.Time) text.Line {
	return s.age(t, s.now.Add(-until.Sub(s.now)))
}

// aged is a sentence and its age. The sentence is shortened before the age is.
func (s state) aged(t text.Tone, sentence string, since time.Time) text.Line {
	line := t.Line(sentence).Shrinkable()
	if since.IsZero() {
		return line
	}
	return text.Concat(line, text.Faint.Line(" ("), s.age(text.Faint, since), text.Faint.Line(")"))
}

// clock is a moment in local time, with its date unless it is recent.
func (s state) clock(t time.Time) string {
	const recent = 12 * time.Hour
	switch t = t.In(s.now.Location()); {
	case t.IsZero():
		return "?"
	case s.now.Sub(t) > recent:
		return t.Format("Jan _2 15:04")
	default:
		return t.Format(time.TimeOnly)
	}
}

func (s state) scope() string {
	if s.options.Namespace == "" {
		return "all namespaces"
	}
	return s.options.Namespace
}
