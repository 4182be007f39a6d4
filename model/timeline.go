package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxChanges bounds each release's timeline.
const maxChanges = 200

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
	// FieldGap marks where the release was lost from sight, or if New says for how
	// long, where it came back.
	FieldGap = "gap"
)

// Change is one watched change to one field.
type Change struct {
	At     time.Time
	Object Ref
	Field  string
	// Part tells the same field of one object apart, as with several rules.
	Part     string
	Old, New string
	// Writer is the field manager, if the cluster names one.
	Writer string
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
	case c.Field == FieldGap && c.New == "":
		return "gap begins: no news from the cluster"
	case c.Field == FieldGap:
		return "gap ends after " + c.New + ": changes within it show late, or not at all"
	}
	field := strings.TrimSpace(c.Part + " " + c.Field)
	return fmt.Sprintf("%s %s %s → %s", c.Object, field, c.Old, c.New)
}

// Timeline merges watched changes with Events, newest first.
func (r *Release) Timeline() []TimelineEntry {
	entries := make([]TimelineEntry, 0, len(r.Changes)+len(r.Events))
	for _, event := range r.Events {
		text := event.Message
		if event.Count > 1 {
			text += fmt.Sprintf(" (×%d)", event.Count)
		}
		entries = append(entries, TimelineEntry{At: event.Last, Text: text, Writer: event.Reporter, Warning: event.Warning})
	}
	for _, change := range r.Changes {
		entries = append(entries, TimelineEntry{At: change.At, Text: change.Text(), Writer: change.Writer, Warning: change.Field == FieldGap})
	}
	slices.SortStableFunc(entries, func(a, b TimelineEntry) int { return a.At.Compare(b.At) })
	slices.Reverse(entries)
	return entries
}

// fact is the value of one field in one evaluation.
type fact struct {
	object      Ref
	field, part string
	value       string
	writers     Writers
	version     string
}

func (f fact) sameField(other fact) bool {
	return f.object == other.object && f.field == other.field && f.part == other.part
}

// recordChanges compares the release's facts with the last evaluation's.
func (j *join) recordChanges() {
	if j.mode != Watch {
		return
	}
	facts := j.facts()
	// Watches deliver in no common order, but resourceVersions keep the true one.
	slices.SortStableFunc(facts, func(a, b fact) int { return compareVersions(a.version, b.version) })
	for _, now := range facts {
		at := slices.IndexFunc(j.past.facts, now.sameField)
		if at >= 0 && j.past.facts[at].value != now.value {
			j.record(Change{
				At: j.now, Object: now.object, Field: now.field, Part: now.part,
				Old: j.past.facts[at].value, New: now.value, Writer: now.writers.Latest(),
			})
		}
	}
	j.past.facts = facts
	j.recordGap()
	j.release.Changes = slices.Clip(j.past.changes)
}

func (j *join) recordGap() {
	switch stale, since := !j.read.trail.staleSince.IsZero(), j.past.staleSince; {
	case stale && since.IsZero():
		j.past.staleSince = j.read.trail.staleSince
		j.record(Change{At: j.past.staleSince, Object: j.release.Ref, Field: FieldGap})
	case !stale && !since.IsZero():
		j.past.staleSince = time.Time{}
		j.record(Change{At: j.now, Object: j.release.Ref, Field: FieldGap, New: Age(j.now.Sub(since))})
	}
}

// record only ever appends or reslices, so earlier snapshots keep their view.
func (j *join) record(change Change) {
	j.past.changes = lastOf(append(j.past.changes, change), maxChanges)
}

func lastOf[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

// facts lists what is known now. What is unknown is left out, and so is never
// reported as a change.
func (j *join) facts() []fact {
	r := j.release
	var facts []fact
	add := func(f fact) {
		if f.value != "" && !slices.ContainsFunc(facts, f.sameField) {
			facts = append(facts, f)
		}
	}
	add(fact{object: r.Ref, field: FieldPhase, value: r.Phase, version: r.ResourceVersion})
	add(fact{object: r.Ref, field: FieldRevision, value: r.Revision(), version: r.ResourceVersion})
	for _, p := range j.pools {
		add(fact{object: p.Ref, field: FieldReplicas, value: ifKnown(p.Desired), writers: p.ScaledBy, version: p.ResourceVersion})
	}
	for _, route := range r.Routes {
		if route.Object.Kind != KindService && route.Object != r.Ref {
			f := fact{object: route.Object, field: FieldWeights, value: route.weights(), writers: route.source.Writers, version: route.source.Object.ResourceVersion}
			if len(r.Routes) > 1 {
				f.part = route.Rule
			}
			add(f)
		}
	}
	for _, b := range j.resolved {
		for _, f := range b.facts() {
			add(f)
		}
	}
	return facts
}

func (r Route) weights() string {
	if len(r.Backends) == 0 {
		return "none"
	}
	if !slices.ContainsFunc(r.Backends, func(b Backend) bool { return b.Role == RoleOther || b.Mirror }) {
		return "canary " + r.CanaryShare().String() + "%"
	}
	parts := make([]string, len(r.Backends))
	for i, b := range r.Backends {
		parts[i] = fmt.Sprintf("%s %s%%", b.Name, b.Share)
		if b.Mirror {
			parts[i] += " mirrored"
		}
	}
	return strings.Join(parts, ", ")
}

func (b Backend) facts() []fact {
	s := b.service
	var ports, nodePorts []string
	for _, port := range s.Ports {
		ports = append(ports, fmt.Sprintf("%s:%d>%s", port.Name, port.Port, port.Target))
		if port.NodePort != 0 {
			nodePorts = append(nodePorts, strconv.Itoa(port.NodePort))
		}
	}
	facts := []fact{
		{object: s.Ref, field: FieldSelector, value: s.Selector.String(), writers: s.SelectorBy, version: s.ResourceVersion},
		{object: s.Ref, field: FieldPorts, value: strings.Join(ports, ","), writers: s.PortsBy, version: s.ResourceVersion},
		{object: s.Ref, field: FieldNodePort, value: strings.Join(nodePorts, ","), writers: s.PortsBy, version: s.ResourceVersion},
	}
	ready := fact{object: s.Ref, field: FieldReady, value: ifKnown(b.Ready), version: b.version}
	if subset := b.subset; subset != nil && subset.Object != nil {
		ready.part = subset.Name
		facts = append(facts, fact{
			object: subset.Object.Ref, field: FieldSubset, part: subset.Name, value: cmp.Or(subset.Labels.String(), "all pods"),
			writers: subset.Writers, version: subset.Object.ResourceVersion,
		})
	}
	return append(facts, ready)
}

func ifKnown(count Count) string {
	if !count.known {
		return ""
	}
	return count.String()
}
