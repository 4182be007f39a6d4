package ui

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const keysPreamble = `# Keys

<!-- Generated from the key table by "go test ./ui -update". Do not edit. -->

The console shows the same list under ` + "`?`" + `. The footer has only the verbs that make sense for the selected release,
and a key that cannot act now says why when pressed. A key marked *writes* is off while the console is read-only or its
data is stale. Nothing is written until a plan has been shown, with the focus on Cancel.

The mouse wheel moves as the arrow keys do; in most terminals, hold shift to select text. The console rings the bell and
sends a notification (OSC 9) when a release starts to harm users or to wait. It uses the terminal's own sixteen colours,
none with NO_COLOR, and only ASCII with --ascii or in a locale that is not UTF-8.
`

func TestKeyReference(t *testing.T) {
	var doc strings.Builder
	doc.WriteString(keysPreamble)
	for _, group := range keyGroups() {
		fmt.Fprintf(&doc, "\n## %s\n\n| Key | Does |\n|---|---|\n", group.title)
		for _, b := range group.bindings {
			if b.doc == "" {
				t.Errorf("%s: %v has no description", group.title, b.Keys())
			}
			text := b.doc
			if b.writes {
				text += " (*writes*)"
			}
			fmt.Fprintf(&doc, "| `%s` | %s |\n", strings.Join(b.names(), "`, `"), text)
		}
	}
	matchFile(t, "../docs/keys.md", doc.String())
}

func TestNoKeyIsBoundTwice(t *testing.T) {
	// A screen's own esc or ? comes before the global one on purpose.
	shadows := map[string]string{"fleet": "esc", "help": "?"}
	for screenName, path := range map[string][]string{
		"fleet": nil, "release": {"enter"}, "help": {"?"}, "filter": {"/"}, "picker": {"m"}, "prompt": {":"}, "inbox": {"i"}, "dialog": {"a"},
		"objects": {"enter", "o"}, "yaml": {"enter", "y"}, "logs": {"enter", "l"}, "search": {"enter", "y/"},
	} {
		var bound []string
		for _, b := range start(t, synced(waiting("search"))).keys(path...).bindings() {
			for _, name := range b.Keys() {
				if slices.Contains(bound, name) && name != shadows[screenName] {
					t.Errorf("%s binds %q twice", screenName, name)
				}
				bound = append(bound, name)
			}
		}
	}
}
