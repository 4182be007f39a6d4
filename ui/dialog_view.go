package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/ui/text"
)

func (d *dialog) title() string {
	if d.plan.Verb == "" {
		return d.heading
	}
	return d.plan.Verb + " " + d.plan.Subject
}

// view scrolls the content above a last line that is always in sight.
func (d *dialog) view(s state, width, height int) []text.Line {
	content, newest := d.content(s, width)
	vitals := d.vitals(s, width)
	room := min(len(content), height-2-len(vitals))
	if d.following {
		d.window.Resize(len(content), room)
		d.window.Reveal(newest.to - 1)
		d.window.Reveal(newest.from)
	}
	return slices.Concat(d.window.Show(content, width, room), []text.Line{d.more()}, vitals, []text.Line{d.controls(s, width)})
}

// vitals stay in sight under the stages of a migration.
func (d *dialog) vitals(s state, width int) []text.Line {
	if d.task == nil {
		return nil
	}
	vitals := text.Dotted(handover(s, d.plan), text.Plain.Line(d.task.latestGauge()))
	if vitals.IsEmpty() {
		return nil
	}
	return text.Clip(vitals.Wrap(width), 2)
}

// more warns against agreeing to a plan of which a part has not been seen.
func (d *dialog) more() text.Line {
	if d.window.AtBottom() {
		return nil
	}
	return text.Caution.Line("↓ more below (j scrolls)")
}

// extent is a range of lines.
type extent struct{ from, to int }

// content also says where its newest part is.
func (d *dialog) content(s state, width int) ([]text.Line, extent) {
	switch {
	case d.phase == planning:
		return []text.Line{s.aged(text.Plain, "Reading the cluster to make a plan…", d.since)}, extent{}
	case d.phase == reviewing:
		return d.review(s, width), extent{}
	case d.task == nil:
		return append(failure(d.err, width), text.Plain.Line("  Nothing was written.")), extent{}
	}
	lines := append(d.facts(s, width), nil)
	newest := extent{len(lines), len(lines) + 1}
	for i, progress := range d.task.progress() {
		stage := d.stage(d.plan.Stages[i], progress, width)
		if progress.started {
			newest = extent{len(lines), len(lines) + len(stage)}
		}
		lines = append(lines, stage...)
	}
	if d.phase == ended {
		from := len(lines) + 1
		lines = text.Paragraphs(lines, d.outcome(width))
		newest = extent{from, len(lines)}
	}
	return lines, newest
}

// review puts findings above the stages, since they decide whether to read on.
func (d *dialog) review(s state, width int) []text.Line {
	var stages []text.Line
	for i, stage := range d.plan.Stages {
		stages = append(stages, text.WrapAfter(text.Faint.Linef("%d. ", i+1), text.Plain.Line(stage), width)...)
	}
	if len(stages) == 0 && d.plan.Blocked() == nil {
		stages = text.WrapAfter(text.Good.Line("✓ "), text.Plain.Line("There is nothing to do. "+d.plan.Outcome), width)
	}
	return text.Paragraphs(d.facts(s, width), findings(d.plan.Findings, width), stages)
}

func (d *dialog) facts(s state, width int) []text.Line {
	facts := slices.Concat([]actions.Fact{{Label: "Context", Value: cmp.Or(d.plan.Context, s.options.Context)}}, d.plan.Facts)
	labelWidth := 0
	for _, fact := range facts {
		labelWidth = min(max(labelWidth, text.Plain.Line(fact.Label).Width()), width/3)
	}
	var lines []text.Line
	for i, fact := range facts {
		t := text.Plain
		if i == 0 {
			t = text.Bold
		}
		lines = append(lines, text.WrapAfter(text.Concat(text.Faint.Line(fact.Label).Pad(labelWidth), text.Spaces(text.Gutter)), t.Line(fact.Value), width)...)
	}
	return lines
}

// findings come mostSevere first.
func findings(all []actions.Finding, width int) []text.Line {
	mostSevere := func(a, b actions.Finding) int { return cmp.Compare(b.Severity, a.Severity) }
	var lines []text.Line
	for _, finding := range slices.SortedStableFunc(slices.Values(all), mostSevere) {
		t, glyph := text.Caution, "! "
		switch finding.Severity {
		case actions.Unsafe:
			t, glyph = text.Bad|text.Bold, "✗ "
		case actions.Unknown:
			t, glyph = text.Caution|text.Bold, "? "
		case actions.Note:
		}
		message := text.Join(text.Plain.Line(": "), t.Line(finding.Name), text.Plain.Line(finding.Message))
		lines = append(lines, text.WrapAfter(t.Line(glyph), message, width)...)
		for _, change := range finding.Diff {
			lines = append(lines, text.WrapAfter(text.Spaces(4), styleDiff(change), width)...)
		}
		if finding.Fix != "" {
			lines = append(lines, text.WrapAfter(text.Faint.Line("  Fix: "), text.Plain.Line(finding.Fix), width)...)
		}
	}
	return lines
}

func (d *dialog) stage(name string, progress stageProgress, width int) []text.Line {
	mark, t := text.Faint.Line("· "), text.Faint
	switch {
	case progress.done, progress.started && d.phase == ended && d.err == nil:
		mark, t = text.Good.Line("✓ "), text.Plain
	case progress.started && d.phase == ended:
		mark, t = (text.Bad | text.Bold).Line("✗ "), text.Bold
	case progress.started:
		mark, t = (text.Accent | text.Bold).Line("▸ "), text.Bold
	}
	return text.WrapAfter(mark, text.Dotted(t.Line(name), text.Accent.Line(progress.detail)), width)
}

func (d *dialog) outcome(width int) []text.Line {
	if d.err != nil {
		return failure(d.err, width)
	}
	return text.WrapAfter((text.Good | text.Bold).Line("✓ "), (text.Good | text.Bold).Line(cmp.Or(d.task.latestOutcome(), d.plan.Outcome, "Done.")), width)
}

// failure keeps the lines of an error apart, as [errors.Join] made them.
func failure(err error, width int) []text.Line {
	var lines []text.Line
	lead := (text.Bad | text.Bold).Line("✗ ")
	for message := range strings.SplitSeq(err.Error(), "\n") {
		lines = append(lines, text.WrapAfter(lead, text.Bad.Line(message), width)...)
		lead = text.Spaces(2)
	}
	return lines
}

func (d *dialog) controls(s state, width int) text.Line {
	var note, buttons text.Line
	switch {
	case d.phase == applying && d.task.stopping:
		return s.aged(text.Caution|text.Bold, "Stopping at a safe point and tidying up…", d.since).Fit(width)
	case d.phase == applying:
		return s.aged(text.Accent, "Applying…", d.since)
	case d.offered():
		buttons = text.Spaced(button("Cancel", !d.agreeing), button(d.plan.Verb, d.agreeing))
	case d.phase == planning:
		buttons = button("Cancel", true)
	default:
		if buttons = button("Close", !d.agreeing); d.forceable() {
			buttons = text.Spaced(buttons, button("Force…", d.agreeing))
		}
		if d.plan.Blocked() != nil {
			note = (text.Bad | text.Bold).Line("Blocked: nothing was written.").Shrinkable()
		}
	}
	return text.Spread(note, buttons, width)
}

// button shows the focus by a glyph too, for terminals without attributes.
func button(label string, focused bool) text.Line {
	if focused {
		return text.Concat(text.Bold.Line("▸"), (text.Bold | text.Inverse).Line("[ "+label+" ]"))
	}
	return text.Plain.Line(" [ " + label + " ]")
}
