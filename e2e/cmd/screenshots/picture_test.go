package main

import (
	"image"
	"image/draw"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/vt"
)

func screenOf(columns int, lines ...string) screen {
	e := vt.NewEmulator(columns, len(lines))
	_, _ = e.WriteString(strings.Join(lines, "\r\n"))
	return copyScreen(e)
}

func typefaceOf(t *testing.T, cellWidth int) typeface {
	t.Helper()
	face, err := newTypeface(cellWidth)
	if err != nil {
		t.Fatal(err)
	}
	return face
}

func pictureOf(t *testing.T, s screen, face typeface) *image.RGBA {
	t.Helper()
	picture, err := paint(s, face, dark())
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func TestEverySymbolOfTheConsoleHasAGlyph(t *testing.T) {
	screens, _ := filepath.Glob("../../../ui/*.go")
	widgets, _ := filepath.Glob("../../../ui/text/*.go")
	sources := slices.DeleteFunc(slices.Concat(screens, widgets), func(path string) bool { return strings.HasSuffix(path, "_test.go") })
	if len(sources) == 0 {
		t.Fatal("found no source of the console")
	}
	face := typefaceOf(t, gifCellWidth)
	for _, path := range sources {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range string(source) {
			if r <= unicode.MaxASCII {
				continue
			}
			if _, err := paint(screenOf(2, string(r)), face, dark()); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestAMissingGlyphIsNamed(t *testing.T) {
	_, err := paint(screenOf(6, "ok", "a 世"), typefaceOf(t, gifCellWidth), dark())
	if want := `row 2, column 3: no font has a glyph for '世' (U+4E16)`; err == nil || err.Error() != want {
		t.Errorf("error = %v, want %s", err, want)
	}
}

func TestLinesAndBarsHaveNoSeams(t *testing.T) {
	for _, cellWidth := range []int{stillCellWidth, gifCellWidth} {
		face := typefaceOf(t, cellWidth)
		across, down := image.Pt(1, 0), image.Pt(0, 1)
		for glyph, step := range map[string]image.Point{"─": across, "█": across, "░": across, "│": down, "┃": down} {
			row := strings.Repeat(glyph, 3)
			picture := pictureOf(t, screenOf(3, row, row, row), face)
			middle := picture.Rect.Max.Div(2)
			want := picture.RGBAAt(middle.X, middle.Y)
			if want == dark().background {
				t.Errorf("%s at %d pixels misses the middle of its cell", glyph, cellWidth)
			}
			for p := middle; p.In(picture.Rect.Inset(cellWidth)); p = p.Add(step) {
				const tolerance = 16
				if got := picture.RGBAAt(p.X, p.Y); max(got.G, want.G)-min(got.G, want.G) > tolerance {
					t.Errorf("%s at %d pixels has %v at %v, want %v", glyph, cellWidth, got, p, want)
				}
			}
		}
	}
}

func TestTheGIFLeavesNoTraceOfAnEarlierFrame(t *testing.T) {
	face, last := typefaceOf(t, gifCellWidth), screenOf(12, "\x1b[32m✓ ok")
	animation, err := animate([]frame{{screenOf(12, "\x1b[31m✗ harming"), normal}, {last, normal}}, face, dark())
	if err != nil {
		t.Fatal(err)
	}
	played := image.NewRGBA(animation.Image[0].Rect)
	for _, layer := range animation.Image {
		draw.Draw(played, played.Rect, layer, image.Point{}, draw.Over)
	}
	want, palette := pictureOf(t, last, face), dark().palette()
	for y := range want.Rect.Dy() {
		for x := range want.Rect.Dx() {
			if got, want := played.At(x, y), palette.Convert(want.At(x, y)); got != want {
				t.Fatalf("pixel %d,%d = %v, want %v", x, y, got, want)
			}
		}
	}
}
