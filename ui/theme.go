package ui

import (
	"io"
	"strings"

	"github.com/muesli/termenv"
)

// tone is a colour, combined with any of the attributes.
type tone uint8

// The colours are among the terminal's own sixteen, which its user has already
// made readable on their background.
const (
	plain tone = iota
	good
	bad
	caution
	moving
	attention

	colourMask tone = 0b111
)

// The attributes.
const (
	bold tone = 1 << (iota + 3)
	faint
	inverse
)

func (t tone) colour() termenv.Color {
	switch t & colourMask {
	case good:
		return termenv.ANSIGreen
	case bad:
		return termenv.ANSIRed
	case caution:
		return termenv.ANSIYellow
	case moving:
		return termenv.ANSICyan
	case attention:
		return termenv.ANSIMagenta
	default:
		return nil
	}
}

// theme is what the terminal may be sent. Its zero value sends only text.
type theme struct{ attributes, colours, ascii bool }

// detectTheme never queries the terminal. NO_COLOR forbids colours, but not
// bold or inverse text.
func detectTheme(w io.Writer) theme {
	output := termenv.NewOutput(w)
	colours := output.EnvColorProfile() != termenv.Ascii
	return theme{colours: colours, attributes: colours || output.ColorProfile() != termenv.Ascii}
}

// paint is the only place where escape sequences get into a frame.
func (t theme) paint(lines []line) string {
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

func (t theme) paintSpan(s span) string {
	if t.ascii {
		s.text = toASCII(s.text)
	}
	if !t.attributes || s.text == "" {
		return s.text
	}
	style := termenv.ANSI.String()
	if colour := s.tone.colour(); colour != nil && t.colours {
		style = style.Foreground(colour)
	}
	if s.tone&bold != 0 {
		style = style.Bold()
	}
	if s.tone&faint != 0 {
		style = style.Faint()
	}
	if s.tone&inverse != 0 {
		style = style.Reverse()
	}
	return style.Styled(s.text)
}
