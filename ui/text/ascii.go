package text

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Each glyph that the console draws has its ASCII replacement at the same position.
const (
	drawnGlyphs = "✗◆▼↑✓▸◇●○◌→↓·×…⋮─━┄│┃╎└├╭╮╯╰▏▁▂▃▄▅▆▇≥≤"
	asciiGlyphs = "X*v^+>o@o.>v-x~:-=.|#:`|++++_.,:-=*#><"
)

// isUTF8Locale reads the locale. With none set, as on Windows and in most containers,
// the terminal is taken to be a modern one.
func isUTF8Locale(getenv func(string) string) bool {
	locale := strings.ToLower(cmp.Or(getenv("LC_ALL"), getenv("LC_CTYPE"), getenv("LANG")))
	return locale == "" || strings.Contains(locale, "utf-8") || strings.Contains(locale, "utf8")
}

// ToASCII replaces the characters that are not ASCII.
// It keeps the width, so the layout stays the same.
func ToASCII(text string) string {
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
