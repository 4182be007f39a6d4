package main

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"

	uv "github.com/charmbracelet/ultraviolet"
)

// paint draws a screen, inside a margin one cell wide.
func paint(s screen, face typeface, colours scheme) (*image.RGBA, error) {
	margin := image.Pt(face.cell.X, face.cell.X)
	corner := func(column, row int) image.Point {
		return image.Pt(column*face.cell.X, row*face.cell.Y).Add(margin)
	}
	box := func(i int) image.Rectangle {
		column, row := i%s.columns, i/s.columns
		return image.Rectangle{Min: corner(column, row), Max: corner(column+s.cells[i].Width, row+1)}
	}
	canvas := image.NewRGBA(image.Rectangle{Max: corner(s.columns, s.rows).Add(margin)})
	fill(canvas, canvas.Bounds(), colours.background)

	// All backgrounds come first, or each would cut off what overhangs from the glyph before.
	for i, cell := range s.cells {
		_, background := colours.colours(cell.Style)
		fill(canvas, box(i), background)
	}
	for i, cell := range s.cells {
		foreground, _ := colours.colours(cell.Style)
		for _, r := range cell.Content {
			if err := face.draw(canvas, box(i), r, cell.Style.Attrs&uv.AttrBold != 0, foreground); err != nil {
				return nil, fmt.Errorf("row %d, column %d: %w", i/s.columns+1, i%s.columns+1, err)
			}
		}
	}
	return canvas, nil
}

func fill(canvas *image.RGBA, box image.Rectangle, c color.Color) {
	draw.Draw(canvas, box, image.NewUniform(c), image.Point{}, draw.Src)
}
