package ui

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// binding is one row of the key table. Dispatch, the footer, the help screen and
// docs/keys.md all read the same rows.
type binding struct {
	key.Binding
	// hint is its word in the footer, which leaves out bindings that have none.
	hint string
	// dynamicHint, if set, replaces hint where the word depends on the state.
	dynamicHint func(state) string
	// minor hints are the first to be dropped from a footer that is too narrow.
	minor bool
	// routine hints are minor while a release is harming users.
	routine bool
	doc     string
	// writes blocks the key while the console is read-only or its data is stale.
	writes bool
	// blocked says why the key cannot act now, or returns "". It may be nil.
	blocked func(state) string
	// run returns a message, or nil. The app handles it before the next key, so
	// that fast typing reaches the screen it was meant for.
	run func(state) message
}

func keys(names ...string) key.Binding { return key.NewBinding(key.WithKeys(names...)) }

// send is the run function of a binding that always returns the same message.
func send(msg message) func(state) message { return func(state) message { return msg } }

// do is the run function of a binding that only changes its own screen.
func do(change func()) func(state) message {
	return func(state) message {
		change()
		return nil
	}
}

// toggleKey flips a setting, then sends a message, which may be nil. Its hint says what the next press does.
func toggleKey(name string, setting *bool, turnOn, turnOff, doc string, then message) binding {
	hint := turnOn
	if *setting {
		hint = turnOff
	}
	return binding{Binding: keys(name), hint: hint, doc: doc, run: func(state) message {
		*setting = !*setting
		return then
	}}
}

// moveKeys move a cursor within a viewport, or the viewport itself.
func moveKeys(viewport *text.Viewport, move func(by int)) []binding {
	by := func(distance int) func(state) message { return do(func() { move(distance) }) }
	return []binding{
		{Binding: keys("j", "down"), doc: "Move down", run: by(1)},
		{Binding: keys("k", "up"), doc: "Move up", run: by(-1)},
		{Binding: keys("ctrl+f", "pgdown"), doc: "Move down a page", run: by(viewport.Page())},
		{Binding: keys("ctrl+b", "pgup"), doc: "Move up a page", run: by(-viewport.Page())},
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

func (b binding) footerHint(s state) string {
	switch {
	case b.writes && s.options.Operator == nil:
		return ""
	case b.dynamicHint != nil:
		return b.dynamicHint(s)
	default:
		return b.hint
	}
}

func (b binding) whyBlocked(s state) string {
	if why := s.whyReadOnly(); b.writes && why != "" {
		return why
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
		doc: "Quit, once any action under way has stopped and cleaned up",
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
		backgroundKey(),
		commandKey(),
		{
			Binding: keys("?"), hint: "help", doc: "Show the keys, the symbols and what could not be read",
			run: func(state) message { return pushMsg{&helpScreen{}} },
		},
		back,
		leave,
	}
}

// keyGroup is one section of the help screen and of docs/keys.md.
type keyGroup struct {
	title    string
	bindings []binding
}

func keyGroups() []keyGroup {
	var viewport text.Viewport
	var search pager
	return []keyGroup{
		{"Verbs, in the fleet, the inbox and a release", verbKeys(nil)},
		{"Fleet", newFleet().ownKeys()},
		{"Fleet and inbox", new(releaseList).listKeys(nil)},
		{"Release", (&releaseScreen{}).ownKeys()},
		{"Objects", (&objectsScreen{}).ownKeys()},
		{"YAML and diff", append((&documentScreen{}).ownKeys(), search.searchKeys()...)},
		{"Logs", append((&logScreen{}).ownKeys(), search.searchKeys()...)},
		{"Replay", (&player{}).bindings(model.ID{})},
		{"Every screen", append(globalKeys(1), interruptKey())},
		{"Moving", moveKeys(&viewport, viewport.Scroll)},
		{"Typing a filter", newFleet().filterKeys()},
		{"Typing a search", search.queryKeys()},
		{"Typing an answer", (&prompt{}).bindings()},
		{"Choosing from a list", (&picker{}).ownKeys()},
		{"Reading a generated manifest", (&manifestPreview{}).ownKeys()},
		{"Reading a plan", slices.Concat((&dialog{}).reviewKeys(), Migration{}.optionKeys(), []binding{suspendKey(false, nil), diffKey(nil)})},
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
		if hint := b.footerHint(s); hint != "" && !slices.Contains(taken, name) {
			part := text.Concat(text.Bold.Line(name), text.Plain.Line(" "+hint))
			if b.whyBlocked(s) != "" {
				part = part.Faded()
			}
			if b.minor || b.routine && s.snapshot.Count(model.StateHarming) > 0 {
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
	// Always keep the last two, which are help and back or quit.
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
