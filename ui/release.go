package ui

import (
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/model"
)

// releaseScreen tells all that is known of one release.
type releaseScreen struct {
	ref    model.Ref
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
	return append(r.commands(), r.window.motions(r.window.move)...)
}

func (r *releaseScreen) commands() []binding {
	hint := "expand"
	if r.expanded {
		hint = "fold"
	}
	return []binding{
		approveKey(r.release),
		{
			Binding: keys("x"), hint: hint, doc: "List every pod and every step, or fold them again",
			run: do(func() { r.expanded = !r.expanded }),
		},
	}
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
	verdict, routes := p.verdict(), p.routes()
	const blanks = 2
	steps := p.steps(height - len(verdict) - len(routes) - blanks)
	return paragraphs(verdict, steps, routes, p.timeline())
}

// title stays in place while the rest scrolls.
func (p releasePage) title() []line {
	r := p.release
	var suspended, revision line
	if r.Suspended {
		suspended = caution.text("suspended")
	}
	if r.Revision() != "" {
		revision = concat(faint.text("revision "), plain.text(r.Revision()))
	}
	name := spaced(bold.text(r.Path()).yielding(), dotted(
		plain.text(r.Kind.Short()), plain.text(r.Provider), plain.text(string(r.Strategy)), bold.text(r.Phase), suspended,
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
		lines = append(lines, p.hazard(hazard)...)
	}
	for _, gap := range r.Unknown {
		if !strings.HasSuffix(r.Summary, gap.String()) {
			lines = append(lines, hang(caution.text("? "), plain.text(gap.String()), p.width)...)
		}
	}
	if condition := shareCondition(r); condition != nil {
		lines = append(lines, hang(spaces(2), condition, p.width)...)
	}
	return append(lines, p.checks()...)
}

func (p releasePage) hazard(h model.Hazard) []line {
	t, glyph := caution, "! "
	if h.Severity == model.Critical {
		t, glyph = bad|bold, "✗ "
	}
	lines := hang(t.text(glyph), spaced(p.aged(t, h.Message, h.Since), faint.text(string(h.Code))), p.width)
	if h.Cause != "" {
		lines = append(lines, hang(faint.text("  Cause   "), plain.text(h.Cause+"."), p.width)...)
	}
	if h.Remedy != "" {
		lines = append(lines, hang(faint.text("  Remedy  "), plain.text(h.Remedy+"."), p.width)...)
	}
	return lines
}

func (p releasePage) checks() []line {
	checks := p.release.Checks
	if checks.Failed == 0 {
		return nil
	}
	text := caution.textf("Failed checks: %d of the %d that end the run", checks.Failed, checks.Threshold)
	if checks.LastFailure != "" {
		text = concat(text, plain.text(". Last: "+checks.LastFailure))
	}
	return hang(caution.text("! "), text, p.width)
}
