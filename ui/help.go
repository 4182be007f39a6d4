package ui

import (
	"slices"
	"strings"
)

// helpScreen lists what could not be read, the keys and the symbols.
type helpScreen struct{ window scroller }

func (h *helpScreen) bindings() []binding {
	return append(h.window.motions(h.window.move), binding{Binding: keys("?"), doc: "Close the help", run: send(backMsg{})})
}

func (h *helpScreen) view(s state, width, height int) []line {
	sections := [][]line{hazardHelp(s, width), sourceHelp(s, width)}
	for _, group := range keyGroups() {
		sections = append(sections, keyHelp(group, width))
	}
	sections = append(sections, symbolHelp(width))
	return append([]line{nil}, h.window.show(paragraphs(sections...), width, height-1)...)
}

func helpEntry(term, meaning line, width int) []line {
	const termWidth = 16
	return hang(concat(spaces(2), term.pad(termWidth)), meaning, width)
}

func hazardHelp(s state, width int) []line {
	if len(s.snapshot.Hazards) == 0 {
		return nil
	}
	lines := []line{bold.text("Hazards outside any release")}
	for _, h := range s.snapshot.Hazards {
		lines = append(lines, faint.text(h.Object.Kind.Short()+" "+h.Object.Path()))
		lines = append(lines, s.hazard(h, width)...)
	}
	return lines
}

// sourceHelp has in full what the header may have had to shorten.
func sourceHelp(s state, width int) []line {
	lines := slices.Concat(
		[]line{bold.text("Data")},
		helpEntry(plain.text("context"), dotted(plain.text(s.options.Context), plain.text(s.scope()), freshness(s)), width),
	)
	if why := s.whyNoWrites(); why != "" {
		lines = append(lines, helpEntry(caution.text("no writes"), plain.text(why), width)...)
	}
	if s.snapshot.Unlisted {
		lines = append(lines, helpEntry(caution.text("incomplete"), plain.text("There may be releases that are not listed"), width)...)
	}
	for _, gap := range s.snapshot.Unknown {
		text := joinLines(plain.text(": "), bold.text(gap.Source), plain.text(gap.Detail))
		lines = append(lines, helpEntry(caution.text(string(gap.Cause)), text, width)...)
	}
	return lines
}

func keyHelp(group keyGroup, width int) []line {
	lines := []line{bold.text(group.title)}
	for _, b := range group.bindings {
		doc := plain.text(b.doc)
		if b.writes {
			doc = concat(doc, faint.text(" (writes)"))
		}
		lines = append(lines, helpEntry(moving.text(strings.Join(b.names(), " ")), doc, width)...)
	}
	return lines
}

func symbolHelp(width int) []line {
	lines := []line{bold.text("Symbols")}
	add := func(symbol line, meaning string) {
		lines = append(lines, helpEntry(symbol, plain.text(meaning), width)...)
	}
	for _, look := range stateLooks() {
		add(concat(look.mark(), look.tone.text(look.word)), look.meaning)
	}
	add(plain.text("40%"), "The router's share for the canary; *40% is of matching requests only")
	add(plain.text("2/4"), "Pods ready, of those desired or of those the traffic needs if that is more")
	add(plain.text("4/4 0/2"), "The same for the stable side, then for the canary")
	add(concat(good.text("● "), bad.text("○ "), faint.text("◌")), "A pod that is ready, not ready, or terminating")
	add((caution | bold).text("!"), "A warning: users are not being harmed yet")
	add(concat(good.text("▇▃"), faint.text("_"), bad.text("✗")), "In the chart, the worst moment of each cell: ✗ is traffic with no ready pod, and a gap is unknown")
	add(caution.text("?"), "Not known, which is never the same as zero")
	return lines
}
