package ui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// releaseScreen tells all that is known of one release.
type releaseScreen struct {
	ref    model.ID
	window text.Viewport
	// expanded shows every step and every pod.
	expanded bool
	// seen tells a release that went away from one that never was.
	seen bool
}

// releasePage is what each section of the screen is drawn from.
type releasePage struct {
	state
	release  *model.Release
	width    int
	expanded bool
}

func (r *releaseScreen) release(s state) *model.Release { return s.snapshot.Find(r.ref) }

func (r *releaseScreen) bindings() []binding {
	return append(verbKeys(r.release, r.commands()...), moveKeys(&r.window, r.window.Scroll)...)
}

func (r *releaseScreen) commands() []binding {
	hint := "expand"
	if r.expanded {
		hint = "fold"
	}
	objects := binding{
		Binding: keys("o"), hint: "objects", doc: "List the release's objects, to pick one",
		blocked: func(s state) string { return whyNoRelease(r.release(s)) },
		run:     func(s state) tea.Msg { return pushMsg{newObjectsScreen(r.release(s))} },
	}
	expand := binding{
		Binding: keys("x"), hint: hint, doc: "List every pod, step and revision, or fold them again",
		run: do(func() { r.expanded = !r.expanded }),
	}
	return slices.Concat([]binding{objects}, inspectKeys(r.release, releaseObject), []binding{expand, timelineKey(r.release)})
}

func (r *releaseScreen) view(s state, width, height int) []text.Line {
	release := r.release(s)
	if release == nil {
		return r.whyAbsent(s, width)
	}
	r.seen = true
	page := releasePage{state: s, release: release, width: width, expanded: r.expanded}
	title := page.title()
	height -= len(title)
	return append(title, r.window.Show(page.body(height), width, height)...)
}

func (r *releaseScreen) whyAbsent(s state, width int) []text.Line {
	name := r.ref.Kind.Short() + " " + r.ref.Path()
	var what string
	switch {
	case !s.snapshot.Synced():
		what = "Looking for " + name + "…"
	case s.snapshot.Unlisted:
		what = "Cannot tell whether " + name + " exists. Press ? to see why."
	case s.options.Origin == OriginRecording:
		what = name + " does not exist at this moment."
	case r.seen:
		what = name + " was deleted."
	default:
		what = name + " does not exist."
	}
	return slices.Concat(
		[]text.Line{nil},
		text.WrapAfter(text.Spaces(2), text.Bold.Line(what), width),
		text.WrapAfter(text.Spaces(2), text.Plain.Line("Press esc for the fleet."), width),
	)
}

// body lists the sections. The steps fold into the room that the verdict and the
// routes leave, so that all three are on the first screen.
func (p releasePage) body(height int) []text.Line {
	verdict, routes := p.verdict(), append(p.routes(), p.meanUsage()...)
	const blanks = 2
	steps := p.steps(height - len(verdict) - len(routes) - blanks)
	return text.Paragraphs(verdict, steps, routes, p.analyses(), p.history(), p.timeline())
}

// title stays in place while the rest scrolls.
func (p releasePage) title() []text.Line {
	r := p.release
	var strategy, suspended, revision text.Line
	// The usual strategy goes without saying, and beside the kind Canary it would read as a repeat.
	if r.Strategy != model.StrategyCanary {
		strategy = text.Plain.Line(string(r.Strategy))
	}
	if r.Suspended {
		suspended = text.Caution.Line("suspended")
	}
	if r.Revision() != "" {
		revision = text.Concat(text.Faint.Line("revision "), text.Plain.Line(r.Revision()))
	}
	name := text.Spaced(text.Bold.Line(r.Path()).Shrinkable(), text.Dotted(
		text.Plain.Line(r.Kind.Short()), text.Plain.Line(r.Provider), strategy, text.Bold.Line(r.Phase), suspended,
	))
	change := text.Dotted(text.Accent.Line(r.ImageChange()).Shrinkable(), revision)
	if name.Width()+text.Gutter+change.Width() <= p.width {
		return []text.Line{nil, text.Spread(name, change, p.width)}
	}
	return []text.Line{name.Fit(p.width), change.Fit(p.width)}
}

// verdict says what is wrong, why, and what to do; or else what is going on.
func (p releasePage) verdict() []text.Line {
	r := p.release
	var lines []text.Line
	if !slices.ContainsFunc(r.Hazards, func(h model.Hazard) bool { return h.Message == r.Summary }) {
		lines = text.WrapAfter(lookOf(r.State).mark(), p.aged(summaryTone(r)&^text.Faint, r.Summary, r.Since), p.width)
	}
	for _, hazard := range r.Hazards {
		lines = append(lines, p.hazard(hazard, p.width)...)
	}
	for _, gap := range r.Unknown {
		if !strings.HasSuffix(r.Summary, gap.String()) {
			lines = append(lines, text.WrapAfter(text.Caution.Line("? "), text.Plain.Line(gap.String()), p.width)...)
		}
	}
	if condition := shareCondition(r); condition != nil {
		lines = append(lines, text.WrapAfter(text.Spaces(2), condition, p.width)...)
	}
	if advice := resumeHint(p.state, r); advice != nil {
		lines = append(lines, text.WrapAfter(text.Spaces(2), advice, p.width)...)
	}
	return append(lines, p.checks()...)
}

// hazardLine colours a warning's mark alone: a sentence in yellow is hard to read.
func (s state) hazardLine(h model.Hazard) (mark, message text.Line) {
	if h.Severity == model.Critical {
		return (text.Bad | text.Bold).Line("✗ "), s.aged(text.Bad|text.Bold, h.Message, h.Since)
	}
	return (text.Caution | text.Bold).Line("! "), s.aged(text.Plain, h.Message, h.Since)
}

func (s state) hazard(h model.Hazard, width int) []text.Line {
	mark, message := s.hazardLine(h)
	lines := text.WrapAfter(mark, text.Spaced(message, text.Faint.Line(string(h.Code))), width)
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
	message := text.Plain.Linef("Failed checks: %d of the %d that end the run", checks.Failed, checks.Threshold)
	if checks.LastFailure != "" {
		message = text.Concat(message, text.Plain.Line(". Last: "+checks.LastFailure))
	}
	return text.WrapAfter(text.Caution.Line("! "), message, p.width)
}
