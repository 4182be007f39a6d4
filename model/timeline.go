package model

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The fields whose changes reach the timeline.
const (
	FieldPhase    = "phase"
	FieldRevision = "revision"
	FieldReplicas = "replicas"
	FieldReady    = "ready"
	FieldSelector = "selector"
	FieldPorts    = "ports"
	FieldNodePort = "nodePort"
	FieldWeights  = "weights"
	FieldSubset   = "subset"
	FieldCommit   = "commit"
	// FieldStale marks where the data went stale or, with the gap's length in New, where it
	// became current again.
	FieldStale = "gap"
)

// Change is one watched change to one field.
type Change struct {
	At     time.Time `json:"at,omitzero"`
	Object Ref       `json:"object,omitzero"`
	Field  string    `json:"field,omitempty"`
	// Part tells the same field of one object apart, as with several rules.
	Part string `json:"part,omitempty"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
	// Writer is the field manager, if the cluster names one.
	Writer string `json:"writer,omitempty"`
}

// TimelineEntry is one line of a timeline.
type TimelineEntry struct {
	At      time.Time
	Text    string
	Writer  string
	Warning bool
}

// Text is the change in a line.
func (c Change) Text() string {
	switch {
	case c.Field == FieldStale && c.New == "":
		return "gap begins: no updates from the cluster"
	case c.Field == FieldStale:
		return "gap ends after " + c.New + ": changes within it show late, or not at all"
	}
	field := strings.TrimSpace(c.Part + " " + c.Field)
	return fmt.Sprintf("%s %s %s → %s", c.Object, field, c.Old, c.New)
}

// Timeline merges watched changes with Events and what an exporter saw, newest first.
func (r *Release) Timeline() []TimelineEntry {
	entries := slices.Concat(r.Exported, foldEvents(r.Events), foldRepeats(r.Changes))
	slices.SortStableFunc(entries, func(a, b TimelineEntry) int { return a.At.Compare(b.At) })
	slices.Reverse(entries)
	return entries
}

// figures are the numbers in a message, and not the digits in a name.
var figures = regexp.MustCompile(` [0-9][0-9.]*[a-zµ]*`)

// foldEvents shows repeats as one line, with the latest message. At each tick Flagger repeats its
// warnings with new figures, which Kubernetes stores as new Events. Any other news ends the series.
func foldEvents(events []*Event) (entries []TimelineEntry) {
	type series struct {
		first       time.Time
		count, line int
	}
	current := map[TimelineEntry]series{}
	for _, event := range events {
		entry := TimelineEntry{Text: strings.TrimPrefix(event.Message, "(combined from similar events): "), Writer: event.Reporter, Warning: event.Warning}
		shape := entry
		if event.Warning && event.Reporter == FlaggerManager {
			shape.Text = figures.ReplaceAllString(shape.Text, " 0")
		}
		s, repeats := current[shape]
		if !repeats {
			if !event.Warning {
				clear(current)
			}
			s, entries = series{first: cmp.Or(event.First, event.Last), line: len(entries)}, append(entries, entry)
		}
		s.count += max(1, event.Count)
		switch span := event.Last.Sub(s.first); {
		case repeats && span >= time.Second:
			entry.Text += fmt.Sprintf(" (×%d in %s)", s.count, Age(span))
		case s.count > 1:
			entry.Text += fmt.Sprintf(" (×%d)", s.count)
		}
		entry.At = event.Last
		entries[s.line], current[shape] = entry, s
	}
	return entries
}

// foldWindow is the longest gap between the changes that are folded into one line.
const foldWindow = 30 * time.Second

// foldRepeats shows a field's first two moves between two values in full, and the rest as one line.
func foldRepeats(changes []Change) (entries []TimelineEntry) {
	type series struct {
		last         Change
		length, line int
	}
	current := map[Change]series{}
	for _, change := range changes {
		field := Change{Object: change.Object, Field: change.Field, Part: change.Part}
		s := current[field]
		if change.Field == FieldStale || change.Old != s.last.New || change.New != s.last.Old || change.At.Sub(s.last.At) > foldWindow {
			s = series{}
		}
		s.last, s.length = change, s.length+1
		entry := TimelineEntry{At: change.At, Text: change.Text(), Writer: change.Writer, Warning: change.Field == FieldStale}
		if s.length > 3 {
			entry.Text += fmt.Sprintf(", after %d more changes between the two", s.length-3)
			entries[s.line] = entry
		} else {
			s.line, entries = len(entries), append(entries, entry)
		}
		current[field] = s
	}
	return entries
}

// Sample is share and readiness, from a moment until the next sample.
type Sample struct {
	At     time.Time `json:"at,omitzero"`
	Share  Percent   `json:"share,omitzero"`
	Stable Readiness `json:"stable,omitzero"`
	Canary Readiness `json:"canary,omitzero"`
}
