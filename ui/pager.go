package ui

import (
	"slices"

	"github.com/signalbox-console/signalbox/ui/text"
)

// pager gives a [text.Pager] its keys and its search line.
type pager struct {
	text.Pager
	// query is set while a search is being typed.
	query *text.Field
}

func (p *pager) focused() *text.Field { return p.query }

// keysWith returns a screen's own keys and the pager's, or those of the search field.
func (p *pager) keysWith(own []binding) []binding {
	if p.query != nil {
		return p.queryKeys()
	}
	return slices.Concat(own, p.searchKeys(), moveKeys(&p.Viewport, p.Scroll))
}

func (p *pager) searchKeys() []binding {
	unmatched := func(state) string {
		if !p.Searching() {
			return "Press / to search first"
		}
		_, total := p.Matches()
		return when(total == 0, "No line matches")
	}
	return []binding{
		{Binding: keys("/"), hint: "search", doc: "Search, in any case; an empty search clears it", run: do(func() { p.query = text.NewField("") })},
		{Binding: keys("n"), hint: when(p.Searching(), "next"), doc: "Go to the next match", blocked: unmatched, run: do(func() { p.NextMatch(1) })},
		{Binding: keys("N"), doc: "Go to the previous match", blocked: unmatched, run: do(func() { p.NextMatch(-1) })},
	}
}

func (p *pager) queryKeys() []binding {
	return []binding{
		{Binding: keys("enter"), hint: "search", doc: "Go to the first match", run: do(func() {
			p.Search(p.query.Value())
			p.query = nil
		})},
		{Binding: keys("esc"), hint: "cancel", doc: "Cancel", run: do(func() { p.query = nil })},
	}
}

func (p *pager) view(width, height int) []text.Line {
	return append([]text.Line{p.searchLine(width)}, p.View(width, height-1)...)
}

func (p *pager) searchLine(width int) text.Line {
	switch current, total := p.Matches(); {
	case p.query != nil:
		return p.query.View("/", width)
	case !p.Searching():
		return nil
	case total == 0:
		return text.Concat(text.Caution.Line("! "), text.Plain.Line("No line matches"))
	default:
		return text.Faint.Linef("match %d of %d", current, total)
	}
}
