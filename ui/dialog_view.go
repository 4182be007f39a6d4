package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/actions"
)

func (d *dialog) title() string {
	if d.plan.Verb == "" {
		return d.heading
	}
	return d.plan.Verb + " " + d.plan.Subject
}

// view scrolls the content above a last line that is always in sight.
func (d *dialog) view(s state, width, height int) []line {
	content, newest := d.content(s, width)
	vitals := d.vitals(s, width)
	room := min(len(content), height-2-len(vitals))
	if d.following {
		d.window.resize(len(content), room)
		d.window.reveal(newest.to - 1)
		d.window.reveal(newest.from)
	}
	return slices.Concat(d.window.show(content, width, room), []line{d.more()}, vitals, []line{d.controls(s, width)})
}

// vitals stay in sight under the stages of a migration.
func (d *dialog) vitals(s state, width int) []line {
	if d.task == nil {
		return nil
	}
	vitals := dotted(handover(s, d.plan), plain.text(d.task.latestGauge()))
	if vitals.isEmpty() {
		return nil
	}
	return clip(vitals.wrap(width), 2)
}

// more warns against agreeing to a plan of which a part has not been seen.
func (d *dialog) more() line {
	if d.window.bottom() == d.window.total {
		return nil
	}
	return caution.text("↓ more below (j scrolls)")
}

// extent is a range of lines.
type extent struct{ from, to int }

// content also says where its newest part is.
func (d *dialog) content(s state, width int) ([]line, extent) {
	switch {
	case d.phase == planning:
		return []line{s.aged(plain, "Reading the cluster to make a plan…", d.since)}, extent{}
	case d.phase == reviewing:
		return d.review(s, width), extent{}
	case d.task == nil:
		return append(failure(d.err, width), plain.text("  Nothing was written.")), extent{}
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
		lines = paragraphs(lines, d.outcome(width))
		newest = extent{from, len(lines)}
	}
	return lines, newest
}

// review puts findings above the stages, since they decide whether to read on.
func (d *dialog) review(s state, width int) []line {
	var stages []line
	for i, stage := range d.plan.Stages {
		stages = append(stages, hang(faint.textf("%d. ", i+1), plain.text(stage), width)...)
	}
	if len(stages) == 0 && d.plan.Blocked() == nil {
		stages = hang(good.text("✓ "), plain.text("There is nothing to do. "+d.plan.Outcome), width)
	}
	return paragraphs(d.facts(s, width), findings(d.plan.Findings, width), stages)
}

func (d *dialog) facts(s state, width int) []line {
	facts := slices.Concat([]actions.Fact{{Label: "Context", Value: cmp.Or(d.plan.Context, s.options.Context)}}, d.plan.Facts)
	labelWidth := 0
	for _, fact := range facts {
		labelWidth = min(max(labelWidth, plain.text(fact.Label).width()), width/3)
	}
	var lines []line
	for i, fact := range facts {
		t := plain
		if i == 0 {
			t = bold
		}
		lines = append(lines, hang(concat(faint.text(fact.Label).pad(labelWidth), spaces(gutter)), t.text(fact.Value), width)...)
	}
	return lines
}

// findings come mostSevere first.
func findings(all []actions.Finding, width int) []line {
	mostSevere := func(a, b actions.Finding) int { return cmp.Compare(b.Severity, a.Severity) }
	var lines []line
	for _, finding := range slices.SortedStableFunc(slices.Values(all), mostSevere) {
		t, glyph := caution, "! "
		switch finding.Severity {
		case actions.Unsafe:
			t, glyph = bad|bold, "✗ "
		case actions.Unknown:
			t, glyph = caution|bold, "? "
		case actions.Note:
		}
		text := joinLines(plain.text(": "), t.text(finding.Name), plain.text(finding.Message))
		lines = append(lines, hang(t.text(glyph), text, width)...)
		for _, change := range finding.Diff {
			lines = append(lines, hang(spaces(4), styleDiff(change), width)...)
		}
		if finding.Fix != "" {
			lines = append(lines, hang(faint.text("  Fix: "), plain.text(finding.Fix), width)...)
		}
	}
	return lines
}

func (d *dialog) stage(name string, progress stageProgress, width int) []line {
	mark, t := faint.text("· "), faint
	switch {
	case progress.done, progress.started && d.phase == ended && d.err == nil:
		mark, t = good.text("✓ "), plain
	case progress.started && d.phase == ended:
		mark, t = (bad | bold).text("✗ "), bold
	case progress.started:
		mark, t = (moving | bold).text("▸ "), bold
	}
	return hang(mark, dotted(t.text(name), moving.text(progress.detail)), width)
}

func (d *dialog) outcome(width int) []line {
	if d.err != nil {
		return failure(d.err, width)
	}
	return hang((good | bold).text("✓ "), (good | bold).text(cmp.Or(d.task.latestOutcome(), d.plan.Outcome, "Done.")), width)
}

// failure keeps the lines of an error apart, as [errors.Join] made them.
func failure(err error, width int) []line {
	var lines []line
	lead := (bad | bold).text("✗ ")
	for text := range strings.SplitSeq(err.Error(), "\n") {
		lines = append(lines, hang(lead, bad.text(text), width)...)
		lead = spaces(2)
	}
	return lines
}

func (d *dialog) controls(s state, width int) line {
	var note, buttons line
	switch {
	case d.phase == applying && d.task.stopping:
		return s.aged(caution|bold, "Stopping at a safe point and tidying up…", d.since).fit(width)
	case d.phase == applying:
		return s.aged(moving, "Applying…", d.since)
	case d.offered():
		buttons = spaced(button("Cancel", !d.agreeing), button(d.plan.Verb, d.agreeing))
	case d.phase == planning:
		buttons = button("Cancel", true)
	default:
		if buttons = button("Close", !d.agreeing); d.forceable() {
			buttons = spaced(buttons, button("Force…", d.agreeing))
		}
		if d.plan.Blocked() != nil {
			note = (bad | bold).text("Blocked: nothing was written.").yielding()
		}
	}
	return spread(note, buttons, width)
}

// button shows the focus by a glyph too, for terminals without attributes.
func button(label string, focused bool) line {
	if focused {
		return concat(bold.text("▸"), (bold | inverse).text("[ "+label+" ]"))
	}
	return plain.text(" [ " + label + " ]")
}
