package main

import (
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"time"
)

// animate makes a looping GIF of frames, which must all have one size.
func animate(frames []frame, face typeface, colours scheme) (*gif.GIF, error) {
	const gifTick = 10 * time.Millisecond
	var (
		animation gif.GIF
		previous  *image.RGBA
		palette   = append(color.Palette{color.Transparent}, colours.palette()...)
	)
	for i, f := range frames {
		picture, err := paint(f.screen, face, colours)
		if err != nil {
			return nil, fmt.Errorf("frame %d: %w", i+1, err)
		}
		animation.Image = append(animation.Image, changes(previous, picture, palette))
		animation.Delay = append(animation.Delay, int(f.duration/gifTick))
		animation.Disposal = append(animation.Disposal, gif.DisposalNone)
		previous = picture
	}
	return &animation, nil
}

// changes leaves the pixels that previous already shows at the palette's first colour. That one is
// transparent, and runs of it compress to almost nothing. previous may be nil.
func changes(previous, picture *image.RGBA, palette color.Palette) *image.Paletted {
	layer := image.NewPaletted(picture.Rect, palette)
	nearest := map[color.RGBA]uint8{}
	for y := range picture.Rect.Dy() {
		for x := range picture.Rect.Dx() {
			c := picture.RGBAAt(x, y)
			if previous != nil && previous.RGBAAt(x, y) == c {
				continue
			}
			index, known := nearest[c]
			if !known {
				index = uint8(palette.Index(c))
				nearest[c] = index
			}
			layer.SetColorIndex(x, y, index)
		}
	}
	return layer
}
