package ui

import (
	"slices"

	"github.com/signalbox-console/signalbox/model"
)

const (
	// maxReadings of a metric and maxRevisions are shown until the page is expanded.
	maxReadings  = 5
	maxRevisions = 3
)

func verdictTone(phase string) tone {
	switch phase {
	case "Successful":
		return good
	case "Failed", "Error":
		return bad
	case "Running", "Pending", "Progressing":
		return moving
	default:
		return caution
	}
}

func verdictMark(phase string) line {
	t := verdictTone(phase)
	return t.text(map[tone]string{good: "✓ ", bad: "✗ ", moving: "▸ ", caution: "? "}[t])
}

// analyses lists each run with what it measured, the oldest value first.
func (p releasePage) analyses() []line {
	var lines []line
	for _, a := range p.release.Analyses {
		heading := dotted(bold.text(a.String()), plain.text(a.Purpose), verdictTone(a.Phase).text(a.Phase), plain.text(a.Message))
		lines = append(lines, hang(verdictMark(a.Phase), heading, p.width)...)
		for _, m := range a.Metrics {
			lines = append(lines, hang(concat(spaces(2), verdictMark(m.Phase)), p.metric(m), p.width)...)
		}
	}
	return lines
}

func (p releasePage) metric(m model.Metric) line {
	readings := m.Measurements
	if !p.expanded {
		readings = readings[max(0, len(readings)-maxReadings):]
	}
	var values, count line
	for _, reading := range readings {
		value := plain.text(reading.Value)
		switch t := verdictTone(reading.Phase); {
		case reading.Value == "":
			value = t.text(reading.Phase)
		case t == bad:
			value = bad.text("✗" + reading.Value)
		}
		values = spaced(values, value)
	}
	if m.Measured > 0 {
		count = faint.textf("%d of %d failed", m.Failed, m.Measured)
	}
	return dotted(spaced(plain.text(m.Name), values), count, plain.text(m.Message))
}

// history lists the revisions that are kept, once there is more than one.
func (p releasePage) history() []line {
	r := p.release
	if len(r.History) < 2 {
		return nil
	}
	shown := r.History
	if !p.expanded {
		shown = shown[:min(len(shown), maxRevisions)]
	}
	heading, rows := tabulate([]column[*model.Workload]{
		{title: "REVISION", cell: func(w *model.Workload) line { return plain.textf("%d", w.Revision) }},
		{title: "REPLICASET", drop: 2, cell: func(w *model.Workload) line { return plain.text(w.Name) }},
		{title: "READY", right: true, cell: func(w *model.Workload) line {
			return readiness(model.Readiness{Ready: w.Ready, Desired: w.Desired})
		}},
		{cell: func(w *model.Workload) line { return moving.text(string(roleOf(r, w.Ref))) }},
		{title: "CREATED", drop: 1, cell: func(w *model.Workload) line { return plain.text(p.clock(w.Created)) }},
		{title: "IMAGES", min: 16, cell: func(w *model.Workload) line { return groupImages(&model.PodGroup{Images: w.Template.Images}) }},
	}, shown, p.width)
	if older := len(r.History) - len(shown); older > 0 {
		rows = append(rows, faint.textf("⋮ %d older (x lists them)", older))
	}
	return append([]line{heading}, rows...)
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
