package ui

import (
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/model"
)

// header says where the data is from, how far to trust it, and how things stand.
func header(s state, width int) []line {
	lines := []line{headline(s, width)}
	if warning := sourceWarning(s); warning != nil {
		lines = append(lines, concat((caution|bold).text("! "), warning, faint.text(" · press ? for details")).fit(width))
	}
	return lines
}

// headline gives up the brand, then the counts' words, then parts of the
// names. Freshness comes before the counts, which run from the most urgent.
func headline(s state, width int) line {
	place := dotted(bold.text(s.options.Context).yieldingStart(), plain.text(s.scope()).yielding(), selector(s), freshness(s))
	branded := spaced((moving | bold).text("signalbox"), place)
	words, glyphs := stateCounts(s)
	for _, left := range []line{branded, place} {
		if left.width()+gutter+words.width() <= width {
			return spread(left, words, width)
		}
	}
	return spread(place, glyphs, width)
}

func selector(s state) line {
	if s.options.Selector == "" {
		return nil
	}
	return caution.text("-l " + s.options.Selector).yielding()
}

func freshness(s state) line {
	var parts []line
	switch s.options.Origin {
	case OriginDemo:
		parts = append(parts, (attention | bold).text("simulated"))
	case OriginFile:
		parts = append(parts, attention.text("file"))
	case OriginRecording:
		parts = append(parts, (attention | bold).text("replay"))
	case OriginLive:
	}
	switch snapshot := s.snapshot; {
	case s.stale():
		parts = append(parts, concat((bad|bold).text("stale "), s.age(bad|bold, snapshot.StaleSince)))
	case snapshot.Sources == 0:
		parts = append(parts, caution.text("connecting"))
	case !snapshot.Synced():
		parts = append(parts, caution.textf("syncing %d/%d", snapshot.Sources-snapshot.Pending, snapshot.Sources))
	case len(snapshot.Unknown) > 0:
		parts = append(parts, caution.text("incomplete"))
	case s.options.Origin == OriginLive:
		parts = append(parts, good.text("live"))
	}
	if s.options.ReadOnly != "" && !s.fromFile() {
		parts = append(parts, caution.text("read-only"))
	}
	return dotted(parts...)
}

// stateCounts never says that nothing is wrong: it leaves zeros out, and calls no
// release ok unless the picture is whole and current.
func stateCounts(s state) (words, glyphs line) {
	for _, look := range stateLooks() {
		count := s.snapshot.Count(look.state)
		if count == 0 || (look.state == model.StateIdle && (s.stale() || !s.snapshot.Synced())) {
			continue
		}
		words = spaced(words, look.tone.textf("%d %s", count, look.word))
		brief := look.tone.textf("%s %d", look.glyph, count)
		if look.state == model.StateHarming {
			// The one count that must need no legend.
			brief = words
		}
		glyphs = spaced(glyphs, brief)
	}
	if strays := s.snapshot.Hazards; len(strays) > 0 {
		t, noun := caution, "hazards"
		if slices.ContainsFunc(strays, func(h model.Hazard) bool { return h.Severity == model.Critical }) {
			t = bad | bold
		}
		if len(strays) == 1 {
			noun = "hazard"
		}
		words, glyphs = spaced(t.textf("%d %s", len(strays), noun), words), spaced(t.textf("! %d", len(strays)), glyphs)
	}
	return words, glyphs
}

// sourceWarning sums up what cannot be read. The help screen has it in full.
func sourceWarning(s state) line {
	if s.stale() {
		return plain.textf("No news from the cluster since %s; writes are off", s.clock(s.snapshot.StaleSince)).yielding()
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
	return plain.text(lead + strings.Join(slices.Compact(names), ", ")).yielding()
}
