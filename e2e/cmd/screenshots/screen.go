package main

import (
	"slices"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
)

type size struct{ columns, rows int }

// screen is a copy of a terminal's cells, row after row.
type screen struct {
	size
	cells []uv.Cell
}

func copyScreen(e *vt.Emulator) screen {
	s := screen{size: size{e.Width(), e.Height()}}
	for y := range s.rows {
		for x := range s.columns {
			s.cells = append(s.cells, *e.CellAt(x, y))
		}
	}
	return s
}

func (s screen) equal(other screen) bool {
	return s.size == other.size && slices.EqualFunc(s.cells, other.cells, func(a, b uv.Cell) bool { return a.Equal(&b) })
}
