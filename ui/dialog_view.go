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

// view scrolls the content above the buttons, which stay in view.
func (d *dialog) view(s state, width, height int) []text.Line {
	content, newest := d.content(s, width)
	liveStatus := d.liveStatus(s, width)
	room := min(len(content), height-2-len(liveStatus))
	if d.following {
		d.viewport.Resize(len(content), room)
		d.viewport.Reveal(newest.to - 1)
		d.viewport.Reveal(newest.from)
	}
	visible := d.viewport.Show(content, width, room)
	more := text.Caution.Line("↓ more below (j scrolls)").If(!d.viewport.AtBottom())
	if more.IsEmpty() && room < len(content) && d.latestStage().diff != nil {
		more = text.Caution.Line("↑ more above (k scrolls)")
	}
	return slices.Concat(visible, []text.Line{more}, liveStatus, []text.Line{d.controls(s, width)})
}

// latestStage is the last that has started. It is zero before any has.
func (d *dialog) latestStage() (latest stageProgress) {
	if d.task == nil {
		return latest
	}
	for _, stage := range d.task.progress().stages {
		if stage.started {
			latest = stage
		}
	}
	return latest
}

// liveStatus is a migration's pod counts and probe results, which do not scroll.
func (d *dialog) liveStatus(s state, width int) []text.Line {
	if d.task == nil {
		return nil
	}
	liveStatus := text.Dotted(migrationReadiness(s, d.plan), text.Plain.Line(d.task.progress().counter))
	if liveStatus.IsEmpty() {
		return nil
	}
	return text.Clip(liveStatus.Wrap(width), 2)
}

// lineRange includes from and excludes to.
type lineRange struct{ from, to int }

// content also returns where the latest progress is, to scroll there.
func (d *dialog) content(s state, width int) ([]text.Line, lineRange) {
	switch {
	case d.phase == planning:
		return []text.Line{s.withAge(text.Plain, "Reading the cluster to make a plan…", d.since)}, lineRange{}
	case d.phase == reviewing:
		return d.review(s, width), lineRange{}
	case d.task == nil:
		return append(failure(d.err, width), text.Plain.Line("  Nothing was written.")), lineRange{}
	}
	lines := append(d.facts(s, width), nil)
	newest := lineRange{len(lines), len(lines) + 1}
	for i, progress := range d.task.progress().stages {
		// Only the last stage ends with something left to commit. An earlier one has seen its commit arrive.
		if progress.done && i < len(d.plan.Stages)-1 {
			progress.diff, progress.detail = nil, when(progress.diff == nil, progress.detail)
		}
		stage := d.stage(d.plan.Stages[i], progress, width)
		if progress.started {
			newest = lineRange{len(lines), len(lines) + len(stage)}
		}
		lines = append(lines, stage...)
	}
	if d.phase == ended {
		from := len(lines) + 1
		lines = text.Paragraphs(lines, d.outcome(width))
		newest = lineRange{from, len(lines)}
	}
	return lines, newest
}

// review puts findings above the stages, so that a warning is seen without scrolling.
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
	tone := text.Bold // for the context alone
	for _, fact := range facts {
		label := text.Concat(text.Faint.Line(fact.Label).Pad(labelWidth), text.Spaces(text.Gutter))
		if fact.Label == originLabel {
			lines = append(lines, originLine(label, fact.Value, width))
			continue
		}
		lines = append(lines, text.WrapAfter(label, tone.Line(fact.Value), width)...)
		tone = text.Plain
	}
	return lines
}

const originLabel = "Origin"

// originLine keeps to one line. It cuts the repository's URL first, from its start.
func originLine(label text.Line, origin string, width int) text.Line {
	delivery, where, _ := strings.Cut(origin, ", ")
	return text.Concat(label, text.Join(text.Plain.Line(", "), text.Plain.Line(delivery), text.Plain.Line(where).ShrinkableAtStart())).Fit(width)
}

// findings lists the most severe first.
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
		line := text.Join(text.Plain.Line(": "), t.Line(finding.Name), text.Plain.Line(finding.Message))
		lines = append(lines, text.WrapAfter(t.Line(glyph), line, width)...)
		lines = append(lines, diffLines(finding.Diff, width)...)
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
	return append(text.WrapAfter(mark, text.Dotted(t.Line(name), text.Accent.Line(progress.detail)), width), diffLines(progress.diff, width)...)
}

func diffLines(diff []string, width int) (lines []text.Line) {
	for _, change := range diff {
		line := styleDiff(change)
		if strings.HasPrefix(change, "@@") {
			line = text.Bold.Line(change)
		}
		lines = append(lines, text.WrapAfter(text.Spaces(4), line, width)...)
	}
	return lines
}

func (d *dialog) outcome(width int) []text.Line {
	if d.err != nil {
		return failure(d.err, width)
	}
	return text.WrapAfter((text.Good | text.Bold).Line("✓ "), (text.Good | text.Bold).Line(cmp.Or(d.task.progress().outcome, d.plan.Outcome, "Done.")), width)
}

// failure keeps the lines of an error apart, as [errors.Join] made them.
func failure(err error, width int) []text.Line {
	var lines []text.Line
	lead := (text.Bad | text.Bold).Line("✗ ")
	for line := range strings.SplitSeq(err.Error(), "\n") {
		lines = append(lines, text.WrapAfter(lead, text.Bad.Line(line), width)...)
		lead = text.Spaces(2)
	}
	return lines
}

func (d *dialog) controls(s state, width int) text.Line {
	var note, buttons text.Line
	switch {
	case d.phase == applying && d.task.stopping:
		return s.withAge(text.Caution|text.Bold, "Stopping at a safe point and cleaning up…", d.since).Fit(width)
	case d.phase == applying:
		// A person has to act, and may have scrolled the stage's own line away to read its diff.
		if stage := d.latestStage(); stage.diff != nil && !stage.done && stage.detail != "" {
			return (text.Caution | text.Bold).Line(stage.detail).Shrinkable().Fit(width)
		}
		return s.withAge(text.Accent, "Applying…", d.since)
	case d.canApply():
		buttons = text.Spaced(button("Cancel", !d.confirming), button(d.plan.Verb, d.confirming))
	case d.phase == planning:
		buttons = button("Cancel", true)
	default:
		buttons = text.Spaced(button("Close", !d.confirming), button("Force…", d.confirming).If(d.canForce()))
		note = (text.Bad | text.Bold).Line("Blocked: nothing was written.").Shrinkable().If(d.plan.Blocked() != nil)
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
