package ui

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Each glyph that the console draws has a stand-in at the same position.
const (
	drawnGlyphs = "✗◆▼↑✓▸◇●○◌→↓·×…⋮─━┄│┃╎└├╭╮╯╰▏▁▂▃▄▅▆▇"
	asciiGlyphs = "X*v^+>o@o.>v-x~:-=.|#:`|++++_.,:-=*#"
)

// speaksUTF8 reads the locale. With none set, as on Windows and in most containers,
// the terminal is taken to be a modern one.
func speaksUTF8(getenv func(string) string) bool {
	locale := strings.ToLower(cmp.Or(getenv("LC_ALL"), getenv("LC_CTYPE"), getenv("LANG")))
	return locale == "" || strings.Contains(locale, "utf-8") || strings.Contains(locale, "utf8")
}

// toASCII keeps the width of the text, so that no layout depends on it.
func toASCII(text string) string {
	var ascii strings.Builder
	glyphs := []rune(drawnGlyphs)
	for text != "" {
		cluster, width := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
		text = text[len(cluster):]
		first, _ := utf8.DecodeRuneInString(cluster)
		switch at := slices.Index(glyphs, first); {
		case width == 1 && first < utf8.RuneSelf:
			ascii.WriteRune(first)
		case width == 1 && at >= 0:
			ascii.WriteByte(asciiGlyphs[at])
		default:
			ascii.WriteString(strings.Repeat("?", width))
		}
	}
	return ascii.String()
}
