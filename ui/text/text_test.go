package text

import (
	"flag"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// TestMain seeds the property tests. -rapid.seed still picks another seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestWrapLosesNoText(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		words := rapid.StringOfN(rapid.RuneFrom([]rune("ab- 購")), 0, 40, -1)
		first, second := words.Draw(rt, "first"), words.Draw(rt, "second")
		width := rapid.IntRange(2, 30).Draw(rt, "width")
		lines := Concat(Plain.Line(first), Bold.Line(second)).Wrap(width)
		for _, l := range lines {
			if l.Width() > width {
				rt.Fatalf("%v is wider than %d", l, width)
			}
		}
		squeeze := strings.NewReplacer(" ", "", "\n", "").Replace
		if got := (Theme{}).Paint(lines); squeeze(got) != squeeze(first+second) {
			rt.Fatalf("wrapped to %q", got)
		}
	})
}

func TestNoColourKeepsAttributes(t *testing.T) {
	got := Theme{Attributes: true}.Paint([]Line{(Bad | Bold).Line("x")})
	if want := "\x1b[1mx\x1b[0m"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestTheLocaleDecidesOnUTF8(t *testing.T) {
	for _, c := range []struct {
		all, lang string
		want      bool
	}{{"", "", true}, {"", "de_DE.utf8", true}, {"C", "en_GB.UTF-8", false}, {"", "en_US.ISO-8859-1", false}} {
		env := map[string]string{"LC_ALL": c.all, "LANG": c.lang}
		if got := isUTF8Locale(func(name string) string { return env[name] }); got != c.want {
			t.Errorf("%v: got %t", env, got)
		}
	}
}

func TestPagerLosesNoText(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("ab: 購\u0301")), 1, 200, -1).Draw(rt, "text")
		p := Pager{Style: func(s string) Line {
			key, _, _ := strings.Cut(s, ":")
			return Concat(Accent.Line(key), Plain.Line(s[len(key):]))
		}}
		p.Add(text)
		p.Search("a")
		rows := p.View(rapid.IntRange(10, 80).Draw(rt, "width"), 100)
		if got := strings.ReplaceAll(Theme{}.Paint(rows), "\n", ""); got != text {
			rt.Fatalf("wrapped to %q", got)
		}
	})
}

func TestEveryGlyphHasAnASCIIReplacement(t *testing.T) {
	if drawn := utf8.RuneCountInString(drawnGlyphs); drawn != len(asciiGlyphs) {
		t.Fatalf("%d glyphs have %d replacements", drawn, len(asciiGlyphs))
	}
}
