package text

import "math"

// Farthest is a distance that scrolls past either end of any list.
const Farthest = math.MaxInt32

// Viewport is the visible part of a list of lines. Its zero value is at the top.
type Viewport struct {
	top int
	// height and total are those of the last frame.
	height, total int
}

// Resize sets how many lines there are, and how many of them fit.
func (v *Viewport) Resize(total, height int) {
	v.total, v.height = total, max(height, 0)
	v.Scroll(0)
}

// Scroll moves down, or up if by is negative, and stops at either end.
func (v *Viewport) Scroll(by int) { v.top = max(0, min(v.top+by, v.total-v.height)) }

// Reveal scrolls as little as it takes to bring a line into view.
func (v *Viewport) Reveal(index int) {
	v.top = max(min(v.top, index), index-v.height+1)
	v.Scroll(0)
}

// Page is the distance to scroll for one page, which keeps a line of the last in view.
func (v *Viewport) Page() int { return max(1, v.height-1) }

// AtBottom reports whether the last line is in view.
func (v *Viewport) AtBottom() bool { return v.bottom() == v.total }

func (v *Viewport) bottom() int { return min(v.top+v.height, v.total) }

// Show returns the lines in view.
func (v *Viewport) Show(lines []Line, width, height int) []Line {
	v.Resize(len(lines), height)
	return v.withBar(lines[v.top:v.bottom()], width)
}

// withBar adds a scroll bar just past width, if some lines are out of view.
func (v *Viewport) withBar(visible []Line, width int) []Line {
	if v.total <= v.height {
		return visible
	}
	length := max(1, v.height*v.height/v.total)
	start := v.top * (v.height - length) / (v.total - v.height)
	lines := make([]Line, len(visible))
	for i, l := range visible {
		bar := Faint.Line(" ╎")
		if i >= start && i < start+length {
			bar = Plain.Line(" ┃")
		}
		lines[i] = Concat(l.Pad(width), bar)
	}
	return lines
}
