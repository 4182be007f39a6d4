package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// header shows where the data is from, how fresh it is, and how many releases are in each state.
func header(s state, ofAll bool, width int) []text.Line {
	if s.several() && (ofAll || len(s.options.Members) == 0) {
		s.options.Context, s.options.ReadOnly = fmt.Sprintf("%d clusters", max(len(s.snapshot.Clusters), len(s.options.Members))), ""
	}
	lines := append([]text.Line{headline(s, width)}, backgroundLines(s, width)...)
	if len(s.snapshot.Clusters) > 0 {
		return slices.Insert(lines, 1, clusterLine(s, width))
	}
	if warning := sourceWarning(s); warning != nil {
		lines = append(lines, text.Concat((text.Caution|text.Bold).Line("! "), warning, text.Faint.Line(" · press ? for details")).Fit(width))
	}
	return lines
}

// headline fits a narrow screen by dropping the program's name, then the words beside
// the counts, then parts of the context and namespace.
func headline(s state, width int) text.Line {
	selector := text.Caution.Line("-l " + s.options.Selector).Shrinkable().If(s.options.Selector != "")
	source := text.Dotted(text.Bold.Line(s.options.Context).ShrinkableAtStart(), text.Plain.Line(s.scope()).Shrinkable(), selector, freshness(s))
	named := text.Spaced((text.Accent | text.Bold).Line("signalbox"), source)
	words, glyphs := stateCounts(s)
	for _, left := range []text.Line{named, source} {
		if left.Width()+text.Gutter+words.Width() <= width {
			return text.Spread(left, words, width)
		}
	}
	return text.Spread(source, glyphs, width)
}

func freshness(s state) text.Line {
	origin := map[Origin]text.Line{
		OriginDemo:      (text.Attention | text.Bold).Line("simulated"),
		OriginFile:      text.Attention.Line("file"),
		OriginRecording: (text.Attention | text.Bold).Line("replay"),
	}[s.options.Origin]
	var data text.Line
	switch snapshot := s.snapshot; {
	case s.stale():
		data = text.Concat((text.Bad | text.Bold).Line("stale "), s.age(text.Bad|text.Bold, snapshot.StaleSince))
	case snapshot.Sources == 0:
		data = text.Caution.Line("connecting")
	case !snapshot.Synced():
		data = text.Caution.Linef("syncing %d/%d", snapshot.Sources-snapshot.Pending, snapshot.Sources)
	case len(snapshot.Unknown) > 0:
		data = text.Caution.Line("incomplete")
	case s.options.Origin == OriginLive:
		data = text.Good.Line("live")
	}
	return text.Dotted(origin, data, text.Caution.Line("read-only").If(s.options.ReadOnly != "" && !s.fromFile()))
}

// stateCounts returns the counts in a long and a short form. So as not to suggest that
// all is well, it omits zeros, and omits "ok" unless the data is complete and current.
func stateCounts(s state) (words, glyphs text.Line) {
	for _, style := range stateStyles() {
		count := s.snapshot.Count(style.state)
		if count == 0 || (style.state == model.StateIdle && !s.current()) {
			continue
		}
		words = text.Spaced(words, style.tone.Linef("%d %s", count, style.word))
		brief := style.tone.Linef("%s %d", style.glyph, count)
		if style.state == model.StateHarming {
			// This count keeps its word, so that it is understood without the help screen.
			brief = words
		}
		glyphs = text.Spaced(glyphs, brief)
	}
	if unowned := s.snapshot.Hazards; len(unowned) > 0 {
		t, noun := text.Caution, "hazard"+when(len(unowned) > 1, "s")
		if slices.ContainsFunc(unowned, func(h model.Hazard) bool { return h.Severity == model.Critical }) {
			t = text.Bad | text.Bold
		}
		words, glyphs = text.Spaced(t.Linef("%d %s", len(unowned), noun), words), text.Spaced(t.Linef("! %d", len(unowned)), glyphs)
	}
	return words, glyphs
}

// sourceWarning sums up what cannot be read. The help screen has it in full.
func sourceWarning(s state) text.Line {
	if s.stale() {
		return text.Plain.Linef("No updates since %s; writes are off", s.clock(s.snapshot.StaleSince)).Shrinkable()
	}
	if len(s.snapshot.Unknown) == 0 {
		return nil
	}
	var names []string
	for _, gap := range s.snapshot.Unknown {
		resource, _, _ := strings.Cut(gap.Source, ".")
		names = append(names, resource+" ("+string(gap.Cause)+")")
	}
	lead := "Cannot read "
	if s.snapshot.Unlisted && s.snapshot.Synced() {
		lead = "Releases may be missing: cannot read "
	}
	return text.Plain.Line(lead + strings.Join(slices.Compact(names), ", ")).Shrinkable()
}
