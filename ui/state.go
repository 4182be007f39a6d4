package ui

import (
	"cmp"
	"slices"
	"time"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// state is what every screen may read. The app owns it.
type state struct {
	options  Options
	snapshot *model.Snapshot
	now      time.Time
	// lastMigration is the one that was planned last in this cluster.
	lastMigration Migration
	// generated keeps the generated manifests, which may have no file, for resume and undo.
	generated map[model.ID][]byte
	// background holds the writes that were left running, until their end has been read.
	background []*dialog
}

// current reports whether the snapshot is complete and up to date.
func (s state) current() bool { return s.snapshot.Synced() && !s.stale() }

func (s state) stale() bool { return !s.snapshot.StaleSince.IsZero() }

// fromFile reports whether the data is from a dump or a recording, which sets the time too.
func (s state) fromFile() bool {
	return s.options.Origin == OriginFile || s.options.Origin == OriginRecording
}

// whyReadOnly says why nothing may be written now, or returns "".
func (s state) whyReadOnly() string {
	switch {
	case s.options.ReadOnly != "":
		return "Read-only: " + s.options.ReadOnly
	case s.fromFile(), s.options.Operator == nil:
		return "Read-only: there is no cluster to write to"
	case !s.snapshot.StaleSinceIn(s.options.Context).IsZero():
		return "The data is stale, so writes are off until the cluster answers again"
	default:
		return ""
	}
}

// age is the time since a moment, or nothing if that is unknown. While one is on
// screen, the app redraws every second.
func (s state) age(t text.Tone, since time.Time) text.Line {
	return t.Line(model.Age(s.now.Sub(since))).Ticking(!s.fromFile()).If(!since.IsZero())
}

// countdown is the time until a moment.
func (s state) countdown(t text.Tone, until time.Time) text.Line {
	return s.age(t, s.now.Add(-until.Sub(s.now)))
}

// withAge is a sentence and its age. If they do not fit, the sentence is truncated first.
func (s state) withAge(t text.Tone, sentence string, since time.Time) text.Line {
	age := text.Concat(text.Faint.Line(" ("), s.age(text.Faint, since), text.Faint.Line(")"))
	return text.Concat(t.Line(sentence).Shrinkable(), age.If(!since.IsZero()))
}

// clock is a moment in local time, with its date unless it is recent.
func (s state) clock(t time.Time) string {
	const recent = 12 * time.Hour
	t = t.In(s.now.Location())
	switch {
	case t.IsZero():
		return "?"
	case s.now.Sub(t) > recent:
		return t.Format("Jan _2 15:04")
	default:
		return t.Format(time.TimeOnly)
	}
}

func (s state) scope() string {
	if slices.ContainsFunc(s.options.Members, func(m Connection) bool { return m.Namespace != s.options.Namespace }) {
		return "each context's namespace"
	}
	return cmp.Or(s.options.Namespace, "all namespaces")
}
