package text

import (
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/signalbox-console/signalbox/model"
)

// Pager is text that can be scrolled and searched. Long lines are wrapped, and only
// those in view are styled.
type Pager struct {
	// Style colours a line. It must keep the text as it is.
	Style func(text string) Line
	// Tail keeps the end in view as lines are added, until the user scrolls away from it.
	Tail     bool
	Viewport Viewport

	entries []entry
	// width is the one at which the entries were wrapped.
	width     int
	following bool
	// pattern is nil unless there is a search.
	pattern *regexp.Regexp
	// current is the entry of the selected match, or -1.
	current int
}

// entry is one line of the text.
type entry struct {
	text    string
	rows    []string
	matches bool
}

// Clear removes the text, and keeps the search.
func (p *Pager) Clear() { p.entries, p.current, p.following = nil, -1, p.Tail }

// Add appends a line.
func (p *Pager) Add(text string) {
	text = model.Printable(text)
	p.entries = append(p.entries, entry{text: text, matches: p.Searching() && p.pattern.MatchString(text)})
}

// KeepLast drops the oldest lines, without moving what is in view.
func (p *Pager) KeepLast(count int) {
	excess := max(0, len(p.entries)-count)
	p.Viewport.top = max(0, p.Viewport.top-p.rowOf(excess))
	p.current = max(-1, p.current-excess)
	p.entries = slices.Delete(p.entries, 0, excess)
}

// String is the whole text, unstyled.
func (p *Pager) String() string {
	var text strings.Builder
	for _, e := range p.entries {
		text.WriteString(e.text + "\n")
	}
	return text.String()
}

// rowOf is the first row of an entry.
func (p *Pager) rowOf(index int) int {
	row := 0
	for _, e := range p.entries[:index] {
		row += len(e.rows)
	}
	return row
}

// Len is the number of lines, before wrapping.
func (p *Pager) Len() int { return len(p.entries) }

// Following reports whether new lines scroll into view.
func (p *Pager) Following() bool { return p.following }

// Scroll moves the view. With Tail, reaching the end resumes following.
func (p *Pager) Scroll(by int) {
	p.Viewport.Scroll(by)
	p.following = p.Tail && p.Viewport.AtBottom()
}

// Search marks the lines that contain query, in any case, and goes to the first of
// them; with Tail, to the newest. An empty query ends the search.
func (p *Pager) Search(query string) {
	p.pattern, p.current = nil, -1
	if query != "" {
		p.pattern = regexp.MustCompile("(?i)" + regexp.QuoteMeta(model.Printable(query)))
	}
	for i := range p.entries {
		p.entries[i].matches = p.Searching() && p.pattern.MatchString(p.entries[i].text)
	}
	if p.Tail {
		p.NextMatch(-1)
	} else {
		p.NextMatch(1)
	}
}

// Searching reports whether there is a search, with or without matches.
func (p *Pager) Searching() bool { return p.pattern != nil }

// Matches returns the position of the selected match, from 1, and how many lines match.
func (p *Pager) Matches() (current, total int) {
	for i, e := range p.entries {
		if e.matches {
			total++
		}
		if i == p.current {
			current = total
		}
	}
	return current, total
}

// NextMatch goes to the nearest match below (1) or above (-1), and wraps around.
func (p *Pager) NextMatch(direction int) {
	at, count := p.current, len(p.entries)
	if direction < 0 {
		at = max(at, 0)
	}
	for range count {
		at = (at + direction + count) % count
		if p.entries[at].matches {
			p.current, p.following = at, false
			p.Viewport.top = p.rowOf(at)
			p.Viewport.Scroll(-p.Viewport.height / 3)
			return
		}
	}
}

// View returns the rows in view.
func (p *Pager) View(width, height int) []Line {
	for i := range p.entries {
		if e := &p.entries[i]; e.rows == nil || width != p.width {
			e.rows = strings.Split(ansi.Hardwrap(e.text, width, true), "\n")
		}
	}
	p.width = width
	p.Viewport.Resize(p.rowOf(len(p.entries)), height)
	if p.following {
		p.Viewport.Scroll(Farthest)
	}
	var visible []Line
	first := 0
	for i, e := range p.entries {
		if first+len(e.rows) > p.Viewport.top && first < p.Viewport.bottom() {
			styled, offset := p.highlight(i), 0
			for r, row := range e.rows {
				if first+r >= p.Viewport.top && first+r < p.Viewport.bottom() {
					visible = append(visible, styled.slice(offset, offset+len(row)))
				}
				offset += len(row)
			}
		}
		first += len(e.rows)
	}
	return p.Viewport.withBar(visible, width)
}

func (p *Pager) highlight(index int) Line {
	e := p.entries[index]
	styled := p.Style(e.text)
	if !e.matches {
		return styled
	}
	mark := Inverse
	if index == p.current {
		mark = Caution | Bold | Inverse
	}
	var marked Line
	done := 0
	for _, match := range p.pattern.FindAllStringIndex(e.text, -1) {
		marked = append(append(marked, styled.slice(done, match[0])...), mark.Line(e.text[match[0]:match[1]])...)
		done = match[1]
	}
	return append(marked, styled.slice(done, len(e.text))...)
}
