package main

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"

	"github.com/go-fonts/dejavu/dejavusans"
	"github.com/go-fonts/dejavu/dejavusansmono"
	"github.com/go-fonts/dejavu/dejavusansmonobold"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// DejaVu Sans Mono's measures, in ems. A line no taller than this lets its box drawing join up.
const (
	advance    = 1233.0 / 2048
	ascent     = 1901.0 / 2048
	lineHeight = 2384.0 / 2048
)

// typeface draws glyphs in cells of whole pixels.
type typeface struct {
	cell     image.Point
	baseline int
	// regular and bold list faces in order of preference, as none has every symbol.
	regular, bold []font.Face
}

func newTypeface(cellWidth int) (typeface, error) {
	em := float64(cellWidth) / advance
	var faces []font.Face
	for _, ttf := range [][]byte{dejavusansmonobold.TTF, dejavusansmono.TTF, dejavusans.TTF} {
		parsed, err := opentype.Parse(ttf)
		if err != nil {
			return typeface{}, fmt.Errorf("parse font: %w", err)
		}
		face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: em, DPI: 72})
		if err != nil {
			return typeface{}, fmt.Errorf("scale font: %w", err)
		}
		faces = append(faces, face)
	}
	return typeface{
		cell: image.Pt(cellWidth, int(em*lineHeight)), baseline: int(em * ascent),
		regular: faces[1:], bold: faces,
	}, nil
}

// draw centres r in box, or fails if no face has it.
func (t typeface) draw(canvas *image.RGBA, box image.Rectangle, r rune, bold bool, foreground color.Color) error {
	source := image.NewUniform(foreground)
	if cover, ok := blockCover(r); ok {
		draw.DrawMask(canvas, box, source, image.Point{}, image.NewUniform(cover), image.Point{}, draw.Over)
		return nil
	}
	faces := t.regular
	if bold {
		faces = t.bold
	}
	for _, face := range faces {
		width, found := face.GlyphAdvance(r)
		if !found {
			continue
		}
		if isBoxDrawing(r) { // these overshoot their cell, which would show as knots in a line
			canvas = canvas.SubImage(box).(*image.RGBA)
		}
		dot := fixed.P(box.Min.X, box.Min.Y+t.baseline)
		dot.X += (fixed.I(box.Dx()) - width) / 2
		(&font.Drawer{Dst: canvas, Src: source, Face: face, Dot: dot}).DrawString(string(r))
		return nil
	}
	return fmt.Errorf("no font has a glyph for %q (%U)", r, r)
}

// blockCover is how much of its cell a block fills. A flat tint leaves no seams in a bar.
func blockCover(r rune) (cover color.Alpha, ok bool) {
	cover.A, ok = map[rune]uint8{'░': 0x40, '▒': 0x80, '▓': 0xc0, '█': 0xff}[r]
	return cover, ok
}

func isBoxDrawing(r rune) bool { return '─' <= r && r <= '╿' }
