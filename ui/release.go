package ui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
)

// releaseScreen tells all that is known of one release.
type releaseScreen struct {
	ref    model.ID
	window scroller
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
	return append(verbKeys(r.release, r.commands()...), r.window.motions(r.window.move)...)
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

func (r *releaseScreen) view(s state, width, height int) []line {
	release := r.release(s)
	if release == nil {
		return r.whyAbsent(s, width)
	}
	r.seen = true
	page := releasePage{state: s, release: release, width: width, expanded: r.expanded}
	title := page.title()
	height -= len(title)
	return append(title, r.window.show(page.body(height), width, height)...)
}

func (r *releaseScreen) whyAbsent(s state, width int) []line {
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
		[]line{nil},
		hang(spaces(2), bold.text(what), width),
		hang(spaces(2), plain.text("Press esc for the fleet."), width),
	)
}

// body lists the sections. The steps fold into the room that the verdict and the
// routes leave, so that all three are on the first screen.
func (p releasePage) body(height int) []line {
	verdict, routes := p.verdict(), append(p.routes(), p.meanUsage()...)
	const blanks = 2
	steps := p.steps(height - len(verdict) - len(routes) - blanks)
	return paragraphs(verdict, steps, routes, p.analyses(), p.history(), p.timeline())
}

// title stays in place while the rest scrolls.
func (p releasePage) title() []line {
	r := p.release
	var strategy, suspended, revision line
	// The usual strategy goes without saying, and beside the kind Canary it would read as a repeat.
	if r.Strategy != model.StrategyCanary {
		strategy = plain.text(string(r.Strategy))
	}
	if r.Suspended {
		suspended = caution.text("suspended")
	}
	if r.Revision() != "" {
		revision = concat(faint.text("revision "), plain.text(r.Revision()))
	}
	name := spaced(bold.text(r.Path()).yielding(), dotted(
		plain.text(r.Kind.Short()), plain.text(r.Provider), strategy, bold.text(r.Phase), suspended,
	))
	change := dotted(moving.text(r.ImageChange()).yielding(), revision)
	if name.width()+gutter+change.width() <= p.width {
		return []line{nil, spread(name, change, p.width)}
	}
	return []line{name.fit(p.width), change.fit(p.width)}
}

// verdict says what is wrong, why, and what to do; or else what is going on.
func (p releasePage) verdict() []line {
	r := p.release
	var lines []line
	if !slices.ContainsFunc(r.Hazards, func(h model.Hazard) bool { return h.Message == r.Summary }) {
		lines = hang(lookOf(r.State).mark(), p.aged(summaryTone(r)&^faint, r.Summary, r.Since), p.width)
	}
	for _, hazard := range r.Hazards {
		lines = append(lines, p.hazard(hazard, p.width)...)
	}
	for _, gap := range r.Unknown {
		if !strings.HasSuffix(r.Summary, gap.String()) {
			lines = append(lines, hang(caution.text("? "), plain.text(gap.String()), p.width)...)
		}
	}
	if condition := shareCondition(r); condition != nil {
		lines = append(lines, hang(spaces(2), condition, p.width)...)
	}
	if advice := wayOn(p.state, r); advice != nil {
		lines = append(lines, hang(spaces(2), advice, p.width)...)
	}
	return append(lines, p.checks()...)
}

// hazardLine colours a warning's mark alone: a sentence in yellow is hard to read.
func (s state) hazardLine(h model.Hazard) (mark, text line) {
	if h.Severity == model.Critical {
		return (bad | bold).text("✗ "), s.aged(bad|bold, h.Message, h.Since)
	}
	return (caution | bold).text("! "), s.aged(plain, h.Message, h.Since)
}

func (s state) hazard(h model.Hazard, width int) []line {
	mark, text := s.hazardLine(h)
	lines := hang(mark, spaced(text, faint.text(string(h.Code))), width)
	if h.Cause != "" {
		lines = append(lines, hang(faint.text("  Cause   "), plain.text(h.Cause+"."), width)...)
	}
	if h.Remedy != "" {
		lines = append(lines, hang(faint.text("  Remedy  "), plain.text(h.Remedy+"."), width)...)
	}
	return lines
}

func (p releasePage) checks() []line {
	checks := p.release.Checks
	if checks.Failed == 0 {
		return nil
	}
	text := plain.textf("Failed checks: %d of the %d that end the run", checks.Failed, checks.Threshold)
	if checks.LastFailure != "" {
		text = concat(text, plain.text(". Last: "+checks.LastFailure))
	}
	return hang(caution.text("! "), text, p.width)
}
