package ui

import (
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// header says where the data is from, how far to trust it, and how things stand.
func header(s state, width int) []text.Line {
	lines := []text.Line{headline(s, width)}
	if warning := sourceWarning(s); warning != nil {
		lines = append(lines, text.Concat((text.Caution|text.Bold).Line("! "), warning, text.Faint.Line(" · press ? for details")).Fit(width))
	}
	return lines
}

// headline gives up the brand, then the counts' words, then parts of the
// names. Freshness comes before the counts, which run from the most urgent.
func headline(s state, width int) text.Line {
	place := text.Dotted(text.Bold.Line(s.options.Context).ShrinkableAtStart(), text.Plain.Line(s.scope()).Shrinkable(), selector(s), freshness(s))
	branded := text.Spaced((text.Accent | text.Bold).Line("signalbox"), place)
	words, glyphs := stateCounts(s)
	for _, left := range []text.Line{branded, place} {
		if left.Width()+text.Gutter+words.Width() <= width {
			return text.Spread(left, words, width)
		}
	}
	return text.Spread(place, glyphs, width)
}

func selector(s state) text.Line {
	if s.options.Selector == "" {
		return nil
	}
	return text.Caution.Line("-l " + s.options.Selector).Shrinkable()
}

func freshness(s state) text.Line {
	var parts []text.Line
	switch s.options.Origin {
	case OriginDemo:
		parts = append(parts, (text.Attention | text.Bold).Line("simulated"))
	case OriginFile:
		parts = append(parts, text.Attention.Line("file"))
	case OriginRecording:
		parts = append(parts, (text.Attention | text.Bold).Line("replay"))
	case OriginLive:
	}
	switch snapshot := s.snapshot; {
	case s.stale():
		parts = append(parts, text.Concat((text.Bad|text.Bold).Line("stale "), s.age(text.Bad|text.Bold, snapshot.StaleSince)))
	case snapshot.Sources == 0:
		parts = append(parts, text.Caution.Line("connecting"))
	case !snapshot.Synced():
		parts = append(parts, text.Caution.Linef("syncing %d/%d", snapshot.Sources-snapshot.Pending, snapshot.Sources))
	case len(snapshot.Unknown) > 0:
		parts = append(parts, text.Caution.Line("incomplete"))
	case s.options.Origin == OriginLive:
		parts = append(parts, text.Good.Line("live"))
	}
	if s.options.ReadOnly != "" && !s.fromFile() {
		parts = append(parts, text.Caution.Line("read-only"))
	}
	return text.Dotted(parts...)
}

// stateCounts never says that nothing is wrong: it leaves zeros out, and calls no
// release ok unless the picture is whole and current.
func stateCounts(s state) (words, glyphs text.Line) {
	for _, look := range stateLooks() {
		count := s.snapshot.Count(look.state)
		if count == 0 || (look.state == model.StateIdle && (s.stale() || !s.snapshot.Synced())) {
			continue
		}
		words = text.Spaced(words, look.tone.Linef("%d %s", count, look.word))
		brief := look.tone.Linef("%s %d", look.glyph, count)
		if look.state == model.StateHarming {
			// The one count that must need no legend.
			brief = words
		}
		glyphs = text.Spaced(glyphs, brief)
	}
	if strays := s.snapshot.Hazards; len(strays) > 0 {
		t, noun := text.Caution, "hazards"
		if slices.ContainsFunc(strays, func(h model.Hazard) bool { return h.Severity == model.Critical }) {
			t = text.Bad | text.Bold
		}
		if len(strays) == 1 {
			noun = "hazard"
		}
		words, glyphs = text.Spaced(t.Linef("%d %s", len(strays), noun), words), text.Spaced(t.Linef("! %d", len(strays)), glyphs)
	}
	return words, glyphs
}

// sourceWarning sums up what cannot be read. The help screen has it in full.
func sourceWarning(s state) text.Line {
	if s.stale() {
		return text.Plain.Linef("No news from the cluster since %s; writes are off", s.clock(s.snapshot.StaleSince)).Shrinkable()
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
