package ui

import (
	"regexp"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/signalbox-console/signalbox/model"
)

// pager shows text that can be scrolled and searched. Long lines are folded, and
// only those in view are styled.
type pager struct {
	// style must keep the text as it is.
	style   func(text string) line
	entries []entry
	// width is the one at which the entries were folded.
	width  int
	window scroller
	// following keeps the end in view. Only a pager that tails ever follows.
	tails, following bool

	// query is set while a search is being typed, and pattern once it is made.
	query   *field
	pattern *regexp.Regexp
	// current is the entry of the match that was last gone to, or -1.
	current int
}

// entry is one line of the text.
type entry struct {
	text    string
	rows    []string
	matches bool
}

func (p *pager) clear() { p.entries, p.current, p.following = nil, -1, p.tails }

func (p *pager) add(text string) {
	text = model.Printable(text)
	p.entries = append(p.entries, entry{text: text, matches: p.pattern != nil && p.pattern.MatchString(text)})
}

// keepLast drops the oldest entries, without moving what is in view.
func (p *pager) keepLast(count int) {
	excess := max(0, len(p.entries)-count)
	p.window.top = max(0, p.window.top-p.rowOf(excess))
	p.current = max(-1, p.current-excess)
	p.entries = slices.Delete(p.entries, 0, excess)
}

func (p *pager) text() string {
	var text strings.Builder
	for _, e := range p.entries {
		text.WriteString(e.text + "\n")
	}
	return text.String()
}

// rowOf is the first row of an entry.
func (p *pager) rowOf(index int) int {
	row := 0
	for _, e := range p.entries[:index] {
		row += len(e.rows)
	}
	return row
}

func (p *pager) focused() *field { return p.query }

// keysWith returns a screen's own keys and the pager's, or those of the search field.
func (p *pager) keysWith(own []binding) []binding {
	if p.query != nil {
		return p.queryKeys()
	}
	return slices.Concat(own, p.searchKeys(), p.window.motions(func(by int) {
		p.window.move(by)
		p.following = p.tails && p.window.bottom() == p.window.total
	}))
}

func (p *pager) searchKeys() []binding {
	unmatched := func(state) string {
		switch {
		case p.pattern == nil:
			return "Press / to search first"
		case !slices.ContainsFunc(p.entries, func(e entry) bool { return e.matches }):
			return "No line matches"
		default:
			return ""
		}
	}
	next := binding{Binding: keys("n"), doc: "Go to the next match", blocked: unmatched, run: do(func() { p.seek(1) })}
	if p.pattern != nil {
		next.hint = "next"
	}
	return []binding{
		{Binding: keys("/"), hint: "search", doc: "Search, in any case; an empty search clears it", run: do(func() { p.query = newField("") })},
		next,
		{Binding: keys("N"), doc: "Go to the previous match", blocked: unmatched, run: do(func() { p.seek(-1) })},
	}
}

func (p *pager) queryKeys() []binding {
	return []binding{
		{Binding: keys("enter"), hint: "search", doc: "Go to the first match", run: p.search},
		{Binding: keys("esc"), hint: "cancel", doc: "Cancel", run: do(func() { p.query = nil })},
	}
}

func (p *pager) search(state) tea.Msg {
	text := model.Printable(p.query.value())
	p.query, p.pattern, p.current = nil, nil, -1
	if text != "" {
		p.pattern = regexp.MustCompile("(?i)" + regexp.QuoteMeta(text))
	}
	for i := range p.entries {
		p.entries[i].matches = text != "" && p.pattern.MatchString(p.entries[i].text)
	}
	// In a log, the newest match is the one that matters.
	if p.tails {
		p.seek(-1)
	} else {
		p.seek(1)
	}
	return nil
}

// seek goes to the nearest match in a direction, round the end if need be.
func (p *pager) seek(direction int) {
	at, count := p.current, len(p.entries)
	if direction < 0 {
		at = max(at, 0)
	}
	for range count {
		if at = (at + direction + count) % count; p.entries[at].matches {
			p.current, p.following = at, false
			p.window.top = p.rowOf(at)
			p.window.move(-p.window.height / 3)
			return
		}
	}
}

func (p *pager) view(width, height int) []line {
	for i := range p.entries {
		if e := &p.entries[i]; e.rows == nil || width != p.width {
			e.rows = strings.Split(ansi.Hardwrap(e.text, width, true), "\n")
		}
	}
	p.width = width
	p.window.resize(p.rowOf(len(p.entries)), height-1)
	if p.following {
		p.window.move(farthest)
	}
	var visible []line
	first := 0
	for i, e := range p.entries {
		if first+len(e.rows) > p.window.top && first < p.window.bottom() {
			styled, offset := p.highlight(i), 0
			for r, row := range e.rows {
				if first+r >= p.window.top && first+r < p.window.bottom() {
					visible = append(visible, styled.slice(offset, offset+len(row)))
				}
				offset += len(row)
			}
		}
		first += len(e.rows)
	}
	return append([]line{p.searchLine(width)}, p.window.withBar(visible, width)...)
}

func (p *pager) highlight(index int) line {
	e := p.entries[index]
	styled := p.style(e.text)
	if !e.matches {
		return styled
	}
	mark := inverse
	if index == p.current {
		mark = caution | bold | inverse
	}
	var marked line
	done := 0
	for _, match := range p.pattern.FindAllStringIndex(e.text, -1) {
		marked = append(append(marked, styled.slice(done, match[0])...), mark.text(e.text[match[0]:match[1]])...)
		done = match[1]
	}
	return append(marked, styled.slice(done, len(e.text))...)
}

func (p *pager) searchLine(width int) line {
	if p.query != nil {
		return concat((moving | bold).text("/"), p.query.view(width-1))
	}
	if p.pattern == nil {
		return nil
	}
	var total, reached int
	for i, e := range p.entries {
		if e.matches {
			if total++; i <= p.current {
				reached++
			}
		}
	}
	if total == 0 {
		return concat(caution.text("! "), plain.text("No line matches"))
	}
	return faint.textf("match %d of %d", reached, total)
}

// slice is the part of a line between two byte offsets of its text.
func (l line) slice(from, to int) line {
	var part line
	for _, s := range l {
		length := len(s.text)
		if from < length && to > 0 {
			s.text = s.text[max(from, 0):min(to, length)]
			part = append(part, s)
		}
		from, to = from-length, to-length
	}
	return part
}
