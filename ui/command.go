package ui

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/ui/text"
)

func commandKey() binding {
	return binding{
		Binding: keys(":"), hint: "command", minor: true,
		doc: "Type a command: trace URL, ctx [NAME or GLOB,GLOB], ns [NAME or all], or q. Without a name, ctx and ns list them",
		run: func(s state) message {
			return modalMsg{&prompt{
				heading: "Command", question: "trace URL · ctx [NAME] · ns [NAME|all] · q", required: "command", field: text.NewField(""),
				submit: func(typed string) message { return command(s, typed) },
			}}
		},
	}
}

func command(s state, typed string) message {
	word, name, _ := strings.Cut(typed, " ")
	name, switcher := strings.TrimSpace(name), s.options.Switcher
	isContext := slices.Contains([]string{"ctx", "context", "contexts"}, word)
	switch {
	case slices.Contains([]string{"q", "q!", "quit"}, word):
		return quitMsg{}
	case word == "trace":
		return openTrace(s, name)
	case !isContext && !slices.Contains([]string{"ns", "namespace", "namespaces"}, word):
		return warningMsg("There is no command " + word + "; try trace, ctx, ns or q")
	case switcher == nil:
		return warningMsg("A file has no other context or namespace to switch to")
	case isContext && name == "":
		return modalMsg{contextPicker(s)}
	case isContext:
		return switchMsg{switcher.ToContext, name}
	case name == "":
		return modalMsg{namespacePicker(s)}
	default:
		return switchMsg{switcher.ToNamespace, when(name != "all", name)}
	}
}

func switchChoices(names []string, current string, to func(context.Context, string) (Connection, error)) []choice {
	choices := make([]choice, len(names))
	for i, name := range names {
		choices[i] = choice{name, when(name == current, "current"), switchMsg{to, name}}
	}
	return choices
}

func contextPicker(s state) *picker {
	switcher := s.options.Switcher
	return &picker{
		heading: "Contexts", question: "Which context? Mark several with space. The kubeconfig is not changed.", ifNone: "The kubeconfig has no contexts.",
		several: func(names []string) message { return switchMsg{switcher.ToContext, strings.Join(names, ",")} },
		fetch: func(ctx context.Context) ([]choice, error) {
			names, err := switcher.Contexts(ctx)
			choices := switchChoices(names, s.options.Context, switcher.ToContext)
			for i, name := range names {
				choices[i].detail = when(s.in(name).options.Context == name, "current")
			}
			return choices, err
		},
	}
}

// namespacePicker starts with the namespaces that have releases, so that it works
// without permission to list namespaces.
func namespacePicker(s state) *picker {
	switcher, current := s.options.Switcher, s.options.Namespace
	var known []string
	for _, r := range s.snapshot.Releases {
		known = append(known, r.Namespace)
	}
	slices.Sort(known)
	known = slices.Concat([]string{""}, slices.Compact(known))
	choices := switchChoices(known, current, switcher.ToNamespace)
	choices[0].label = "all namespaces"
	return &picker{
		heading: "Namespaces", question: "Which namespace?", choices: choices,
		fetch: func(ctx context.Context) ([]choice, error) {
			names, err := switcher.Namespaces(ctx)
			names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(known, name) })
			return switchChoices(names, current, switcher.ToNamespace), err
		},
	}
}

// warningMsg closes the modal, and says why nothing was done.
type warningMsg string

func (msg warningMsg) update(a *app) tea.Cmd {
	a.closeModal()
	a.warning = string(msg)
	return nil
}
