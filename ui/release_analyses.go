package ui

import (
	"slices"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

const (
	// These limit a metric's measurements and the history, unless the page is expanded.
	maxMeasurements = 5
	maxRevisions    = 3
)

// phaseSymbol is how the phase of an AnalysisRun, a metric or a measurement is drawn.
func phaseSymbol(phase string) symbol {
	switch phase {
	case "Successful":
		return symbol{text.Good, "✓"}
	case "Failed", "Error":
		return symbol{text.Bad, "✗"}
	case "Running", "Pending", "Progressing":
		return symbol{text.Accent, "▸"}
	default:
		return symbol{text.Caution, "?"}
	}
}

// analyses lists each run with what it measured, the oldest value first.
func (p releasePage) analyses() []text.Line {
	var lines []text.Line
	for _, a := range p.release.Analyses {
		heading := text.Dotted(text.Bold.Line(a.String()), text.Plain.Line(a.Purpose), phaseSymbol(a.Phase).tone.Line(a.Phase), text.Plain.Line(a.Message))
		lines = append(lines, text.WrapAfter(phaseSymbol(a.Phase).mark(), heading, p.width)...)
		for _, m := range a.Metrics {
			lines = append(lines, text.WrapAfter(text.Concat(text.Spaces(2), phaseSymbol(m.Phase).mark()), p.metric(m), p.width)...)
		}
	}
	return lines
}

func (p releasePage) metric(m model.Metric) text.Line {
	measurements := m.Measurements
	if !p.expanded {
		measurements = measurements[max(0, len(measurements)-maxMeasurements):]
	}
	var values text.Line
	for _, measurement := range measurements {
		value := text.Plain.Line(measurement.Value)
		switch t := phaseSymbol(measurement.Phase).tone; {
		case measurement.Value == "":
			value = t.Line(measurement.Phase)
		case t == text.Bad:
			value = text.Bad.Line("✗" + measurement.Value)
		}
		values = text.Spaced(values, value)
	}
	count := text.Faint.Linef("%d of %d failed", m.Failed, m.Measured).If(m.Measured > 0)
	return text.Dotted(text.Spaced(text.Plain.Line(m.Label()), values), count, text.Plain.Line(m.Message))
}

// history lists the revisions that are kept, once there is more than one.
func (p releasePage) history() []text.Line {
	r := p.release
	if len(r.ReplicaSets) < 2 {
		return nil
	}
	shown := r.ReplicaSets
	if !p.expanded {
		shown = shown[:min(len(shown), maxRevisions)]
	}
	heading, rows := text.Table([]text.Column[*model.Workload]{
		{Title: "REVISION", Cell: func(w *model.Workload) text.Line { return text.Plain.Linef("%d", w.Revision) }},
		{Title: "REPLICASET", Drop: 2, Cell: func(w *model.Workload) text.Line { return text.Plain.Line(w.Name) }},
		{Title: "READY", Right: true, Cell: func(w *model.Workload) text.Line {
			return readiness(model.Readiness{Ready: w.Ready, Desired: w.Desired})
		}},
		{Cell: func(w *model.Workload) text.Line { return text.Accent.Line(string(roleOf(r, w.Ref))) }},
		{Title: "CREATED", Drop: 1, Cell: func(w *model.Workload) text.Line { return text.Plain.Line(p.clock(w.Created)) }},
		{Title: "IMAGES", Min: 16, Cell: func(w *model.Workload) text.Line { return imageNames(w.Template.Images) }},
	}, shown, p.width)
	if older := len(r.ReplicaSets) - len(shown); older > 0 {
		rows = append(rows, text.Faint.Linef("⋮ %d older (x lists them)", older))
	}
	return append([]text.Line{heading}, rows...)
}

// roleOf is the side that a ReplicaSet serves, or "".
func roleOf(r *model.Release, set model.Ref) model.Role {
	serves := func(side model.Side) bool {
		return side.Workload == set || slices.ContainsFunc(side.Groups, func(g model.PodGroup) bool { return g.Owner == set })
	}
	switch {
	case serves(r.Stable):
		return model.RoleStable
	case serves(r.Canary):
		return model.RoleCanary
	default:
		return ""
	}
}
