package ui

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// binding is one row of the key table. Dispatch, the footer, the help screen and
// docs/keys.md all read the same rows.
type binding struct {
	key.Binding
	// hint is its word in the footer, which leaves out bindings that have none.
	hint string
	// hintNow, if set, stands in for hint where the word depends on the state.
	hintNow func(state) string
	// minor hints are the first to leave a footer that is too narrow.
	minor  bool
	doc    string
	writes bool
	// blocked says why the key cannot act now, or returns "". It may be nil.
	blocked func(state) string
	// run returns what the app should do next, or nil. That is done before the
	// next key is read, so that fast typing reaches the screen it was meant for.
	run func(state) tea.Msg
}

func keys(names ...string) key.Binding { return key.NewBinding(key.WithKeys(names...)) }

// send makes a binding that asks the app for something.
func send(msg tea.Msg) func(state) tea.Msg { return func(state) tea.Msg { return msg } }

// do makes a binding that only changes its own screen.
func do(change func()) func(state) tea.Msg {
	return func(state) tea.Msg {
		change()
		return nil
	}
}

// moveKeys move a cursor within a viewport, or the viewport itself.
func moveKeys(window *text.Viewport, move func(by int)) []binding {
	by := func(distance int) func(state) tea.Msg { return do(func() { move(distance) }) }
	return []binding{
		{Binding: keys("j", "down"), doc: "Move down", run: by(1)},
		{Binding: keys("k", "up"), doc: "Move up", run: by(-1)},
		{Binding: keys("ctrl+f", "pgdown"), doc: "Move down a page", run: by(window.Page())},
		{Binding: keys("ctrl+b", "pgup"), doc: "Move up a page", run: by(-window.Page())},
		{Binding: keys("g", "home"), doc: "Go to the top", run: by(-text.Farthest)},
		{Binding: keys("G", "end"), doc: "Go to the bottom", run: by(text.Farthest)},
	}
}

// names are the keys as people read them.
func (b binding) names() []string {
	names := slices.Clone(b.Keys())
	if at := slices.Index(names, " "); at >= 0 {
		names[at] = "space"
	}
	return names
}

func (b binding) word(s state) string {
	switch {
	case b.writes && s.options.Operator == nil:
		return ""
	case b.hintNow != nil:
		return b.hintNow(s)
	default:
		return b.hint
	}
}

func (b binding) whyBlocked(s state) string {
	if b.writes {
		if why := s.whyReadOnly(); why != "" {
			return why
		}
	}
	if b.blocked == nil {
		return ""
	}
	return b.blocked(s)
}

// interruptKey comes before every other, whatever has the focus.
func interruptKey() binding {
	return binding{
		Binding: keys("ctrl+c"), run: send(quitMsg{}),
		doc: "Quit, once any action under way has stopped and tidied up",
	}
}

// globalKeys work on every screen, unless a dialog or a text field has the focus.
func globalKeys(depth int) []binding {
	back := binding{Binding: keys("esc"), doc: "Go back", run: send(backMsg{})}
	leave := binding{Binding: keys("q"), doc: "Go back, or quit from the fleet", run: send(backMsg{})}
	if depth > 1 {
		back.hint = "back"
	} else {
		leave.hint, leave.run = "quit", send(quitMsg{})
	}
	return []binding{
		migrateKey(),
		recordKey(),
		commandKey(),
		{
			Binding: keys("?"), hint: "help", doc: "Show the keys, the symbols and what could not be read",
			run: func(state) tea.Msg { return pushMsg{&helpScreen{}} },
		},
		back,
		leave,
	}
}

// keyGroup is the bindings of one place, for people to read.
type keyGroup struct {
	title    string
	bindings []binding
}

func keyGroups() []keyGroup {
	var window text.Viewport
	var search pager
	return []keyGroup{
		{"Orders, on the fleet, in the inbox and on a release", verbKeys(nil)},
		{"Fleet", newFleet().commands()},
		{"Release", (&releaseScreen{}).commands()},
		{"Objects", (&objectsScreen{}).commands()},
		{"YAML and diff", append((&documentScreen{}).commands(), search.searchKeys()...)},
		{"Logs", append((&logScreen{}).commands(), search.searchKeys()...)},
		{"Replay", (&player{}).bindings(model.ID{})},
		{"Every screen", append(globalKeys(1), interruptKey())},
		{"Moving", moveKeys(&window, window.Scroll)},
		{"Typing a filter", newFleet().filterKeys()},
		{"Typing a search", search.queryKeys()},
		{"Typing an answer", (&prompt{}).bindings()},
		{"Choosing from a list", (&picker{}).commands()},
		{"Reading a generated manifest", (&manifestPreview{}).commands()},
		{"Reading a plan", (&dialog{}).reviewKeys()},
		{"Applying a plan", (&dialog{}).applyKeys()},
	}
}

// hints is the footer. A key that cannot act now is faded, and says why if pressed.
func hints(s state, bindings []binding, width int) text.Line {
	var parts []text.Line
	var taken []string
	var minor []int
	for _, b := range bindings {
		name := b.names()[0]
		if hint := b.word(s); hint != "" && !slices.Contains(taken, name) {
			part := text.Concat(text.Bold.Line(name), text.Plain.Line(" "+hint))
			if b.whyBlocked(s) != "" {
				part = part.Faded()
			}
			if b.minor {
				minor = append(minor, len(parts))
			}
			parts = append(parts, part)
		}
		taken = append(taken, b.names()...)
	}
	for _, at := range slices.Backward(minor) {
		if text.Spaced(parts...).Width() > width {
			parts = slices.Delete(parts, at, at+1)
		}
	}
	// The last two, help and the way out, lead to all the others.
	const kept = 2
	for len(parts) > kept && text.Spaced(parts...).Width() > width {
		parts = slices.Delete(parts, len(parts)-kept-1, len(parts)-kept)
	}
	return text.Spaced(parts...)
}

// when returns the value if the condition is true, and "" otherwise.
func when(condition bool, value string) string {
	if condition {
		return value
	}
	return ""
}
