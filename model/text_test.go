package model_test

import (
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/signalbox-console/signalbox/model"
)

func TestADurationIsShownAsGiven(t *testing.T) {
	for _, given := range []string{"0s", "500ms", "1.5s", "45s", "90s", "5m", "90m", "2h", "48h", "1h0m30s"} {
		d, err := time.ParseDuration(given)
		if shown := model.Duration(d); err != nil || shown != given {
			t.Errorf("%s is shown as %s (%v)", given, shown, err)
		}
	}
}

func FuzzPrintable(f *testing.F) {
	for _, seed := range []string{"unchanged 世界", "\x1b[2J", "a\r\nb", "\u009b", "\x9b", "\u202egnp.exe", "\u2028"} {
		f.Add(seed)
	}
	unsafe := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) }
	f.Fuzz(func(t *testing.T, text string) {
		got := model.Printable(text)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, unsafe) {
			t.Errorf("Printable(%q) = %q", text, got)
		}
		if utf8.ValidString(text) && !strings.ContainsFunc(text, unsafe) {
			equal(t, "clean text", got, text)
		}
	})
}
