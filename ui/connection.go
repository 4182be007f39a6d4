package ui

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/ui/text"
)

// Navigator takes the console to another context or namespace. It never runs on
// the goroutine that draws.
type Switcher interface {
	Contexts(ctx context.Context) ([]string, error)
	Namespaces(ctx context.Context) ([]string, error)
	// ToContext and ToNamespace start watching, until ctx ends, and wait for no
	// cluster. An empty namespace is all of them.
	ToContext(ctx context.Context, name string) (Connection, error)
	ToNamespace(ctx context.Context, name string) (Connection, error)
}

// Place is the part of [Options] that belongs to one context and namespace.
type Connection struct {
	Context, Namespace, ReadOnly string

	Feed      Feed
	Archive   Archive
	Operator  Operator
	Inspector Inspector
	Switcher  Switcher
}

// MoveTo replaces all that belongs to a place.
func (o *Options) Use(p Connection) {
	o.Context, o.Namespace, o.ReadOnly = p.Context, p.Namespace, p.ReadOnly
	o.Feed, o.Archive, o.Operator, o.Inspector, o.Switcher = p.Feed, p.Archive, p.Operator, p.Inspector, p.Switcher
}

// visit is the console's stay in one place.
type visit struct {
	request
	// number tells this place's answers from those of the places before.
	number int
	// asked counts the requests to go elsewhere, of which only the latest holds.
	asked int
}

type (
	switchMsg struct {
		to   func(ctx context.Context, name string) (Connection, error)
		name string
	}
	switchedMsg struct {
		asked int
		place Connection
		leave context.CancelFunc
		err   error
	}
	// refusalMsg closes the modal, and says why nothing was done.
	refusalMsg string
)

const allNamespaces = "all"

func commandKey() binding {
	return binding{
		Binding: keys(":"), hint: "command", minor: true,
		doc: "Type a command: ctx or ns, with a name or without to list them; ns all; q",
		run: func(s state) tea.Msg {
			return modalMsg{&prompt{
				heading: "Command", question: "ctx [NAME] · ns [NAME|all] · q", wanted: "command", field: text.NewField(""),
				submit: func(typed string) tea.Msg { return command(s, typed) },
			}}
		},
	}
}

func command(s state, typed string) tea.Msg {
	word, name, _ := strings.Cut(typed, " ")
	name, switcher := strings.TrimSpace(name), s.options.Switcher
	isContext := slices.Contains([]string{"ctx", "context", "contexts"}, word)
	switch {
	case slices.Contains([]string{"q", "q!", "quit"}, word):
		return quitMsg{}
	case !isContext && !slices.Contains([]string{"ns", "namespace", "namespaces"}, word):
		return refusalMsg("There is no command " + word + "; there are ctx, ns and q")
	case switcher == nil:
		return refusalMsg("This is a file, with no other context or namespace to go to")
	case isContext && name == "":
		return modalMsg{contextPicker(s)}
	case isContext:
		return switchMsg{switcher.ToContext, name}
	case name == "":
		return modalMsg{namespacePicker(s)}
	default:
		return switchMsg{switcher.ToNamespace, when(name != allNamespaces, name)}
	}
}

func destinations(names []string, current string, to func(context.Context, string) (Connection, error)) []choice {
	choices := make([]choice, len(names))
	for i, name := range names {
		choices[i] = choice{name, when(name == current, "current"), switchMsg{to, name}}
	}
	return choices
}

func contextPicker(s state) *picker {
	switcher := s.options.Switcher
	return &picker{
		heading: "Contexts", question: "Which context? The kubeconfig is not changed.", ifNone: "The kubeconfig has no contexts.",
		fetch: func(ctx context.Context) ([]choice, error) {
			names, err := switcher.Contexts(ctx)
			return destinations(names, s.options.Context, switcher.ToContext), err
		},
	}
}

// namespacePicker starts with those that have releases, which need no right to list namespaces.
func namespacePicker(s state) *picker {
	switcher, current := s.options.Switcher, s.options.Namespace
	var known []string
	for _, r := range s.snapshot.Releases {
		known = append(known, r.Namespace)
	}
	slices.Sort(known)
	choices := destinations(slices.Concat([]string{""}, slices.Compact(known)), current, switcher.ToNamespace)
	choices[0].label = "all namespaces"
	return &picker{
		heading: "Namespaces", question: "Which namespace?", choices: choices,
		fetch: func(ctx context.Context) ([]choice, error) {
			names, err := switcher.Namespaces(ctx)
			return destinations(names, current, switcher.ToNamespace), err
		},
	}
}

func (a *app) startSwitch(msg switchMsg) tea.Cmd {
	a.openModal(nil)
	a.visit.asked++
	// The feed outlives the app's context, so that an interrupted action can be seen to tidy up.
	ctx, leave := context.WithCancel(context.WithoutCancel(a.ctx))
	asked := a.visit.asked
	return func() tea.Msg {
		place, err := msg.to(ctx, msg.name)
		return switchedMsg{asked, place, leave, err}
	}
}

// settleIn keeps nothing of the place before: no snapshot, screen, plan or answer to come.
func (a *app) finishSwitch(msg switchedMsg) tea.Cmd {
	switch {
	case msg.asked != a.visit.asked:
	case msg.err != nil:
		a.status = "Cannot switch: " + msg.err.Error()
	case a.task != nil:
		a.status = "Cannot switch while an action runs"
	default:
		if d, is := a.modal.(*dialog); is {
			d.stopPlanning()
		}
		a.openModal(nil)
		for len(a.screens) > 1 {
			a.pop()
		}
		a.leave()
		a.state.options.Use(msg.place)
		a.state.options.Disconnect = msg.leave
		a.state.forget()
		a.screens[0], a.alerter = newFleet(), alerter{}
		a.visit.number++
		return a.awaitSnapshot(nil)
	}
	msg.leave()
	return nil
}

func (a *app) leave() {
	if a.visit.stop(); a.state.options.Disconnect != nil {
		a.state.options.Disconnect()
	}
}
