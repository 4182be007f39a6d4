package terminal

import (
	"strings"
	"unicode/utf8"
)

// Press presses keys in turn. A key is one character, or a name as Bubble Tea spells it: "enter",
// "esc", "down", "ctrl+c". A program may read esc and the key after it as one alt chord, so wait
// for esc's effect before pressing more.
func (term *Terminal) Press(keys ...string) {
	term.t.Helper()
	for _, key := range keys {
		sequence, known := encode(key)
		if !known {
			term.t.Fatalf("unknown key %q: use Type for text", key)
		}
		term.Type(sequence)
	}
}

// Type sends text in one burst, as a fast typist would.
func (term *Terminal) Type(text string) {
	term.t.Helper()
	if _, err := term.pty.WriteString(text); err != nil {
		term.t.Fatalf("type %q: %v\n%s", text, err, term.Screen())
	}
}

func encode(key string) (sequence string, known bool) {
	if utf8.RuneCountInString(key) == 1 {
		return key, true
	}
	if letter, ok := strings.CutPrefix(key, "ctrl+"); ok && len(letter) == 1 {
		return string(rune(letter[0] & 0x1f)), true
	}
	sequence, known = map[string]string{
		"enter": "\r", "esc": "\x1b", "tab": "\t", "shift+tab": "\x1b[Z", "space": " ", "backspace": "\x7f",
		"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D",
		"home": "\x1b[H", "end": "\x1b[F", "pgup": "\x1b[5~", "pgdown": "\x1b[6~", "delete": "\x1b[3~",
	}[key]
	return sequence, known
}
