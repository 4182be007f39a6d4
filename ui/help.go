package ui

import (
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/ui/text"
)

// helpScreen lists what could not be read, the keys and the symbols.
type helpScreen struct{ viewport text.Viewport }

func (h *helpScreen) bindings() []binding {
	return append(moveKeys(&h.viewport, h.viewport.Scroll), binding{Binding: keys("?"), doc: "Close the help", run: send(backMsg{})})
}

func (h *helpScreen) view(s state, width, height int) []text.Line {
	sections := [][]text.Line{hazardHelp(s, width), sourceHelp(s, width)}
	for _, group := range keyGroups() {
		sections = append(sections, keyHelp(group, width))
	}
	sections = append(sections, symbolHelp(width))
	return append([]text.Line{nil}, h.viewport.Show(text.Paragraphs(sections...), width, height-1)...)
}

func helpEntry(term, meaning text.Line, width int) []text.Line {
	const termWidth = 16
	return text.WrapAfter(text.Concat(text.Spaces(2), term.Pad(termWidth)), meaning, width)
}

func hazardHelp(s state, width int) []text.Line {
	if len(s.snapshot.Hazards) == 0 {
		return nil
	}
	lines := []text.Line{text.Bold.Line("Hazards outside any release")}
	for _, h := range s.snapshot.Hazards {
		lines = append(lines, text.Faint.Line(h.Object.Kind.Short()+" "+h.Object.Path()+when(h.Context != "", " in "+h.Context)))
		lines = append(lines, s.hazard(h, width)...)
	}
	return lines
}

// sourceHelp shows in full what the header may have truncated.
func sourceHelp(s state, width int) []text.Line {
	lines := slices.Concat(
		[]text.Line{text.Bold.Line("Data")},
		helpEntry(text.Plain.Line("context"), text.Dotted(text.Plain.Line(s.options.Context), text.Plain.Line(s.scope()), freshness(s)), width),
	)
	if s.several() {
		lines = append(lines[:1], clusterHelp(s, width)...)
	}
	if why := s.whyReadOnly(); why != "" && !s.several() {
		lines = append(lines, helpEntry(text.Caution.Line("no writes"), text.Plain.Line(why), width)...)
	}
	if s.snapshot.Unlisted {
		lines = append(lines, helpEntry(text.Caution.Line("incomplete"), text.Plain.Line("There may be releases that are not listed"), width)...)
	}
	for _, gap := range s.snapshot.Unknown {
		detail := text.Join(text.Plain.Line(": "), text.Bold.Line(gap.Context), text.Bold.Line(gap.Source), text.Plain.Line(gap.Detail))
		lines = append(lines, helpEntry(text.Caution.Line(string(gap.Cause)), detail, width)...)
	}
	return lines
}

func keyHelp(group keyGroup, width int) []text.Line {
	lines := []text.Line{text.Bold.Line(group.title)}
	for _, b := range group.bindings {
		doc := text.Concat(text.Plain.Line(b.doc), text.Faint.Line(" (writes)").If(b.writes))
		lines = append(lines, helpEntry(text.Accent.Line(strings.Join(b.names(), " ")), doc, width)...)
	}
	return lines
}

func symbolHelp(width int) []text.Line {
	lines := []text.Line{text.Bold.Line("Symbols")}
	add := func(term text.Line, meaning string) {
		lines = append(lines, helpEntry(term, text.Plain.Line(meaning), width)...)
	}
	for _, style := range stateStyles() {
		add(text.Concat(style.mark(), style.tone.Line(style.word)), style.meaning)
	}
	add(text.Plain.Line("40%"), "The router's share for the canary; *40% is of matching requests only")
	add(text.Plain.Line("2/4"), "Ready pods, out of those desired, or those that the traffic needs if that is more")
	add(text.Plain.Line("4/4 0/2"), "The same for the stable side, then for the canary")
	add(text.Concat(text.Good.Line("● "), text.Bad.Line("○ "), text.Faint.Line("◌")), "A pod that is ready, not ready, or terminating")
	add((text.Caution | text.Bold).Line("!"), "A warning: users are not being harmed yet")
	add(text.Concat(text.Good.Line("▇▃"), text.Faint.Line("_"), text.Bad.Line("✗")), "In the chart, the worst moment of each cell: ✗ is traffic with no ready pod, and a gap is unknown")
	add(text.Caution.Line("?"), "Unknown, which is not the same as zero")
	return lines
}
