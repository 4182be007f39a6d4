package text

import (
	"io"
	"os"
	"strings"

	"github.com/muesli/termenv"
)

// Tone is a colour, combined with any of the attributes.
type Tone uint8

// The colours are among the terminal's own sixteen, which its user has already
// made readable on their background.
const (
	Plain Tone = iota
	Good
	Bad
	Caution
	Accent
	Attention

	colourMask Tone = 0b111
)

// The attributes.
const (
	Bold Tone = 1 << (iota + 3)
	Faint
	Inverse
)

// colour is nil for Plain.
func (t Tone) colour() termenv.Color {
	return [colourMask + 1]termenv.Color{
		Good: termenv.ANSIGreen, Bad: termenv.ANSIRed, Caution: termenv.ANSIYellow, Accent: termenv.ANSICyan, Attention: termenv.ANSIMagenta,
	}[t&colourMask]
}

// Theme is what the terminal may be sent. Its zero value sends only text.
type Theme struct{ Attributes, Colours, ASCII bool }

// DetectTheme reads the environment, and never queries the terminal. NO_COLOR turns
// colours off, but not bold or inverse text.
func DetectTheme(w io.Writer) Theme {
	output := termenv.NewOutput(w)
	colours := output.EnvColorProfile() != termenv.Ascii
	return Theme{Colours: colours, Attributes: colours || output.ColorProfile() != termenv.Ascii, ASCII: !isUTF8Locale(os.Getenv)}
}

// Paint renders a frame. It is the only place where escape sequences get into one.
func (t Theme) Paint(lines []Line) string {
	var frame strings.Builder
	for i, l := range lines {
		if i > 0 {
			frame.WriteByte('\n')
		}
		for _, s := range l {
			frame.WriteString(t.paintSpan(s))
		}
	}
	return frame.String()
}

func (t Theme) paintSpan(s span) string {
	if t.ASCII {
		s.text = ToASCII(s.text)
	}
	if !t.Attributes || s.text == "" {
		return s.text
	}
	style := termenv.ANSI.String()
	if colour := s.tone.colour(); colour != nil && t.Colours {
		style = style.Foreground(colour)
	}
	if s.tone&Bold != 0 {
		style = style.Bold()
	}
	if s.tone&Faint != 0 {
		style = style.Faint()
	}
	if s.tone&Inverse != 0 {
		style = style.Reverse()
	}
	return style.Styled(s.text)
}
