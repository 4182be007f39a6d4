package text

import "slices"

// Gutter is the gap between two columns.
const Gutter = 2

// Column describes one column of a table of T.
type Column[T any] struct {
	Title string
	Cell  func(T) Line
	// Min and Max bound its width; a Max of 0 is no bound.
	Min, Max int
	// Right aligns its cells to the right.
	Right bool
	// Drop ranks the columns to hide when the table is too wide, the highest first.
	// A column at 0 is never hidden.
	Drop int
	// Steady columns count as Min wide in deciding what to hide, so that a cell that
	// grows for a while narrows the last column instead of hiding another.
	Steady bool
}

// Table returns a heading, and a line for each row. The last column takes the
// room that is left, and others are hidden until that is at least its Min.
func Table[T any](columns []Column[T], rows []T, width int) (heading Line, lines []Line) {
	measured := make([]measuredColumn, len(columns))
	for i, c := range columns {
		measured[i] = c.measure(rows)
	}
	last := len(measured) - 1
	measured[last].width = columns[last].Min
	// A column with no title and no content would leave a double gutter.
	measured = append(slices.DeleteFunc(measured[:last:last], measuredColumn.isBlank), measured[last])
	measured = dropColumns(measured, width)

	all := make([]Line, len(rows)+1)
	for row := range all {
		all[row] = tableLine(measured, row, width)
	}
	return all[0], all[1:]
}

// ScrollingTable is a [Table] of exactly height lines, scrolled to show the row at
// cursor. Only the rows in view are laid out, so its cost does not grow with the list.
func ScrollingTable[T any](v *Viewport, columns []Column[T], rows []T, cursor, width, height int) []Line {
	v.Resize(len(rows), height-1)
	v.Reveal(cursor)
	heading, lines := Table(columns, rows[v.top:v.bottom()], width)
	return append([]Line{heading}, Fill(v.withBar(lines, width), height-1)...)
}

// measuredColumn is a column's cells, its title first.
type measuredColumn struct {
	cells []Line
	width int
	// excess is the part of width that does not count when columns are dropped.
	excess int
	right  bool
	drop   int
}

func (m measuredColumn) isBlank() bool { return m.width == 0 }

func (c Column[T]) measure(rows []T) measuredColumn {
	m := measuredColumn{cells: []Line{Faint.Line(c.Title)}, width: c.Min, right: c.Right, drop: c.Drop}
	for _, row := range rows {
		m.cells = append(m.cells, c.Cell(row))
	}
	for _, cell := range m.cells {
		m.width = max(m.width, cell.Width())
	}
	if c.Max > 0 {
		m.width = min(m.width, c.Max)
	}
	if c.Steady {
		m.excess = m.width - c.Min
	}
	return m
}

func dropColumns(columns []measuredColumn, width int) []measuredColumn {
	for {
		total, next := -Gutter, 0
		for i, c := range columns {
			total += c.width - c.excess + Gutter
			if c.drop > columns[next].drop {
				next = i
			}
		}
		if total <= width || columns[next].drop == 0 {
			return columns
		}
		columns = slices.Delete(columns, next, next+1)
	}
}

func tableLine(columns []measuredColumn, row, width int) Line {
	var l Line
	room, last := width, len(columns)-1
	for _, c := range columns[:last] {
		cell := c.cells[row]
		if c.right {
			cell = Concat(Spaces(c.width-cell.Width()), cell)
		}
		l = append(append(l, cell.Pad(c.width)...), Spaces(Gutter)...)
		room -= c.width + Gutter
	}
	if room <= 0 {
		return l.slice(0, l.fitting(width))
	}
	return append(l, columns[last].cells[row].Fit(room)...)
}
