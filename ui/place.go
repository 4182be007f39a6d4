package ui

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
)

// Navigator takes the console to another context or namespace. It never runs on
// the goroutine that draws.
type Navigator interface {
	Contexts(ctx context.Context) ([]string, error)
	Namespaces(ctx context.Context) ([]string, error)
	// ToContext and ToNamespace start watching, until ctx ends, and wait for no
	// cluster. An empty namespace is all of them.
	ToContext(ctx context.Context, name string) (Place, error)
	ToNamespace(ctx context.Context, name string) (Place, error)
}

// Place is the part of [Options] that belongs to one context and namespace.
type Place struct {
	Context, Namespace, ReadOnly string

	Feed      Feed
	Archive   Archive
	Operator  Operator
	Inspector Inspector
	Navigator Navigator
}

// MoveTo replaces all that belongs to a place.
func (o *Options) MoveTo(p Place) {
	o.Context, o.Namespace, o.ReadOnly = p.Context, p.Namespace, p.ReadOnly
	o.Feed, o.Archive, o.Operator, o.Inspector, o.Navigator = p.Feed, p.Archive, p.Operator, p.Inspector, p.Navigator
}

// visit is the console's stay in one place.
type visit struct {
	reading
	// number tells this place's answers from those of the places before.
	number int
	// asked counts the requests to go elsewhere, of which only the latest holds.
	asked int
}

type (
	goMsg struct {
		to   func(ctx context.Context, name string) (Place, error)
		name string
	}
	wentMsg struct {
		asked int
		place Place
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
				heading: "Command", question: "ctx [NAME] · ns [NAME|all] · q", wanted: "command", field: newField(""),
				submit: func(text string) tea.Msg { return command(s, text) },
			}}
		},
	}
}

func command(s state, text string) tea.Msg {
	word, name, _ := strings.Cut(text, " ")
	name, navigator := strings.TrimSpace(name), s.options.Navigator
	isContext := slices.Contains([]string{"ctx", "context", "contexts"}, word)
	switch {
	case slices.Contains([]string{"q", "q!", "quit"}, word):
		return quitMsg{}
	case !isContext && !slices.Contains([]string{"ns", "namespace", "namespaces"}, word):
		return refusalMsg("There is no command " + word + "; there are ctx, ns and q")
	case navigator == nil:
		return refusalMsg("This is a file, with no other context or namespace to go to")
	case isContext && name == "":
		return modalMsg{contextPicker(s)}
	case isContext:
		return goMsg{navigator.ToContext, name}
	case name == "":
		return modalMsg{namespacePicker(s)}
	default:
		return goMsg{navigator.ToNamespace, unless(name == allNamespaces, name)}
	}
}

func destinations(names []string, current string, to func(context.Context, string) (Place, error)) []choice {
	choices := make([]choice, len(names))
	for i, name := range names {
		choices[i] = choice{name, unless(name != current, "current"), goMsg{to, name}}
	}
	return choices
}

func contextPicker(s state) *picker {
	navigator := s.options.Navigator
	return &picker{
		heading: "Contexts", question: "Which context? The kubeconfig is not changed.", ifNone: "The kubeconfig has no contexts.",
		fetch: func(ctx context.Context) ([]choice, error) {
			names, err := navigator.Contexts(ctx)
			return destinations(names, s.options.Context, navigator.ToContext), err
		},
	}
}

// namespacePicker starts with those that have releases, which need no right to list namespaces.
func namespacePicker(s state) *picker {
	navigator, current := s.options.Navigator, s.options.Namespace
	var known []string
	for _, r := range s.snapshot.Releases {
		known = append(known, r.Namespace)
	}
	slices.Sort(known)
	choices := destinations(slices.Concat([]string{""}, slices.Compact(known)), current, navigator.ToNamespace)
	choices[0].label = "all namespaces"
	return &picker{
		heading: "Namespaces", question: "Which namespace?", choices: choices,
		fetch: func(ctx context.Context) ([]choice, error) {
			names, err := navigator.Namespaces(ctx)
			return destinations(names, current, navigator.ToNamespace), err
		},
	}
}

func (a *app) setOff(msg goMsg) tea.Cmd {
	a.openModal(nil)
	a.visit.asked++
	// The feed outlives the app's context, so that an interrupted action can be seen to tidy up.
	ctx, leave := context.WithCancel(context.WithoutCancel(a.ctx))
	asked := a.visit.asked
	return func() tea.Msg {
		place, err := msg.to(ctx, msg.name)
		return wentMsg{asked, place, leave, err}
	}
}

// settleIn keeps nothing of the place before: no snapshot, screen, plan or answer to come.
func (a *app) settleIn(msg wentMsg) tea.Cmd {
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
		a.state.options.MoveTo(msg.place)
		a.state.options.Leave = msg.leave
		a.state.forget()
		a.screens[0], a.lookout = newFleet(), lookout{}
		a.visit.number++
		return a.awaitSnapshot(nil)
	}
	msg.leave()
	return nil
}

func (a *app) leave() {
	if a.visit.stop(); a.state.options.Leave != nil {
		a.state.options.Leave()
	}
}
