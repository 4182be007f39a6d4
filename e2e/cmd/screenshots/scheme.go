package main

import (
	"image/color"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// scheme is a terminal's colours. The console names only basic ones and never asks for the
// background, so any capture can be drawn in any scheme.
type scheme struct {
	background, foreground color.RGBA
	// basic is black, red, green, yellow, blue, magenta, cyan and white, bright or not.
	basic [8]color.RGBA
}

func dark() scheme {
	return scheme{rgb(0x14171c), rgb(0xe2e6ec), [8]color.RGBA{
		rgb(0x484f58), rgb(0xff6b66), rgb(0x56c871), rgb(0xe0b040), rgb(0x62a8ff), rgb(0xcf94ff), rgb(0x48c6d2), rgb(0xb4bcc6),
	}}
}

func light() scheme {
	return scheme{rgb(0xffffff), rgb(0x1e2228), [8]color.RGBA{
		rgb(0x1e2228), rgb(0xc9202c), rgb(0x187a34), rgb(0x946400), rgb(0x0a62d0), rgb(0x9038c0), rgb(0x107884), rgb(0x70777f),
	}}
}

func rgb(hex uint32) color.RGBA {
	return color.RGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xff}
}

// colours returns the colour of a cell's text, and of what lies behind it.
func (s scheme) colours(style uv.Style) (foreground, background color.RGBA) {
	const faintness = 0.6
	foreground, background = s.resolve(style.Fg, s.foreground), s.resolve(style.Bg, s.background)
	if style.Attrs&uv.AttrFaint != 0 {
		foreground = blend(background, foreground, faintness)
	}
	if style.Attrs&uv.AttrReverse != 0 {
		return background, foreground
	}
	return foreground, background
}

func (s scheme) resolve(c color.Color, unset color.RGBA) color.RGBA {
	switch c := c.(type) {
	case nil:
		return unset
	case ansi.BasicColor:
		return s.basic[int(c)%len(s.basic)]
	default:
		return color.RGBAModel.Convert(c).(color.RGBA)
	}
}

// palette fades each colour into the background, for faint text and the edges of glyphs.
func (s scheme) palette() color.Palette {
	const shades = 12
	palette := color.Palette{s.background}
	for _, foreground := range append(s.basic[:], s.foreground) {
		for shade := range shades {
			palette = append(palette, blend(s.background, foreground, float64(shade+1)/shades))
		}
	}
	return palette
}

// blend goes part of the way from one colour to another.
func blend(from, to color.RGBA, part float64) color.RGBA {
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + (float64(b)-float64(a))*part + 0.5) }
	return color.RGBA{R: mix(from.R, to.R), G: mix(from.G, to.G), B: mix(from.B, to.B), A: 0xff}
}
