package ui

import (
	"cmp"
	"slices"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// releaseSelector is a screen that is about one release at a time.
type releaseSelector interface {
	// selectedID is zero if there is none.
	selectedID(state) model.ID
}

func (f *fleetScreen) selectedID(s state) model.ID { return idOf(f.selected(s)) }
func (i *inboxScreen) selectedID(s state) model.ID { return idOf(i.selected(s)) }
func (r *releaseScreen) selectedID(state) model.ID { return r.id }

func idOf(r *model.Release) model.ID {
	if r == nil {
		return model.ID{}
	}
	return r.ID()
}

// followSelectedCluster points every key at the cluster of the release in view. A screen or a modal that is
// opened over that one stays with the same cluster.
func (a *app) followSelectedCluster() {
	if f, is := a.top().(releaseSelector); is && a.modal == nil && len(a.state.options.Members) > 0 {
		a.state = a.state.in(f.selectedID(a.state).Context)
	}
}

// in is the state as it is for one of several clusters, or for the first if there is no such one.
func (s state) in(context string) state {
	if members := s.options.Members; len(members) > 0 {
		m := members[max(0, slices.IndexFunc(members, func(m Connection) bool { return m.Context == context }))]
		o := &s.options
		o.Context, o.ReadOnly, o.Operator, o.Inspector, o.Tracer = m.Context, m.ReadOnly, m.Operator, m.Inspector, m.Tracer
	}
	return s
}

// namespaceInFocus is the one that is watched in the cluster that the keys act in, or "" for all.
func (s state) namespaceInFocus() string {
	if at := slices.IndexFunc(s.options.Members, func(m Connection) bool { return m.Context == s.options.Context }); at >= 0 {
		return s.options.Members[at].Namespace
	}
	return s.options.Namespace
}

// several reports whether releases of more than one cluster are shown.
func (s state) several() bool { return len(s.snapshot.Clusters) > 0 || len(s.options.Members) > 0 }

// inFocus reports whether a release is in the cluster that the keys act in.
func (s state) inFocus(r *model.Release) bool { return !s.several() || r.Context == s.options.Context }

// nameOf has the cluster too, if there are several.
func (s state) nameOf(r *model.Release) string { return r.Path() + when(s.several(), " in "+r.Context) }

// clusterLine says how fresh each cluster is, the faulty ones first.
func clusterLine(s state, width int) text.Line {
	clusters := slices.Clone(s.snapshot.Clusters)
	slices.SortStableFunc(clusters, func(a, b model.Cluster) int { return trueFirst(a.Fault != "", b.Fault != "") })
	var line text.Line
	for i, c := range clusters {
		status := text.Good.Line(when(!s.fromFile(), "live"))
		switch {
		case !c.StaleSince.IsZero():
			status = text.Concat((text.Bad | text.Bold).Line("stale "), s.age(text.Bad|text.Bold, c.StaleSince))
		case c.Fault == model.CauseUnreachable:
			status = (text.Bad | text.Bold).Line(string(c.Fault))
		case c.Fault != "":
			status = text.Caution.Line(string(c.Fault))
		}
		next := text.Dotted(line, text.Join(text.Spaces(1), text.Plain.Line(c.Context).ShrinkableAtStart(), status))
		if more := text.Faint.Linef("%d more (? lists them)", len(clusters)-i); i > 0 && next.Width()+more.Width()*min(1, len(clusters)-i-1) > width {
			return text.Dotted(line, more).Fit(width)
		}
		line = next
	}
	return line.Fit(width)
}

func clusterHelp(s state, width int) (lines []text.Line) {
	for _, c := range s.snapshot.Clusters {
		readOnly := when(s.in(c.Context).options.ReadOnly != "", ", read-only")
		lines = append(lines, helpEntry(text.Plain.Line("cluster"), text.Plain.Line(c.Context+": "+cmp.Or(string(c.Fault), "live")+readOnly), width)...)
	}
	return lines
}

// clusterColumn is there only with several clusters.
func clusterColumn(s state, width int) []text.Column[*model.Release] {
	if !s.several() {
		return nil
	}
	longest := len("CLUSTER")
	for _, c := range s.snapshot.Clusters {
		longest = max(longest, len(c.Context))
	}
	longest = min(longest, width/6)
	return []text.Column[*model.Release]{{
		Title: "CLUSTER", Min: longest, Max: longest, Cell: func(r *model.Release) text.Line { return text.Plain.Line(r.Context).ShrinkableAtStart() },
	}}
}

func versionsKey(target func(state) *model.Release) binding {
	return binding{
		Binding: keys("v"), doc: "With several clusters: list which version of the app runs in each",
		dynamicHint: func(s state) string { return when(s.several(), "versions") },
		blocked: func(s state) string {
			return cmp.Or(when(!s.several(), "Only one cluster is in view; mark several in :ctx"), whyNoRelease(target(s)))
		},
		run: func(s state) message { return modalMsg{versionPicker(s, target(s))} },
	}
}

// versionPicker treats all releases with the same name as one app, whatever their namespaces.
func versionPicker(s state, app *model.Release) *picker {
	p := &picker{heading: app.Name, question: "Which version runs where?"}
	for _, c := range s.snapshot.Clusters {
		listed := len(p.choices)
		for _, r := range s.snapshot.Releases {
			if r.Context == c.Context && r.Name == app.Name {
				detail := cmp.Or(r.ImageChange(), "?") + "  " + styleOf(r.State).word + when(r.Share.IsPositive(), " at "+r.Share.String()+"%")
				p.choices = append(p.choices, choice{r.Context + when(r.Namespace != app.Namespace, " ("+r.Namespace+")"), detail, pushMsg{&releaseScreen{id: r.ID()}}})
			}
		}
		if len(p.choices) == listed {
			p.choices = append(p.choices, choice{c.Context, cmp.Or(when(c.Fault != "", "? "+string(c.Fault)), "not there"), modalMsg{}})
		}
	}
	return p
}
