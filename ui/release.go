package ui

import (
	"slices"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// releaseScreen shows everything that is known of one release.
type releaseScreen struct {
	id       model.ID
	viewport text.Viewport
	// expanded shows every step and every pod.
	expanded bool
	// seen is set once the release has been shown, so that its absence means it was deleted.
	seen bool
}

// releasePage is what each section of the screen is drawn from.
type releasePage struct {
	state
	release  *model.Release
	width    int
	expanded bool
}

func (r *releaseScreen) release(s state) *model.Release { return s.snapshot.Find(r.id) }

func (r *releaseScreen) bindings() []binding {
	return append(verbKeys(r.release, r.ownKeys()...), moveKeys(&r.viewport, r.viewport.Scroll)...)
}

func (r *releaseScreen) ownKeys() []binding {
	objects := binding{
		Binding: keys("o"), hint: "objects", doc: "List the release's objects, to pick one",
		blocked: func(s state) string { return whyNoRelease(r.release(s)) },
		run:     func(s state) message { return pushMsg{newObjectsScreen(r.release(s))} },
	}
	expand := toggleKey("x", &r.expanded, "expand", "collapse", "List every pod, step and revision, or collapse them again", nil)
	return slices.Concat([]binding{objects}, inspectKeys(r.release, releaseObject), []binding{expand, timelineKey(r.release)})
}

func (r *releaseScreen) view(s state, width, height int) []text.Line {
	release := r.release(s)
	if release == nil {
		return whyMissing(s, r.id, r.seen, width)
	}
	r.seen = true
	page := releasePage{state: s, release: release, width: width, expanded: r.expanded}
	title := page.title()
	height -= len(title)
	return append(title, r.viewport.Show(page.body(height), width, height)...)
}

// whyMissing explains a release that is not in the snapshot. seen is set if it once was.
func whyMissing(s state, id model.ID, seen bool, width int) []text.Line {
	name := id.Kind.Short() + " " + id.Path()
	var what string
	switch {
	case !s.snapshot.Synced():
		what = "Looking for " + name + "…"
	case s.snapshot.Unlisted:
		what = "Cannot tell whether " + name + " exists. Press ? to see why."
	case s.options.Origin == OriginRecording:
		what = name + " does not exist at this moment."
	case seen:
		what = name + " was deleted."
	default:
		what = name + " does not exist."
	}
	return append([]text.Line{nil}, emptyScreen(what, "Press esc for the fleet.", width)...)
}

// body lists the sections. The steps collapse into the room that the summary and the
// routes leave, so that all three fit without scrolling. Checks come before the routes if one fails.
func (p releasePage) body(height int) []text.Line {
	summary, routes := p.summary(), slices.Concat(p.routes(), p.whyUnmeasured(), p.meanUsage())
	checks := p.metricChecks()
	if slices.ContainsFunc(p.release.MetricChecks(), model.Check.Fails) {
		routes, checks = text.Paragraphs(checks, routes), nil
	}
	const blanks = 2
	steps := p.steps(height - len(summary) - len(routes) - blanks)
	return text.Paragraphs(summary, steps, routes, checks, p.trafficChart(), p.analyses(), p.history(), p.timeline())
}

// title stays in place while the rest scrolls.
func (p releasePage) title() []text.Line {
	r := p.release
	// Omit the default strategy, which would read as "Canary · canary".
	strategy := text.Plain.Line(string(r.Strategy)).If(r.Strategy != model.StrategyCanary)
	suspended := text.Caution.Line("suspended").If(r.Suspended)
	revision := text.Concat(text.Faint.Line("revision "), text.Plain.Line(r.Revision())).If(r.Revision() != "")
	name := text.Spaced(text.Bold.Line(r.Path()).Shrinkable(), text.Dotted(
		text.Plain.Line(r.Kind.Short()), text.Plain.Line(r.Provider), strategy, text.Bold.Line(r.Phase), suspended,
	))
	change := text.Dotted(text.Accent.Line(r.ImageChange()).Shrinkable(), revision)
	if name.Width()+text.Gutter+change.Width() <= p.width {
		return []text.Line{nil, text.Spread(name, change, p.width)}
	}
	return []text.Line{name.Fit(p.width), change.Fit(p.width)}
}

// summary says what is wrong, why, and what to do; or else what is going on.
func (p releasePage) summary() []text.Line {
	r := p.release
	var lines []text.Line
	// If a hazard or a gap explains the state, the summary would only repeat it.
	unknown := r.State == model.StateUnknown && len(r.Unknown) > 0
	if !r.SummaryIsHazard() && !unknown {
		lines = text.WrapAfter(styleOf(r.State).mark(), p.withAge(summaryTone(r)&^text.Faint, r.Summary, r.Since), p.width)
	}
	for _, hazard := range r.Hazards {
		lines = append(lines, p.hazard(hazard, p.width)...)
	}
	for i, gap := range r.Unknown {
		lines = append(lines, text.WrapAfter(text.Caution.Line("? "), text.Plain.Line(when(unknown && i == 0, "cannot tell: ")+gap.String()), p.width)...)
	}
	for _, note := range []text.Line{shareCondition(r), resumeHint(p.state, r)} {
		if note != nil {
			lines = append(lines, text.WrapAfter(text.Spaces(2), note, p.width)...)
		}
	}
	lines = append(lines, p.checks()...)
	if r.Origin.Tool != "" {
		lines = append(lines, originLine(text.Faint.Line(originLabel+"  "), r.Origin.String(), p.width))
	}
	return lines
}

// hazardLine colours a warning's mark alone: a sentence in yellow is hard to read.
func (s state) hazardLine(h model.Hazard) (mark, line text.Line) {
	if h.Severity == model.Critical {
		return (text.Bad | text.Bold).Line("✗ "), s.withAge(text.Bad|text.Bold, h.Message, h.Since)
	}
	return (text.Caution | text.Bold).Line("! "), s.withAge(text.Plain, h.Message, h.Since)
}

func (s state) hazard(h model.Hazard, width int) []text.Line {
	mark, line := s.hazardLine(h)
	lines := text.WrapAfter(mark, text.Spaced(line, text.Faint.Line(string(h.Code))), width)
	if h.Cause != "" {
		lines = append(lines, text.WrapAfter(text.Faint.Line("  Cause   "), text.Plain.Line(h.Cause+"."), width)...)
	}
	if h.Remedy != "" {
		lines = append(lines, text.WrapAfter(text.Faint.Line("  Remedy  "), text.Plain.Line(h.Remedy+"."), width)...)
	}
	return lines
}

func (p releasePage) checks() []text.Line {
	checks := p.release.Checks
	if checks.Failed == 0 {
		return nil
	}
	line := text.Plain.Linef("Failed checks: %d of the %d that end the run", checks.Failed, checks.Threshold)
	return text.WrapAfter(text.Caution.Line("! "), text.Join(text.Plain.Line(". Last: "), line, text.Plain.Line(checks.LastFailure)), p.width)
}
