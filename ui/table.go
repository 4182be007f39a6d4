package ui

import "slices"

const gutter = 2

// column describes one column of a table of T.
type column[T any] struct {
	title string
	cell  func(T) line
	// min and max bound its width; a max of 0 is no bound.
	min, max int
	right    bool
	// drop orders the columns that go when room is short, the highest first.
	// A column at 0 always stays.
	drop int
	// steady columns count as min wide when others are dropped, so that a cell that
	// grows for a while takes room from the last column, and makes none vanish.
	steady bool
}

// tabulate returns a heading, and a line for each row. The last column takes the
// room that is left, and others are dropped until that is at least its min.
func tabulate[T any](columns []column[T], rows []T, width int) (heading line, lines []line) {
	measured := make([]measuredColumn, len(columns))
	for i, c := range columns {
		measured[i] = c.measure(rows)
	}
	last := len(measured) - 1
	measured[last].width = columns[last].min
	// A column with no title and no content would leave a double gutter.
	measured = append(slices.DeleteFunc(measured[:last:last], measuredColumn.isBlank), measured[last])
	measured = dropColumns(measured, width)

	all := make([]line, len(rows)+1)
	for row := range all {
		all[row] = tableLine(measured, row, width)
	}
	return all[0], all[1:]
}

// measuredColumn holds a column's cells, its title first.
type measuredColumn struct {
	cells []line
	width int
	// excess is the part of width that does not count when columns are dropped.
	excess int
	right  bool
	drop   int
}

func (m measuredColumn) isBlank() bool { return m.width == 0 }

func (c column[T]) measure(rows []T) measuredColumn {
	m := measuredColumn{cells: []line{faint.text(c.title)}, width: c.min, right: c.right, drop: c.drop}
	for _, row := range rows {
		m.cells = append(m.cells, c.cell(row))
	}
	for _, cell := range m.cells {
		m.width = max(m.width, cell.width())
	}
	if c.max > 0 {
		m.width = min(m.width, c.max)
	}
	if c.steady {
		m.excess = m.width - c.min
	}
	return m
}

func dropColumns(columns []measuredColumn, width int) []measuredColumn {
	for {
		total, victim := -gutter, 0
		for i, c := range columns {
			total += c.width - c.excess + gutter
			if c.drop > columns[victim].drop {
				victim = i
			}
		}
		if total <= width || columns[victim].drop == 0 {
			return columns
		}
		columns = slices.Delete(columns, victim, victim+1)
	}
}

func tableLine(columns []measuredColumn, row, width int) line {
	var l line
	room, last := width, len(columns)-1
	for _, c := range columns[:last] {
		cell := c.cells[row]
		if c.right {
			cell = concat(spaces(c.width-cell.width()), cell)
		}
		l = append(append(l, cell.pad(c.width)...), spaces(gutter)...)
		room -= c.width + gutter
	}
	if room <= 0 {
		l, _ = l.cut(width)
		return l
	}
	return append(l, columns[last].cells[row].fit(room)...)
}
